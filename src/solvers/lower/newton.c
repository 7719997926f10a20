/* An inexact projected Newton method (Bertsekas, 1982; Eisenstat and Walker, 1996), with
 * Levenberg's damping where the Hessian is singular or indefinite, and an Armijo search. Elements
 * stop at bounds and kinks, and leave them when their gradient says so. It measures its own
 * rounding to know when to stop. */
#include "solvers/lower/newton.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"

enum {
    MOST_TRIALS = 60,
    MOST_FAILURES = 4,
    RUNAWAY_STEPS = 4
};

static const double armijo = 1e-4, wolfe = 0.9; /* the textbook's */
static const double first_forcing =
    0.1; /* a digit from each linear solve, until steps converge fast */
static const double least_forcing = 1e-4; /* more digits than the next step would use */
static const double noise_margin = 8;     /* over the largest of two samples of rounding */
static const double long_step = 3;        /* Newton's step is a third of the way on a quartic */
static const double still_steep = 0.25;   /* of the first slope, which a quartic leaves: (2/3)^3 */
static const int most_arc_trials = 8;  /* past the first stop, before the search settles for it */
static const double steady_step = 0.3; /* of the last: steps that do not shrink, as on exp(-y) */
static const double short_step = 0.01; /* of the direction: the model is poor, so damp it */
static const double far_if_straight = 1e11; /* times the start: y has run off along a line */
static const double far_if_curved = 1e20;   /* beyond any units */
static const int most_iterations =
    300; /* and four for each element, which may each change the face */

typedef struct newton_state {
    lower_solver *solver;
    system_solver *systems;
    bl_value objective;
    int64_t size;
    lower_iterate *now;
    lower_iterate trial;
    double *direction, *is_free, *right, *noise;

    double start_size;     /* of y */
    double first_residual; /* like the other sizes of residuals, in the systems' scale */
    double damping, forcing;
    double last_step, first_growing_step;
    int failures, growing_steps;
    bool is_exact; /* the direction is Newton's own, on the whole face */
} newton_state;

static double size_of_y(const newton_state *run)
{
    return fmax(vector_largest(run->size, run->now->y), LEAST_SIZE * run->start_size);
}

/* What rounding leaves of the residual: second differences of the gradient, too close for curvature
 * to show. It is 0 while the residual is far too large to be that, as it also is at a kink. */
static bl_status measure_noise(newton_state *run, double *noise)
{
    lower_level *lower = run->solver->lower;
    const double reference = move_size(run->systems, run->now->y) + run->first_residual;
    const double reach = pow(lower->epsilon, 0.7);
    const double typical = LEAST_SIZE * size_of_y(run);
    uint64_t random = 0;
    *noise = 0;
    if (residual_size(run->systems, run->now->residual) >
        1e7 * pow(lower->epsilon, 0.88) * reference)
        return BL_OK;
    vector_fill(run->size, run->noise, 0);
    for (int sample = 0; sample < 2; sample++, run->systems->products += 2) {
        const uint64_t first = random;
        for (int side = -1; side <= 1; side += 2) {
            random = first;
            for (int64_t i = 0; i < run->size; i++)
                run->trial.y[i] = run->now->y[i] + side * reach * random_signed(&random) *
                                                       run->now->is_free[i] *
                                                       (fabs(run->now->y[i]) + typical);
            TRY(value_and_gradient(lower, run->objective, run->trial.y, NULL,
                                   side < 0 ? run->trial.gradient : run->trial.residual));
        }
        for (int64_t i = 0; i < run->size; i++) {
            const double second =
                run->trial.gradient[i] + run->trial.residual[i] - 2 * run->now->gradient[i];
            const double rounding = fabs(second) + lower->epsilon * fabs(run->now->gradient[i]);
            run->noise[i] = fmax(run->noise[i], run->now->is_free[i] * rounding);
        }
    }
    *noise = noise_margin * (residual_size(run->systems, run->noise) +
                             lower->epsilon * move_size(run->systems, run->now->y));
    return BL_OK;
}

/* The damping at which a step along a flat direction is about as long as y. */
static double levenberg_shift(newton_state *run)
{
    vector_fill(run->size, run->right, size_of_y(run) > 0 ? size_of_y(run) : 1);
    const double damping =
        residual_size(run->systems, run->now->residual) / move_size(run->systems, run->right);
    return fmax(damping, 4 * least_curvature(run->solver->lower) * sqrt((double)run->size));
}

