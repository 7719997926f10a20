/* Binds the numbers of a table, an array or a sparse file. */
#include "solve/loader.h"

#include "data/numbers.h"
#include "program.h"

#include <stdlib.h>
#include <string.h>

static bl_value bind_numbers(loader *self, bl_graph *graph, const char *name,
                             const number_file *found)
{
    const bl_value data = bl_data(graph, name, found->rank, found->shape);
    bl_bind(graph, data, BL_F64, found->elements, found->count);
    self->data =
        fingerprint_add(self->data, found->elements, (size_t)found->count * sizeof(double));
    return data;
}

static bl_value bind_sparse(loader *self, bl_graph *graph, const char *name, sparse_file *found)
{
    const sparse_layout before = self->layout;
    sparse_survey(found, &self->layout);
    sparse_align(found, self->layout);
    self->is_outdated |= self->has_libsvm && (before.width != self->layout.width ||
                                              before.names_column_0 != self->layout.names_column_0);
    self->has_libsvm |= found->lines != NULL;
    const int64_t count = found->starts[found->rows];
    const bl_value data = bl_sparse_data(graph, name, found->rows, found->width, count);
    bl_bind_csr(graph, data, found->starts, found->columns, BL_F64, found->values);
    self->data = fingerprint_add(self->data, found->starts, (size_t)found->rows * sizeof(int64_t));
    self->data = fingerprint_add(self->data, found->columns, (size_t)count * sizeof(int32_t));
    self->data = fingerprint_add(self->data, found->values, (size_t)count * sizeof(double));
    return data;
}

static bl_value bind_labels(loader *self, bl_graph *graph, const char *name,
                            const sparse_file *found)
{
    double *labels = allocate((size_t)found->rows, sizeof *labels);
    for (int64_t row = 0; row < found->rows; row++)
        labels[row] = strtod(found->labels.items[row], NULL);
    const bl_value data =
        bind_numbers(self, graph, name, &(number_file){1, {found->rows}, found->rows, labels});
    free(labels);
    return data;
}

/* Cuts ":labels" off the path of a LIBSVM file. */
static bool asks_for_labels(char *path, const char *encoding)
{
    char *colon = strrchr(path, ':');
    if (!colon || strcmp(colon, ":labels") != 0)
        return false;
    *colon = '\0';
    if (is_libsvm(path, encoding))
        return true;
    *colon = ':';
    return false;
}

void loader_take_options(loader *self)
{
    const bl_problem_file *file = self->file;
    for (const char *name; (name = bl_problem_file_option_name(file, self->options_taken));) {
        const int index = self->options_taken++;
        if (strcmp(name, "encoding") != 0 && strcmp(name, "header") != 0)
            continue;
        argument_from_file(self->given, name, bl_problem_file_option_text(file, index),
                           bl_problem_file_option_place(file, index));
        self->is_outdated |= self->has_data;
    }
}

const char *load_data(bl_graph *graph, const char *name, const char *path, bl_value *data,
                      void *user)
{
    loader *self = user;
    loader_take_options(self);
    self->has_data = true;
    const char *encoding = argument(self->given, "encoding");
    const char *header = argument(self->given, "header");
    const int folder = *path == '/' ? 0 : (int)(base_name(self->path) - self->path);
    char *whole = format_text("%.*s%s", folder, self->path, path);
    const bool wants_labels = asks_for_labels(whole, encoding);
    const bool is_sparse = is_sparse_file(whole, encoding);
    number_file dense = {0};
    sparse_file sparse = {0};
    const bool is_read = is_sparse ? sparse_read(&sparse, whole, encoding)
                                   : numbers_read(&dense, whole, name, encoding, header);
    if (is_read && wants_labels)
        *data = bind_labels(self, graph, name, &sparse);
    else if (is_read)
        *data = is_sparse ? bind_sparse(self, graph, name, &sparse)
                          : bind_numbers(self, graph, name, &dense);
    sparse_release(&sparse);
    free(dense.elements);
    free(whole);
    return is_read ? NULL : "cannot use this file";
}
