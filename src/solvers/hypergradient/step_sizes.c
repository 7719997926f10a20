/* Chooses s_l, s_u and alpha by Theorem 2 of Liu et al. (2020). Its constants L_f, L_F and sigma
 * are sampled by Lanczos, and not known; without curvature, Armijo backtracking takes over. */
#include "solvers/hypergradient/unrolled.h"

#include "core/number.h"
#include "core/vectors.h"
#include "solvers/problem/model.h"

static const double largest_last_alpha = 0.05; /* or F would hold y_K off the solution */
static const double least_change = 0.1; /* in a step's logarithm, that is worth a new phi_K */
static const double most_rise = 1.5; /* of the curvature, short of the 2 at which steps diverge */
static const int most_fall = 16;     /* at which they would crawl */

/* Where no curvature shows: the largest of 1, 1/2, 1/4 ... for which a step from y along the
 * gradient falls by half of what the slope promises. */
static bl_status backtrack(lower_level *lower, bl_schedule which, const double *y, double *step)
{
    const int64_t size = lower->space.size;
    TAKE_VECTORS(&lower->space, own, *trial, *gradient);
    double before;
    double after;
    const bl_value descended = which == BL_LOWER_STEP ? lower->f : lower->F;
    TRY(value_and_gradient(lower, descended, y, &before, own.gradient));
    for (int halving = 0; halving <= MAX_HALVINGS; halving++) {
        *step = ldexp(1, -halving);
        vector_move(size, own.trial, y, -*step, own.gradient);
        TRY(value_and_gradient(lower, descended, own.trial, &after, NULL));
        if (after <= before - 0.5 * *step * vector_dot(size, own.gradient, own.gradient))
            break;
    }
    return BL_OK;
}

/* Theorem 2's alpha_k is min(c / k, 1), with c = 2 gamma / (1 - beta). */
static double theorem_2_scale(const choice *made, double gamma, double upper_step)
{
    double sigma = fmax(made->sampled.upper.lowest, 0);
    double smoothness = spectral_radius(made->sampled.upper);
    double shrink = sigma > 0 ? 2 * upper_step * sigma * smoothness / (sigma + smoothness) : 0;
    double beta = sqrt(fmax(0, 1 - shrink));
    return fmin(2 * gamma / (1 - beta), 1e30);
}

static bl_status step_from(unrolled *of, bl_schedule which, double steepest, const double *y)
{
    if (!of->unroll.schedules.is_automatic[which])
        return BL_OK;
    double step = 1 / steepest;
    if (!(steepest > 0 && isfinite(step)))
        TRY(backtrack(of->phi.lower, which, y, &step));
    set_setting(&of->unroll.schedules, (setting_id)which, ldexp(step, -(int)of->choice.halvings));
    return BL_OK;
}

/* alpha's rule needs s_u as the step reads it, which a run of one step reports. */
static bl_status choose_alpha(unrolled *of)
{
    schedules *compiled = &of->unroll.schedules;
    tape *recording = &of->unroll.tape;
    if (!compiled->is_automatic[ALPHA_SCALE])
        return BL_OK;
    double upper_step = compiled->settings.numbers[UPPER_STEP];
    if (!compiled->is_automatic[UPPER_STEP]) {
        TRY(unroll_prepare(&of->unroll, recording, 1, 0, of->unroll.model->failure));
        tape_record(recording);
        tape_report(recording);
        TRY(workspace_take_failure(&recording->space, of->unroll.model->failure));
        upper_step = recording->reports[REPORT_SCHEDULE + BL_UPPER_STEP];
    }
    double scale = theorem_2_scale(&of->choice, of->unroll.model->options->gamma, upper_step);
    bool fades_in_time =
        scale <= largest_last_alpha * (double)unrolled_steps(of->unroll.model->options);
    set_setting(compiled, ALPHA_SCALE,
                fades_in_time || schedule_is(of->unroll.model->options, BL_ALPHA, "theorem") ? scale
                                                                                             : 0.5);
    return BL_OK;
}

static bl_status apply_rule(unrolled *of, const double *start)
{
    const curvatures *sampled = &of->choice.sampled;
    TRY(step_from(of, BL_LOWER_STEP, spectral_radius(sampled->lower), start));
    TRY(step_from(of, BL_UPPER_STEP,
                  (spectral_radius(sampled->upper) + fmax(sampled->upper.lowest, 0)) / 2, start));
    return choose_alpha(of);
}

/* Runs the inner steps, halving the automatic ones for as long as they fail. */
static bl_status try_steps(unrolled *of, const double *start)
{
    const bool can_halve =
        of->unroll.schedules.is_automatic[LOWER_STEP] && !of->unroll.model->has_own_step;
    for (;; of->choice.halvings++) {
        TRY(apply_rule(of, start));
        bl_status status =
            run_inner_steps(of, unrolled_steps(of->unroll.model->options), KNOWS_VALUES);
        bool fails = status == BL_DIVERGED;
        if (status == BL_OK && can_halve)
            status = fails_to_descend(of, &fails);
        if (!fails || !can_halve || of->choice.halvings == MAX_HALVINGS)
            return status;
    }
}

