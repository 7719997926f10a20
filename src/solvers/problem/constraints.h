/* A level's constraints, c >= 0 or c = 0, and the term that its augmented Lagrangian adds:
 *
 *     -u c + r c^2 / 2   where that falls with c or c is to be 0, and its least value elsewhere.
 *
 * u is the multiplier, and r the weight times the stiffness. */
#ifndef BILEVEL_SOLVERS_PROBLEM_CONSTRAINTS_H
#define BILEVEL_SOLVERS_PROBLEM_CONSTRAINTS_H

#include "solvers/problem/variables.h"

typedef struct constraint_set {
    value_array slacks;
    int32_t *declared; /* for each tensor, its index in the user's graph */
    int64_t size;
    bool *is_equality;
    variables multipliers, weights, stiffness;
    variables tilts; /* for the adjoint: F + tilts . c */
    double *slack;   /* as last measured */
    /* Over a move of `reach` in each element, the objective changes by `energy` for each, and so
     * does weight c^2. */
    double reach, energy;
} constraint_set;

/* A lower constraint without y only limits x, so it counts as an upper one. Free the set even when
 * this fails. */
bl_status constraints_gather(constraint_set *made, bl_graph *graph, bl_level level,
                             uint64_t *changes);
void constraints_free(constraint_set *set);

/* The term, at the set's own multipliers and stiffness, or at others and a stiffness of 1. */
bl_value augmentation(bl_graph *graph, const constraint_set *set, const bl_value *multipliers);

/* The multiplier that a slack calls for, at a stiffness of 1. */
bl_value next_multiplier(bl_graph *graph, const constraint_set *set, int32_t tensor,
                         bl_value multiplier);

/* A term that is 0, with the curvature that the constraints would add if all held y. */
bl_value full_curvature(bl_graph *graph, const constraint_set *set);

bl_value tilt_term(bl_graph *graph, const constraint_set *set);

/* The next three go by the slack as last measured. */
double called_for(const constraint_set *set, int64_t element);

/* How far any element is from holding, with its multiplier at 0 unless it binds; in reaches. */
double largest_miss(const constraint_set *set);

/* The same for holding alone, and the element with it. */
double largest_violation(const constraint_set *set, int64_t *element);

typedef struct constraint_text {
    char text[160];
} constraint_text;

/* Such as `element 2 of "A @ y <= b"`. */
constraint_text describe_constraint(const constraint_set *set, int64_t element);

#endif
