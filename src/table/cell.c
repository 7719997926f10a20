/* Reads numbers and missing cells as people write them. */
#include "core/number.h"

#include <bilevel/table.h>

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_NUMERAL = 400
};

typedef struct numeral {
    double number;
    char mark;        /* the decimal mark, '.' or ',', that this reading implies; or 0 */
    bool is_doubtful; /* as "1,234" is, whose mark may group thousands instead */
} numeral;

static const char *const minuses[] = {"-", "−", "–", NULL};
static const char *const currencies[] = {"$", "€", "£", "¥", NULL};
static const char *const gaps[] = {" ", "'", "’", "\u00A0", "\u202F", NULL};
static const char digits[] = "0123456789";

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool skip_one_of(const char **text, const char *const *words)
{
    for (; *words; words++)
        if (**text == **words && strncmp(*text, *words, strlen(*words)) == 0) {
            *text += strlen(*words);
            return true;
        }
    return false;
}

/* The mark after a group of digits: '.', ',', or ' ' for any gap; 0 when the digits end here. */
static char skip_mark(const char **text)
{
    const char *next = *text;
    if (*next == '.' || *next == ',')
        return *(*text)++;
    if (!skip_one_of(&next, gaps) || !is_digit(*next))
        return 0;
    *text = next;
    return ' ';
}

/* Copies the digits to `plain` with a point as their only mark. Returns their end, or NULL. */
static char *read_digits(const char **text, char *plain, numeral *found)
{
    const char *first = *text;
    const size_t leading = strspn(first, digits);
    const bool can_group = leading >= 1 && leading <= 3 && *first != '0';
    char *end = stpncpy(plain, first, leading);
    *text += leading;
    char grouping = 0;
    for (char mark; (mark = skip_mark(text));) {
        const size_t length = strspn(*text, digits);
        const char *after = *text + length;
        const bool is_last = !skip_mark(&after);
        if (is_last && mark != ' ' && mark != grouping) {
            found->mark = mark;
            found->is_doubtful = can_group && !grouping && length == 3;
            *end++ = '.';
        } else if (can_group && length == 3 && (!grouping || mark == grouping)) {
            grouping = mark;
            found->mark = (char)(mark == '.' ? ',' : mark == ',' ? '.' : 0);
        } else {
            return NULL;
        }
        end = stpncpy(end, *text, length);
        *text += length;
    }
    return leading > 0 || end - plain > 1 ? end : NULL;
}

static size_t exponent_length(const char *text)
{
    if (*text != 'e' && *text != 'E')
        return 0;
    const size_t start = text[1] == '+' || text[1] == '-' ? 2 : 1;
    return is_digit(text[start]) ? start + strspn(text + start, digits) : 0;
}

static bool read_numeral(const char *text, numeral *found)
{
    char plain[LONGEST_NUMERAL + 1];
    *found = (numeral){0};
    if (strlen(text) > LONGEST_NUMERAL)
        return false;
    /* Accountants write -5 as (5) or 5-. */
    const bool is_bracketed = *text == '(';
    text += is_bracketed;
    bool is_negative = is_bracketed || skip_one_of(&text, minuses);
    text += !is_negative && *text == '+';
    if (skip_one_of(&text, currencies)) {
        skip_one_of(&text, gaps);
        is_negative = is_negative || skip_one_of(&text, minuses);
    }
    const double sign = is_negative ? -1 : 1;
    if (!is_digit(*text) && (strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0)) {
        found->number = sign * INFINITY;
        return true;
    }
    char *end = read_digits(&text, plain, found);
    if (!end)
        return false;
    const size_t exponent = exponent_length(text);
    *stpncpy(end, text, exponent) = '\0';
    text += exponent;
    skip_one_of(&text, gaps);
    const bool is_percent = *text == '%';
    found->is_doubtful &= exponent == 0 && !is_percent;
    number_read(&(const char *){plain}, &found->number);
    found->number *= sign;
    found->number /= is_percent ? 100 : 1;
    text += is_percent;
    skip_one_of(&text, currencies);
    if (!is_negative && skip_one_of(&text, minuses))
        found->number = -found->number;
    return strcmp(text, is_bracketed ? ")" : "") == 0;
}

/* C prints a NaN with its sign, and Microsoft's as "-nan(ind)" or "-1.#IND". */
static bool is_missing(const char *text)
{
    static const char *const words[] = {"",     "NA",  "N/A", "#N/A", "#NA", "n.a.", "<NA>", "NaT",
                                        "null", "\\N", "?",   "none", "-",   "—",    ".",    NULL};
    static const char *const nans[] = {"nan", "nan(ind)", "1.#IND", "1.#QNAN", NULL};
    for (const char *const *word = words; *word; word++)
        if (strcasecmp(text, *word) == 0)
            return true;
    text += *text == '-' || *text == '+';
    for (const char *const *word = nans; *word; word++)
        if (strcasecmp(text, *word) == 0)
            return true;
    return false;
}

bl_cell_kind bl_read_cell(const char *text, char *mark, double *number)
{
    numeral found;
    *number = NAN;
    if (!text || !read_numeral(text, &found))
        return !text || is_missing(text) ? BL_CELL_MISSING : BL_CELL_TEXT;
    *number = found.number;
    if (found.is_doubtful && !*mark)
        return BL_CELL_DOUBTFUL;
    if (found.is_doubtful && *mark != found.mark)
        *number = round(1000 * found.number);
    else if (!*mark)
        *mark = found.mark;
    return BL_CELL_NUMBER;
}
