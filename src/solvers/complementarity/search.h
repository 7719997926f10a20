/* The search for the optimum of one block, in turns. All that lasts from turn to turn is here, so a
 * resumed search repeats itself. */
#ifndef BILEVEL_SOLVERS_COMPLEMENTARITY_SEARCH_H
#define BILEVEL_SOLVERS_COMPLEMENTARITY_SEARCH_H

#include "core/archive.h"
#include "solvers/complementarity/decomposition.h"

#include <math.h>

#define NEGLIGIBLE 1e-7 /* in scaled units */
#define NO_VALUE 1e300  /* for infinity, which cannot be saved */

/* A subproblem: its parent's, with one bound more. */
typedef struct tree_node {
    int parent, column; /* NOWHERE at the root; a parent comes before its children */
    bool is_high;
    double value;
    double bound;    /* on F */
    double distance; /* by which it cuts off its parent's solution; 0 once it has been solved */
} tree_node;

typedef struct tree {
    tree_node *nodes;
    int *open; /* a stack */
    int32_t node_count, node_room, open_count, open_room;
    double floor; /* the least bound of the nodes that were closed */
} tree;

/* It starts as zeros but for the programme. */
typedef struct search {
    lpcc program;
    entries by_row;                /* the matrix, transposed */
    int *row_first, *column_first; /* into that, and into the matrix */
    double *low, *high;            /* bounds that every answer meets; NULL before the first turn */

    double rest; /* of F, beside this block's part and in its units; the caller keeps it */

    tree tree;
    double best_value;     /* or NO_VALUE */
    double *best;          /* the point, its reduced costs, and the rows' duals */
    double *gains, *tries; /* pseudo-costs: for a new low and a new high of each column */
    int turns, last_gain;  /* the turn in which the best point was found */
    int neighbourhood;     /* how many pairs the next one sets free */
    double nodes;
    bool is_local;     /* no x near the best is better */
    bool is_unbounded; /* and `best` is far along the way */
} search;

/* Prepares the programme; a curved F is scaled at this z. Free it even when this fails. */
bl_status search_init(search *made, const double *z);
void search_free(search *made);

/* Keeps the best answer at this x, in the user's units, if there is one and it is the best so far.
 */
bl_status search_offer(search *self, hull *room, const double *x);

/* Whether the follower has other solutions at the best x. */
bl_status search_has_many(search *self, hull *room, bool *has_many);

/* Does about so much work, and adds what it did to `spent`. */
bl_status search_turn(search *self, hull *room, uint64_t seed, double allowed, double *spent);

static inline bool has_answer(const search *self)
{
    return self->best_value < NO_VALUE;
}

static inline bool is_over(const search *self)
{
    return self->tree.open_count == 0 || self->is_unbounded;
}

/* Whether its bounds are bounds, and not only local minima. */
static inline bool is_rigorous(const search *self)
{
    return !self->program.curved.evaluate || self->program.curved.is_convex;
}

static inline double own_size(const search *self)
{
    return 0.1 + fabs(self->best_value);
}

/* Nodes at or above this cannot beat the best point by what counts. */
static inline double cutoff_of(const search *self)
{
    const double share = self->program.product_count > 0 ? 5 * NEGLIGIBLE : NEGLIGIBLE;
    const double own = own_size(self);
    /* A sum of squares may be far smaller than its terms. */
    const double size = fmax(fmin(own, fabs(self->best_value + self->rest)), own / 1000);
    return has_answer(self) ? self->best_value - share * size : NO_VALUE;
}

double least_bound(const search *self);

/* A tree may close with nodes that were given up. */
static inline bool is_locally_optimal(const search *self)
{
    return self->is_local || (is_over(self) && self->best_value - self->tree.floor <=
                                                   100 * NEGLIGIBLE * (1 + fabs(self->best_value)));
}

/* Whether a proof is unlikely ever to come. */
bool is_blind(const search *self);

/* search_state.c */
bl_status searches_transfer(search *all, int count, archive *stored);

#endif
