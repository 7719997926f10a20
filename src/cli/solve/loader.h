/* Serves the `data` lines of a problem file. */
#ifndef CLI_SOLVE_LOADER_H
#define CLI_SOLVE_LOADER_H

#include "command.h"
#include "data/sparse.h"
#include "run/fingerprint.h"

#include <bilevel/bilevel.h>

typedef struct loader {
    const char *path; /* of the problem file, from whose folder relative paths start */
    const bl_problem_file *file;
    arguments *given;
    int options_taken; /* of the file's, by loader_take_options */
    fingerprint data;
    sparse_layout layout; /* of all its LIBSVM files */
    bool is_outdated;     /* one was loaded before another changed that, or before an option */
    bool has_data, has_libsvm;
} loader;

/* Sets the flags on how to read data from the file's `option` lines so far. */
void loader_take_options(loader *self);

/* A bl_data_loader, whose `user` is a loader. */
const char *load_data(bl_graph *graph, const char *name, const char *path, bl_value *data,
                      void *user);

#endif
