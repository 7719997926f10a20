/* Reads a data set in two passes: one surveys the columns and labels, and one fills in features. */
#include "data/dataset.h"

#include "data/labels.h"
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const int64_t most_features = INT64_C(1) << 33; /* over all rows; 32 GiB of them */

typedef struct reader {
    dataset *result;
    source sources[SET_COUNT]; /* zeroed for a set that was not given */
    int column_count;          /* the training set's */
    double *numbers;           /* these two of one row, in the order of those columns */
    const char **texts;
    const char *hint; /* for messages that a wrong choice of labels would explain */
    int64_t labelled; /* rows of the set being scanned */
    text_list ignored, remarks;
    int set; /* the one being scanned */
    int64_t row;
} reader;

static bool open_sources(reader *self, const dataset_request *request)
{
    bool are_open = source_open(self->sources, request->sets, NULL);
    for (int set = 1; set < SET_COUNT && are_open; set++)
        if (request->sets[set].path)
            are_open = source_open(&self->sources[set], &request->sets[set], self->sources);
    return are_open;
}

static char *name_of(const reader *self, int column)
{
    const text_list *names = &self->sources->features->names;
    return names->count && *names->items[column] ? format_text("%s", names->items[column])
                                                 : format_text("column %d", column + 1);
}

static void leave_out(reader *self, int column, text_list *names)
{
    bl_table_set_role(self->result->encoder, column, BL_COLUMN_IGNORED);
    if (names)
        text_list_add(names, name_of(self, column));
}

static bool list_columns(reader *self, const char *ignore)
{
    const source *train = self->sources;
    self->column_count = train->features->width;
    self->numbers = allocate((size_t)self->column_count, sizeof *self->numbers);
    self->texts = allocate((size_t)self->column_count, sizeof *self->texts);
    self->result->encoder = or_exit(
        bl_table_create(self->column_count, (const char *const *)train->features->names.items));

    text_list names = ignore ? text_list_split(ignore) : (text_list){0};
    int found = 0;
    for (int i = 0; i < names.count && found >= 0; i++) {
        found = find_column(train->features, names.items[i], "ignore");
        if (found >= 0)
            leave_out(self, found, &self->ignored);
    }
    text_list_release(&names);
    if (train->labels == train->features)
        leave_out(self, train->label_column, NULL);
    self->hint = train->is_guess
                     ? "; if the labels are elsewhere, say so with --label or --train-labels"
                     : "";
    return found >= 0;
}

static bool take_label(void *user, const cell *cells)
{
    reader *self = user;
    const source *from = &self->sources[self->set];
    self->labelled++;
    return labels_add(self->result, self->set, from->labels, cells, from->label_column, self->hint);
}

/* Puts a row's cells in the order of the training set's columns. */
static void arrange(reader *self, const cell *cells)
{
    const int *places = self->sources[self->set].columns;
    for (int i = 0; i < self->column_count; i++) {
        self->numbers[i] = places[i] < 0 ? NAN : cells[places[i]].number;
        self->texts[i] = places[i] < 0 ? NULL : cells[places[i]].text;
    }
}

static bool accept_cells(const reader *self, bl_status status)
{
    if (status == BL_OK)
        return true;
    const bl_table *encoder = self->result->encoder;
    const source *from = &self->sources[self->set];
    char *place = sheet_place(from->features, from->columns[bl_table_error_cell(encoder)]);
    complain("%s: %s%s", place, bl_table_error(encoder),
             isnan(self->numbers[bl_table_error_cell(encoder)]) ? " with --ignore" : "");
    free(place);
    return false;
}

/* The test rows have no say in what the columns are. */
static bool survey_row(void *user, const cell *cells)
{
    reader *self = user;
    source *from = &self->sources[self->set];
    from->rows++;
    arrange(self, cells);
    return (self->set == TEST_SET ||
            accept_cells(self, bl_table_survey(self->result->encoder, 1, 0, self->column_count,
                                               self->numbers, self->texts))) &&
           (from->labels != from->features || take_label(self, cells));
}

