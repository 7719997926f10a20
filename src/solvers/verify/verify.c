/* The four tests of an answer: the constraints hold, y is a best response, F is that y's, and no
 * feasible direction lowers phi. */
#include "solvers/verify/verify.h"

#include "core/vectors.h"
#include "solvers/lower/search.h"
#include "solvers/outer/random_start.h"

enum {
    MOST_AXES = 16,
    RANDOM_MOVES = 4
};

static const double visible = 1e-5; /* a share of F that shows in its six printed digits */
static const double stride = 1e-3;  /* of x, in the look around */

/* A change in F that matters, given what a move of y's own size would do to it. */
static bl_status measure_slack_in_F(lower_level *lower, const claim *stated, double *slack)
{
    const int64_t size = lower->space.size;
    TAKE_VECTORS(&lower->space, own, *slope);
    TRY(value_and_gradient(lower, lower->model->bare_upper, stated->y, NULL, own.slope));
    *slack = fmax(visible, rounding_of(lower)) *
             (fabs(stated->upper) +
              vector_norm(size, own.slope) * fmax(vector_largest(size, stated->y), LEAST_SIZE));
    return BL_OK;
}

static bl_status verify_solution(lower_solver *solver, const claim *stated, verdict *found)
{
    lower_level *lower = solver->lower;
    const double sign = sign_of(lower->model, BL_UPPER_LEVEL);
    response_kind kind;
    double upper;
    double slack;
    TRY(finish_response(solver, found->y, &kind));
    TRY(value_and_gradient(lower, lower->model->bare_upper, found->y, &upper, NULL));
    TRY(measure_slack_in_F(lower, stated, &slack));
    if (kind == RESPONSE_UNSOLVED && !stated->is_searched)
        fail(&found->why, BL_UNSOLVED,
             "Newton's method finds no solution next to the y of the steps");
    else if (kind == RESPONSE_UNDETERMINED)
        fail(&found->why, BL_UNSOLVED, "%s", lower_ending_text(LOWER_TOO_FLAT));
    else if (fabs(upper - stated->upper) > slack + 1e-12)
        fail(&found->why, BL_UNSOLVED, "solving the lower level moves F from %.6g to %.6g",
             sign * stated->upper, sign * upper);
    found->finding = found->why.status < 0 ? IS_NO_SOLUTION : PASSES;
    return BL_OK;
}

static bl_status verify_best(lower_solver *solver, const claim *stated, verdict *found)
{
    bool has_gained;
    TRY(search_responses(solver, stated->is_global, found->y, &has_gained));
    if (has_gained) {
        found->finding = HAS_BETTER_RESPONSE;
        fail(&found->why, BL_UNSOLVED, "a search keeps finding better responses than y");
    }
    return BL_OK;
}

/* phi at the verdict's x, from the response next to the claimed one; infinite if not allowed. */
static bl_status visit(lower_solver *solver, const claim *stated, verdict *at, double *upper)
{
    lower_level *lower = solver->lower;
    model *of = lower->model;
    response_kind kind;
    bool has_gained = false;
    bool is_convex;
    project(stated->set, at->x);
    variables_store(&of->x, at->x);
    vector_copy(of->y.size, at->y, stated->y);
    TRY(finish_response(solver, at->y, &kind));
    TRY(measure_slack(lower, &of->upper_set, at->y));
    *upper = INFINITY;
    if (kind != RESPONSE_EXACT || largest_violation(&of->upper_set, &(int64_t){0}) > 0)
        return BL_OK;
    TRY(value_and_gradient(lower, of->bare_upper, at->y, upper, NULL));
    TRY(is_convex_at_x(lower, at->y, &is_convex));
    if (*upper < stated->upper && !is_convex)
        TRY(search_responses(solver, true, at->y, &has_gained));
    *upper = has_gained ? INFINITY : *upper;
    return BL_OK;
}

/* Along the axes and at random. It sees across kinks, where a test of one piece proves nothing. */
static bl_status look_around(lower_solver *solver, const claim *stated, verdict *found)
{
    lower_level *lower = solver->lower;
    const int64_t size = lower->x_space.size;
    const int64_t axes = size <= MOST_AXES ? size : 0;
    uint64_t random = 0;
    double slack;
    TAKE_VECTORS(&lower->x_space, own, *x);
    vector_copy(size, own.x, found->x);
    TRY(measure_slack_in_F(lower, stated, &slack));
    const double floor = vector_largest(size, own.x) > LEAST_SIZE ? vector_largest(size, own.x) : 1;
    for (int64_t move = 0; move < 2 * axes + (size > 1 ? RANDOM_MOVES : 0); move++) {
        double upper;
        poll_direction(size, axes, move, &random, found->x);
        for (int64_t i = 0; i < size; i++)
            found->x[i] = own.x[i] + stride * found->x[i] * fmax(fabs(own.x[i]), fmin(floor, 1));
        const bl_status status = visit(solver, stated, found, &upper);
        TRY(rules_out_x(status) ? BL_OK : status);
        if (status == BL_OK && upper < stated->upper - slack - 1e-12) {
            found->finding = HAS_LOWER_NEIGHBOUR;
            fail(&found->why, BL_STALLED, "F is better by %.3g nearby", stated->upper - upper);
            break;
        }
    }
    return BL_OK;
}

bl_status verify(lower_level *lower, lower_solver *solver, const claim *stated, verdict *found)
{
    model *of = lower->model;
    TAKE_VECTORS(&lower->x_space, of_x, *x);
    TAKE_VECTORS(&lower->space, own, *y);
    *found = (verdict){PASSES, .x = of_x.x, own.y};
    vector_copy(of->x.size, found->x, of->x.numbers);
    vector_copy(of->y.size, found->y, stated->y);
    bool is_convex;
    TRY(is_convex_at_x(lower, stated->y, &is_convex));
    const bool looks_around = stated->is_optimal && !stated->is_certified && !of->has_prices;
    if (!stated->is_solved || !is_convex || looks_around) {
        lower_solver_renew(solver); /* so that a verdict repeats itself */
        TRY(lower_solver_init(solver, lower));
    }
    if (!stated->is_solved)
        TRY(verify_solution(solver, stated, found));
    TRY(verify_constraints(lower, &of->lower_set, stated->y, found));
    /* Next to a biactive constraint, y is good only to the root of a solver's tolerance. */
    const bool has_moved = vector_distance(of->y.size, found->y, stated->y) >
                           10 * visible * vector_norm(of->y.size, stated->y);
    if (stated->is_optimal)
        TRY(verify_constraints(lower, &of->upper_set, stated->y, found));
    if (stated->is_optimal && has_moved)
        TRY(verify_constraints(lower, &of->upper_set, found->y, found));
    if (found->finding == PASSES && !is_convex)
        TRY(verify_best(solver, stated, found));
    if (found->finding == PASSES && looks_around)
        TRY(look_around(solver, stated, found));
    return BL_OK;
}
