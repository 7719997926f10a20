/* Gathers labels, and merges their spellings into classes. */
#include "data/labels.h"

#include "data/spelling.h"
#include "program.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

enum {
    MOST_CLASSES = 10000,
    FEW_CLASSES = 20 /* which any numbers may name */
};

typedef struct spelling {
    char *text;
    char *key;     /* equal for the spellings of one class */
    double number; /* infinite for text, which so comes last */
    int64_t uses;
    bool is_trusted;
    int32_t order; /* of first appearance */
} spelling;

static bool read_one_hot(const sheet *source, const cell *cells, cell *label)
{
    int ones = 0;
    int zeros = 0;
    for (int column = 0; column < source->width; column++) {
        zeros += cells[column].number == 0;
        if (cells[column].number == 1) {
            *label = (cell){CELL_NUMBER, column, ""};
            ones++;
        }
    }
    return ones == 1 && zeros == source->width - 1;
}

/* "none" and "-" are missing as numbers, but common as classes. */
static bool is_label(const cell *one)
{
    return one->kind != CELL_MISSING || strcmp(one->text, "-") == 0 ||
           strcasecmp(one->text, "none") == 0;
}

/* 1, 1.0 and 1,0 are written alike, but a code such as 007 stays as it is. */
static spelling spell(const cell *label)
{
    if (isnan(label->number))
        return (spelling){format_text("%s", label->text), .number = INFINITY};
    const bool is_code = label->text[0] == '0' && isdigit((unsigned char)label->text[1]);
    return (spelling){is_code ? format_text("%s", label->text)
                              : format_text("%.16g", label->number + 0.0),
                      .number = label->number};
}

static bool refuse(const label_book *self, const sheet *source, int column, const char *cause)
{
    char *place = sheet_place(source, column);
    complain("%s: %s%s", place, cause, self->hint);
    free(place);
    return false;
}

bool labels_add(label_book *self, const sheet *source, const cell *cells, int column,
                bool is_trusted)
{
    cell label = cells[column < 0 ? 0 : column];
    if (column < 0 && !read_one_hot(source, cells, &label))
        return refuse(self, source, 0, "a row of labels must be one class, or one 1 among 0s");
    column = column < 0 ? 0 : column;
    if (!is_label(&label))
        return refuse(self, source, column, "the label is missing; fill it in, or remove the row");

    spelling made = spell(&label);
    self->index = self->index ? self->index : or_exit(json_object());
    const json_t *known = json_object_get(self->index, made.text);
    const int32_t index = known ? (int32_t)json_integer_value(known) : self->count;
    if (known || self->count == MOST_CLASSES) {
        free(made.text);
        if (!known)
            return refuse(self, source, column,
                          isinf(made.number)
                              ? "the labels are past the limit of 10,000 classes"
                              : "the labels are past the limit of 10,000 classes; this command is "
                                "for classes, and not for a numeric target");
    } else {
        made.key = isinf(made.number) ? fold_case(made.text) : format_text("%s", "");
        made.order = index;
        json_object_set_new_nocheck(self->index, made.text, json_integer(index));
        self->spellings = grow_by_one(self->spellings, (size_t)self->count, sizeof made);
        self->spellings[self->count++] = made;
    }
    self->spellings[index].uses++;
    self->spellings[index].is_trusted |= is_trusted;
    self->rows = grow_by_one(self->rows, (size_t)self->row_count, sizeof *self->rows);
    self->rows[self->row_count++] = index;
    return true;
}

static bool is_letter(const spelling *one)
{
    return isinf(one->number) && u8_mbsnlen((const uint8_t *)one->text, strlen(one->text)) == 1;
}

/* "a" and "A" are two classes when the trusted rows have both, as in data about letters. With no
 * such rows, the classes must be many, and neither spelling rare beside the other. */
