/* Declaring a bi-level problem in a graph. Faults go to the graph's sticky error. */
#ifndef BILEVEL_PROBLEM_H
#define BILEVEL_PROBLEM_H

#include <bilevel/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds a tensor to x, the upper variables, or to y, the lower ones. It takes the shape of `start`.
 * The start of x may depend on data, and that of y on data and x. */
bl_value bl_upper(bl_graph *graph, const char *name, bl_value start);
bl_value bl_lower(bl_graph *graph, const char *name, bl_value start);

/* Random numbers for a start, from the solver's option "seed": uniform between 0 and 1, or standard
 * normal. Each call gives other numbers, and they stay the same throughout a solve. */
bl_value bl_random_uniform(bl_graph *graph, int rank, const int64_t *dim);
bl_value bl_random_normal(bl_graph *graph, int rank, const int64_t *dim);

/* F, the upper objective, and f, the lower one. Each has one element. If they depend on k, it is K
 * everywhere outside the inner steps. */
bl_status bl_set_objectives(bl_graph *graph, bl_value upper, bl_value lower);

typedef enum bl_level {
    BL_UPPER_LEVEL = 0,
    BL_LOWER_LEVEL = 1
} bl_level;

/* Makes a level maximise F, or f less g. Results keep the sign that it was given with. */
bl_status bl_maximize(bl_graph *graph, bl_level level);

typedef enum bl_relation {
    BL_AT_MOST = 0,
    BL_AT_LEAST = 1,
    BL_EQUAL_TO = 2
} bl_relation;

/* Requires a relation between two values, element by element; they broadcast, and may depend on x,
 * y and data. The lower level minimises within its own constraints, and does not see the upper
 * ones. An x that leaves it no feasible point is not allowed. `name` is copied, for messages. */
bl_status bl_add_constraint(bl_graph *graph, bl_level level, const char *name, bl_value left,
                            bl_relation relation, bl_value right);

/* The constraints of both levels, by index from 0 in the order of declaration: the name, or NULL
 * past the last; and the number of elements, or -1. */
const char *bl_constraint_name(const bl_graph *graph, int index);
int64_t bl_constraint_size(const bl_graph *graph, int index);

/* The index of the first constraint with this name, or -1. */
int bl_constraint_index(const bl_graph *graph, const char *name);

/* The multiplier of a lower constraint, as bl_solver_read_constraint gives it: a price, say. F and
 * the upper constraints may use it if the lower level is convex and K is auto. Where there are
 * many, the best for F counts. */
bl_value bl_multiplier(bl_graph *graph, int index);

/* Stand-ins that the inner steps descend in place of F and f, such as their means over a
 * mini-batch. BL_NONE keeps the objective itself. phi_K, the automatic steps and the diagnosis use
 * F and f. */
bl_status bl_set_estimates(bl_graph *graph, bl_value upper, bl_value lower);

/* Sets those stand-ins for you: each sum or mean over more than `size` rows of data that F or f is
 * linear in is taken over a mini-batch of its own. It is an error when there is none. */
bl_status bl_estimate_by_batches(bl_graph *graph, int64_t size);

/* `size` row numbers below `rows`, for bl_gather, which are new in each inner step. The steps go
 * through all the rows before any comes again, in an order that follows from the name of the set,
 * the option "seed", the outer iteration and the task. So sets with different names are drawn
 * independently, and equal arguments give the same batch. bl_minibatch draws from the set "". */
bl_value bl_minibatch_of(bl_graph *graph, const char *set, int64_t rows, int64_t size);
bl_value bl_minibatch(bl_graph *graph, int64_t rows, int64_t size);

/* Keeps a variable within [low, high], which broadcast to its shape; BL_NONE leaves a side open.
 * Bounds on x may depend on data, and those on y on data and x. */
bl_status bl_set_bounds(bl_graph *graph, bl_value variable, bl_value low, bl_value high);

/* Keeps an upper variable in whole numbers: where `which`, a value that may depend on data, is not
 * 0, or with BL_NONE everywhere. The lower level must be a linear or convex quadratic programme. */
bl_status bl_set_integer(bl_graph *graph, bl_value upper, bl_value which);

/* Keeps an upper variable within a Euclidean ball about 0, or on the simplex of elements from 0
 * that add up to `total`. A variable has bounds or one such set, not both. */
bl_status bl_set_ball(bl_graph *graph, bl_value upper, double radius);
bl_status bl_set_simplex(bl_graph *graph, bl_value upper, double total);

/* The same for a convex set of your own: `project` moves a point to the nearest one in it. */
typedef void (*bl_projection)(double *point, int64_t count, void *user);
bl_status bl_set_projection(bl_graph *graph, bl_value upper, bl_projection project, void *user);

/* The terms of g, which the lower level minimises along with f, by proximal steps. */
typedef enum bl_penalty {
    BL_L1 = 0,    /* the sum of weight * |y| */
    BL_SUMSQ = 1, /* the sum of weight * y^2; with BL_L1 it makes the elastic net */
    BL_GROUP_L2 =
        2 /* the sum of weight * the 2-norm along the last axis: of each row of a matrix */
} bl_penalty;

/* Adds a term to g. The weight must not be negative, and may depend on data and x. It broadcasts to
 * the variable, or for BL_GROUP_L2 to its rows. Beside BL_GROUP_L2, BL_SUMSQ takes one weight. */
bl_status bl_add_penalty(bl_graph *graph, bl_value lower, bl_penalty kind, bl_value weight);

/* Builds the minimiser over y of step * g(y) + |y - point|^2 / 2. A solver calls it while
 * compiling, with a private copy of the graph, in which the graph's handles work. Keep no handle
 * made there. */
typedef bl_value (*bl_prox)(bl_graph *graph, bl_value point, bl_value step, void *user);

/* Gives a lower variable a term of g of your own, in place of those above. `term` is its value, or
 * BL_NONE when the prox is a projection. */
bl_status bl_set_prox(bl_graph *graph, bl_value lower, bl_value term, bl_prox prox, void *user);

/* A tensor that your own step carries beside y, such as a velocity. Its start is as that of y. */
bl_value bl_state(bl_graph *graph, const char *name, bl_value start);

/* Gives the next value of a state, or of a lower variable in place of its step on f + g. It may
 * depend on y, the states, x, data and k. BDA blends it with the step on F; bounds apply after. */
bl_status bl_set_step(bl_graph *graph, bl_value variable, bl_value next);

/* The number k of the inner step, counted from 1, for use in schedules and steps. */
bl_value bl_step_number(bl_graph *graph);

/* The row of `table` for step k: table[k - 1], and the last row once k passes it. */
bl_value bl_at_step(bl_graph *graph, bl_value table);

/* The coefficients of the inner step. */
typedef enum bl_schedule {
    BL_LOWER_STEP = 0,  /* s_l */
    BL_UPPER_STEP = 1,  /* s_u */
    BL_ALPHA = 2,       /* the weight on F's step */
    BL_LOWER_WEIGHT = 3 /* the weight on f's step; 1 - alpha unless set */
} bl_schedule;

/* Gives a coefficient as a one-element value, which may depend on k, data and x, and so be learned.
 * It applies while the solver's option of that name is "auto". */
bl_status bl_set_schedule(bl_graph *graph, bl_schedule which, bl_value value);

#ifdef __cplusplus
}
#endif

#endif
