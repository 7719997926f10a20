/* Tells numbers, categories, identifiers and free text apart, and turns cells into features. */
#include "table/column.h"

#include "core/number.h"
#include "core/random.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CATEGORIES = 100,
    MOST_NUMBER_CATEGORIES = 12, /* beside text, as in 1, 2, 3 and "4 or more" */
    MOST_SLIPS = 4               /* words in a column of numbers */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool names_an_identifier(const char *name, const char *folded)
{
    static const char *const words[] = {"id", "index", "idx", "uuid", "row", "row_number", "#"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcmp(folded, words[i]) == 0)
            return true;
    const char *end = name + strlen(name);
    const char *last_word = strrchr(folded, '_');
    const bool is_camel_case = end - name > 2 && end[-3] >= 'a' && end[-3] <= 'z' &&
                               end[-2] == 'I' && (end[-1] == 'd' || end[-1] == 'D');
    return is_camel_case || (last_word && strcmp(last_word, "_id") == 0);
}

/* A verdict's name gains a number where the table has that name already. */
static bool names_a_verdict(const char *folded, const char *verdict)
{
    const char *rest = starts_with(folded, verdict) ? folded + strlen(verdict) : "?";
    return !*rest || (*rest == '_' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

static column_hint hint_of(const char *name, char *folded, int64_t index)
{
    for (char *letter = folded; (letter = strpbrk(letter, " .-\n"));)
        *letter = '_';
    if (*name ? starts_with(folded, "unnamed:_0") : index == 0)
        return HINT_INDEX;
    if (names_a_verdict(folded, "label_weight") || names_a_verdict(folded, "label_flagged"))
        return HINT_VERDICT_SHARE;
    if (names_a_verdict(folded, "label_suggested"))
        return HINT_VERDICT_CLASS;
    return names_an_identifier(name, folded) ? HINT_IDENTIFIERS : HINT_NONE;
}

bl_status column_create(table_column *self, const char *name, int64_t index, fault *failure)
{
    char by_position[32];
    format_into(by_position, sizeof by_position, "column %" PRId64, index + 1);
    *self = (table_column){.name = strdup(name && *name ? name : by_position)};
    char *folded = name ? case_folded(name) : NULL;
    const bool has_room = self->name && (folded || !name);
    self->hint = folded ? hint_of(name, folded, index) : HINT_NONE;
    self->role = self->hint == HINT_INDEX           ? BL_COLUMN_INDEX
                 : self->hint == HINT_VERDICT_CLASS ? BL_COLUMN_VERDICTS
                                                    : BL_COLUMN_NUMBERS;
    free(folded);
    return has_room ? BL_OK : fail_memory(failure);
}

void column_release(table_column *self)
{
    free(self->name);
    lexicon_release(&self->values);
}

static bool has_few_values(const table_column *self)
{
    const bool may_be_codes = self->role == BL_COLUMN_CATEGORIES || self->hint == HINT_IDENTIFIERS;
    return self->values.count <= MOST_CATEGORIES &&
           (may_be_codes || self->number_values <= MOST_NUMBER_CATEGORIES);
}

/* Equal for the spellings of one category, and for free(). */
static char *category_of(double number, const char *text)
{
    const bool is_exact = fabs(number) < 0x1p53;
    return text && *text && !is_exact ? case_folded(text) : strdup(number_print(number + 0.0).text);
}

static uint64_t hash_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return random_bits(&bits);
}

/* Returns whether the number may be new to the column. */
static bool sketch(table_column *self, double number)
{
    const uint64_t hash = hash_of(number);
    int at = self->sketched;
    while (at > 0 && hash < hash_of(self->sketch[at - 1]))
        at--;
    if (at > 0 && number == self->sketch[at - 1])
        return false;
    if (at == SKETCH_SIZE)
        return true;
    self->sketched += self->sketched < SKETCH_SIZE;
    memmove(self->sketch + at + 1, self->sketch + at,
            (size_t)(self->sketched - at - 1) * sizeof *self->sketch);
    self->sketch[at] = number;
    return true;
}

static double distinct_numbers(const table_column *self)
{
    if (self->sketched < SKETCH_SIZE)
        return self->sketched;
    return (SKETCH_SIZE - 1) * 0x1p64 / (double)hash_of(self->sketch[SKETCH_SIZE - 1]);
}

bl_status column_survey(table_column *self, double number, const char *text, fault *failure)
{
    const bl_cell_kind kind =
        isnan(number) ? bl_read_cell(text, &self->mark, &number) : BL_CELL_NUMBER;
    *(kind == BL_CELL_MISSING ? &self->missing
      : kind == BL_CELL_TEXT  ? &self->texts
                              : &self->numbers) += 1;
    bool may_be_new = kind == BL_CELL_TEXT;
    if (!isnan(number)) {
        self->has_fractions |= number != floor(number);
        self->leaves_unit_interval |= number < 0 || number > 1;
        may_be_new = sketch(self, number + 0.0) || fabs(number) >= 0x1p53;
    }
    if (!may_be_new || !has_few_values(self))
        return BL_OK;
    const int32_t known = self->values.count;
    char *category = category_of(number, text);
    const bool has_room = category && lexicon_add(&self->values, category);
    self->number_values += kind != BL_CELL_TEXT && self->values.count > known;
    free(category);
    return has_room ? BL_OK : fail_memory(failure);
}

/* A float keeps the differences of large numbers, such as times, only about their middle. */
static double origin_of(const table_column *self)
{
    const double most_offset = 64; /* in spreads, which costs a float 6 of its 24 bits */
    double sorted[SKETCH_SIZE];
    memcpy(sorted, self->sketch, sizeof sorted);
    sort_numbers(sorted, self->sketched);
    const int last = self->sketched - 1;
    const double spread = sorted[last - last / 4] - sorted[last / 4];
    const double middle = sorted[last / 2];
    return isfinite(middle) && fabs(middle) > most_offset * spread ? middle : 0;
}

static bl_column_role role_of(const table_column *self)
{
    const int64_t filled = self->numbers + self->texts;
    const bool repeats = has_few_values(self) && 2 * (int64_t)self->values.count <= filled;
    if (filled == 0)
        return BL_COLUMN_EMPTY;
    if (self->hint == HINT_VERDICT_SHARE && self->texts == 0 && !self->leaves_unit_interval)
        return BL_COLUMN_VERDICTS;
    if (self->role == BL_COLUMN_CATEGORIES)
        return repeats ? BL_COLUMN_CATEGORIES : BL_COLUMN_FREE_TEXT;
    /* The identifier of a zone or a shop repeats, and may well predict. */
    if (self->hint == HINT_IDENTIFIERS && (self->texts > 0 || !self->has_fractions)) {
        const bool is_shared = self->texts == 0 && 4 * distinct_numbers(self) <= (double)filled;
        return repeats     ? BL_COLUMN_CATEGORIES
               : is_shared ? BL_COLUMN_NUMBERS
                           : BL_COLUMN_IDENTIFIERS;
    }
    /* Words that are slips among numbers are refused when their rows are encoded. */
    if (self->texts <= MOST_SLIPS ? self->numbers > self->texts
                                  : !repeats && 10 * self->texts <= filled)
        return BL_COLUMN_NUMBERS;
    return repeats                       ? BL_COLUMN_CATEGORIES
           : self->numbers > self->texts ? BL_COLUMN_MIXED
                                         : BL_COLUMN_FREE_TEXT;
}

void column_settle(table_column *self, char usual_mark)
{
    if (!self->mark)
        self->mark = usual_mark;
    if (column_gives_features(self))
        self->role = role_of(self);
    self->origin = self->role == BL_COLUMN_NUMBERS ? origin_of(self) : 0;
}

int64_t column_width(const table_column *self)
{
    return self->role == BL_COLUMN_CATEGORIES ? self->values.count
                                              : self->role == BL_COLUMN_NUMBERS;
}

/* A missing category, or one that the survey did not see, sets none of its features. */
static bl_status encode_category(const table_column *self, double number, const char *text,
                                 float *features, fault *failure)
{
    if (isnan(number) && bl_read_cell(text, &(char){0}, &number) == BL_CELL_MISSING)
        return BL_OK;
    char *category = category_of(number, text);
    if (!category)
        return fail_memory(failure);
    const lexicon_entry *found = lexicon_find(&self->values, category);
    if (found)
        features[found - self->values.entries] = 1;
    free(category);
    return BL_OK;
}

bl_status column_encode(const table_column *self, double number, const char *text, float *row,
                        fault *failure)
{
    if (self->role == BL_COLUMN_CATEGORIES)
        return encode_category(self, number, text, row + self->first_feature, failure);
    const bl_cell_kind kind =
        isnan(number) ? bl_read_cell(text, &(char){self->mark}, &number) : BL_CELL_NUMBER;
    if (kind == BL_CELL_TEXT)
        return fail(failure, BL_BAD_DATA,
                    "\"%.60s\" is not a number like the others; correct or empty the cell, or "
                    "leave the column out",
                    text);
    if (kind == BL_CELL_DOUBTFUL && strchr(text, ','))
        return fail(failure, BL_BAD_DATA,
                    "\"%.60s\" may be %g or %g, and no other number shows its decimal mark", text,
                    number, 1000 * number);
    if (isinf(number))
        return fail(failure, BL_BAD_DATA, "the number is infinite");
    if (fabs(number) > FLT_MAX / 8)
        return fail(failure, BL_BAD_DATA, "%g is too large; the limit is %.0e", number,
                    FLT_MAX / 8);
    row[self->first_feature] = (float)(number - self->origin);
    return BL_OK;
}