static void keep_letters_apart(label_book *self)
{
    bool has_trusted = false;
    for (int i = 0; i < self->count; i++)
        has_trusted |= self->spellings[i].is_trusted;
    for (spelling *one = self->spellings; one < self->spellings + self->count; one++) {
        const json_t *found = is_letter(one) ? json_object_get(self->index, one->key) : NULL;
        const spelling *twin = found ? &self->spellings[json_integer_value(found)] : NULL;
        if (twin && (has_trusted ? one->is_trusted && twin->is_trusted
                                 : self->count > FEW_CLASSES && one->uses < 20 * twin->uses &&
                                       twin->uses < 20 * one->uses)) {
            free(one->key);
            one->key = format_text("%s", one->text);
        }
    }
}

static int compare_classes(const spelling *a, const spelling *b)
{
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return strcmp(a->key, b->key);
}

/* A class takes the name of its commonest spelling. */
static int by_class_and_use(const void *a, const void *b)
{
    const spelling *first = a;
    const spelling *second = b;
    const int order = compare_classes(first, second);
    if (order != 0 || first->uses == second->uses)
        return order ? order : first->order - second->order;
    return first->uses > second->uses ? -1 : 1;
}

/* Of spellings that are in order. Whole numbers that repeat may be either, and get only a note. */
static bool are_classes(const label_book *self, int count, text_list *notes)
{
    const double least = self->spellings->number;
    const double most = self->spellings[self->count - 1].number;
    const bool are_many = count > FEW_CLASSES;
    bool has_fractions = false;
    for (const spelling *one = self->spellings; one < self->spellings + self->count; one++)
        has_fractions |= one->number != floor(one->number);
    const bool are_rare = self->row_count < (isinf(most) ? 2 : 4) * (int64_t)count;
    if (isfinite(most) &&
        (has_fractions ? are_many || (are_rare && count > 5) : are_many && are_rare))
        return accept_unless(format_text("the labels are %d different numbers from %g to %g; this "
                                         "command is for classes, and not for a numeric target%s",
                                         count, least, most, self->hint));
    if (are_many && are_rare)
        return accept_unless(format_text("%" PRId64 " rows have %d different labels; this command "
                                         "is for classes that have several rows each%s",
                                         self->row_count, count, self->hint));
    if (isfinite(most) && are_many && (least > 1 || most - least >= count))
        text_list_add(notes,
                      format_text("the labels are %d numbers from %g to %g, read as classes; "
                                  "this command is for classes, and not for a numeric target",
                                  count, least, most));
    return true;
}

bool labels_settle(label_book *self, text_list *classes, text_list *notes)
{
    keep_letters_apart(self);
    qsort(self->spellings, (size_t)self->count, sizeof *self->spellings, by_class_and_use);
    int32_t *class_of = allocate((size_t)self->count, sizeof *class_of);
    const spelling *end = self->spellings + self->count;
    text_list merged = {0};
    text_list lacking = {0};
    for (const spelling *first = self->spellings, *one = first; first < end; first = one) {
        bool is_trusted = false;
        for (; one < end && compare_classes(first, one) == 0; one++) {
            class_of[one->order] = classes->count;
            is_trusted |= one->is_trusted;
            if (one > first)
                text_list_add(&merged, format_text("\"%s\" as \"%s\"", one->text, first->text));
        }
        if (!is_trusted)
            text_list_add(&lacking, format_text("%s", first->text));
        text_list_add(classes, format_text("%s", first->text));
    }
    for (int64_t row = 0; row < self->row_count; row++)
        self->rows[row] = class_of[self->rows[row]];
    free(class_of);
    const bool are_vouched_for = lacking.count == 0;
    text_list_note(notes, "labels read as one class", &merged);
    if (lacking.count < classes->count)
        text_list_note(notes, "classes that the validation set lacks", &lacking);
    text_list_release(&merged);
    text_list_release(&lacking);

    if (classes->count < 2)
        complain("all rows have the same label; cleaning needs at least two classes%s", self->hint);
    return classes->count >= 2 && (are_vouched_for || are_classes(self, classes->count, notes));
}

void labels_release(label_book *self)
{
    for (int i = 0; i < self->count; i++) {
        free(self->spellings[i].text);
        free(self->spellings[i].key);
    }
    json_decref(self->index);
    free(self->spellings);
    free(self->rows);
}
