/* Gathers labels, and merges their spellings into classes. */
#include "table/classes.h"

#include "core/memory.h"
#include "core/number.h"

#include <bilevel/table.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

enum {
    MOST_CLASSES = 10000,
    FEW_CLASSES = 20 /* which any numbers may name */
};

typedef struct spelling {
    const char *text;
    double number; /* infinite for text, which so comes last */
    char *key;     /* equal, as the number is, for the spellings of one class */
    int32_t uses;
    uint32_t sources; /* a bit for each */
    bool is_trusted;
    int32_t arrival;
    number_text plain;
} spelling;

static const char digits[] = "0123456789";

/* Long identifiers differ in more digits than a double holds. */
static char *key_of(const spelling *one)
{
    if (isinf(one->number))
        return case_folded(one->text);
    const char *first = one->text + strspn(one->text, "+-0");
    const size_t length = strspn(first, digits);
    return strndup(first, length > 15 ? length : 0);
}

bl_status labels_add(label_book *self, double number, const char *text, int source, bool is_trusted,
                     fault *failure)
{
    const bool has_text = text && *text;
    if (isnan(number) && !has_text)
        return fail(failure, BL_BAD_DATA, "the label is missing; fill it in, or remove the row");
    if (self->row_count == INT32_MAX)
        return fail(failure, BL_TOO_LARGE, "the labels are past the limit of 2^31 - 1 rows");
    const number_text printed = has_text ? (number_text){""} : number_print(number + 0.0);
    text = has_text ? text : printed.text;
    const lexicon_entry *known = lexicon_find(&self->index, text);
    if (!known && isnan(number))
        bl_read_cell(text, &(char){0}, &number);
    if (!known && self->index.count == MOST_CLASSES)
        return fail(failure, BL_BAD_DATA, "the labels are past the limit of 10,000 classes%s",
                    isnan(number) ? "" : "; this is for classes, and not for a numeric target");

    int32_t *rows = grow(self->rows, &self->row_capacity, self->row_count + 1, sizeof *rows);
    self->rows = rows ? rows : self->rows;
    spelling *all =
        grow(self->spellings, &self->spelling_capacity, self->index.count + 1, sizeof *all);
    self->spellings = all ? all : self->spellings;
    const lexicon_entry *entry = !rows || !all ? NULL
                                 : known       ? known
                                               : lexicon_add(&self->index, text);
    if (!entry)
        return fail_memory(failure);
    spelling *one = &all[entry->number];
    if (!known)
        *one =
            (spelling){entry->text, isfinite(number) ? number : INFINITY, .arrival = entry->number};
    one->uses++;
    one->sources |= UINT32_C(1) << source;
    one->is_trusted |= is_trusted;
    rows[self->row_count++] = entry->number;
    return BL_OK;
}

static int compare_classes(const spelling *a, const spelling *b)
{
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return strcmp(a->key, b->key);
}

static int by_class_and_use(const void *a, const void *b)
{
    const spelling *first = a;
    const spelling *second = b;
    const int order = compare_classes(first, second);
    if (order != 0)
        return order;
    return first->uses != second->uses ? second->uses - first->uses
                                       : strcmp(second->text, first->text);
}

static bool is_padded(const char *text)
{
    return *text == '0' && strspn(text, digits) > 1;
}

static size_t decimals_of(const char *text)
{
    const char *mark = strpbrk(text, ".,");
    return mark ? strspn(mark + 1, digits) : 0;
}

/* 1 and 1.0 are one number. But a file that has both 250.1 and 250.10, or 007 and 7, holds codes.
 */
static bool are_two_codes(const spelling *a, const spelling *b)
{
    const size_t decimals[] = {decimals_of(a->text), decimals_of(b->text)};
    const bool differ = (decimals[0] && decimals[1] && decimals[0] != decimals[1]) ||
                        is_padded(a->text) || is_padded(b->text);
    return isfinite(a->number) && (a->sources & b->sources) && differ;
}

/* "a" and "A" are two classes when the trusted rows have both, as in data about letters. With no
 * such rows, the classes must be many, and neither spelling rare beside the other. */
static bool are_two_letters(const spelling *a, const spelling *b, int32_t count, bool has_trusted)
{
    if (isfinite(a->number) || u8_mbsnlen((const uint8_t *)a->text, strlen(a->text)) != 1)
        return false;
    return has_trusted ? a->is_trusted && b->is_trusted
                       : count > FEW_CLASSES && a->uses < 20 * (int64_t)b->uses;
}

static bool set_key(spelling *one, char *key)
{
    if (key) {
        free(one->key);
        one->key = key;
    }
    return key != NULL;
}

