/* What stands in the way of a solved lower level: from the outset, or as a solve finds it. */
#include "core/vectors.h"
#include "solvers/hypergradient/implicit.h"
#include "solvers/methods/schedules.h"

const char *why_no_solution(const model *of, const method *used)
{
    const declared_problem *declared = &of->graph->problem;
    const unsigned roles = graph_find(of->graph, declared->upper)->roles |
                           graph_find(of->graph, declared->lower)->roles;
    if (used->learns_start || used->alters_descent || of->options->early_stop || of->options->adapt)
        return "the steps are the model";
    if (of->lower_set.size > 0 && (used->at_solution || of->has_own_prox))
        return "only the steps combine constraints with truncation or a prox of your own";
    if (of->has_own_step || of->options->inner == INNER_ADAM)
        return "these inner steps need not tend to a solution";
    if (declared->upper_estimate || declared->lower_estimate || (roles & ROLE_STEP) ||
        loads_tasks(of))
        return "the steps see other data or objectives each time";
    return schedules_tend_to_solution(of, used->reads_upper)
               ? NULL
               : "the schedule that is given has another limit";
}

const char *obstacle_text(int obstacle)
{
    switch (obstacle) {
    case NO_DERIVATIVE:
        return "the linear system for the hypergradient could not be solved";
    case PATH_MATTERS:
        return "the lower level has many solutions, and which one descent reaches depends on its "
               "path";
    case STEP_TOO_LARGE:
        return "lower-step is above 2/L_f";
    case RESUMED_WITH_STEPS:
        return "the progress that was restored took so many";
    default:
        return lower_ending_text((lower_ending)obstacle);
    }
}

bl_status give_up(implicit *of, int obstacle)
{
    const model *problem = of->phi.lower->model;
    of->obstacle = problem->has_prices ? 0 : obstacle; /* steps give no multipliers to F */
    return fail(problem->failure, problem->has_prices ? BL_UNSOLVED : BL_DIVERGED, "%s",
                obstacle_text(obstacle));
}

bl_status check_ending(implicit *of, lower_ending ending, const double *y)
{
    const model *problem = of->phi.lower->model;
    if (ending == LOWER_UNDEFINED)
        return fail(problem->failure, BL_DIVERGED, "%s", lower_ending_text(ending));
    if (ending == LOWER_INFEASIBLE) {
        int64_t worst;
        largest_violation(&problem->lower_set, &worst);
        return fail(problem->failure, BL_INFEASIBLE, "%s at this x: %s is missed by %.3g",
                    lower_ending_text(ending), describe_constraint(&problem->lower_set, worst).text,
                    fabs(problem->lower_set.slack[worst]));
    }
    if (ending == LOWER_UNBOUNDED)
        return fail_unbounded(problem, of->tikhonov_weight > 0 ? BL_UPPER_LEVEL : BL_LOWER_LEVEL,
                              of->tikhonov_weight > 0 ? " among the lower level's solutions" : "",
                              &problem->y, y);
    return ending == LOWER_SOLVED ? BL_OK : give_up(of, (int)ending);
}

/* Where f is flat in the same directions everywhere, descent never moves along them, and so ends at
 * the solution nearest to its start. `chord` joins two solutions. */
static bl_status descends_to_nearest(lower_level *lower, const double *chord, bool *does)
{
    const int64_t size = lower->space.size;
    TAKE_VECTORS(&lower->space, own, *start, *slope, *product);
    const linearised at = {lower, lower->f, own.start, 0};
    double step;
    TRY(lower_start(lower->model, own.start));
    TRY(value_and_gradient(lower, lower->f, own.start, NULL, own.slope));
    TRY(safe_step(lower, own.start, &step));
    TRY(hessian(&at, chord, own.product));
    const double slight_share = cbrt(lower->epsilon);
    const double slight = slight_share * vector_norm(size, chord);
    *does =
        !has_kinks(lower->model) && step * vector_norm(size, own.product) <= slight &&
        fabs(vector_dot(size, own.slope, chord)) <=
            slight * (vector_norm(size, own.slope) +
                      rounding_of(lower) / 10 * vector_norm(size, own.start) / step / slight_share);
    return BL_OK;
}

bl_status allow_tie(implicit *of, const double *chord)
{
    const named_method *used = of->phi.method;
    bool is_nearest = chord != NULL;
    if (used->rules->implicit)
        return fail(of->phi.lower->model->failure, BL_LINEAR_SOLVE_FAILED,
                    "%s: the Hessian of f is not positive definite, because the lower level has "
                    "many solutions. Use bda",
                    used->name);
    if (!used->rules->reads_upper && chord)
        TRY(descends_to_nearest(of->solver.lower, chord, &is_nearest));
    return is_nearest ? BL_OK : give_up(of, PATH_MATTERS);
}
