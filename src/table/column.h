/* One column of a table: what its cells show it to be, and the features that it becomes. */
#ifndef BILEVEL_TABLE_COLUMN_H
#define BILEVEL_TABLE_COLUMN_H

#include "core/fault.h"
#include "table/lexicon.h"

#include <bilevel/table.h>

enum {
    SKETCH_SIZE = 15
};

/* What a column's name says that it holds. Its cells must bear that out. */
typedef enum column_hint {
    HINT_NONE,
    HINT_INDEX,
    HINT_IDENTIFIERS,
    HINT_VERDICT_SHARE, /* a weight or a flag */
    HINT_VERDICT_CLASS
} column_hint;

typedef struct table_column {
    char *name;
    column_hint hint;
    bl_column_role role;
    char mark; /* the decimal one, or 0 until a cell shows it */

    int64_t numbers, texts, missing;
    bool has_fractions, leaves_unit_interval;
    lexicon values;    /* while they are few enough to be categories */
    int number_values; /* how many of those are numbers */

    /* The distinct numbers of least hash, ascending by it: a sample that no order of the rows
     * changes (a bottom-k sketch). */
    double sketch[SKETCH_SIZE];
    int sketched;

    int64_t first_feature;
    double origin;
} table_column;

/* `name` is NULL in a table with no header. Release the column also after a failure. */
bl_status column_create(table_column *self, const char *name, int64_t index, fault *failure);
void column_release(table_column *self);

static inline bool column_gives_features(const table_column *self)
{
    return self->role <= BL_COLUMN_CATEGORIES;
}

bl_status column_survey(table_column *self, double number, const char *text, fault *failure);

/* Decides the role. `usual_mark` is the decimal mark that the table's other columns show, or 0. */
void column_settle(table_column *self, char usual_mark);

int64_t column_width(const table_column *self);

bl_status column_encode(const table_column *self, double number, const char *text, float *row,
                        fault *failure);

#endif
