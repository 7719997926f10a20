/* A short list of sentences for the user. */
#include "core/sentences.h"

#include "core/number.h"

#include <string.h>

void say(sentences *list, const char *format, ...)
{
    if (list->count == MAX_SENTENCES)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_list(list->text[list->count++], sizeof *list->text, format, arguments);
    va_end(arguments);
}

void word_list_add(word_list *list, const char *format, ...)
{
    char item[sizeof list->text / 2];
    va_list arguments;
    va_start(arguments, format);
    format_list(item, sizeof item, format, arguments);
    va_end(arguments);
    /* An item that is cut short must not end within a UTF-8 letter. */
    for (size_t end = strlen(item) + 1 == sizeof item ? strlen(item) : 0;
         end > 0 && (unsigned char)item[end - 1] >= 0x80;)
        item[--end] = '\0';
    const size_t used = strlen(list->text);
    if (list->shown == list->count++ && used + strlen(item) + 2 < sizeof list->text)
        format_into(list->text + used, sizeof list->text - used, "%s%s", list->shown++ ? ", " : "",
                    item);
}

void say_list(sentences *list, const char *phrase, const word_list *items)
{
    if (items->shown < items->count)
        say(list, "%s: %s and %d more", phrase, items->text, items->count - items->shown);
    else if (items->count > 0)
        say(list, "%s: %s", phrase, items->text);
}

const char *sentence_at(const sentences *list, int index)
{
    return index >= 0 && index < list->count ? list->text[index] : NULL;
}
