/* Tells numbers from words, and folds names. */
#include "data/spelling.h"

#include "program.h"

#include <bilevel/table.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unicase.h>

bool is_number(const char *text)
{
    return bl_read_cell(text, &(char){0}, &(double){0}) <= BL_CELL_DOUBTFUL;
}

bool is_text(const char *text)
{
    return bl_read_cell(text, &(char){0}, &(double){0}) == BL_CELL_TEXT;
}

char *fold_case(const char *text)
{
    size_t length;
    return or_exit(
        u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, UNINORM_NFKC, NULL, &length));
}

char *fold_name(const char *name)
{
    char *folded = fold_case(name);
    for (char *letter = folded; (letter = strpbrk(letter, " .-\n"));)
        *letter = '_';
    return folded;
}

const char *const verdict_columns[] = {"label_weight", "label_flagged", "label_suggested"};

bool names_a_verdict(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(verdict_columns); i++)
        if (strncasecmp(name, verdict_columns[i], strlen(verdict_columns[i])) == 0) {
            const char *number = name + strlen(verdict_columns[i]);
            return !number[strspn(number, "_0123456789")];
        }
    return false;
}
