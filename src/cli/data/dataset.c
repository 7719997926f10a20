/* Reads a data set in two passes: one surveys the columns and labels, and one fills in features. */
#include "data/dataset.h"

#include "data/column.h"
#include "data/labels.h"
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const int64_t most_rows = INT32_MAX;
static const int64_t most_features = INT64_C(1) << 33; /* over all rows; 32 GiB of them */

typedef struct reader {
    dataset *result;
    source sources[SET_COUNT]; /* zeroed for a set that was not given */
    column *columns;           /* the training set's */
    int column_count;
    label_book labels;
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

static bool list_columns(reader *self, const char *ignore)
{
    const source *train = self->sources;
    self->column_count = train->features->width;
    self->columns = allocate((size_t)self->column_count, sizeof *self->columns);
    for (int i = 0; i < self->column_count; i++)
        self->columns[i] = column_create(train->features, i);

    text_list names = ignore ? text_list_split(ignore) : (text_list){0};
    int found = 0;
    for (int i = 0; i < names.count && found >= 0; i++) {
        found = find_column(train->features, names.items[i], "ignore");
        if (found >= 0)
            self->columns[found].role = ROLE_IGNORED;
    }
    text_list_release(&names);
    if (train->labels == train->features)
        self->columns[train->label_column].role = ROLE_LABEL;
    self->labels.hint = train->is_guess ? "; if the labels are elsewhere, say so with --label or "
                                          "--train-labels"
                                        : "";
    return found >= 0;
}

static bool take_label(void *user, const cell *cells)
{
    reader *self = user;
    const source *from = &self->sources[self->set];
    return labels_add(&self->labels, from->labels, cells, from->label_column,
                      self->set == VALID_SET);
}

/* The test rows have no say in what the columns are. */
static bool survey_row(void *user, const cell *cells)
{
    reader *self = user;
    source *from = &self->sources[self->set];
    from->rows++;
    for (int i = 0; i < self->column_count && self->set != TEST_SET; i++)
        if (column_gives_features(&self->columns[i]) && from->columns[i] >= 0)
            column_survey(&self->columns[i], from->features, cells, from->columns[i],
                          self->set == TRAIN_SET);
    return from->labels != from->features || take_label(self, cells);
}

static bool survey(reader *self)
{
    const source *from = &self->sources[self->set];
    const int64_t earlier = self->labels.row_count;
    if (!from->features->scan(from->features, survey_row, self) ||
        (from->labels != from->features && !from->labels->scan(from->labels, take_label, self)))
        return false;
    const int64_t labels = self->labels.row_count - earlier;
    if (from->rows == 0)
        complain("%s has a header but no rows", from->features->path);
    else if (labels != from->rows)
        complain("%s has %" PRId64 " rows, but %s has %" PRId64 " labels", from->features->path,
                 from->rows, from->labels->path, labels);
    return from->rows > 0 && labels == from->rows;
}

static bool is_in_every_set(const reader *self, int index)
{
    const char *train = self->sources->features->path;
    for (const source *one = self->sources; one < self->sources + SET_COUNT; one++)
        if (one->features && one->columns[index] < 0) {
            complain("%s has no column \"%s\", which %s has; add it, or leave it out with --ignore",
                     one->features->path, self->columns[index].name, train);
            return false;
        }
    return true;
}

static bool settle_columns(reader *self)
{
    const source *valid = &self->sources[VALID_SET];
    int64_t width = 0;
    for (int i = 0; i < self->column_count; i++) {
        column *one = &self->columns[i];
        if (column_gives_features(one) && one->texts > one->numbers && valid->features &&
            valid->columns[i] < 0)
            one->role = ROLE_REMARKS;
        if (!column_settle(one, self->sources->rows) ||
            (column_gives_features(one) && !is_in_every_set(self, i)))
            return false;
        one->first_feature = width;
        width += column_width(one);
    }
    const int64_t rows = self->labels.row_count;
    if (width == 0 || rows > most_rows || rows * width > most_features) {
        complain("%s: %s", self->sources->features->path,
                 width ? "the sets are past the limit of 2^31 rows or 2^33 numbers"
                       : "no column beside the labels holds numbers or categories");
        return false;
    }
    self->result->all = examples_create(rows, width);
    return true;
}

static bool encode_row(void *user, const cell *cells)
{
    reader *self = user;
    const source *from = &self->sources[self->set];
    const examples *rows = &self->result->sets[self->set];
    if (self->row++ == rows->count)
        return accept_unless(format_text("%s grew while it was read", from->features->path));
    float *features = rows->features + (self->row - 1) * rows->width;
    for (int i = 0; i < self->column_count; i++)
        if (column_gives_features(&self->columns[i]) &&
            !column_encode(&self->columns[i], from->features, cells, from->columns[i], features))
            return false;
    return true;
}

static bool encode(reader *self)
{
    dataset *result = self->result;
    result->all.classes = result->classes.count;
    memcpy(result->all.labels, self->labels.rows, (size_t)result->all.count * sizeof(int32_t));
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
    for (const column *one = self->columns; one < self->columns + self->column_count; one++)
        for (int64_t i = 0; i < column_width(one); i++) {
            result->scales[one->first_feature + i] =
                (feature_scale){one->role == ROLE_NUMBERS ? one->origin : 0, 1};
            text_list_add(&result->names, format_text("%s", one->name));
        }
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
    else if (strncasecmp(self->columns[self->column_count / 2].name, "pixel", 5) == 0)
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
    if (!labels_settle(&self->labels, &result->classes, &result->notes) || !settle_columns(self) ||
        !encode(self))
        return false;
    result->image = find_image(self);
    columns_describe(self->columns, self->column_count, &result->notes);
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
    for (int i = 0; i < state.column_count; i++)
        column_release(&state.columns[i]);
    free(state.columns);
    if (is_read && !state.sources->features->is_array)
        self->table = source_take_features(state.sources);
    for (int set = 0; set < SET_COUNT; set++)
        source_release(&state.sources[set]);
    labels_release(&state.labels);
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
    text_list_release(&self->names);
    text_list_release(&self->classes);
    text_list_release(&self->notes);
}
