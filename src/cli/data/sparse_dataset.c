/* Reads a data set whose features are sparse. */
#include "data/dataset.h"

#include "data/labels.h"
#include "data/open_sheet.h"
#include "data/sparse.h"
#include "program.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct labeller {
    dataset *data;
    int set;
    const sheet *source;
    int64_t count;
} labeller;

static bool take_label(void *user, const cell *cells)
{
    labeller *self = user;
    self->count++;
    return labels_add(self->data, self->set, self->source, cells, self->source->width == 1 ? 0 : -1,
                      "");
}

static bool read_labels(labeller by, const sparse_file *features, const source_request *request)
{
    if (!request->labels_path && !features->lines)
        return accept_unless(format_text("%s holds only features; give the labels with --%s",
                                         request->path, request->labels_flag));
    sheet own = {.path = format_text("%s", request->path), .width = 1};
    sheet *table = request->labels_path
                       ? sheet_open(request->labels_path, request->encoding, request->header)
                       : &own;
    by.source = table;
    bool is_read = table && (table == &own || table->scan(table, take_label, &by));
    for (int64_t row = 0; table == &own && row < features->rows && is_read; row++) {
        own.line = features->lines[row];
        const char *label = features->labels.items[row];
        is_read =
            take_label(&by, &(cell){BL_CELL_NUMBER, strtod(label, NULL), label + (*label == '+')});
    }
    if (table != &own)
        sheet_close(table);
    free(own.path);
    if (!is_read || by.count == features->rows)
        return is_read;
    return accept_unless(format_text("%s has %" PRId64 " rows, but %s has %" PRId64 " labels",
                                     request->path, features->rows, request->labels_path,
                                     by.count));
}

static bool read_set(sparse_file *features, labeller by, const source_request *request,
                     const char *train)
{
    if (is_sparse_file(request->path, request->encoding))
        return sparse_read(features, request->path, request->encoding) &&
               read_labels(by, features, request);
    sheet *other = sheet_open(request->path, request->encoding, request->header);
    if (other)
        complain("%s is sparse and %s is not; save them alike", train, request->path);
    sheet_close(other);
    return false;
}

static bool align(sparse_file *files, const dataset_request *request)
{
    sparse_layout common = {0};
    for (int set = 0; set < SET_COUNT; set++)
        if (request->sets[set].path)
            sparse_survey(&files[set], &common);
    for (int set = 0; set < SET_COUNT; set++) {
        if (!request->sets[set].path)
            continue;
        sparse_align(&files[set], common);
        if (files[set].width != files->width)
            return accept_unless(format_text("%s has %" PRId64 " columns and %s has %" PRId64,
                                             request->sets->path, files->width,
                                             request->sets[set].path, files[set].width));
    }
    return true;
}

static void join(dataset *self, const sparse_file *files)
{
    examples *all = &self->all;
    size_t nonzeros = 0;
    size_t rows = 0;
    for (int set = 0; set < SET_COUNT; rows += (size_t)files[set++].rows)
        nonzeros += files[set].rows ? (size_t)files[set].starts[files[set].rows] : 0;
    *all = (examples){.count = (int64_t)rows,
                      .width = files->width,
                      .features = allocate(nonzeros, sizeof(float)),
                      .labels = allocate(rows, sizeof(int32_t)),
                      .starts = allocate(rows + 1, sizeof(int64_t)),
                      .columns = allocate(nonzeros, sizeof(int32_t))};
    labels_take(self);
    int64_t *starts = all->starts;
    for (const sparse_file *one = files; one < files + SET_COUNT; starts += one++->rows) {
        for (int64_t row = 1; row <= one->rows; row++)
            starts[row] = *starts + one->starts[row];
        for (int64_t at = 0; one->rows && at < one->starts[one->rows]; at++) {
            all->columns[*starts + at] = one->columns[at];
            all->features[*starts + at] = (float)one->values[at];
        }
    }
    for (int64_t set = 0, first = 0; set < SET_COUNT; first += files[set++].rows)
        self->sets[set] = examples_view(all, first, files[set].rows);
}

bool sparse_dataset_read(dataset *self, const dataset_request *request)
{
    *self = (dataset){.encoder = or_exit(bl_table_create(0, NULL))};
    sparse_file files[SET_COUNT] = {{0}};
    bool is_read = accept_unless(
        request->ignore || request->sets->label
            ? format_text("%s is sparse, and has no columns to name with --label or --ignore",
                          request->sets->path)
            : NULL);
    for (int set = 0; set < SET_COUNT && is_read; set++)
        is_read =
            !request->sets[set].path || read_set(&files[set], (labeller){.data = self, .set = set},
                                                 &request->sets[set], request->sets->path);
    is_read = is_read && align(files, request) && labels_settle(self, "");
    if (is_read)
        join(self, files);
    for (int set = 0; set < SET_COUNT; set++)
        sparse_release(&files[set]);
    return is_read;
}
