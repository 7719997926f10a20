/* A short list of sentences for the user. */
#include "core/sentences.h"

#include "core/number.h"

void say(sentences *list, const char *format, ...)
{
    if (list->count == MAX_SENTENCES)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_list(list->text[list->count++], sizeof *list->text, format, arguments);
    va_end(arguments);
}

const char *sentence_at(const sentences *list, int index)
{
    return index >= 0 && index < list->count ? list->text[index] : NULL;
}
