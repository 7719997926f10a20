/* A scan whose body is one flat program, run a block of steps at a time. Each register is then a
 * row with a column for each step. Only operations on a cycle through a state must go step by step;
 * all the others take a whole row at once. */
#ifndef BILEVEL_COMPILE_RECURRENCES_H
#define BILEVEL_COMPILE_RECURRENCES_H

#include "compile/program.h"

enum {
    BLOCK_STEPS = 128,
    ROW_ELEMENTS =
        BLOCK_STEPS + 16 /* a state has one more; an odd count of lines spares the cache */
};

/* An element that a row is filled from, or emptied into. */
typedef struct row_move {
    place tensor;
    int32_t element, row;
    ptrdiff_t stride; /* from step to step, in bytes */
    bool is_state;
} row_move;

/* So many operations on one cycle, or one operation on none. */
typedef struct op_run {
    int32_t count;
    bool is_cycle;
} op_run;

typedef struct recurrences {
    row_move *loads, *stores;
    scalar_op *ops; /* their registers are elements of the first column */
    op_run *runs;
    int32_t load_count, store_count, run_count;
    int32_t rows; /* 0 if the body does not suit */
} recurrences;

/* False when memory runs out. Free them even then. */
bool recurrences_find(recurrences *found, const scan_loop *scan);
void recurrences_free(recurrences *owned);

/* run_recurrences.c: takes the steps, from cursors at the first. The states stay at their slots. */
void recurrences_run(const scan_loop *scan, char *const *cursors, char *rows);

#endif