static bool survey(reader *self)
{
    const source *from = &self->sources[self->set];
    self->labelled = 0;
    if (!from->features->scan(from->features, survey_row, self) ||
        (from->labels != from->features && !from->labels->scan(from->labels, take_label, self)))
        return false;
    if (from->rows == 0)
        complain("%s has a header but no rows", from->features->path);
    else if (self->labelled != from->rows)
        complain("%s has %" PRId64 " rows, but %s has %" PRId64 " labels", from->features->path,
                 from->rows, from->labels->path, self->labelled);
    return from->rows > 0 && self->labelled == from->rows;
}

static bool gives_features(const reader *self, int column)
{
    return bl_table_role(self->result->encoder, column) <= BL_COLUMN_CATEGORIES;
}

static bool is_in_every_set(const reader *self, int column)
{
    const char *train = self->sources->features->path;
    for (const source *one = self->sources; one < self->sources + SET_COUNT; one++)
        if (one->features && one->columns[column] < 0) {
            char *name = name_of(self, column);
            complain("%s has no column \"%s\", which %s has; add it, or leave it out with --ignore",
                     one->features->path, name, train);
            free(name);
            return false;
        }
    return true;
}

static bool settle_columns(reader *self)
{
    dataset *result = self->result;
    const source *valid = &self->sources[VALID_SET];
    if (!labels_settle(result, self->hint))
        return false;
    for (int i = 0; i < self->column_count; i++) {
        if (bl_table_role(result->encoder, i) == BL_COLUMN_CATEGORIES && valid->features &&
            valid->columns[i] < 0)
            leave_out(self, i, &self->remarks);
        if (gives_features(self, i) && !is_in_every_set(self, i))
            return false;
    }
    bl_table_settle(result->encoder);
    const int64_t width = bl_table_width(result->encoder);
    const int64_t rows = self->sources->rows + valid->rows + self->sources[TEST_SET].rows;
    if (width == 0 || rows * width > most_features) {
        complain("%s: %s", self->sources->features->path,
                 width ? "the sets are past the limit of 2^33 numbers"
                       : "no column beside the labels holds numbers or categories");
        return false;
    }
    result->all = examples_create(rows, width);
    return true;
}

static bool encode_row(void *user, const cell *cells)
{
    reader *self = user;
    const source *from = &self->sources[self->set];
    const examples *rows = &self->result->sets[self->set];
    if (self->row++ == rows->count)
        return accept_unless(format_text("%s grew while it was read", from->features->path));
    for (int i = 0; i < self->column_count && !from->features->is_array; i++)
        if (from->columns[i] >= 0 && cells[from->columns[i]].kind == BL_CELL_DOUBTFUL &&
            bl_table_role(self->result->encoder, i) == BL_COLUMN_NUMBERS)
            return sheet_has_number(from->features, cells, from->columns[i]);
    arrange(self, cells);
    return accept_cells(self, bl_table_encode(self->result->encoder, 1, 0, self->column_count,
                                              self->numbers, self->texts,
                                              rows->features + (self->row - 1) * rows->width));
}

static bool encode(reader *self)
{
    dataset *result = self->result;
    labels_take(result);
    int64_t first = 0;
    for (self->set = 0; self->set < SET_COUNT; self->set++) {
        const source *from = &self->sources[self->set];
        result->sets[self->set] = examples_view(&result->all, first, from->rows);
        first += from->rows;
        self->row = 0;
        if (from->features && !from->features->scan(from->features, encode_row, self))
            return false;
    }
    result->scales = allocate((size_t)result->all.width, sizeof *result->scales);
    for (int64_t j = 0; j < result->all.width; j++)
        result->scales[j] = (feature_scale){bl_table_feature_origin(result->encoder, j), 1};
    return true;
}

