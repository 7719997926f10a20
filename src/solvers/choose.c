/* Chooses s_l, s_u and alpha by the paper's Theorem 2, from the curvature of f and F in y. */
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/solver.h"

enum {
    MAX_HALVINGS = 30
};

/* Where no curvature shows: the largest of 1, 1/2, 1/4 ... for which a step from y along the
 * gradient falls by half of what the slope promises. */
static bl_status backtrack(bl_solver *solver, bl_schedule which, const double *y, double *step)
{
    const int64_t size = solver->model.y.size;
    double *trial = spare_vector(solver, 0);
    double *gradient = spare_vector(solver, 1);
    double *result = spare_vector(solver, 2);
    const bool is_lower = which == BL_LOWER_STEP;
    const probe_id objective = is_lower ? PROBE_LOWER_VALUE : PROBE_UPPER_SLOPE;
    const double *value = result + (is_lower ? 1 : size);
    TRY(probe(solver, is_lower ? PROBE_DESCENT : PROBE_UPPER_SLOPE, y, NULL,
              is_lower ? trial : gradient));
    TRY(probe(solver, objective, y, NULL, result));
    const double before = *value;
    for (int halving = 0; halving <= MAX_HALVINGS; halving++) {
        *step = ldexp(1, -halving);
        vector_move(size, trial, y, -*step, gradient);
        TRY(probe(solver, objective, trial, NULL, result));
        if (*value <= before - 0.5 * *step * vector_dot(size, gradient, gradient))
            break;
    }
    return BL_OK;
}

/* Theorem 2's alpha_k is min(c / k, 1), with c = 2 gamma / (1 - beta). */
static double theorem_scale(const bl_solver *solver, double upper_step)
{
    double sigma = fmax(solver->choice.sampled.upper.lowest, 0);
    double smoothness = steepness(solver->choice.sampled.upper);
    double shrink = sigma > 0 ? 2 * upper_step * sigma * smoothness / (sigma + smoothness) : 0;
    double beta = sqrt(fmax(0, 1 - shrink));
    return fmin(2 * solver->options.gamma / (1 - beta), 1e30);
}

static bl_status step_from(bl_solver *solver, bl_schedule which, double limit, const double *y)
{
    if (!solver->model.is_automatic[which])
        return BL_OK;
    double step = 1 / limit;
    if (!(limit > 0 && isfinite(step)))
        TRY(backtrack(solver, which, y, &step));
    model_set(&solver->model, (setting_id)which, ldexp(step, -solver->choice.halvings));
    return BL_OK;
}

/* alpha's rule needs s_u as the step reads it, which a run of one step reports. */
static bl_status choose_alpha(bl_solver *solver)
{
    model *compiled = &solver->model;
    if (!compiled->is_automatic[ALPHA_SCALE])
        return BL_OK;
    double upper_step = compiled->setting[UPPER_STEP];
    if (!compiled->is_automatic[UPPER_STEP]) {
        TRY(tape_prepare(&compiled->tape, &solver->options, 1, 0, &solver->failure));
        tape_record(&compiled->tape);
        tape_report(&compiled->tape);
        TRY(workspace_take_failure(&compiled->tape.space, &solver->failure));
        upper_step = compiled->tape.reports[REPORT_SCHEDULE + BL_UPPER_STEP];
    }
    double scale = theorem_scale(solver, upper_step);
    bool fades_in_time = scale <= 0.05 * (double)solver->options.steps;
    model_set(compiled, ALPHA_SCALE,
              fades_in_time || schedule_is(&solver->options, BL_ALPHA, "theorem") ? scale : 0.5);
    return BL_OK;
}

static bl_status apply_rule(bl_solver *solver, const double *start)
{
    const curvatures *sampled = &solver->choice.sampled;
    TRY(step_from(solver, BL_LOWER_STEP, steepness(sampled->lower), start));
    TRY(step_from(solver, BL_UPPER_STEP,
                  (steepness(sampled->upper) + fmax(sampled->upper.lowest, 0)) / 2, start));
    return choose_alpha(solver);
}

/* Runs the inner steps, halving the automatic ones for as long as they fail. */
static bl_status try_steps(bl_solver *solver, const double *start)
{
    const model *compiled = &solver->model;
    const bool can_halve = compiled->is_automatic[LOWER_STEP] && !compiled->has_own_step;
    for (;; solver->choice.halvings++) {
        TRY(apply_rule(solver, start));
        bl_status status = solver_run(solver, solver->options.steps, KNOWS_VALUES);
        bool fails = status == BL_DIVERGED;
        if (status == BL_OK && can_halve)
            status = fails_to_descend(solver, &fails);
        if (!fails || !can_halve || solver->choice.halvings == MAX_HALVINGS)
            return status;
    }
}

bool has_automatic_steps(const model *compiled)
{
    const bool *automatic = compiled->is_automatic;
    return automatic[LOWER_STEP] || automatic[UPPER_STEP] || automatic[ALPHA_SCALE];
}

bl_status choose_steps(bl_solver *solver)
{
    choice *made = &solver->choice;
    made->is_made = !has_automatic_steps(&solver->model);
    if (made->is_made)
        return BL_OK;
    solver_moved(solver);
    TRY(reserve_spare(solver));
    const bool with_upper = solver->model.reads_upper;
    double *start = spare_vector(solver, SPARE_VECTORS - 1);
    made->sampled = (curvatures){{NAN, NAN}, {NAN, NAN}};
    made->halvings = 0;
    TRY(probe(solver, PROBE_Y_START, NULL, NULL, start));
    TRY(sample_curvature(solver, start, with_upper, &made->sampled));
    TRY(try_steps(solver, start));
    TRY(sample_curvature(solver, solver->y, with_upper, &made->sampled));
    made->halvings = 0;
    TRY(try_steps(solver, start));
    made->least_lower = fmin(made->least_lower, made->sampled.lower.lowest);
    vector_copy(solver->size, solver->chosen_at, solver->x);
    made->is_made = true;
    return BL_OK;
}

bl_status bl_solver_choose_steps(bl_solver *solver)
{
    TRY(solver_ready(solver));
    return choose_steps(solver);
}

/* Whether some element has moved by more than `share` of its size, or of 2 if it is smaller. */
static bool has_moved(const bl_solver *solver, double share)
{
    for (int64_t i = 0; i < solver->size; i++)
        if (fabs(solver->x[i] - solver->chosen_at[i]) > share * fmax(2, fabs(solver->chosen_at[i])))
            return true;
    return false;
}

bl_status revisit_steps(bl_solver *solver, bool however_near, bool *changed)
{
    model *compiled = &solver->model;
    *changed = false;
    if (!has_automatic_steps(compiled) || !solver->choice.is_made ||
        !has_moved(solver, however_near ? 0 : 0.5))
        return BL_OK;
    choice earlier = solver->choice;
    double before[CHOSEN_COUNT];
    vector_copy(CHOSEN_COUNT, before, compiled->setting);
    TRY(choose_steps(solver));
    for (int i = 0; i < CHOSEN_COUNT; i++)
        *changed |= compiled->is_automatic[i] && fabs(log(compiled->setting[i] / before[i])) > 0.1;
    if (*changed)
        return BL_OK;
    /* So small a change is not worth a new phi_K. */
    earlier.least_lower = solver->choice.least_lower;
    solver->choice = earlier;
    for (int i = 0; i < CHOSEN_COUNT; i++)
        model_set(compiled, (setting_id)i, before[i]);
    return BL_OK;
}
