/* Gathers the facts of a run for its diagnosis, and adds what only the outer loop knows. */
#include "core/vectors.h"
#include "solvers/drivers/nested/nested.h"
#include "solvers/problem/model.h"

static const double material = 0.01; /* a rise of F by this share is no noise */

static void judge_outer_end(const nested *self, diagnosis *found)
{
    const job *work = self->job;
    const double first = self->so_far.first_upper;
    const double upper = work->last.upper;
    const double sign = sign_of(&work->model, BL_UPPER_LEVEL);
    const bool is_flat =
        work->knows == KNOWS_GRADIENT && vector_norm(work->size, work->last.gradient) == 0;
    const bool is_random = draws_batches(&work->model) || loads_tasks(&work->model);
    if (is_flat && (isnan(work->end.error) ? work->iterations == 0 : self->is_level))
        say(&found->warnings,
            "The hypergradient is exactly 0 at the %s x, which may lie on a plateau or a maximum. "
            "Try another start.",
            work->iterations ? "final" : "starting");
    if (self->so_far.has_begun && !is_random &&
        upper > first + material * fabs(first) + usual_gradient_tolerance(&work->lower) &&
        !pick_optimizer(self)->searches && !work->method->rules->is_approximate)
        say(&found->warnings, "F has %s from %.6g at the start to %.6g. Lower lr.",
            sign > 0 ? "risen" : "fallen", sign * first, sign * upper);
    if (!isnan(work->end.error))
        say(&found->notes, "F is estimated to be within %.2g of a local optimum.", work->end.error);
}

static void explain_steps(const nested *self, diagnosis *found)
{
    const model *of = &self->job->model;
    if (has_kinks(of) && !is_implicit(self))
        say(&found->notes, "Bounds, constraints or a g give phi_K kinks. At one, a solve ends as "
                           "stalled with a hypergradient that is not 0, even at a minimum.");
    if (!is_implicit(self) && of->options->steps == 0)
        say(&found->notes, "K is %d and not a tolerance, because %s.", USUAL_STEPS,
            self->obstacle ? obstacle_text(self->obstacle) : self->why_unrolled);
}

/* Where a large model stops early on purpose, the diagnosis gets a fifth of the gradients that the
 * run took: about two for each inner step. Every process must decide alike. */
static int64_t allowance_of(const job *work)
{
    const model *of = &work->model;
    const bool is_large = of->bulk > LARGE_BULK || of->graph->processes.count > 1;
    return of->options->early_stop && is_large
               ? 1 + (work->iterations + 2) * unrolled_steps(of->options) * 2 / 5
               : 0;
}

/* f may be convex where the solve ended, though not where it began. */
static bl_status sample_outset(job *work, run_facts *run)
{
    lower_level *lower = &work->lower;
    TAKE_VECTORS(&lower->space, own, *y);
    curvatures sampled = NONE_SAMPLED;
    TRY(job_visit_start(work));
    TRY(lower_start(lower->model, own.y));
    TRY(sample_curvature(lower, lower->model->bare_lower, own.y, false, &sampled));
    if (sampled.lower.lowest < -rounding_of(lower) * spectral_radius(sampled.lower))
        run->least_curvature = sampled.lower.lowest;
    return BL_OK;
}

bl_status nested_explain(nested *self, bool is_searched, diagnosis *found)
{
    job *work = self->job;
    const method *used = work->method->rules;
    if (work->asked.options.adapt)
        return fail(&work->failure, BL_BAD_OPTION, "the diagnosis needs F; turn adapt off");
    is_searched |= used->searches && is_implicit(self) && work->end.is_checked;
    const bool has_gradient = work->knows == KNOWS_GRADIENT && task_count(&work->model) == 1;
    run_facts run = {.method = work->method->name,
                     .reads_upper = used->reads_upper,
                     .needs_one_solution = used->implicit != NULL,
                     .stops_early = work->last.standing == Y_IS_UNSOLVED ||
                                    work->asked.options.early_stop || used->learns_start ||
                                    used->alters_descent,
                     .is_steps_auto = work->asked.options.steps == 0,
                     .is_searched = is_searched,
                     .y = work->last.y,
                     .schedule = work->last.schedule,
                     .gradient = has_gradient ? work->last.gradient : NULL,
                     .low = work->set.low,
                     .high = work->set.high,
                     .upper = work->last.upper,
                     .allowance = allowance_of(work)};
    TRY(judge_constraints(&work->lower, work->last.y, found));
    judge_outer_end(self, found);
    explain_steps(self, found);
    TRY(self->phi->rules->explain(self->phi, &run, &found->notes));
    if (is_implicit(self) && !run.is_examined)
        TRY(job_return(work, sample_outset(work, &run)));
    store_multipliers(&work->model.lower_set, work->last.multipliers);
    TRY(diagnose(&work->lower, &run, found));
    if (is_searched || run.is_examined || why_not_dense(&work->model) ||
        why_no_solution(&work->model, used))
        return BL_OK;
    TRY(job_rows(work));
    return challenge_response(&work->rows, work->last.y, used->searches, found);
}
