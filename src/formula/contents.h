/* What a problem file holds once it is parsed. */
#ifndef BILEVEL_FORMULA_CONTENTS_H
#define BILEVEL_FORMULA_CONTENTS_H

#include "formula/names.h"
#include <bilevel/problem_file.h>

typedef struct string_list {
    char **items;
    int32_t count, capacity;
} string_list;

typedef enum listing {
    UPPER_NAMES,
    LOWER_NAMES,
    REPORT_NAMES,
    OPTION_NAMES,
    OPTION_TEXTS,
    OPTION_PLACES,
    LISTING_COUNT
} listing;

typedef struct data_loader {
    bl_data_loader load;
    void *user;
} data_loader;

/* All zeros is empty. */
typedef struct contents {
    bl_graph *graph;
    data_loader loader;
    name_table names;
    string_list lists[LISTING_COUNT];
} contents;

void contents_release(contents *parsed);

/* Takes over `item`, which is NULL when its allocation failed. */
bl_status contents_append(contents *parsed, source *in, listing which, char *item);

#endif