bl_status choose_step_sizes(unrolled *of)
{
    lower_level *lower = of->phi.lower;
    of->choice.is_carried_over = false;
    of->choice.steps = of->unroll.model->options->steps;
    of->choice.is_made = !has_automatic_steps(&of->unroll.schedules);
    if (of->choice.is_made)
        return BL_OK;
    TAKE_VECTORS(&lower->space, own, *start);
    const bool with_upper = of->unroll.schedules.reads_upper;
    of->choice.sampled = NONE_SAMPLED;
    of->choice.halvings = 0;
    TRY(lower_start(lower->model, own.start));
    vector_fill(of->unroll.model->lower_set.size, of->phi.last->multipliers, 0);
    store_multipliers(&of->unroll.model->lower_set, of->phi.last->multipliers);
    TRY(sample_curvature(lower, of->phi.lower->fully_active, own.start, with_upper,
                         &of->choice.sampled));
    TRY(try_steps(of, own.start));
    TRY(sample_curvature(lower, of->phi.lower->fully_active, of->phi.last->y, with_upper,
                         &of->choice.sampled));
    of->choice.halvings = 0;
    TRY(try_steps(of, own.start));
    of->choice.least_lower = fmin(of->choice.least_lower, of->choice.sampled.lower.lowest);
    vector_copy(of->unroll.model->x.size, of->choice.x, of->unroll.model->x.numbers);
    of->choice.is_made = true;
    return BL_OK;
}

/* Far is more than half an element's size, or more than 1 for a small one. */
bool has_left_step_sizes(const unrolled *of, bool however_near)
{
    if (!of->choice.is_made || !has_automatic_steps(&of->unroll.schedules))
        return false;
    const variables *x = &of->unroll.model->x;
    for (int64_t i = 0; i < x->size; i++)
        if (fabs(x->numbers[i] - of->choice.x[i]) >
            (however_near ? 0 : fmax(1, fabs(of->choice.x[i]) / 2)))
            return true;
    return false;
}

bl_status choose_again(unrolled *of, bool *changed)
{
    schedules *compiled = &of->unroll.schedules;
    choice earlier = of->choice;
    double before[CHOSEN_COUNT];
    vector_copy(CHOSEN_COUNT, before, compiled->settings.numbers);
    TRY(choose_step_sizes(of));
    *changed = false;
    for (int i = 0; i < CHOSEN_COUNT; i++)
        *changed |= compiled->is_automatic[i] &&
                    fabs(log(compiled->settings.numbers[i] / before[i])) > least_change;
    if (*changed)
        return BL_OK;
    /* So small a change is not worth a new phi_K. */
    earlier.least_lower = of->choice.least_lower;
    earlier.is_carried_over = false;
    of->choice = earlier;
    variables_store_part(&compiled->settings, 0, before, CHOSEN_COUNT);
    return BL_OK;
}

/* The guess is low, so it may fall further below the sampled spectral radius than rise above it. */
static bl_status test_fit(const linearised *at, spectrum sampled, bool *fits)
{
    const linear_operator matrix = operator_at(at, hessian);
    uint64_t random = (uint64_t)at->lower->model->options->seed;
    double guess;
    TRY(guess_spectral_radius(&matrix, &random, &guess));
    *fits &= !(guess > most_rise * spectral_radius(sampled) ||
               guess < spectral_radius(sampled) / most_fall);
    return BL_OK;
}

bl_status carry_over(unrolled *of)
{
    bool fits = has_left_step_sizes(of, true);
    of->choice.is_made = false;
    if (!fits)
        return BL_OK;
    TAKE_VECTORS(&of->phi.lower->space, own, *start);
    TRY(lower_start(of->unroll.model, own.start));
    TRY(keep_in_bounds(of->phi.lower, own.start));
    TRY(test_fit(&(linearised){of->phi.lower, of->phi.lower->f, own.start, 0},
                 of->choice.sampled.lower, &fits));
    if (of->unroll.schedules.reads_upper)
        TRY(test_fit(&(linearised){of->phi.lower, of->phi.lower->F, own.start, 0},
                     of->choice.sampled.upper, &fits));
    of->choice.is_made = of->choice.is_carried_over = fits;
    return BL_OK;
}

void explain_step_sizes(const unrolled *of, sentences *notes)
{
    const schedules *compiled = &of->unroll.schedules;
    const curvatures *sampled = &of->choice.sampled;
    const double *setting = compiled->settings.numbers;
    const char *backtracked = "by backtracking, since no curvature showed";
    char why[128];
    if (compiled->is_automatic[LOWER_STEP] && !of->unroll.model->has_own_step) {
        format_into(why, sizeof why, "as 1/L_f, by Theorem 2, from the sampled L_f = %.3g",
                    spectral_radius(sampled->lower));
        say(notes, "lower-step %.3g was chosen %s%s.", setting[LOWER_STEP],
            spectral_radius(sampled->lower) > 0 ? why : backtracked,
            of->choice.halvings ? ", and halved until the inner steps descended" : "");
    }
    if (compiled->is_automatic[UPPER_STEP]) {
        format_into(
            why, sizeof why,
            "as 2/(L_F + sigma), by Theorem 2, from the sampled L_F = %.3g and sigma = %.3g",
            spectral_radius(sampled->upper), fmax(sampled->upper.lowest, 0));
        say(notes, "upper-step %.3g was chosen %s.", setting[UPPER_STEP],
            spectral_radius(sampled->upper) > 0 ? why : backtracked);
    }
    if (compiled->is_automatic[ALPHA_SCALE] && setting[ALPHA_SCALE] == 0.5)
        say(notes,
            "alpha is 0.5/k, because Theorem 2's schedule would still be above 0.05 at step K.");
    else if (compiled->is_automatic[ALPHA_SCALE])
        say(notes, "alpha is min(%.3g/k, 1), Theorem 2's schedule.", setting[ALPHA_SCALE]);
}
