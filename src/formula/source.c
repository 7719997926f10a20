/* Characters, places and excerpts of UTF-8 text. */
#include "formula/source.h"

#include <stdio.h>
#include <string.h>

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

place source_place(source *in, const char *at)
{
    place *now = &in->last;
    if (!now->at || now->at > at)
        *now = (place){in->text, 1, 1};
    for (; now->at < at; now->at++) {
        if (*now->at == '\n' || (*now->at == '\r' && now->at[1] != '\n'))
            *now = (place){now->at, now->line + 1, 1};
        else
            now->column += !continues_character(*now->at);
    }
    return *now;
}

int read_character(const char *at, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (unsigned char)*at;
    if (*code < 0x80)
        return 1;
    if (*code < 0xC0 || *code > 0xF4)
        return 0;
    int bytes = 2 + (*code >= 0xE0) + (*code >= 0xF0);
    *code &= 0x7FU >> bytes;
    for (int i = 1; i < bytes; i++) {
        if (!continues_character(at[i]))
            return 0;
        *code = *code << 6 | ((unsigned char)at[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[bytes] || *code > 0x10FFFF || surrogate ? 0 : bytes;
}

span span_of(const char *text)
{
    return (span){text, (int32_t)strlen(text)};
}

bool span_is(span text, const char *word)
{
    return strncmp(word, text.start, (size_t)text.length) == 0 && !word[text.length];
}

char *span_copy(span text)
{
    return strndup(text.start, (size_t)text.length);
}

excerpt span_print(span text)
{
    excerpt result;
    int32_t shown = 0;
    while (shown < text.length && shown < 64 && !strchr("#\r\n", text.start[shown]))
        shown++;
    while (shown > 0 && shown < text.length && continues_character(text.start[shown]))
        shown--;
    (void)snprintf(result.text, sizeof result.text, "%.*s%s", shown, text.start,
                   shown < text.length ? "..." : "");
    return result;
}
