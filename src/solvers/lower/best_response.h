/* The follower's responses to one x: local ones, and the best that many starts find. */
#ifndef BILEVEL_SOLVERS_LOWER_BEST_RESPONSE_H
#define BILEVEL_SOLVERS_LOWER_BEST_RESPONSE_H

#include "solvers/lower/solve.h"
#include "solvers/problem/rows.h"

enum {
    RESPONSE_STARTS = 48
};

typedef struct response {
    double z[MOST_DENSE_SIZE]; /* x, y, and then the multipliers of the follower's constraints */
    double f, violation;       /* scaled, as the rows are */
    double upper;              /* F, or infinity where a constraint of either level fails */
    double miss;
    int missed_row; /* of the constraint that fails most */
} response;

/* Fills in all but z. */
bl_status measure(const dense_rows *rows, response *point);

/* Descends from the y that it holds. */
bl_status respond(const dense_rows *rows, response *local);
bl_status find_multipliers(const dense_rows *rows, response *local);

/* Follows a best response toward the x of `beaten`, by bisection, for as long as the response that
 * follows `rival` is no better. Leaves both there. */
bl_status approach_tie(const dense_rows *rows, response *best, const response *beaten,
                       response *rival);

bool is_feasible(const dense_rows *rows, const response *one);

/* Whether one is feasible and the other is not, or has an f that is higher by a share. */
bool is_better(const dense_rows *rows, const response *one, const response *other, double share);

/* Replaces `best` by any better response from seeded starts, or one as good that is better for F.
 * Tells whether a distant one is as good. */
bl_status multistart_responses(const dense_rows *rows, int starts, uint64_t seed, response *best,
                               bool *is_tied);

#endif
