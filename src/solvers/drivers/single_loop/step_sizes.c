/* The steps of a single loop, from the curvature of what y descends. That is measured by
 * differences of gradients, so it needs no second derivative. */
#include "solvers/drivers/single_loop/joint.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"

enum {
    FIRST_POWERS = 20,
    LONGEST_PAUSE = 128, /* iterations between reviews */
    CYCLE = 1 << 20      /* of the numbers that draw batches, which a float must hold */
};

static const double most_drift = 0.25;
static const double step_decay_time =
    200; /* iterations, after which steps on batches begin to fade */
static const double mu_half_life = 100;

static const double slowest_fall =
    0.8; /* of the spectral radius between reviews, since a measure may be low */
static const double saga_step = 1.0 / 3; /* of 1 / L (Defazio et al., 2014) */

static void set_coefficient(joint *loop, coefficient_id which, double number)
{
    variables_store_part(&loop->coefficients, which, &number, 1);
}

/* The power iteration, from the gradient and the direction that was steepest before. */
static bl_status measure(joint *loop, bl_value scalar, const double *y, int powers,
                         double *spectral_radius, double *slope)
{
    lower_level *lower = loop->lower;
    const int64_t size = lower->space.size;
    double *direction = loop->steepest;
    TAKE_VECTORS(&lower->space, own, *gradient, *point);
    TRY(value_and_gradient(lower, scalar, y, NULL, own.gradient));
    const double extent = fmax(1, sqrt(quick_dot(size, y, y)));
    const double reach = cbrt(lower->epsilon) * extent;
    *slope = sqrt(quick_dot(size, own.gradient, own.gradient));
    if (*slope > 0 && isfinite(*slope))
        vector_move(size, direction, direction, 0.5 / *slope, own.gradient);
    *slope /= extent;
    *spectral_radius = 0;
    for (int i = 0; i < powers; i++) {
        vector_move(size, own.point, y, reach / sqrt(quick_dot(size, direction, direction)),
                    direction);
        TRY(value_and_gradient(lower, scalar, own.point, NULL, own.point));
        vector_move(size, own.point, own.point, -1, own.gradient);
        const double change = sqrt(quick_dot(size, own.point, own.point));
        if (!(change > 0 && isfinite(change)))
            break;
        *spectral_radius = change / reach;
        vector_copy(size, direction, own.point);
        vector_scale(size, direction, 1 / change);
    }
    return BL_OK;
}

static bl_status measure_afresh(joint *loop, bl_value scalar, const double *y,
                                double *spectral_radius, double *slope)
{
    const int64_t size = loop->lower->space.size;
    uint64_t random = (uint64_t)loop->lower->model->options->seed;
    for (int64_t i = 0; i < size; i++)
        loop->steepest[i] = random_signed(&random);
    vector_scale(size, loop->steepest, 1 / vector_norm(size, loop->steepest));
    return measure(loop, scalar, y, FIRST_POWERS, spectral_radius, slope);
}

/* Where no curvature shows, the slope tells how large a step may be. */
static double stiffness_from(double spectral_radius, double slope)
{
    return spectral_radius > LEAST_SIZE * slope ? spectral_radius : slope > 0 ? slope : 1;
}

bl_status joint_calibrate(joint *loop, const double *y)
{
    double upper = 0;
    double lower;
    double slope = 0;
    set_coefficient(loop, STEP_K, 1);
    set_coefficient(loop, STEP_BATCH, 1);
    set_coefficient(loop, STEP_MU, 0);
    if (loop->rules->aggregates)
        TRY(measure_afresh(loop, loop->upper, y, &upper, &slope));
    upper = stiffness_from(upper, slope);
    TRY(measure_afresh(loop, loop->descended, y, &lower, &slope));
    lower = stiffness_from(lower, slope);
    loop->control = (step_control){.spectral_radius = lower, .first_mu = 0.5 * lower / upper};
    TRY(value_and_gradient(loop->lower, loop->upper, y, &upper, NULL));
    loop->control.first_upper = isfinite(upper) ? fabs(upper) : 0;
    return BL_OK;
}

bool joint_is_due(const joint *loop, int64_t iteration)
{
    return !loop->is_step_given &&
           ((double)iteration >= loop->control.review_at || loop->control.drift > most_drift);
}

/* A measure is never too large, so the steps fall at once and rise slowly. */
bl_status joint_review(joint *loop, int64_t iteration, const double *y)
{
    step_control *control = &loop->control;
    double spectral_radius;
    double slope;
    TRY(measure(loop, loop->descended, y, 2, &spectral_radius, &slope));
    control->spectral_radius =
        fmax(spectral_radius,
             fmin(fmax(slope, slowest_fall * control->spectral_radius), control->spectral_radius));
    control->review_at = (double)(iteration + smaller(1 + iteration / 8, LONGEST_PAUSE));
    control->drift = 0;
    return BL_OK;
}

double joint_step_decay(const joint *loop, int64_t iteration)
{
    if (loop->slots)
        return saga_step;
    return loop->has_batches ? 1 / sqrt(1 + (double)iteration / step_decay_time) : 1;
}

/* Below this share of the first mu, rounding would spoil what mu is divided out of. */
static double least_mu_share(const joint *loop)
{
    return is_double(loop->lower) ? 1e-6 : 1e-3;
}

bool joint_is_aggregating(const joint *loop)
{
    return loop->rules->aggregates && loop->coefficients.numbers[STEP_MU] >
                                          1.5 * least_mu_share(loop) * loop->control.first_mu;
}

/* Batches that store their terms stay the same. After one pass they come in a random order. */
static int64_t draw_of(const joint *loop, int64_t iteration)
{
    if (!loop->slots)
        return iteration % CYCLE;
    const uint64_t seed = mix_bits((uint64_t)loop->lower->model->options->seed + 1);
    return iteration < loop->slot_count
               ? iteration
               : (int64_t)(mix_bits(seed + (uint64_t)iteration) % (uint64_t)loop->slot_count);
}

void joint_set_coefficients(joint *loop, int64_t iteration)
{
    const model *of = loop->lower->model;
    const step_control *control = &loop->control;
    const double age = log2(1 + (double)iteration / mu_half_life);
    /* Without noise mu falls by stairs, so that the loop can come to rest on each. */
    const double blend = exp2(-control->cuts - (loop->has_batches ? age : floor(age)));
    set_coefficient(loop, STEP_RHO, joint_step_decay(loop, iteration) / control->spectral_radius);
    set_coefficient(loop, STEP_MU, control->first_mu * fmax(blend, least_mu_share(loop)));
    set_coefficient(loop, STEP_K, (double)iteration + 1);
    set_coefficient(loop, STEP_BATCH, (double)draw_of(loop, iteration) + 1);
    set_coefficient(loop, STEP_TRUST, iteration >= loop->slot_count);
    task_draw(&loop->draws, of->graph->real, of->options->seed, loop->slots ? 0 : iteration / CYCLE,
              0);
}
