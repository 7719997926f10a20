/* Is the lower level's solution alone? Yes, if the curvature on the free elements is positive and
 * steady. No, if a finite move followed by descent ends elsewhere at the same value. */
#include "solvers/diagnosis/singleton.h"

#include "core/random.h"
#include "core/vectors.h"

typedef struct test {
    lower_level *lower;
    const lower_goal *goal;
    int64_t size;
    double epsilon;
    lower_solution found;
    linearised at; /* the solution found */
    double *given, *free, *direction, *other, *point;
} test;

static bl_status solve_at_solution(test *t, const double *right, double *solution,
                                   linear_solve *solve)
{
    const linear_operator matrix = operator_at(&t->at, free_hessian);
    *solve = (linear_solve){.iterations = t->goal->iterations, .residual = 300 * t->epsilon};
    return conjugate_gradients(&matrix, right, solution, solve);
}

/* Of `given`: the part that nothing holds, and then as the direction the part of that along which
 * nothing curves, which is free - z where M z = M free. */
static bl_status keep_flat_part(test *t)
{
    linear_solve solve;
    TRY(free_part(&t->at, t->given, t->free));
    TRY(free_hessian(&t->at, t->free, t->other));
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
    TRY(keep_in_bounds(t->lower, again.y));
    TRY(descend(t->lower, t->goal, &again));
    double apart = vector_distance(t->size, again.y, t->found.y);
    double rounding = 100 * t->epsilon * (fabs(again.value) + length * length / t->goal->step);
    double unsolved = (again.residual + t->found.residual) * apart * !t->lower->model->is_smooth;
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
    vector_move(t->size, t->point, t->found.y, offset, t->direction);
    TRY(free_hessian(&(linearised){t->lower, t->point, t->goal->step}, t->direction, t->other));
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
    double upper;
    TRY(upper_slope(t->lower, t->found.y, &upper, t->given));
    TRY(keep_flat_part(t));
    double whole = vector_norm(t->size, t->given);
    bool has_flat_part = vector_norm(t->size, t->direction) > sqrt(t->epsilon) * whole;
    if (whole == 0 || (!has_flat_part && t->lower->model->is_smooth))
        return BL_OK;
    for (int shortened = 0; shortened < 3 && found->upper_fall == 0; shortened++) {
        double length = reach(t) * pow(0.1, shortened);
        double distance;
        TRY(kick(t, has_flat_part ? t->direction : t->given, -length, least * length / reach(t),
                 &distance));
        double there;
        TRY(upper_slope(t->lower, t->other, &there, NULL));
        if (distance > 0 && upper - there > sqrt(t->epsilon) * (fabs(upper) + whole * distance))
            found->upper_fall = upper - there;
    }
    return BL_OK;
}

static bl_status judge(test *t, verdict *found)
{
    uint64_t random = (uint64_t)t->lower->model->options->seed;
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
        if (found->kind == ONE_SOLUTION && !t->lower->model->is_smooth)
            TRY(kick_both_ways(t, t->given, least, &found->distance));
    }
    if (found->distance == 0)
        return BL_OK;
    found->kind = MANY_SOLUTIONS;
    return find_better(t, least, found);
}

bl_status test_singleton(lower_level *lower, const lower_goal *goal, verdict *found)
{
    struct {
        double *found, *given, *free, *direction, *other, *point;
    } own;
    TAKE_VECTORS(&lower->space, own);
    test t = {lower,
              goal,
              lower->space.size,
              lower->epsilon,
              {.y = own.found},
              {lower, own.found, goal->step},
              own.given,
              own.free,
              own.direction,
              own.other,
              own.point};
    *found = (verdict){.kind = NOT_SOLVED};
    TRY(lower_start(lower, t.found.y));
    TRY(descend(lower, goal, &t.found));
    return t.found.is_solved ? judge(&t, found) : BL_OK;
}