/* Groups at 0 leave it by a step of their own, since their curvature there is infinite. */
static bl_status release_groups(newton_state *run, bool *any)
{
    for (int64_t i = 0; i < run->size; i++)
        run->direction[i] = run->now->is_free[i] != 0 ? 0 : -run->now->residual[i];
    const double square = vector_dot(run->size, run->direction, run->direction);
    *any = square > 0;
    if (!*any)
        return BL_OK;
    TRY(hessian(&(linearised){run->solver->lower, run->solver->lower->f, run->now->y, 0},
                run->direction, run->right));
    const double curved = vector_dot(run->size, run->direction, run->right);
    vector_scale(run->size, run->direction, curved > 0 ? square / curved : 1);
    return BL_OK;
}

/* Holds the elements that the direction would push back against their bound or kink. */
static bool fix_blocked(newton_state *run)
{
    bool any = false;
    for (int64_t i = 0; i < run->size; i++)
        if (is_blocked(&run->solver->bounds, run->now, i, run->direction[i])) {
            run->is_free[i] = run->direction[i] = 0;
            any = true;
        }
    return any;
}

static bl_status newton_direction(newton_state *run)
{
    face_system system = {{run->solver->lower, run->objective, run->now->y, 0}, run->is_free, 0};
    const double residual = residual_size(run->systems, run->now->residual);
    double noise = NAN;
    vector_copy(run->size, run->is_free, run->now->is_free);
    run->is_exact = true;
    for (int round = 0; round < MOST_TRIALS; round++) {
        linear_solve solve = {.iterations = larger(run->solver->budget - run->systems->products, 1),
                              .residual = run->forcing};
        system.damping = run->damping;
        vector_move(run->size, run->right, run->now->residual, -2, run->now->residual);
        TRY(system_solve(run->systems, &system, run->right, run->direction, &solve));
        if (solve.outcome == SOLVE_NOT_DEFINITE && isnan(noise))
            TRY(measure_noise(run, &noise));
        if (solve.outcome == SOLVE_NOT_DEFINITE && solve.residual * residual > noise) {
            run->damping = run->damping > 0 ? 4 * run->damping : levenberg_shift(run);
            continue;
        }
        run->is_exact &= solve.outcome != SOLVE_UNFINISHED && run->damping == 0;
        if (!fix_blocked(run))
            break;
        run->is_exact = false;
    }
    return BL_OK;
}

static bl_status find_direction(newton_state *run, model_step *modelled)
{
    lower_solver *solver = run->solver;
    bool moves_groups;
    *modelled = STEP_IS_NONE;
    if (uses_working_set(solver, run->objective) && run->damping == 0)
        TRY(working_set_step(&solver->sparse, &solver->bounds, run->now, run->direction, modelled));
    run->is_exact = *modelled == STEP_IS_WHOLE;
    if (*modelled != STEP_IS_NONE)
        return BL_OK;
    TRY(release_groups(run, &moves_groups));
    return !moves_groups || run->failures % 2 ? newton_direction(run) : BL_OK;
}

static double slope_over_move(const newton_state *run, const lower_iterate *at)
{
    double slope = 0;
    for (int64_t i = 0; i < run->size; i++) {
        const double move = run->trial.y[i] - run->now->y[i];
        const bool from_above = (move > 0) == (at == run->now);
        const double own = from_above ? right_derivative(&run->solver->bounds, at, i)
                                      : left_derivative(&run->solver->bounds, at, i);
        slope += move != 0 ? move * (at == run->now ? run->now->residual[i] : own) : 0;
    }
    return slope;
}

/* Where rounding hides the fall in the value, the slopes at both ends still show it. */
static bl_status try_distance(newton_state *run, double distance, bool *falls, double *flattening)
{
    const y_bounds *bounds = &run->solver->bounds;
    move_on_face(bounds, run->now, distance, run->direction, run->trial.y);
    TRY(evaluate_iterate(bounds, run->objective, &run->trial));
    run->systems->products++;
    const double before = slope_over_move(run, run->now);
    const double after = slope_over_move(run, &run->trial);
    const double change = run->trial.value - run->now->value;
    const double bulk = fabs(run->now->value) + pow(move_size(run->systems, run->now->y), 2);
    const bool is_hidden = fabs(change) <= rounding_of(run->solver->lower) * bulk;
    *falls = before < 0 && isfinite(vector_largest(run->size, run->trial.residual)) &&
             (is_hidden ? after <= -wolfe * before : change <= armijo * before);
    *flattening = after / before;
    return BL_OK;
}

