/* The outer loop of a single-loop method, and its test for an end. */
#include "solvers/single_loop.h"

#include "core/memory.h"
#include "core/vectors.h"

enum {
    USUAL_ITERATIONS = 20000,
    TEST_PAUSE = 32, /* iterations between tests on all the rows */
    PASSES_PER_TEST = 4
};

static bl_status measure_loop(bl_solver *solver, measured *found)
{
    outcome *last = &solver->phi.last;
    *found = (measured){.y = last->y, .direction = last->gradient};
    solver->knows = KNOWS_NOTHING;
    TRY(joint_measure(&solver->phi.loop, solver->iterations, found));
    last->upper = solver->bare_upper = found->upper;
    last->lower = found->lower;
    vector_fill(SCHEDULE_COUNT, last->schedule, NAN);
    last->schedule[BL_LOWER_STEP] = found->rho;
    solver->knows = KNOWS_GRADIENT;
    return BL_OK;
}

bl_status single_loop_learn(bl_solver *solver)
{
    measured found;
    return measure_loop(solver, &found);
}

/* Under the noise of batches there is no end to find, unless their terms are recalled. */
static bool is_test_due(const joint *loop, int64_t iteration)
{
    const int64_t pause = larger(TEST_PAUSE, PASSES_PER_TEST * loop->slot_count);
    return (loop->slots || !loop->has_batches) && iteration > 0 && iteration % pause == 0;
}

static double share_of_largest(double size, double extent, double *largest)
{
    *largest = fmax(*largest, extent);
    return size > 0 ? size / *largest : 0;
}

/* The loop has converged when x, y and its partner all stand still. Short of that, a blend that has
 * done its work is cut. */
static bl_status test(bl_solver *solver)
{
    joint *loop = &solver->phi.loop;
    pacing *seen = &loop->pace;
    const double epsilon = solver->phi.lower.epsilon;
    const double given = solver->asked.options.tol;
    const double tolerance = !isnan(given) ? given : epsilon < 1e-10 ? 1e-8 : 1e-6;
    struct {
        double *moved;
    } own;
    measured found;
    TAKE_VECTORS(&solver->space, own);
    TRY(measure_loop(solver, &found));
    const double slope = projected_slope(&solver->set, solver->x, found.direction, own.moved);
    const double motion =
        fmax(share_of_largest(found.motion[0], found.extent[0], &seen->extent[0]),
             share_of_largest(found.motion[1], found.extent[1], &seen->extent[1]));
    seen->slope = fmax(seen->slope, slope);
    if (joint_is_blended(loop)) {
        const double blend = loop->dials.numbers[DIAL_MU] / seen->first_mu;
        seen->cuts += motion <= fmax(blend * fmin(blend, 1e-3), 8 * epsilon);
    } else if (slope <= tolerance * (isnan(given) ? fmin(seen->slope, 1) : 1) &&
               motion <= fmax(0.01 * tolerance, 8 * epsilon)) {
        solver->conclusion.is_at_rest = true;
        return BL_CONVERGED;
    }
    joint_anchor(loop, &found);
    return BL_OK;
}

bl_status single_loop_step(bl_solver *solver)
{
    joint *loop = &solver->phi.loop;
    const bl_status ending = is_test_due(loop, solver->iterations) ? test(solver) : BL_OK;
    if (ending != BL_OK)
        return ending;
    solver_forget_results(solver);
    TRY(joint_iterate(loop, &solver->set, solver->x, solver->iterations));
    solver->iterations++;
    return BL_OK;
}

bl_status single_loop_solve(bl_solver *solver, bl_callback callback, void *user)
{
    bl_status status = BL_OK;
    while (status == BL_OK) {
        TRY(solver_ready(solver));
        if (callback && callback(solver, user))
            return BL_STOPPED;
        TRY(solver_ready(solver));
        if (solver->iterations >=
            (solver->is_iters_given ? solver->asked.options.iters : USUAL_ITERATIONS)) {
            TRY(single_loop_learn(solver));
            return BL_OUT_OF_ITERATIONS;
        }
        status = single_loop_step(solver);
    }
    return status;
}
