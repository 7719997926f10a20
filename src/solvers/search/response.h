/* The follower's responses to one x: local ones, and the best that many starts find. */
#ifndef BILEVEL_SOLVERS_SEARCH_RESPONSE_H
#define BILEVEL_SOLVERS_SEARCH_RESPONSE_H

#include "solvers/search/rows.h"

typedef struct response {
    double z[MOST_DENSE_SIZE]; /* x, y, and then the multipliers of the follower's limits */
    double f, violation;       /* scaled, as the rows are */
} response;

/* Descends from the y that it holds, and leaves the multipliers. */
bl_status respond(const dense_rows *rows, response *local);
bl_status find_multipliers(const dense_rows *rows, response *local);

bool is_feasible(const dense_rows *rows, const response *one);

/* Whether one is feasible and the other is not, or has an f that is higher by a share. */
bool is_better(const dense_rows *rows, const response *one, const response *other, double share);

/* Replaces `best` by any better response from seeded starts. Tells whether a distant one is as
 * good. */
bl_status search_responses(const dense_rows *rows, int starts, uint64_t seed, response *best,
                           bool *is_tied);

#endif