/* Arrays with two or three axes for each row are images, as is a square of "pixel" columns. */
static image_shape find_image(const reader *self)
{
    const sheet *train = self->sources->features;
    const int64_t *dim = train->shape + 1;
    const int64_t features = self->result->all.width;
    image_shape found = {0};
    if (train->rank == 3 || (train->rank == 4 && (dim[2] == 1 || dim[2] == 3)))
        found = (image_shape){(int)dim[0], (int)dim[1], train->rank == 3 ? 1 : (int)dim[2], false};
    else if (train->rank == 4 && (dim[0] == 1 || dim[0] == 3))
        found = (image_shape){(int)dim[1], (int)dim[2], (int)dim[0], true};
    else if (strncasecmp(bl_table_feature_name(self->result->encoder, features / 2), "pixel", 5) ==
             0)
        found = (image_shape){(int)sqrt((double)features), (int)sqrt((double)features), 1, false};
    return (int64_t)found.height * found.width * found.channels == features ? found
                                                                            : (image_shape){0};
}

static void note_source(const reader *self, const source *one)
{
    const sheet *table = one->features;
    text_list *notes = &self->result->notes;
    if (table->titles > 0)
        text_list_add(notes, format_text("%s: skipped %d line%s above the table", table->path,
                                         table->titles, table->titles == 1 ? "" : "s"));
    if (!table->is_array && table->names.count == 0)
        text_list_add(notes, format_text("%s: no header, so columns go by position", table->path));

    bool *is_matched = allocate((size_t)table->width, sizeof *is_matched);
    for (int i = 0; i < self->column_count; i++)
        if (one->columns[i] >= 0)
            is_matched[one->columns[i]] = true;
    text_list extra = {0};
    for (int i = 0; i < table->names.count; i++)
        if (!is_matched[i] && *table->names.items[i])
            text_list_add(&extra, format_text("%s", table->names.items[i]));
    char *list = text_list_join(&extra);
    if (extra.count > 0)
        text_list_add(notes,
                      format_text("left out, since only %s has them: %s", table->path, list));
    free(list);
    text_list_release(&extra);
    free(is_matched);
}

static bool read_all(reader *self, const dataset_request *request)
{
    dataset *result = self->result;
    if (!open_sources(self, request) || !list_columns(self, request->ignore))
        return false;
    for (self->set = 0; self->set < SET_COUNT; self->set++)
        if (request->sets[self->set].path && !survey(self))
            return false;
    if (!settle_columns(self) || !encode(self))
        return false;
    result->image = find_image(self);
    text_list_note(&result->notes, "left out by --ignore", &self->ignored);
    text_list_note(&result->notes, "left out as text that the validation set lacks",
                   &self->remarks);
    for (int set = 0; set < SET_COUNT; set++)
        if (request->sets[set].path)
            note_source(self, &self->sources[set]);
    return true;
}

bool dataset_read(dataset *self, const dataset_request *request)
{
    *self = (dataset){0};
    reader state = {.result = self};
    const bool is_read = read_all(&state, request);
    free(state.numbers);
    free(state.texts);
    text_list_release(&state.ignored);
    text_list_release(&state.remarks);
    if (is_read && !state.sources->features->is_array)
        self->table = source_take_features(state.sources);
    for (int set = 0; set < SET_COUNT; set++)
        source_release(&state.sources[set]);
    return is_read;
}

void dataset_standardise(dataset *self)
{
    const int64_t count = self->all.count - self->sets[TEST_SET].count;
    if (self->all.starts) {
        examples_standardise_sparse(&self->all, count);
        for (int set = 0; set < SET_COUNT; set++)
            self->sets[set].centre = self->all.centre;
        return;
    }
    feature_scale *scales = examples_standardise(&self->all, count);
    for (int64_t j = 0; j < self->all.width; j++)
        self->scales[j] =
            (feature_scale){self->scales[j].centre + scales[j].centre, scales[j].scale};
    free(scales);
}

void dataset_release(dataset *self)
{
    examples_destroy(&self->all);
    sheet_close(self->table);
    free(self->scales);
    bl_table_destroy(self->encoder);
    text_list_release(&self->classes);
    text_list_release(&self->notes);
}
