/* Is the lower level's solution alone? Yes, if the curvature on the free elements is positive and
 * steady. No, if a finite move followed by descent ends elsewhere at the same value. */
#include "core/random.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/lower.h"

typedef struct test {
    bl_solver *solver;
    const lower_goal *goal;
    int64_t size;
    double epsilon;
    lower_solution found;
    double *given, *free, *direction, *other; /* spares that solve_lower leaves alone */
    probe_context context;
} test;

static bl_status solve_at_solution(test *t, const double *right, double *solution,
                                   linear_solve *solve)
{
    linear_operator matrix = probe_operator(&t->context);
    *solve = (linear_solve){.iterations = t->goal->iterations, .residual = 300 * t->epsilon};
    variables_store(&t->solver->model.y, t->found.y);
    return conjugate_gradients(&matrix, right, solution, solve);
}

static bl_status curve(test *t, const double *y, const double *v, double *product)
{
    model_set(&t->solver->model, PROBE_STEP, t->goal->step);
    return probe(t->solver, PROBE_FREE_HESSIAN, y, v, product);
}

/* Of `given`: the part that nothing holds, and then as the direction the part of that along which
 * nothing curves, which is free - z where M z = M free. */
static bl_status keep_flat_part(test *t)
{
    linear_solve solve;
    model_set(&t->solver->model, PROBE_STEP, t->goal->step);
    TRY(probe(t->solver, PROBE_FREE_PART, t->found.y, t->given, t->free));
    TRY(curve(t, t->found.y, t->free, t->other));
    TRY(solve_at_solution(t, t->other, t->direction, &solve));
    vector_move(t->size, t->direction, t->free, -1, t->direction);
    return BL_OK;
}

static double reach(const test *t)
{
    return 0.1 * fmax(1, vector_norm(t->size, t->found.y));
}

/* Moves `length` along `along` and descends into `other`. The distance from there to the first
 * solution counts if the value is the same and it is at least `least`, and is 0 otherwise. */
static bl_status kick(test *t, const double *along, double length, double least, double *distance)
{
    lower_solution again = {.y = t->other};
    vector_move(t->size, again.y, t->found.y, length / vector_norm(t->size, along), along);
    TRY(probe(t->solver, PROBE_Y_WITHIN_BOUNDS, again.y, NULL, again.y));
    TRY(solve_lower(t->solver, t->goal, &again));
    double apart = vector_distance(t->size, again.y, t->found.y);
    double rounding = 100 * t->epsilon * (fabs(again.value) + length * length / t->goal->step);
    double unsolved = (again.residual + t->found.residual) * apart * !t->solver->model.is_smooth;
    bool is_level = fabs(again.value - t->found.value) <= rounding + unsolved;
    *distance = again.is_solved && is_level && apart >= least ? apart : 0;
    return BL_OK;
}

static bl_status kick_both_ways(test *t, const double *along, double least, double *distance)
{
    TRY(kick(t, along, reach(t), least, distance));
    return *distance > 0 ? BL_OK : kick(t, along, -reach(t), least, distance);
}

static bl_status curvature_along(test *t, double offset, double *curvature)
{
    double *point = spare_vector(t->solver, 0);
    vector_move(t->size, point, t->found.y, offset, t->direction);
    TRY(curve(t, point, t->direction, t->other));
    *curvature = vector_dot(t->size, t->direction, t->other);
    return BL_OK;
}

/* How far the exact solution may be, or infinity if the weakest curvature changes much within that,
 * as it does for y^4. Solving with a random right side brings the weakest direction out. */
static bl_status find_uncertainty(test *t, double *radius)
{
    linear_solve solve;
    double weakest;
    *radius = vector_norm(t->size, t->free) > 0 ? INFINITY : 0;
    TRY(solve_at_solution(t, t->free, t->direction, &solve));
    if (solve.outcome != SOLVE_DONE || *radius == 0)
        return BL_OK;
    vector_scale(t->size, t->direction, 1 / vector_norm(t->size, t->direction));
    TRY(curvature_along(t, 0, &weakest));
    for (int side = -1; side <= 1; side += 2) {
        double nearby;
        TRY(curvature_along(t, side * 10 * t->found.residual / weakest, &nearby));
        if (!(nearby > weakest / 2 && nearby < 2 * weakest))
            return BL_OK;
    }
    *radius = 10 * t->found.enough / weakest;
    return BL_OK;
}

/* Follows F downhill among the solutions, in ever shorter moves. */
static bl_status find_better(test *t, double least, verdict *found)
{
    double *slope = spare_vector(t->solver, 0);
    TRY(probe(t->solver, PROBE_UPPER_SLOPE, t->found.y, NULL, slope));
    const double upper = slope[t->size];
    vector_copy(t->size, t->given, slope);
    TRY(keep_flat_part(t));
    double whole = vector_norm(t->size, t->given);
    bool has_flat_part = vector_norm(t->size, t->direction) > sqrt(t->epsilon) * whole;
    if (whole == 0 || (!has_flat_part && t->solver->model.is_smooth))
        return BL_OK;
    for (int shortened = 0; shortened < 3 && found->upper_fall == 0; shortened++) {
        double length = reach(t) * pow(0.1, shortened);
        double distance;
        TRY(kick(t, has_flat_part ? t->direction : t->given, -length, least * length / reach(t),
                 &distance));
        TRY(probe(t->solver, PROBE_UPPER_SLOPE, t->other, NULL, slope));
        if (distance > 0 &&
            upper - slope[t->size] > sqrt(t->epsilon) * (fabs(upper) + whole * distance))
            found->upper_fall = upper - slope[t->size];
    }
    return BL_OK;
}

static bl_status judge(test *t, verdict *found)
{
    uint64_t random = (uint64_t)t->solver->options.seed;
    for (int64_t i = 0; i < t->size; i++)
        t->given[i] = random_signed(&random);
    double least = 0.2 * reach(t);
    found->kind = TOO_FLAT_TO_TELL;
    TRY(keep_flat_part(t));
    if (vector_norm(t->size, t->direction) > 1e-3) {
        TRY(kick_both_ways(t, t->direction, least, &found->distance));
    } else {
        double radius;
        TRY(find_uncertainty(t, &radius));
        if (radius < least)
            found->kind = ONE_SOLUTION;
        /* A bound or a kink that y only touches looks as if it held y. */
        least = fmax(radius, 1e-3 * reach(t));
        if (found->kind == ONE_SOLUTION && !t->solver->model.is_smooth)
            TRY(kick_both_ways(t, t->given, least, &found->distance));
    }
    if (found->distance == 0)
        return BL_OK;
    found->kind = MANY_SOLUTIONS;
    return find_better(t, least, found);
}

bl_status test_singleton(bl_solver *solver, const lower_goal *goal, verdict *found)
{
    test t = {
        .solver = solver,
        .goal = goal,
        .size = solver->model.y.size,
        .epsilon = dtype_epsilon(solver->source->real),
        .found = {.y = spare_vector(solver, 5)},
        .given = spare_vector(solver, 6),
        .direction = spare_vector(solver, 7),
        .other = spare_vector(solver, 8),
        .free = spare_vector(solver, 9),
        .context = {solver, PROBE_FREE_HESSIAN},
    };
    *found = (verdict){.kind = NOT_SOLVED};
    TRY(probe(solver, PROBE_Y_START, NULL, NULL, t.found.y));
    TRY(solve_lower(solver, goal, &t.found));
    return t.found.is_solved ? judge(&t, found) : BL_OK;
}
