/* The steps of a single loop, from the curvature of what y descends. That is measured by
 * differences of gradients, so it needs no second derivative. */
#include "solvers/single/joint.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"

enum {
    FIRST_POWERS = 20,
    LONGEST_PAUSE = 128, /* iterations between reviews */
    CYCLE = 1 << 20      /* of the numbers that draw batches, which a float must hold */
};

static const double most_drift = 0.25;
static const double slowing_time = 200; /* iterations, after which steps on batches begin to fade */
static const double blending_time = 100;

static void set_dial(joint *loop, dial_id which, double number)
{
    variables_store_part(&loop->dials, which, &number, 1);
}

/* The power iteration, from the gradient and the direction that was steepest before. */
static bl_status measure(joint *loop, bl_value objective, const double *y, int powers,
                         double *steepness, double *slope)
{
    lower_level *lower = loop->lower;
    const int64_t size = lower->space.size;
    double *direction = loop->steepest;
    struct {
        double *gradient, *point;
    } own;
    TAKE_VECTORS(&lower->space, own);
    TRY(slope_of(lower, objective, y, NULL, own.gradient));
    const double extent = fmax(1, sqrt(quick_dot(size, y, y)));
    const double reach = cbrt(lower->epsilon) * extent;
    *slope = sqrt(quick_dot(size, own.gradient, own.gradient));
    if (*slope > 0 && isfinite(*slope))
        vector_move(size, direction, direction, 0.5 / *slope, own.gradient);
    *slope /= extent;
    *steepness = 0;
    for (int i = 0; i < powers; i++) {
        vector_move(size, own.point, y, reach / sqrt(quick_dot(size, direction, direction)),
                    direction);
        TRY(slope_of(lower, objective, own.point, NULL, own.point));
        vector_move(size, own.point, own.point, -1, own.gradient);
        const double change = sqrt(quick_dot(size, own.point, own.point));
        if (!(change > 0 && isfinite(change)))
            break;
        *steepness = change / reach;
        vector_copy(size, direction, own.point);
        vector_scale(size, direction, 1 / change);
    }
    return BL_OK;
}

static bl_status measure_afresh(joint *loop, bl_value objective, const double *y, double *steepness,
                                double *slope)
{
    const int64_t size = loop->lower->space.size;
    uint64_t random = (uint64_t)loop->lower->model->options->seed;
    for (int64_t i = 0; i < size; i++)
        loop->steepest[i] = random_signed(&random);
    vector_scale(size, loop->steepest, 1 / vector_norm(size, loop->steepest));
    return measure(loop, objective, y, FIRST_POWERS, steepness, slope);
}

/* Where no curvature shows, the slope tells how large a step may be. */
static double stiffness_from(double steepness, double slope)
{
    return steepness > 1e-3 * slope ? steepness : slope > 0 ? slope : 1;
}

bl_status joint_calibrate(joint *loop, const double *y)
{
    double upper = 0;
    double lower;
    double slope = 0;
    set_dial(loop, DIAL_K, 1);
    set_dial(loop, DIAL_DRAW, 1);
    set_dial(loop, DIAL_MU, 0);
    if (loop->rules->blends)
        TRY(measure_afresh(loop, loop->upper, y, &upper, &slope));
    upper = stiffness_from(upper, slope);
    TRY(measure_afresh(loop, loop->descended, y, &lower, &slope));
    lower = stiffness_from(lower, slope);
    loop->pace = (pacing){.steepness = lower, .first_mu = 0.5 * lower / upper};
    TRY(slope_of(loop->lower, loop->upper, y, &upper, NULL));
    loop->pace.first_upper = isfinite(upper) ? fabs(upper) : 0;
    return BL_OK;
}

bool joint_is_due(const joint *loop, int64_t iteration)
{
    return !loop->is_step_given &&
           ((double)iteration >= loop->pace.review_at || loop->pace.drift > most_drift);
}

/* A measure is never too large, so the steps fall at once and rise slowly. */
bl_status joint_review(joint *loop, int64_t iteration, const double *y)
{
    pacing *pace = &loop->pace;
    double steepness;
    double slope;
    TRY(measure(loop, loop->descended, y, 2, &steepness, &slope));
    pace->steepness = fmax(steepness, fmin(fmax(slope, 0.8 * pace->steepness), pace->steepness));
    pace->review_at = (double)(iteration + smaller(1 + iteration / 8, LONGEST_PAUSE));
    pace->drift = 0;
    return BL_OK;
}

double joint_slowing(const joint *loop, int64_t iteration)
{
    if (loop->slots)
        return 1.0 / 3;
    return loop->has_batches ? 1 / sqrt(1 + (double)iteration / slowing_time) : 1;
}

/* Below this share of the first mu, rounding would spoil what mu is divided out of. */
static double least_blend(const joint *loop)
{
    return loop->lower->epsilon < 1e-10 ? 1e-6 : 1e-3;
}

bool joint_is_blended(const joint *loop)
{
    return loop->rules->blends &&
           loop->dials.numbers[DIAL_MU] > 1.5 * least_blend(loop) * loop->pace.first_mu;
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

void joint_set_dials(joint *loop, int64_t iteration)
{
    const model *of = loop->lower->model;
    const pacing *pace = &loop->pace;
    const double age = log2(1 + (double)iteration / blending_time);
    /* Without noise mu falls by stairs, so that the loop can come to rest on each. */
    const double blend = exp2(-pace->cuts - (loop->has_batches ? age : floor(age)));
    set_dial(loop, DIAL_RHO, joint_slowing(loop, iteration) / pace->steepness);
    set_dial(loop, DIAL_MU, pace->first_mu * fmax(blend, least_blend(loop)));
    set_dial(loop, DIAL_K, (double)iteration + 1);
    set_dial(loop, DIAL_DRAW, (double)draw_of(loop, iteration) + 1);
    set_dial(loop, DIAL_TRUST, iteration >= loop->slot_count);
    task_draw(&loop->draws, of->graph->real, of->options->seed, loop->slots ? 0 : iteration / CYCLE,
              0);
}
