/* Tells numbers, categories, identifiers and free text apart, and turns cells into features. */
#include "data/column.h"

#include "data/spelling.h"
#include "program.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CATEGORIES = 100,
    MOST_NUMBER_CATEGORIES = 12, /* beside text, as in 1, 2, 3 and "4 or more" */
    FEWEST_TO_COUNT = 10,        /* rows that must rise for a column to number them */
    MOST_SLIPS = 4
};

static bool names_an_identifier(const char *name, const char *folded)
{
    static const char *const words[] = {"id", "index", "idx", "uuid", "row", "row_number", "#"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(folded, words[i]) == 0)
            return true;
    const size_t length = strlen(name);
    const char *last_word = strrchr(folded, '_');
    const bool is_camel_case = length > 2 && islower((unsigned char)name[length - 3]) &&
                               name[length - 2] == 'I' && tolower(name[length - 1]) == 'd';
    return is_camel_case || (last_word && strcmp(last_word, "_id") == 0);
}

column column_create(const sheet *source, int index)
{
    const char *name = source->names.count ? source->names.items[index] : "";
    column self = {
        .name = *name ? format_text("%s", name) : format_text("column %d", index + 1),
        .previous = -INFINITY,
        .origin = NAN,
    };
    char *folded = fold_name(name);
    if (source->names.count && (*name ? strncmp(folded, "unnamed:_0", 10) == 0 : index == 0))
        self.role = ROLE_INDEX;
    else if (names_a_verdict(name))
        self.role = ROLE_VERDICTS;
    else if (names_an_identifier(name, folded))
        self.role = ROLE_IDENTIFIERS;
    free(folded);
    return self;
}

void column_release(column *self)
{
    free(self->name);
    free(self->stray);
    json_decref(self->values);
}

bool column_gives_features(const column *self)
{
    return self->role <= ROLE_CATEGORIES;
}

static bool has_few_values(const column *self)
{
    return json_object_size(self->values) <= MOST_CATEGORIES &&
           self->number_values <= MOST_NUMBER_CATEGORIES;
}

static void note_value(column *self, const cell *one)
{
    self->values = self->values ? self->values : or_exit(json_object());
    char *key = fold_case(one->text);
    if (!json_object_get(self->values, key)) {
        const json_int_t index = (json_int_t)json_object_size(self->values);
        json_object_set_new_nocheck(self->values, key, json_integer(index));
        self->number_values += one->kind != CELL_TEXT;
    }
    free(key);
}

void column_survey(column *self, const sheet *source, const cell *cells, int index,
                   bool is_training)
{
    const cell *one = &cells[index];
    if (one->kind == CELL_MISSING) {
        self->missing++;
        return;
    }
    *(one->kind == CELL_TEXT ? &self->texts : &self->numbers) += 1;
    if (*one->text && has_few_values(self))
        note_value(self, one);
    if (one->kind != CELL_TEXT && self->numbers == 1)
        self->first = one->number;
    else if (one->kind != CELL_TEXT && one->number != 0 && one->number != self->first)
        self->dwarfed += 1e5 * fabs(one->number) < fabs(self->first) ? 1 : -1;
    if (is_training) {
        self->rises += one->number > self->previous && one->number == floor(one->number);
        self->previous = one->number;
    }
    if (one->kind == CELL_TEXT && !self->stray) {
        char *place = sheet_place(source, index);
        self->stray = format_text("%s: \"%.60s\" is not a number like the others; correct or empty "
                                  "the cell, or leave the column out with --ignore",
                                  place, one->text);
        free(place);
    }
}

bool column_settle(column *self, int64_t training_rows)
{
    const int64_t filled = self->numbers + self->texts;
    const bool repeats =
        has_few_values(self) && 2 * (int64_t)json_object_size(self->values) <= filled;
    if (!column_gives_features(self))
        return true;
    if (filled == 0) {
        self->role = ROLE_EMPTY;
    } else if (self->texts == 0) {
        const bool counts = self->rises == training_rows && training_rows >= FEWEST_TO_COUNT;
        self->origin = self->dwarfed > 0 ? 0 : NAN;
        self->role = counts ? ROLE_IDENTIFIERS : ROLE_NUMBERS;
    } else if (self->texts <= MOST_SLIPS ? self->numbers > self->texts
                                         : !repeats && 10 * self->texts <= filled) {
        complain("%s", self->stray);
        return false;
    } else {
        self->role = repeats                       ? ROLE_CATEGORIES
                     : self->numbers > self->texts ? ROLE_MIXED
                                                   : ROLE_FREE_TEXT;
    }
    return true;
}

int64_t column_width(const column *self)
{
    return self->role == ROLE_CATEGORIES ? (int64_t)json_object_size(self->values)
                                         : self->role == ROLE_NUMBERS;
}

/* A missing category, or one that only the test rows have, sets none of its features. */
bool column_encode(column *self, const sheet *source, const cell *cells, int index, float *row)
{
    const cell *one = &cells[index];
    float *features = row + self->first_feature;
    if (self->role == ROLE_CATEGORIES) {
        char *key = fold_case(one->text);
        const json_t *category = json_object_get(self->values, key);
        if (category)
            features[json_integer_value(category)] = 1;
        free(key);
        return true;
    }
    if (one->kind == CELL_MISSING) {
        *features = NAN;
        return true;
    }
    if (!sheet_has_number(source, cells, index))
        return false;
    if (fabs(one->number) > FLT_MAX / 8) {
        char *place = sheet_place(source, index);
        complain("%s: %g is too large; the limit is %.0e", place, one->number, FLT_MAX / 8);
        free(place);
        return false;
    }
    self->origin = isnan(self->origin) ? one->number : self->origin;
    *features = (float)(one->number - self->origin);
    return true;
}

void columns_describe(const column *columns, int count, text_list *notes)
{
    static const char *const phrases[ROLE_COUNT] = {
        [ROLE_NUMBERS] = "empty cells filled with the mean",
        [ROLE_CATEGORIES] = "read as categories",
        [ROLE_LABEL] = "labels",
        [ROLE_IGNORED] = "left out by --ignore",
        [ROLE_INDEX] = "left out as an index",
        [ROLE_IDENTIFIERS] = "left out as identifiers",
        [ROLE_FREE_TEXT] = "left out as identifiers or free text",
        [ROLE_MIXED] = "left out for mixing numbers with text",
        [ROLE_VERDICTS] = "left out as earlier verdicts",
        [ROLE_EMPTY] = "left out as empty",
        [ROLE_REMARKS] = "left out as text that the validation set lacks",
    };
    for (column_role role = 0; role < ROLE_COUNT; role++) {
        text_list names = {0};
        for (const column *one = columns; one < columns + count; one++)
            if (one->role == role && (role != ROLE_NUMBERS || one->missing > 0))
                text_list_add(&names, format_text("%s", one->name));
        text_list_note(notes, phrases[role], &names);
        text_list_release(&names);
    }
}