/* Leaves the better point in the trial, or gives a distance of 0. */
static bl_status armijo_search(newton_state *run, double *distance)
{
    const double stop = first_stop(&run->solver->bounds, run->now, run->direction);
    bool falls;
    double flattening;
    *distance = 1;
    TRY(try_distance(run, 1, &falls, &flattening));
    if (falls && flattening > still_steep && stop > long_step) {
        const double value = run->trial.value;
        TRY(try_distance(run, long_step, &falls, &flattening));
        *distance = falls && run->trial.value < value ? long_step : 1;
        return *distance == 1 ? try_distance(run, 1, &falls, &flattening) : BL_OK;
    }
    for (int trial = 0; !falls && trial < MOST_TRIALS; trial++) {
        /* To where the slope would be 0, if it changed evenly; but a stop is met exactly. */
        const double shorter =
            *distance * fmin(0.5, fmax(flattening < 0 ? 1 / (1 - flattening) : 0, 0.1));
        const bool has_tried_arc = trial >= most_arc_trials && stop < *distance;
        *distance = (shorter < stop && stop < *distance) || has_tried_arc ? stop : shorter;
        TRY(try_distance(run, *distance, &falls, &flattening));
        if (vector_distance(run->size, run->trial.y, run->now->y) == 0)
            break;
    }
    *distance *= falls;
    return BL_OK;
}

static void take_trial(newton_state *run)
{
    vector_copy(run->size, run->now->y, run->trial.y);
    vector_copy(run->size, run->now->gradient, run->trial.gradient);
    vector_copy(run->size, run->now->residual, run->trial.residual);
    vector_copy(run->size, run->now->is_free, run->trial.is_free);
    run->now->value = run->trial.value;
}

/* Next to a bound, as of y log y, the curvature may be so high that a tiny step is no sign of an
 * end.
 */
static bool escapes_bound(const newton_state *run)
{
    const y_bounds *bounds = &run->solver->bounds;
    bool does = false;
    for (int64_t i = 0; !run->solver->lower->model->is_smooth && i < run->size; i++) {
        const double move = run->trial.y[i] - run->now->y[i];
        const double behind =
            move > 0 ? run->now->y[i] - bounds->low[i] : bounds->high[i] - run->now->y[i];
        does |= fabs(move) > behind / 2 && run->trial.residual[i] / run->now->residual[i] > 0.1;
    }
    return does;
}

/* Takes the step that was found, and adapts to how it went. Returns how much the residual shrank.
 */
static double advance(newton_state *run, double distance)
{
    const double step = distance * vector_largest(run->size, run->direction);
    const double before = residual_size(run->systems, run->now->residual);
    const double size = size_of_y(run);
    if (distance > 0)
        take_trial(run);
    const double shrinkage = residual_size(run->systems, run->now->residual) / before;
    run->first_growing_step =
        run->growing_steps ? run->first_growing_step : fmax(step, run->last_step);
    const bool grows = distance >= 1 && step > steady_step * run->first_growing_step &&
                       step < 0.4 * size && size_of_y(run) > size + steady_step * step;
    run->growing_steps = grows ? run->growing_steps + 1 : 0;
    run->failures = distance < 1 && step <= rounding_of(run->solver->lower) * size &&
                            (distance == 0 || shrinkage > 0.5)
                        ? run->failures + 1
                        : 0;
    run->last_step = step;
    run->forcing = shrinkage < 2 * run->forcing ? fmax(run->forcing * run->forcing, least_forcing)
                                                : first_forcing;
    if (distance >= 1)
        run->damping = run->damping > 40 * least_curvature(run->solver->lower)
                           ? run->damping * (shrinkage < 0.2 && run->damping < 1e-4 ? 1e-4 : 0.1)
                           : 0;
    else if (distance < short_step && (distance == 0 || !is_tiny(run->solver->lower)))
        run->damping = fmax(10 * run->damping, short_step * levenberg_shift(run));
    return shrinkage;
}

