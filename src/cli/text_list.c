/* Grows and searches lists of strings. */
#include "text_list.h"

#include "program.h"

#include <stdlib.h>
#include <string.h>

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
