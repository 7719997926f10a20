/* A list of strings that it owns. A zeroed list is empty. */
#ifndef CLI_TEXT_LIST_H
#define CLI_TEXT_LIST_H

typedef struct text_list {
    char **items;
    int count;
} text_list;

/* Takes over `text`, such as a result of format_text. */
void text_list_add(text_list *list, char *text);
void text_list_release(text_list *list);

/* The index of the first item that equals `text`, or -1. */
int text_list_find(const text_list *list, const char *text);

/* The index of `text`, after adding a copy if the list lacks it. */
int text_list_intern(text_list *list, const char *text);

/* The first items with commas between them, and a count of the rest, for free(). */
char *text_list_join(const text_list *list);

/* The items of a list with commas, without the spaces around them. An empty one stays. */
text_list text_list_split(const char *text);

/* Adds "phrase: items" to the notes, unless there are no items. */
void text_list_note(text_list *notes, const char *phrase, const text_list *items);

#endif
