/* Is the lower level's solution alone? Yes, if y comes back to it after a perturbation to either
 * side, and its weakest curvature, by inverse iteration, is steady. No, if y ends elsewhere at the
 * same value. This is a numerical test of the second-order sufficient condition. */
#include "solvers/diagnosis/singleton.h"

#include "core/random.h"
#include "core/vectors.h"

static const double perturbation =
    0.1; /* of y's norm: far beyond the tolerance, yet in the same basin */
static const double slight =
    1e-3; /* of that: a y so near has come back, and a direction so good will do */

typedef struct test {
    lower_solver *solver;
    lower_level *lower;
    int64_t size, budget;
    const lower_iterate *solution;
    lower_iterate other;
    bool has_failed; /* to solve from some point */
} test;

/* For the largest element of a move. */
static double reach(const test *t, const double *along)
{
    const double length = perturbation * fmax(1, vector_norm(t->size, t->solution->y));
    return length * vector_largest(t->size, along) / vector_norm(t->size, along);
}

/* The distance to where a move and a solve end, or 0 unless that is another solution as good. */
static bl_status perturb(test *t, const double *along, double share, double *distance)
{
    lower_ending ending;
    TRY(lower_solver_begin(t->solver, t->solver->tolerance, t->budget));
    TRY(solve_from_perturbed(t->solver, t->solution, along, share * reach(t, along), &t->other,
                             &ending));
    const double apart = vector_distance(t->size, t->other.y, t->solution->y);
    const double least = fabs(share) * reach(t, along) * fmax(slight, 30 * sqrt(t->lower->epsilon));
    t->has_failed |= ending != LOWER_SOLVED && ending != LOWER_UNDEFINED;
    *distance = ending == LOWER_SOLVED && apart >= least &&
                        have_equal_values(t->solver, t->solution, &t->other)
                    ? apart
                    : 0;
    return BL_OK;
}

static bl_status curvature_along(test *t, const double *direction, double offset, double *curvature)
{
    vector_move(t->size, t->other.y, t->solution->y, offset, direction);
    TRY(hessian(&(linearised){t->lower, t->lower->model->curved, t->other.y, 0}, direction,
                t->other.gradient));
    *curvature = vector_dot(t->size, direction, t->other.gradient);
    return BL_OK;
}

/* It is not for y^4. Solving with a random right side brings the weakest direction out. */
static bl_status is_curvature_steady(test *t, const double *random, bool *is_steady)
{
    TAKE_VECTORS(&t->lower->space, own, *weakest);
    const face_system face = {
        {t->lower, t->lower->model->curved, t->solution->y, 0}, t->solution->is_free, 0};
    linear_solve solve = {.iterations = t->budget, .residual = slight};
    *is_steady =
        t->lower->model->has_own_prox || vector_largest(t->size, t->solution->is_free) == 0;
    if (*is_steady)
        return BL_OK;
    TRY(system_solve(&t->solver->systems, &face, random, own.weakest, &solve));
    if (solve.outcome != SOLVE_DONE)
        return BL_OK;
    const double offset = slight * reach(t, own.weakest) / vector_largest(t->size, own.weakest);
    double seen[3];
    for (int side = -1; side <= 1; side++)
        TRY(curvature_along(t, own.weakest, side * offset, &seen[side + 1]));
    *is_steady = fmin(seen[0], seen[2]) < 2 * seen[1] && fmax(seen[0], seen[2]) > seen[1] / 2;
    return BL_OK;
}

/* Looks against F's slope and both ways along a chord between solutions, in ever shorter moves. */
static bl_status find_better(test *t, const double *chord, singleton_verdict *found)
{
    TAKE_VECTORS(&t->lower->space, own, *gradient);
    double upper;
    TRY(value_and_gradient(t->lower, t->lower->F, t->solution->y, &upper, own.gradient));
    const double whole = vector_norm(t->size, own.gradient);
    for (int look = 0; look < 9 && whole > 0 && found->upper_fall == 0; look++) {
        const int shortened = look / 3;
        double distance;
        double there;
        TRY(perturb(t, look % 3 ? chord : own.gradient,
                    (look % 3 == 2 ? 1 : -1) * pow(perturbation, shortened), &distance));
        TRY(value_and_gradient(t->lower, t->lower->F, t->other.y, &there, NULL));
        if (distance > 0 &&
            upper - there > sqrt(t->lower->epsilon) * (fabs(upper) + whole * distance))
            found->upper_fall = upper - there;
    }
    return BL_OK;
}

/* The other solution lies in a random direction, so if F is the same there, it is at all of them.
 */
static bl_status is_upper_level(const test *t, bool *is_level)
{
    double here;
    double there;
    TRY(value_and_gradient(t->lower, t->lower->F, t->other.y, &there, NULL));
    TRY(value_and_gradient(t->lower, t->lower->F, t->solution->y, &here, t->other.gradient));
    *is_level = fabs(there - here) <= t->solver->tolerance *
                                          vector_norm(t->size, t->other.gradient) *
                                          vector_norm(t->size, t->solution->y);
    return BL_OK;
}

/* RHG's bias is at the solution that descent reaches from y_0, whichever method ran. */
static bl_status judge_descent(test *t, const double *chord, singleton_verdict *found)
{
    TAKE_ITERATE(&t->lower->space, reached);
    lower_ending ending;
    TRY(solve_as_descent_does(t->solver, t->budget, &reached, &ending));
    test from_there = *t;
    from_there.solution = &reached;
    return ending == LOWER_SOLVED ? find_better(&from_there, chord, found) : BL_OK;
}

bl_status test_singleton(lower_solver *solver, const lower_iterate *solution, int64_t budget,
                         singleton_verdict *found)
{
    lower_level *lower = solver->lower;
    TAKE_VECTORS(&lower->space, own, *direction);
    TAKE_ITERATE(&lower->space, other);
    test t = {solver, lower, lower->space.size, budget, solution, other, false};
    uint64_t random = (uint64_t)lower->model->options->seed;
    for (int64_t i = 0; i < t.size; i++)
        own.direction[i] = copysign(1, random_signed(&random)) + random_signed(&random) / 2;
    *found = (singleton_verdict){.kind = MANY_SOLUTIONS};
    TRY(perturb(&t, own.direction, 1, &found->distance));
    if (found->distance == 0 && has_kinks(lower->model))
        TRY(perturb(&t, own.direction, -1, &found->distance));
    if (found->distance > 0) {
        bool is_level;
        vector_move(t.size, own.direction, other.y, -1, solution->y);
        TRY(is_upper_level(&t, &is_level));
        return is_level ? BL_OK : judge_descent(&t, own.direction, found);
    }
    bool is_steady = false;
    if (!t.has_failed)
        TRY(is_curvature_steady(&t, own.direction, &is_steady));
    found->kind = is_steady ? ONE_SOLUTION : t.has_failed ? NOT_SOLVED : TOO_FLAT_TO_TELL;
    return BL_OK;
}
