/* Reading an option's value as people type it. */
#include "core/option.h"

#include "core/number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static bool parse_choice(const char *words, const char *text, int *choice)
{
    for (int index = 0; *words; index++) {
        size_t length = strcspn(words, ",");
        if (strlen(text) == length && strncasecmp(words, text, length) == 0) {
            *choice = index;
            return true;
        }
        words += length + strspn(words + length, ", ");
    }
    return false;
}

/* K, M, G or T as powers of 1024, with or without "B" or "iB". */
static double parse_unit(const char **cursor)
{
    static const char units[] = "KMGT";
    *cursor += strspn(*cursor, " ");
    const char *unit = **cursor ? strchr(units, toupper((unsigned char)**cursor)) : NULL;
    if (unit)
        ++*cursor;
    if (strcasecmp(*cursor, "B") == 0 || (unit && strcasecmp(*cursor, "iB") == 0))
        *cursor += strlen(*cursor);
    return unit ? pow(1024, (double)(unit - units + 1)) : 1;
}

static bool parse_number(const option_def *option, const char *text, double *number)
{
    if (strncmp(option->values, "auto", 4) == 0 && strcasecmp(text, "auto") == 0) {
        *number = option->type == NUMBER ? NAN : 0;
        return true;
    }
    if (!number_read(&text, number))
        return false;
    if (option->type == BYTES)
        *number = floor(*number * parse_unit(&text));
    bool whole_enough = option->type == NUMBER || *number == floor(*number);
    return !*text && whole_enough && *number >= option->low && *number <= option->high;
}

typedef union option_value {
    int choice;
    int64_t whole;
    double number;
    char text[MAX_OPTION_TEXT];
} option_value;

/* Returns the bytes of the value, or 0 when the text is refused. */
static size_t parse_value(const option_def *option, const char *text, option_value *value)
{
    if (option->type == CHOICE)
        return parse_choice(option->values, text, &value->choice) ? sizeof value->choice : 0;
    if (option->type == TEXT) {
        size_t bytes = strlen(text) + 1;
        if (bytes == 1)
            return 0;
        memcpy(value->text, text, bytes);
        return bytes;
    }
    if (!parse_number(option, text, &value->number))
        return 0;
    if (option->type != NUMBER)
        value->whole = (int64_t)value->number;
    return sizeof value->number;
}

bl_status option_read(const option_def *option, const char *text, void *stored, bool *changed,
                      fault *failure)
{
    *changed = false;
    if (strlen(text) >= MAX_OPTION_TEXT)
        return fail(failure, BL_BAD_OPTION, "the value of %s is past the limit of %d characters",
                    option->name, MAX_OPTION_TEXT - 1);
    option_value value = {0};
    size_t bytes = parse_value(option, text, &value);
    if (!bytes)
        return fail(failure, BL_BAD_OPTION, "%s cannot be \"%.64s\"; it takes %s%s", option->name,
                    text, option->type == CHOICE ? "one of " : "", option->values);
    *changed = memcmp(stored, value.text, bytes) != 0;
    memcpy(stored, value.text, bytes);
    return BL_OK;
}
