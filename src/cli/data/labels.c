/* Gathers labels, and merges their spellings into classes. */
#include "data/labels.h"

#include "data/spelling.h"
#include "program.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

enum {
    MOST_CLASSES = 10000
};

typedef struct spelling {
    char *text;
    char *key;     /* equal for the spellings of one class */
    double number; /* infinite for text, which so comes last */
    char *place;   /* of its first row */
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
            return refuse(self, source, column, "the labels are past the limit of 10,000 classes");
    } else {
        made.key = isinf(made.number) ? fold_case(made.text) : format_text("%s", "");
        made.place = sheet_place(source, column);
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

/* "a" and "A" are two classes when the trusted rows have both, as in data about letters. */
static void keep_letters_apart(label_book *self)
{
    for (spelling *one = self->spellings; one < self->spellings + self->count; one++) {
        if (!one->is_trusted || u8_mbsnlen((const uint8_t *)one->text, strlen(one->text)) != 1)
            continue;
        const json_t *twin = json_object_get(self->index, one->key);
        if (twin && self->spellings[json_integer_value(twin)].is_trusted) {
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

static void note_merged(text_list *merged, text_list *notes)
{
    char *list = text_list_join(merged);
    if (merged->count > 0)
        text_list_add(notes, format_text("labels read as one class: %s", list));
    free(list);
    text_list_release(merged);
}

bool labels_settle(label_book *self, const char *trusted, text_list *classes, text_list *notes)
{
    keep_letters_apart(self);
    qsort(self->spellings, (size_t)self->count, sizeof *self->spellings, by_class_and_use);
    int32_t *class_of = allocate((size_t)self->count, sizeof *class_of);
    const spelling *end = self->spellings + self->count;
    const spelling *lacking = NULL;
    text_list merged = {0};
    for (const spelling *first = self->spellings, *one = first; first < end; first = one) {
        bool is_trusted = false;
        for (; one < end && compare_classes(first, one) == 0; one++) {
            class_of[one->order] = classes->count;
            is_trusted |= one->is_trusted;
            if (one > first)
                text_list_add(&merged, format_text("\"%s\" as \"%s\"", one->text, first->text));
        }
        if (!is_trusted && (!lacking || first->order < lacking->order))
            lacking = first;
        text_list_add(classes, format_text("%s", first->text));
    }
    for (int64_t row = 0; row < self->row_count; row++)
        self->rows[row] = class_of[self->rows[row]];
    free(class_of);
    note_merged(&merged, notes);

    if (lacking)
        complain("%s: the validation set %s lacks the class \"%s\"; correct the label, or add "
                 "trusted rows of that class%s",
                 lacking->place, trusted, lacking->text, self->hint);
    else if (classes->count < 2)
        complain("all rows have the same label; cleaning needs at least two classes%s", self->hint);
    return !lacking && classes->count >= 2;
}

void labels_release(label_book *self)
{
    for (int i = 0; i < self->count; i++) {
        free(self->spellings[i].text);
        free(self->spellings[i].key);
        free(self->spellings[i].place);
    }
    json_decref(self->index);
    free(self->spellings);
    free(self->rows);
}
