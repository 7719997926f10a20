/* The tests that end a solve. Under K = auto, "converged" takes a certificate. */
#include "solvers/ending.h"

#include "core/vectors.h"
#include "solvers/lower/descent.h"
#include "solvers/outer/certify.h"
#include "solvers/outer/scan.h"

enum {
    MOST_SCANNED = 4 /* elements of x */
};

static bl_status find_slope(bl_solver *solver, double *slope)
{
    struct {
        double *moved;
    } own;
    TAKE_VECTORS(&solver->space, own);
    *slope = projected_slope(&solver->set, solver->x, solver->phi.last.gradient, own.moved);
    return BL_OK;
}

static double usual_tolerance(const bl_solver *solver)
{
    return solver->asked.graph->real == BL_F64 ? 1e-8 : 1e-6;
}

/* The size of the changes in F that matter: its fall so far, if that is not far more than is left.
 */
static double scale_of(const bl_solver *solver)
{
    const double upper = fabs(solver->phi.last.upper);
    const double fall = fabs(solver->course.first_upper - solver->phi.last.upper);
    return fall > 0 ? fmin(fall, upper + 1) : upper > 0 ? fmin(upper, 1) : 1;
}

/* A change in F that is too small to pursue: a sliver of that, or its noise. */
static double slack_of(const bl_solver *solver)
{
    const double upper = fabs(solver->phi.last.upper);
    const double scale = scale_of(solver);
    const lower_level *lower = &solver->phi.lower;
    return fmax(fmax(fmax(0.1 * tightest(lower), 0.01 * fine_enough(lower)) * scale,
                     4 * lower->epsilon * upper),
                2 * solver->phi.limit.latest.head->error);
}

double negligible_fall(const bl_solver *solver)
{
    const lower_level *lower = &solver->phi.lower;
    const bool is_dear = takes_limit(solver) && fine_enough(lower) > tightest(lower);
    return is_dear && isnan(solver->asked.options.tol)
               ? 0.01 * fine_enough(lower) * scale_of(solver)
               : 0;
}

bl_status note_departure(bl_solver *solver)
{
    course *so_far = &solver->course;
    double slope;
    TRY(find_slope(solver, &slope));
    if (so_far->has_begun == 0)
        *so_far = (course){
            1, solver->phi.last.upper, slope, usual_tolerance(solver) * fmin(slope, 1), -1, 0};
    solver->conclusion = (conclusion){.error = NAN};
    if (!takes_limit(solver))
        return BL_OK;
    /* Far from the end, a rough lower level will do. */
    limit *exact = &solver->phi.limit;
    limit_accept(exact);
    exact->tolerance = fmax(fmin(0.01 * slope / so_far->first_slope, ROUGH_TOLERANCE),
                            fine_enough(&solver->phi.lower));
    return BL_OK;
}

bl_status note_arrival(bl_solver *solver, double earlier_upper)
{
    course *so_far = &solver->course;
    const double upper = solver->phi.last.upper;
    if (takes_limit(solver))
        limit_accept(&solver->phi.limit);
    if (so_far->has_begun == 0)
        return BL_OK;
    so_far->last_fall = fabs(earlier_upper - upper);
    so_far->rises = upper > earlier_upper ? so_far->rises + 1 : 0;
    const double sign = sign_of(&solver->phi.model, BL_UPPER_LEVEL);
    const double far = pow(solver->phi.lower.epsilon, -1.5);
    if (upper > so_far->first_upper + 1e6 * (fabs(so_far->first_upper) + so_far->first_slope) &&
        so_far->rises >= 8)
        return fail(&solver->failure, BL_DIVERGED,
                    "the outer steps blow up: F has gone from %g to %g. Lower lr",
                    sign * so_far->first_upper, sign * upper);
    if (upper < so_far->first_upper && vector_largest(solver->size, solver->x) > far &&
        so_far->first_upper - upper > 1e3 * fabs(so_far->first_upper) && upper < 0)
        return fail_unbounded(&solver->phi.model, BL_UPPER_LEVEL, "", &solver->phi.model.x,
                              solver->x);
    return BL_OK;
}

bl_status seems_settled(bl_solver *solver, bool *does)
{
    const double tolerance = solver->asked.options.tol;
    const course *so_far = &solver->course;
    double slope;
    TRY(find_slope(solver, &slope));
    if (!isnan(tolerance) || !takes_limit(solver))
        *does = slope <= (isnan(tolerance) ? usual_tolerance(solver) : tolerance);
    else
        *does = slope <= so_far->slope_goal ||
                (so_far->last_fall >= 0 && so_far->last_fall <= 0.01 * slack_of(solver) &&
                 pick_optimizer(solver, true)->searches);
    return BL_OK;
}

