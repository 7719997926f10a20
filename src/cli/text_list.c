/* Grows and searches lists of strings. */
#include "text_list.h"

#include "program.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_JOINED = 12
};

void text_list_add(text_list *list, char *text)
{
    list->items = grow_by_one(list->items, (size_t)list->count, sizeof *list->items);
    list->items[list->count++] = text;
}

void text_list_release(text_list *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

int text_list_find(const text_list *list, const char *text)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return i;
    return -1;
}

int text_list_intern(text_list *list, const char *text)
{
    if (text_list_find(list, text) < 0)
        text_list_add(list, format_text("%s", text));
    return text_list_find(list, text);
}

char *text_list_join(const text_list *list)
{
    const int shown = list->count > MOST_JOINED + 1 ? MOST_JOINED : list->count;
    char *text;
    size_t size;
    FILE *file = or_exit(open_memstream(&text, &size));
    for (int i = 0; i < shown; i++)
        fprintf(file, "%s%s", i ? ", " : "", list->items[i]);
    if (shown < list->count)
        fprintf(file, " and %d more", list->count - shown);
    fclose(file);
    return text;
}

text_list text_list_split(const char *text)
{
    text_list list = {0};
    do {
        text += strspn(text, " \t");
        int length = (int)strcspn(text, ",");
        const char *next = text + length;
        while (length > 0 && isblank((unsigned char)text[length - 1]))
            length--;
        text_list_add(&list, format_text("%.*s", length, text));
        text = next;
    } while (*text++);
    return list;
}

void text_list_note(text_list *notes, const char *phrase, const text_list *items)
{
    char *list = text_list_join(items);
    if (items->count > 0)
        text_list_add(notes, format_text("%s: %s", phrase, list));
    free(list);
}
