/* A sorted set of texts, each with a number. */
#ifndef BILEVEL_TABLE_LEXICON_H
#define BILEVEL_TABLE_LEXICON_H

#include <stdbool.h>
#include <stdint.h>

typedef struct lexicon_entry {
    char *text;
    int32_t number; /* in the order of arrival */
} lexicon_entry;

/* A zeroed one is empty. */
typedef struct lexicon {
    lexicon_entry *entries;
    int32_t count, capacity;
} lexicon;

/* Both return the text's entry, which lasts until the next is added. The first returns NULL for an
 * unknown text; the second copies it then, and returns NULL without memory. */
const lexicon_entry *lexicon_find(const lexicon *self, const char *text);
const lexicon_entry *lexicon_add(lexicon *self, const char *text);

void lexicon_release(lexicon *self);

/* The text in lower case and in one Unicode form, for free(). NULL without memory. */
char *case_folded(const char *text);

#endif