/* Steps that stand in for the limit may claim no more than they have solved. */
static bl_status conclude_unrolled(bl_solver *solver, bool is_settled)
{
    lower_level *lower = &solver->phi.lower;
    const double *y = solver->phi.last.y;
    if (!is_settled || !solver->gave_up)
        return is_settled ? BL_CONVERGED : BL_STALLED;
    if (solver->gave_up <= NO_DERIVATIVE)
        return BL_STALLED;
    double step;
    step_taken taken;
    TRY(safe_step(lower, y, &step));
    TRY(take_step(lower, y, step, &taken));
    return step * taken.residual <= 1e3 * lower->epsilon * vector_norm(lower->space.size, y)
               ? BL_CONVERGED
               : BL_STALLED;
}

static bl_status return_to(bl_solver *solver, const double *x)
{
    vector_copy(solver->size, solver->x, x);
    solver_moved(solver);
    return solver_learn(solver, KNOWS_GRADIENT);
}

static bl_status go_on_from_lower_point(bl_solver *solver, double earlier_upper)
{
    double slope;
    TRY(find_slope(solver, &slope));
    solver->iterations++;
    solver->course.slope_goal = fmin(solver->course.slope_goal, 1e-3 * slope);
    return note_arrival(solver, earlier_upper);
}

static bl_status test_in_limit(bl_solver *solver, bool may_move)
{
    limit *exact = &solver->phi.limit;
    const double upper = solver->phi.last.upper;
    const bool is_truncated = solver->phi.unroll.method->in_limit != NULL;
    objective function = solver_objective(solver);
    certificate found;
    function.gradient = exact->latest.true_gradient;
    solver->conclusion.doubt.status = BL_OK;
    TRY(certify(&function, &solver->space, slack_of(solver), &found));
    if (found.finding == FOUND_LOWER && may_move && !is_truncated)
        return go_on_from_lower_point(solver, upper);
    const int obstacle = solver->conclusion.obstacle;
    TRY(return_to(solver, exact->accepted.x));
    if (found.finding == FOUND_WALL && obstacle && may_move) {
        solver_give_up(solver, obstacle);
        return solver_learn(solver, KNOWS_GRADIENT);
    }
    if (found.finding == FOUND_WALL && solver->conclusion.doubt.status == BL_LINEAR_SOLVE_FAILED) {
        solver->failure = solver->conclusion.doubt;
        return BL_LINEAR_SOLVE_FAILED;
    }
    if (found.finding == FOUND_WALL)
        return BL_STALLED;
    if (found.finding == FOUND_STATIONARY && may_move && !is_truncated &&
        has_kinks(&solver->phi.model) && solver->size <= MOST_SCANNED) {
        bool is_lower;
        const double height = 0.1 * (fabs(upper) + fabs(solver->course.first_upper - upper));
        TRY(scan_axes(&function, &solver->space, 100 * slack_of(solver), height, &is_lower));
        if (is_lower) {
            optimizer_renew(&solver->optimizer);
            return go_on_from_lower_point(solver, upper);
        }
        TRY(return_to(solver, exact->accepted.x));
    }
    solver->conclusion = (conclusion){.error = found.error, .is_level = found.is_level};
    TRY(safe_step(&solver->phi.lower, solver->phi.last.y,
                  &solver->phi.last.schedule[BL_LOWER_STEP]));
    if (found.finding == FOUND_LOWER && !is_truncated)
        return BL_OK;
    if (found.finding == FOUND_LOWER)
        fail(&solver->conclusion.doubt, BL_STALLED,
             "%s's truncated hypergradient is 0 here, but the true one is not, and F is lower by "
             "%.3g nearby. Raise truncate, or use rhg",
             solver->phi.unroll.name, found.error);
    else if (found.error > (solver->asked.graph->real == BL_F64 ? 1e-6 : 1e-3) *
                               (fmin(scale_of(solver), 1) + fabs(upper)))
        fail(&solver->conclusion.doubt, BL_STALLED,
             "rounding in the lower level, or a jump of y, leaves F uncertain by %.3g. Rescale the "
             "problem, or add "
             "a small penalty on y",
             found.error);
    return solver->conclusion.doubt.status == BL_OK ? BL_CONVERGED : BL_STALLED;
}

bl_status conclude(bl_solver *solver, bool is_settled, bool may_move)
{
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    if (takes_limit(solver)) {
        solver->phi.limit.tolerance = fine_enough(&solver->phi.lower);
        TRY(return_to(solver, solver->phi.limit.accepted.x));
    }
    if (!takes_limit(solver))
        return conclude_unrolled(solver, is_settled);
    limit_accept(&solver->phi.limit);
    if (isnan(solver->asked.options.tol) || !is_settled || solver->phi.unroll.method->in_limit)
        return test_in_limit(solver, may_move);
    TRY(seems_settled(solver, &is_settled));
    solver->conclusion.error = fmax(slack_of(solver), solver->course.last_fall);
    return is_settled ? BL_CONVERGED : test_in_limit(solver, may_move);
}
