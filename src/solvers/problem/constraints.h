/* A level's constraints, c >= 0 or c = 0, and the term that its augmented Lagrangian adds:
 *
 *     -u c + r c^2 / 2   where that falls with c or c is to be 0, and its least value elsewhere.
 *
 * u is the multiplier, and r the weight times the penalty. */
#ifndef BILEVEL_SOLVERS_PROBLEM_CONSTRAINTS_H
#define BILEVEL_SOLVERS_PROBLEM_CONSTRAINTS_H

#include "compile/variables.h"

typedef struct constraint_set {
    value_array slacks;
    int32_t *declared; /* for each tensor, its index in the user's graph */
    int64_t size;
    bool *is_equality;
    variables multipliers, weights, penalty;
    double *slack, *updated; /* as last measured, and the multipliers that it calls for */
    /* Over a move of `reach` in each element, the objective changes by `objective_scale` for each,
     * and so does weight c^2. */
    double reach, objective_scale;
} constraint_set;

/* A lower constraint without y only limits x, so it counts as an upper one. Free the set even when
 * this fails. */
bl_status constraints_gather(constraint_set *made, bl_graph *graph, const constraint *all,
                             int32_t count, bl_level level, uint64_t *changes);
void constraints_free(constraint_set *set);

/* The term, at the set's own multipliers and penalty, or at others and a penalty of 1. */
bl_value penalty_terms(bl_graph *graph, const constraint_set *set, const bl_value *multipliers);

/* The multiplier that a slack calls for, at a penalty of 1. */
bl_value next_multiplier(bl_graph *graph, const constraint_set *set, int32_t tensor,
                         bl_value multiplier);

/* Has the level's objective stand for the constraints at these multipliers. */
void store_multipliers(constraint_set *set, const double *multipliers);

/* The first-order update, into `updated`. This and the next two go by the slack. */
void update_multipliers(constraint_set *set);

/* How far any element is from holding, with its multiplier at 0 unless it binds; in reaches. */
double kkt_residual(const constraint_set *set);

/* The same for holding alone, and the element with it. */
double largest_violation(const constraint_set *set, int64_t *element);

typedef struct constraint_text {
    char text[160];
} constraint_text;

/* Such as `element 2 of "A @ y <= b"`. */
constraint_text describe_constraint(const constraint_set *set, int64_t element);

#endif
