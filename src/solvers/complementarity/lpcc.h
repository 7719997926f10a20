/* A bi-level problem whose follower is a linear or convex quadratic programme, as one level: linear
 * rows, which hold its optimality conditions, and pairs of which one member must be at its bound.
 */
#ifndef BILEVEL_SOLVERS_COMPLEMENTARITY_LPCC_H
#define BILEVEL_SOLVERS_COMPLEMENTARITY_LPCC_H

#include "core/fault.h"
#include "solvers/linear/entries.h"

#define NO_BOUND 1e19 /* from which a bound stands for infinity */

enum {
    NOWHERE = -1
};

typedef enum column_kind {
    LEADER,
    FOLLOWER,
    MULTIPLIER,
    SLACK
} column_kind;

typedef struct lpcc_column {
    column_kind kind;
    double low, high, cost;
    int place; /* in (x, y, the lower constraints' multipliers, F's kinks), or NOWHERE */
    bool is_whole;
    bool may_be_whole; /* a y that is so in some best answer */
    int estimate;      /* its index among those whose product with x gets a column, or NOWHERE */
    int group;         /* an independent part of the follower, or NOWHERE */
    double unit;       /* the user's number for a 1 here */
} lpcc_column;

typedef struct lpcc_row {
    double low, high;
    int place;   /* among the upper constraints, or NOWHERE */
    double unit; /* likewise */
    bool is_upper;
} lpcc_row;

typedef struct pair {
    int primal, dual; /* columns */
    bool is_high;     /* the primal's bound */
    double weight;    /* of their product in the duality gap */
} pair;

/* An F that is not quadratic, at all the columns. */
typedef struct curved_objective {
    bl_status (*evaluate)(void *context, const double *z, double *value, double *gradient);
    void *context;
    bool is_convex;
    double work;
} curved_objective;

/* It starts as zeros. */
typedef struct lpcc {
    int column_count, row_count, pair_count, group_count, estimate_count;
    lpcc_column *columns;
    lpcc_row *rows;
    pair *pairs;
    entries matrix;

    /* F is the costs, plus these products of two columns, or else it is curved. */
    entries terms;
    int product_count; /* of the first terms, which a relaxation must bound; the rest are convex */
    curved_objective curved;
    double unit;

    /* Each y or multiplier, as the column, times an affine form is 0 at any answer: its
     * stationarity or its constraint. The row NOWHERE holds the constant. A group's forms add up to
     * its duality gap, and once it is prepared, only what does not cancel there is left. */
    entries forms;
    bool has_quadratic_follower;
    double rounding; /* of the coefficients */
    fault *failure;
} lpcc;

/* With room for so many of each. Free it even when this fails. */
bl_status lpcc_init(lpcc *made, int64_t columns, int64_t rows, int64_t pairs, fault *failure);
void lpcc_free(lpcc *made);

/* Fails if memory has run out for an entry. */
bl_status lpcc_status(const lpcc *of);

/* Cuts it into independent blocks, without the elements of x that nothing depends on. The caller
 * frees each and the array, also when this fails. */
bl_status lpcc_split(const lpcc *whole, lpcc **blocks, int *count);

/* duality.c: finds the groups. Then it rewrites a nonconvex F by the forms, so that as few products
 * as can be are left. */
bl_status use_duality(lpcc *of);

/* vertices.c: narrows the bounds of multipliers, and finds the y that may be whole. */
bl_status keep_to_vertices(lpcc *of);

/* scaling.c: changes to units in which numbers are near 1. A curved F is measured at this z. */
bl_status lpcc_scale(lpcc *of, const double *z);

/* In a relaxation. */
static inline int added_column_count(const lpcc *of)
{
    return of->product_count + of->estimate_count;
}

static inline double bound_of(const lpcc *of, const pair *one)
{
    return one->is_high ? of->columns[one->primal].high : of->columns[one->primal].low;
}

static inline double slack_at(const lpcc *of, const pair *one, const double *w)
{
    return (one->is_high ? -1 : 1) * (w[one->primal] - bound_of(of, one));
}

#define FOR_PAIRS(one, of) \
    for (const pair *(one) = (of)->pairs; (one) < (of)->pairs + (of)->pair_count; (one)++)

#endif
