/* Iterative differentiation, in reverse mode (Domke, 2012; Franceschi et al., 2017). The step sizes
 * are constants of phi_K, also where they were chosen at this x. */
#include "solvers/hypergradient/unrolled.h"

#include "core/memory.h"

#include <stdlib.h>

static bl_status evaluate(hypergradient *phi, knowledge wanted)
{
    unrolled *self = (unrolled *)phi;
    const int64_t steps = unrolled_steps(phi->lower->model->options);
    if (!self->choice.is_made)
        TRY(choose_step_sizes(self));
    const bl_status status = run_inner_steps(self, steps, wanted);
    if (status != BL_DIVERGED || !self->choice.is_carried_over)
        return status;
    TRY(choose_step_sizes(self));
    return run_inner_steps(self, steps, wanted);
}

/* For T-RHG, the state before the replayed steps is held. */
static double value_nearby(hypergradient *phi)
{
    tape *recording = &((unrolled *)phi)->unroll.tape;
    tape_rerun(recording);
    tape_report(recording);
    return workspace_take_failure(&recording->space, phi->lower->model->failure) < 0
               ? NAN
               : recording->reports[REPORT_UPPER];
}

static bl_status transfer(hypergradient *phi, archive *stored)
{
    unroll *steps = &((unrolled *)phi)->unroll;
    choice *made = &((unrolled *)phi)->choice;
    archive_flag(stored, "steps chosen", &made->is_made);
    made->steps = steps->model->options->steps;
    archive_count(stored, "halvings", &made->halvings);
    stored->is_damaged |= made->halvings > MAX_HALVINGS;
    archive_numbers(stored, "least curvature", &made->least_lower, 1);
    archive_numbers(stored, "f lowest", &made->sampled.lower.lowest, 1);
    archive_numbers(stored, "f highest", &made->sampled.lower.highest, 1);
    archive_numbers(stored, "F lowest", &made->sampled.upper.lowest, 1);
    archive_numbers(stored, "F highest", &made->sampled.upper.highest, 1);
    archive_variables(stored, "step sizes", &steps->schedules.settings);
    archive_numbers(stored, "chosen at", made->x,
                    has_automatic_steps(&steps->schedules) ? steps->model->x.size : 0);
    archive_variables(stored, "warm start", &steps->warm_y);
    return BL_OK;
}

/* Leaves the results as they were. */
static bl_status explain(hypergradient *phi, run_facts *run, sentences *notes)
{
    unrolled *self = (unrolled *)phi;
    const model *of = phi->lower->model;
    const outcome known = *phi->last;
    double *spare;
    explain_step_sizes(self, notes);
    run->steps = unrolled_steps(of->options);
    run->least_curvature = self->choice.least_lower;
    run->sampled = has_automatic_steps(&self->unroll.schedules) ? &self->choice.sampled : NULL;
    TRY(fails_to_descend(self, &run->fails_to_descend));
    run->doubled = BL_STOPPED;
    if (run->allowance && run->allowance < 4 * run->steps)
        return BL_OK;
    TAKE_BLOCK(&phi->lower->space, spare, of->y.size + of->lower_set.size);
    phi->last->y = spare;
    phi->last->multipliers = spare + of->y.size;
    run->doubled = run_inner_steps(self, 2 * run->steps, KNOWS_VALUES);
    run->doubled_upper = phi->last->upper;
    *phi->last = known;
    /* A schedule may be meant for K steps only. */
    return run->doubled == BL_DIVERGED || run->doubled == BL_BAD_OPTION ? BL_OK : run->doubled;
}

bl_status unrolled_build(unrolled *built, hypergradient phi)
{
    static const hypergradient_rules rules = {false, evaluate, value_nearby,
                                              NULL,  transfer, explain};
    model *problem = phi.lower->model;
    built->phi = phi;
    built->phi.rules = &rules;
    TRY(unroll_build(&built->unroll, problem, phi.method));
    built->choice.x = allocate_zeroed(problem->x.size, sizeof(double));
    return built->choice.x ? BL_OK : fail_memory(problem->failure);
}

void unrolled_free(unrolled *built)
{
    lower_solver_free(&built->adjoint);
    unroll_free(&built->unroll);
    free(built->choice.x);
}