/* Of spellings that are in order. Those that are to stay apart get their own text as a key. */
static bool keep_apart(label_book *self)
{
    const int32_t count = self->index.count;
    spelling *const all = self->spellings;
    bool has_trusted = false;
    bool has_codes = false;
    for (int32_t i = 0; i < count; i++) {
        has_trusted |= all[i].is_trusted;
        for (int32_t j = i + 1; j < count && compare_classes(all + i, all + j) == 0; j++)
            has_codes |= are_two_codes(all + i, all + j);
    }
    const bool would_be_one = compare_classes(all, all + count - 1) == 0 && isinf(all->number);
    bool has_room = true;
    for (int32_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_classes(all + first, all + end) == 0)
            end++;
        const bool are_apart =
            end - first > 1 && (would_be_one || (has_codes && isfinite(all[first].number)) ||
                                are_two_letters(all + first, all + first + 1, count, has_trusted));
        for (int32_t i = first; i < end && are_apart; i++)
            has_room &= set_key(all + i, strdup(all[i].text));
    }
    if (has_codes)
        say(&self->notes, "labels that are one number in two spellings are kept apart, as codes");
    return has_room;
}

/* Of spellings that are in order. Whole numbers that repeat may be either, and get only a note. */
static bl_status check_classes(label_book *self, fault *failure)
{
    const int32_t count = self->class_count;
    const spelling *end = self->spellings + self->index.count;
    const double least = self->spellings->number;
    const double most = end[-1].number;
    const bool are_many = count > FEW_CLASSES;
    bool has_fractions = false;
    for (const spelling *one = self->spellings; one < end; one++)
        has_fractions |= one->number != floor(one->number);
    const bool are_rare = self->row_count < (isinf(most) ? 2 : 4) * (int64_t)count;
    if (isfinite(most) &&
        (has_fractions ? are_many || (are_rare && count > 5) : are_many && are_rare))
        return fail(failure, BL_BAD_DATA,
                    "the labels are %" PRId32 " different numbers from %g to %g; this is for "
                    "classes, and not for a numeric target",
                    count, least, most);
    if (are_many && are_rare)
        return fail(failure, BL_BAD_DATA,
                    "%" PRId32 " rows have %" PRId32 " different labels; this is for classes that "
                    "have several rows each",
                    self->row_count, count);
    if (isfinite(most) && are_many && (least > 1 || most - least >= count))
        say(&self->notes,
            "the labels are %" PRId32 " numbers from %g to %g, read as classes; this is for "
            "classes, and not for a numeric target",
            count, least, most);
    return BL_OK;
}

/* A whole number is named plainly, however it was saved, unless it is a code. */
static const char *name_of(spelling *one)
{
    if (*one->key || one->number != floor(one->number) || isinf(one->number) ||
        is_padded(one->text))
        return one->text;
    one->plain = number_print(one->number + 0.0);
    return one->plain.text;
}

/* Returns how many classes have no trusted row. */
static int32_t list_classes(label_book *self, int32_t *class_of)
{
    const spelling *end = self->spellings + self->index.count;
    word_list merged = {0};
    word_list lacking = {0};
    for (spelling *first = self->spellings, *one = first; first < end; first = one) {
        const char *name = name_of(first);
        bool is_trusted = false;
        for (; one < end && compare_classes(first, one) == 0; one++) {
            class_of[one->arrival] = self->class_count;
            is_trusted |= one->is_trusted;
            if (strcmp(name_of(one), name) != 0)
                word_list_add(&merged, "\"%s\" as \"%s\"", one->text, name);
        }
        if (!is_trusted)
            word_list_add(&lacking, "%s", name);
        self->classes[self->class_count++] = name;
    }
    for (int32_t row = 0; row < self->row_count; row++)
        self->rows[row] = class_of[self->rows[row]];
    say_list(&self->notes, "labels read as one class", &merged);
    if (lacking.count < self->class_count)
        say_list(&self->notes, "classes that the validation set lacks", &lacking);
    return lacking.count;
}

bl_status labels_settle(label_book *self, fault *failure)
{
    const int32_t count = self->index.count;
    self->classes = allocate_zeroed(count, sizeof *self->classes);
    int32_t *class_of = allocate_zeroed(count, sizeof *class_of);
    bool has_room = self->classes && class_of;
    for (int32_t i = 0; i < count && has_room; i++)
        has_room = set_key(self->spellings + i, key_of(self->spellings + i));
    if (has_room) {
        qsort(self->spellings, (size_t)count, sizeof *self->spellings, by_class_and_use);
        has_room = keep_apart(self);
        qsort(self->spellings, (size_t)count, sizeof *self->spellings, by_class_and_use);
    }
    const int32_t unvouched = has_room ? list_classes(self, class_of) : 0;
    free(class_of);
    if (!has_room)
        return fail_memory(failure);
    if (self->class_count < 2)
        return fail(failure, BL_BAD_DATA,
                    "all rows have the same label; cleaning needs at least two classes");
    return unvouched ? check_classes(self, failure) : BL_OK;
}

void labels_release(label_book *self)
{
    for (int32_t i = 0; i < self->index.count; i++)
        free(self->spellings[i].key);
    lexicon_release(&self->index);
    free(self->spellings);
    free(self->classes);
    free(self->rows);
}
