/* The step of x in a single loop: AdaGrad (Duchi et al., 2011), but with forgetting, and on only
 * the elements that the direction has. */
#include "solvers/drivers/single_loop/joint.h"

#include "core/memory.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/outer/list.h"

#include <float.h>

static const double memory = 8;   /* steps before it may forget, and the factor by which it does */
static const double steady = 0.8; /* net over gross gradient, beyond what noise gives */
static const double first_rate = 0.1; /* of an element's unit: ten steps cross it */
static const double units = 4;        /* in a large element, so that its steps are relative */

/* AdaGrad, which slows down under noise and swings. It may forget while the slope keeps its sign;
 * weights of single rows do not, or they would fit the noise in F. */
static double adapt(adagrad_state *so_far, double gradient, bool forgets)
{
    const uint64_t count = (uint64_t)++so_far->count;
    so_far->squares += gradient * gradient;
    so_far->net += gradient;
    so_far->gross += fabs(gradient);
    const double share = so_far->squares > 0 ? gradient / sqrt(so_far->squares) : 0;
    if (forgets && (double)count >= memory && (count & (count - 1)) == 0) {
        so_far->squares /= fabs(so_far->net) > steady * so_far->gross ? memory : 1;
        so_far->net = so_far->gross = 0;
    }
    return share;
}

static int64_t row_start(const joint *loop, const gradient_block *part, const char *record,
                         int64_t index)
{
    if (part->picks < 0)
        return part->offset;
    const double row = element_at(loop->coefficients.graph->real,
                                  record_at(joint_program(loop), record, part->picks), index);
    return part->offset + smaller((int64_t)row, part->rows - 1) * part->row_size;
}

static void add_block(joint *loop, const gradient_block *part, const char *record,
                      const char *earlier)
{
    const bl_dtype real = loop->coefficients.graph->real;
    const size_t offset = joint_program(loop)->fields[part->gradient_of].offset;
    for (int64_t index = 0, from = 0; index < part->count; index++) {
        const int64_t first = row_start(loop, part, record, index);
        for (int64_t i = first; i < first + part->row_size; i++, from++) {
            loop->direction[i] += element_at(real, record + offset, from);
            if (earlier)
                loop->direction[i] -= element_at(real, earlier + (offset - loop->slot_start), from);
            loop->is_due[i] = true;
        }
    }
}

/* An element that is seldom picked has only its own few batches, so it takes their sum. */
static double take_slope(joint *loop, const gradient_block *part, int64_t i, int64_t iteration)
{
    const double change = loop->direction[i];
    loop->direction[i] = 0;
    loop->is_due[i] = false;
    if (!loop->sums)
        return change;
    const double before = loop->sums[i];
    loop->sums[i] += change;
    if (iteration < loop->slot_count)
        return change;
    return change + before / (part->picks < 0 ? (double)loop->slot_count : 1);
}

typedef struct mover {
    const feasible_set *set;
    double *x;
    int64_t iteration;
    bool is_plain; /* gradient descent */
} mover;

/* y has time to follow an element that is seldom picked, so that may move further. */
static double rate_of(const joint *loop, const gradient_block *part, const mover *by)
{
    const double given = loop->lower->model->options->lr;
    if (by->is_plain)
        return (given > 0 ? given : USUAL_RATE) *
               (loop->slots ? 1 : joint_step_decay(loop, by->iteration));
    return given > 0 ? given : fmin(first_rate * sqrt((double)part->rows / (double)part->count), 1);
}

static void move_block(joint *loop, const gradient_block *part, const char *record, const mover *by)
{
    const double rate = rate_of(loop, part, by);
    double furthest = 0;
    for (int64_t index = 0; index < part->count; index++) {
        const int64_t first = row_start(loop, part, record, index);
        for (int64_t i = first; i < first + part->row_size; i++) {
            if (!loop->is_due[i])
                continue;
            const double gradient = take_slope(loop, part, i, by->iteration);
            const double low = by->set->low[i];
            const double high = by->set->high[i];
            const double from = by->x[i];
            if (gradient > 0 ? from <= low : from >= high)
                continue;
            const double size = fabs(from) > units ? fabs(from) / units : 1;
            const double unit = size < high - low ? size : high - low;
            const double to =
                from - rate * (by->is_plain
                                   ? gradient
                                   : unit * adapt(&loop->adagrad[i], gradient, part->picks < 0));
            by->x[i] = to < low ? low : to > high ? high : to;
            furthest =
                fabs(by->x[i] - from) > furthest * size ? fabs(by->x[i] - from) / size : furthest;
        }
        variables_store_part(&loop->lower->model->x, first, by->x + first, part->row_size);
    }
    loop->control.drift += part->picks < 0 ? furthest / loop->block_count : 0;
}

/* A projection finds the right point only after a step that is the same for all elements. */
static void move_in_set(joint *loop, const mover *by)
{
    const gradient_block all = {.rows = 1, .count = 1, .picks = -1};
    const int64_t size = by->set->size;
    double *direction = loop->direction;
    double squares = 0;
    for (int64_t i = 0; i < size; i++) {
        const double gradient = take_slope(loop, &all, i, by->iteration);
        direction[i] = gradient;
        squares += gradient * gradient;
    }
    loop->adagrad->squares += squares;
    const double unit = fmax(1, vector_norm(size, by->x) / units);
    const double rate = rate_of(loop, &all, by) *
                        (by->is_plain ? 1 : unit / sqrt(loop->adagrad->squares + DBL_MIN));
    vector_move(size, by->x, by->x, -rate, direction);
    vector_fill(size, direction, 0);
    project(by->set, by->x);
    loop->control.drift += vector_distance(size, by->x, loop->lower->model->x.numbers) / unit;
    variables_store(&loop->lower->model->x, by->x);
}

bl_status joint_move(joint *loop, const feasible_set *set, double *x, const char *record,
                     const char *earlier, int64_t iteration)
{
    const model *of = loop->lower->model;
    const bl_dtype real = of->graph->real;
    const gradient_block *end = loop->blocks + loop->block_count;
    mover by = {set, NULL, iteration, optimizer_at(of->options->optimizer) == &optimizer_gd};
    by.x = x;
    for (const gradient_block *part = loop->blocks; part < end; part++)
        if (first_outside(real, record_at(joint_program(loop), record, part->gradient_of),
                          part->count * part->row_size, -sqrt(DBL_MAX), sqrt(DBL_MAX)) >= 0)
            return BL_DIVERGED;
    for (const gradient_block *part = loop->blocks; part < end; part++)
        add_block(loop, part, record, earlier);
    if (set->part_count > 0)
        move_in_set(loop, &by);
    for (const gradient_block *part = loop->blocks; part < end && set->part_count == 0; part++)
        move_block(loop, part, record, &by);
    return BL_OK;
}
