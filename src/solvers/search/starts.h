/* The search for the best answer to a small problem, one start at a time. */
#ifndef BILEVEL_SOLVERS_SEARCH_STARTS_H
#define BILEVEL_SOLVERS_SEARCH_STARTS_H

#include "solvers/search/response.h"

enum {
    RESPONSE_STARTS = 48
};

/* What a search has found so far. It is all doubles, so that it can be saved, and starts as zeros.
 */
typedef struct search_record {
    double starts, work; /* that were made, and what they cost */
    double has_best;
    double is_settled, is_tied, hits, refuted;
    response best;
    double upper_multipliers[MOST_ROWS];
    struct {
        double is_known, violation, row;
    } nearest; /* of the points that are no answers */
    double has_run_off;
    double run_off[MOST_DENSE_SIZE]; /* a response whose f falls without end */
} search_record;

/* Keeps (x, y), which another method has found, if it is an answer. */
bl_status consider_answer(const dense_rows *rows, const double *z, bool is_settled,
                          const double *upper_multipliers, search_record *record);

/* Each start costs about the fourth power of the size, so a large problem gets fewer by default. */
bool has_starts_left(const dense_rows *rows, const search_record *record);
bl_status make_start(const dense_rows *rows, search_record *record);

/* Fails, with the reason, unless the best answer is one to return. */
bl_status check_record(const dense_rows *rows, const search_record *record);

#endif
