/* Serves the `data` lines of a problem file. */
#ifndef CLI_SOLVE_LOADER_H
#define CLI_SOLVE_LOADER_H

#include "data/sparse.h"
#include "run/fingerprint.h"

#include <bilevel/bilevel.h>

typedef struct loader {
    const char *path; /* of the problem file, from whose folder relative paths start */
    const char *encoding;
    fingerprint data;
    sparse_layout layout; /* of all its LIBSVM files */
    bool is_outdated;     /* one was loaded before another changed that */
    bool has_libsvm;
} loader;

/* A bl_data_loader, whose `user` is a loader. */
const char *load_data(bl_graph *graph, const char *name, const char *path, bl_value *data,
                      void *user);

#endif
