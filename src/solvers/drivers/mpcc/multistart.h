/* The search for the best answer to a small problem, one start at a time. */
#ifndef BILEVEL_SOLVERS_DRIVERS_MPCC_MULTISTART_H
#define BILEVEL_SOLVERS_DRIVERS_MPCC_MULTISTART_H

#include "solvers/lower/best_response.h"

#include <math.h>

/* What a multistart has found so far. It starts as zeros. */
typedef struct multistart_record {
    int64_t starts, hits, refuted;
    double work; /* that they cost */
    bool has_best, is_stationary, is_tied;
    bool is_local; /* the best is the one that another method converged to */
    response best;
    double upper_multipliers[MOST_ROWS];
    struct {
        bool is_known;
        double violation;
        int64_t row;
    } nearest; /* of the points that are no answers */
    bool has_run_off;
    double run_off[MOST_DENSE_SIZE]; /* a response whose f falls without end */
} multistart_record;

void record_transfer(multistart_record *record, archive *stored);

/* The least gain in the scaled F that counts. */
static inline double margin_of(const multistart_record *record)
{
    return LEAST_GAIN * (1 + fabs(record->best.upper));
}

/* Keeps (x, y), which another method has found, if it is an answer. */
bl_status consider_answer(const dense_rows *rows, lower_solver *newton, const double *z,
                          bool is_stationary, const double *upper_multipliers,
                          multistart_record *record);

/* Each start costs about the fourth power of the size, so a large problem gets fewer by default. */
bool has_starts_left(const dense_rows *rows, const multistart_record *record);
bl_status make_start(const dense_rows *rows, lower_solver *newton, multistart_record *record);

/* Fails, with the reason, unless the best answer is one to return. */
bl_status check_record(const dense_rows *rows, const multistart_record *record);

#endif
