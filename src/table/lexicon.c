/* Keeps texts in order, and finds them by bisection. */
#include "table/lexicon.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unicase.h>

static int32_t place_of(const lexicon *self, const char *text)
{
    int32_t low = 0;
    for (int32_t high = self->count; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (strcmp(self->entries[middle].text, text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const lexicon_entry *lexicon_find(const lexicon *self, const char *text)
{
    const int32_t at = place_of(self, text);
    return at < self->count && strcmp(self->entries[at].text, text) == 0 ? self->entries + at
                                                                         : NULL;
}

const lexicon_entry *lexicon_add(lexicon *self, const char *text)
{
    const lexicon_entry *known = lexicon_find(self, text);
    if (known)
        return known;
    lexicon_entry *entries = grow(self->entries, &self->capacity, self->count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    self->entries = entries;
    char *copy = strdup(text);
    if (!copy)
        return NULL;
    const int32_t at = place_of(self, text);
    memmove(entries + at + 1, entries + at, (size_t)(self->count - at) * sizeof *entries);
    entries[at] = (lexicon_entry){copy, self->count++};
    return entries + at;
}

void lexicon_release(lexicon *self)
{
    for (int32_t i = 0; i < self->count; i++)
        free(self->entries[i].text);
    free(self->entries);
}

char *case_folded(const char *text)
{
    size_t length;
    return (char *)u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, UNINORM_NFKC, NULL,
                               &length);
}
