/* Sets a result's y beside the constraints, and beside other responses to the same x. */
#include "core/vectors.h"
#include "solvers/diagnosis/diagnose.h"
#include "solvers/lower/best_response.h"
#include "solvers/lower/solve.h"
#include "solvers/outer/optimizer.h"

static const double least_difference = 1e-5; /* relative, which the six printed digits show */

bl_status judge_constraints(lower_level *lower, const double *y, diagnosis *found)
{
    constraint_set *const sets[] = {&lower->model->upper_set, &lower->model->lower_set};
    for (int i = 0; i < 2; i++) {
        int64_t worst;
        TRY(measure_slack(lower, sets[i], y));
        if (largest_violation(sets[i], &worst) > 100 * sqrt(lower->epsilon))
            say(&found->warnings, "The result misses %s by %.3g.",
                describe_constraint(sets[i], worst).text, fabs(sets[i]->slack[worst]));
    }
    return BL_OK;
}

bl_status challenge_response(const dense_rows *rows, const double *y, bool is_auto,
                             diagnosis *found)
{
    const model *of = rows->model;
    response local = {0};
    vector_copy(rows->x_size, local.z, of->x.numbers);
    vector_copy(rows->y_size, local.z + rows->x_size, y);
    TRY(respond(rows, &local));
    response best = local;
    TRY(multistart_responses(rows, RESPONSE_STARTS, (uint64_t)of->options->seed, &best,
                             &(bool){false}));
    const double factor = sign_of(of, BL_LOWER_LEVEL) / rows->scale[ROW_LOWER];
    if (is_feasible(rows, &local) && is_better(rows, &best, &local, least_difference))
        say(&found->warnings,
            "y is not the lower level's best response: f is %.6g near it, and %.6g from another "
            "start.%s",
            factor * local.f, factor * best.f,
            is_auto ? "" : " Use method auto, which excludes such points.");
    return BL_OK;
}

static bl_status compare(lower_solver *solver, double upper, diagnosis *found)
{
    enum {
        BUDGET = 2 * USUAL_STEPS
    };
    lower_level *lower = solver->lower;
    lower_ending ending;
    double own;
    TAKE_ITERATE(&lower->space, reached);
    solver->tolerance = final_tolerance(lower);
    TRY(solve_as_descent_does(solver, BUDGET, &reached, &ending));
    TRY(value_and_gradient(lower, lower->model->bare_upper, reached.y, &own, NULL));
    if (ending == LOWER_SOLVED)
        found->rhg_biased = fabs(own - upper) > 10 * least_difference * (1 + fabs(upper));
    if (found->rhg_biased == 1)
        say(&found->notes,
            "RHG would differ: at this x, descent on f from the start of y ends where F is %.6g.",
            sign_of(lower->model, BL_UPPER_LEVEL) * own);
    return BL_OK;
}

bl_status compare_with_rhg(lower_level *lower, double upper, diagnosis *found)
{
    lower_solver solver = {0};
    TRY(lower_solver_init(&solver, lower));
    const bl_status status = compare(&solver, upper, found);
    lower_solver_free(&solver);
    return rules_out_x(status) ? BL_OK : status;
}