/* Where f has no kink, nothing else can foil so short a step. */
static bool is_only_rounding(const newton_state *run, double step)
{
    const lower_level *lower = run->solver->lower;
    const recognition *known = &lower->model->known;
    const double bulk = move_size(run->systems, run->now->y) + run->first_residual;
    const bool is_short =
        step <= sqrt(lower->epsilon) * size_of_y(run) &&
        residual_size(run->systems, run->now->residual) <= sqrt(lower->epsilon) * bulk;
    /* Near y = 0, terms such as log(1 + y) round as 1 does. */
    return known->is_made && !known->follower.has_kink && (is_short || step <= 8 * lower->epsilon);
}

static bl_status iterate(newton_state *run, lower_ending *ending)
{
    lower_solver *solver = run->solver;
    model_step modelled;
    double distance;
    double noise = 0;
    TRY(find_direction(run, &modelled));
    const double step = vector_largest(run->size, run->direction);
    TRY(armijo_search(run, &distance));
    if (modelled != STEP_IS_NONE && distance > 0)
        run->is_exact = working_set_judge(&solver->sparse, run->now, &run->trial) < 0.5 &&
                        modelled == STEP_IS_WHOLE;
    const bool escapes = distance > 0 && escapes_bound(run);
    const double shrinkage = advance(run, distance);
    const double residual = residual_size(run->systems, run->now->residual);
    const bool is_loose = solver->tolerance > tightest_tolerance(solver->lower) && distance == 1;
    const double error = is_loose ? step * fmin(1, 10 * shrinkage) : step;
    if (is_loose) /* the next step need gain no more digits than are missing */
        run->forcing =
            fmax(run->forcing, fmin(0.5 * solver->tolerance * size_of_y(run) / error, 1) / 10);
    if (shrinkage > 0.5)
        TRY(measure_noise(run, &noise));

    if (run->growing_steps >= RUNAWAY_STEPS &&
        residual < pow(solver->lower->epsilon, 0.75) * run->first_residual)
        *ending = LOWER_RUNS_OFF;
    else if (size_of_y(run) > (residual > 0.5 * run->first_residual && run->damping > 0
                                   ? far_if_straight
                                   : far_if_curved) *
                                  (1 + run->start_size) ||
             run->now->value < -pow(solver->lower->epsilon, -5))
        *ending = LOWER_UNBOUNDED;
    else if (!escapes && (residual <= noise || (run->is_exact && shrinkage < 2 &&
                                                error <= solver->tolerance * size_of_y(run))))
        *ending = LOWER_SOLVED;
    else if (run->failures >= MOST_FAILURES)
        *ending = is_only_rounding(run, step) ? LOWER_SOLVED : LOWER_STUCK;
    return BL_OK;
}

bl_status newton(lower_solver *solver, bl_value objective, lower_iterate *at, lower_ending *ending)
{
    const int64_t size = solver->lower->space.size;
    TAKE_VECTORS(&solver->lower->space, own, *y, *gradient, *residual, *trial_free, *direction,
                 *is_free, *right, *noise);
    newton_state run = {solver,
                        &solver->systems,
                        objective,
                        size,
                        at,
                        {own.y, own.gradient, own.residual, own.trial_free, 0},
                        own.direction,
                        own.is_free,
                        own.right,
                        own.noise,
                        .forcing = first_forcing};
    clip_to_bounds(&solver->bounds, at->y);
    TRY(evaluate_iterate(&solver->bounds, objective, at));
    run.start_size = vector_largest(size, at->y);
    *ending = isfinite(at->value + vector_largest(size, at->residual)) ? LOWER_UNFINISHED
                                                                       : LOWER_UNDEFINED;
    for (int64_t done = 0;
         *ending == LOWER_UNFINISHED && solver->systems.products < solver->budget &&
         done < most_iterations + 4 * size;
         done++, solver->iterations++) {
        TRY(system_prepare(&solver->systems, &(linearised){solver->lower, objective, at->y, 0},
                           at->residual));
        if (done == 0)
            run.first_residual = residual_size(&solver->systems, at->residual);
        TRY(iterate(&run, ending));
    }
    return BL_OK;
}
