/* Runs a single loop's programs, and keeps what they carry. */
#include "solvers/drivers/single_loop/joint.h"

#include "compile/profile.h"
#include "core/memory.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/lower/active_set.h"
#include "solvers/problem/model.h"

#include <inttypes.h>

static int32_t tensor_count(const joint *loop)
{
    return loop->lower->model->y.values.count;
}

/* Copies some fields of a record to or from doubles, and counts their elements. */
static int64_t transfer_fields(const joint *loop, char *record, size_t start, int32_t first,
                               int32_t count, double *to, const double *from)
{
    const bl_dtype real = loop->coefficients.graph->real;
    int64_t done = 0;
    for (int32_t i = first; i < first + count; i++) {
        const record_field *field = &joint_program(loop)->fields[i];
        const int64_t size = (int64_t)(field->bytes / dtype_bytes(real));
        if (to)
            convert_elements(BL_F64, to + done, real, record + (field->offset - start), size);
        if (from)
            convert_elements(real, record + (field->offset - start), BL_F64, from + done, size);
        done += size;
    }
    return done;
}

static void read_y(joint *loop, double *y)
{
    transfer_fields(loop, loop->state, 0, 0, tensor_count(loop), y, NULL);
}

bl_status joint_start(joint *loop)
{
    lower_level *lower = loop->lower;
    if (loop->is_started)
        return BL_OK;
    TAKE_VECTORS(&lower->space, own, *y);
    TRY(lower_start(lower->model, own.y));
    TRY(keep_in_bounds(lower, own.y));
    memset(loop->state, 0, joint_program(loop)->record_bytes);
    transfer_fields(loop, loop->state, 0, 0, tensor_count(loop), NULL, own.y);
    if (loop->rules->auxiliary_is_y)
        transfer_fields(loop, loop->state, 0, tensor_count(loop), tensor_count(loop), NULL, own.y);
    if (loop->slots) {
        memset(loop->slots, 0, (size_t)loop->slot_count * loop->slot_bytes);
        vector_fill(lower->x_space.size, loop->sums, 0);
    }
    TRY(joint_calibrate(loop, own.y));
    loop->is_started = true;
    return BL_OK;
}

/* Sets the coefficients, and lets a program read the state and the batch's slot, which it returns.
 */
static char *stand_at(joint *loop, evaluator *reader, int64_t iteration)
{
    const program *step = joint_program(loop);
    joint_set_coefficients(loop, iteration);
    for (int32_t i = 0; i < loop->carried.count; i++)
        workspace_feed(&reader->space, loop->carried.at[i], record_at(step, loop->state, i));
    if (!loop->slots)
        return NULL;
    char *slot =
        loop->slots + (size_t)(loop->coefficients.numbers[STEP_BATCH] - 1) * loop->slot_bytes;
    for (int32_t i = 0; i < loop->stored.count; i++)
        workspace_feed(&reader->space, loop->stored.at[i],
                       slot + (step->fields[loop->carried.count + i].offset - loop->slot_start));
    return slot;
}

static bl_status fail_diverged(const joint *loop, int64_t iteration)
{
    return fail(loop->lower->model->failure, BL_DIVERGED,
                "%s diverged at iteration %" PRId64 ": y or the direction for x is not finite. %s",
                loop->name, iteration,
                loop->is_step_given ? "lower-step may be too large"
                                    : "lr may be too large, f unbounded below, or y outside a "
                                      "function's domain");
}

static bl_status run_step(joint *loop)
{
    model *of = loop->lower->model;
    const phase first = loop->hoisted == of->changes[PHASE_DATA] ? PHASE_X : PHASE_DATA;
    TRY(evaluator_run(&loop->step, first, of->failure));
    loop->hoisted = of->changes[PHASE_DATA];
    return BL_OK;
}

bl_status joint_iterate(joint *loop, const feasible_set *set, double *x, int64_t iteration)
{
    TAKE_VECTORS(&loop->lower->space, own, *y);
    TRY(joint_start(loop));
    if (joint_is_due(loop, iteration)) {
        read_y(loop, own.y);
        joint_set_coefficients(loop, iteration);
        TRY(joint_review(loop, iteration, own.y));
    }
    char *slot = stand_at(loop, &loop->step, iteration);
    TRY(run_step(loop));
    char *record = loop->step.records[loop->step.last];
    if (joint_move(loop, set, x, record, slot, iteration) < 0)
        return fail_diverged(loop, iteration);
    if (slot)
        memcpy(slot, record + loop->slot_start, loop->slot_bytes);
    loop->step.records[loop->step.last] = loop->state;
    loop->state = record;
    return BL_OK;
}

/* Returns the index of the output after them. */
static int32_t read_whole(const joint *loop, int32_t first, int32_t count, double *to)
{
    for (int32_t i = first; i < first + count; i++)
        to += evaluator_read(&loop->whole, i, BL_F64, to);
    return first + count;
}

bl_status joint_measure(joint *loop, int64_t iteration, measured *found)
{
    const model *of = loop->lower->model;
    const int32_t count = tensor_count(loop);
    TAKE_VECTORS(&loop->lower->space, own, *now, *next);
    TRY(joint_start(loop));
    if (!of->is_smooth)
        TRY(y_bounds_read(&(y_bounds){0}, loop->lower));
    stand_at(loop, &loop->whole, iteration);
    TRY(evaluator_run(&loop->whole, PHASE_DATA, of->failure));
    for (int which = 0; which < 2; which++) {
        transfer_fields(loop, loop->state, 0, which * count, count, own.now, NULL);
        read_whole(loop, which * count, count, own.next);
        found->extent[which] = vector_largest(of->y.size, own.now);
        vector_move(of->y.size, own.next, own.next, -1, own.now);
        found->motion[which] = vector_largest(of->y.size, own.next);
    }
    read_y(loop, found->y);
    int32_t next =
        read_whole(loop, 2 * count + loop->stored.count, of->x.values.count, found->direction);
    next = read_whole(loop, next, 1, &found->upper);
    next = read_whole(loop, next, 1, &found->lower);
    read_whole(loop, next, 1, &found->rho);
    if (isfinite(found->upper + found->extent[0] + vector_largest(of->x.size, found->direction)) &&
        !isnan(found->lower))
        return BL_OK;
    return fail_diverged(loop, iteration);
}

void joint_anchor(joint *loop, const measured *found)
{
    const program *step = joint_program(loop);
    for (int32_t i = 2 * tensor_count(loop); i < loop->carried.count; i++)
        evaluator_read(&loop->whole, i, loop->coefficients.graph->real,
                       loop->state + step->fields[i].offset);
    for (int64_t i = 0; loop->sums && i < loop->lower->x_space.size; i++)
        loop->sums[i] = (double)loop->slot_count * found->direction[i];
}

/* Copies the carried tensors and every slot to or from doubles, and counts their elements. */
static int64_t transfer_records(joint *loop, double *to, const double *from)
{
    int64_t done = transfer_fields(loop, loop->state, 0, 0, loop->carried.count, to, from);
    for (int64_t i = 0; loop->slots && i < loop->slot_count; i++)
        done += transfer_fields(loop, loop->slots + (size_t)i * loop->slot_bytes, loop->slot_start,
                                loop->carried.count, loop->stored.count + loop->block_count,
                                to ? to + done : NULL, from ? from + done : NULL);
    return done;
}

bl_status joint_transfer(void *state, archive *stored)
{
    joint *loop = state;
    step_control *control = &loop->control;
    const int64_t size = loop->lower->x_space.size;
    const int64_t carried = transfer_records(loop, NULL, NULL);
    if (stored->written)
        TRY(joint_start(loop));
    archive_numbers(stored, "spectral radius", &control->spectral_radius, 1);
    archive_numbers(stored, "review at", &control->review_at, 1);
    archive_numbers(stored, "drift", &control->drift, 1);
    archive_numbers(stored, "first mu", &control->first_mu, 1);
    archive_numbers(stored, "cuts", &control->cuts, 1);
    archive_numbers(stored, "first F", &control->first_upper, 1);
    archive_numbers(stored, "largest gradient", &control->gradient, 1);
    archive_numbers(stored, "extents", control->extent, 2);
    archive_numbers(stored, "AdaGrad", (double *)loop->adagrad,
                    size * (int64_t)(sizeof *loop->adagrad / sizeof(double)));
    archive_numbers(stored, "eigenvector", loop->steepest, loop->lower->space.size);
    archive_numbers(stored, "sums", loop->sums, loop->sums ? size : 0);
    if (!stored->is_reading) {
        transfer_records(loop, archive_reserve(stored, "carried", carried), NULL);
        return BL_OK;
    }
    const section *found = archive_find(stored, "carried");
    loop->is_started = found && found->count == carried;
    transfer_records(loop, NULL, loop->is_started ? found->numbers : NULL);
    return BL_OK;
}

bl_status joint_profile(void *state, FILE *text)
{
    joint *loop = state;
    const int64_t iteration = loop->job->iterations;
    enum {
        RUNS = 100
    };
    program_profile times;
    TRY(joint_start(loop));
    stand_at(loop, &loop->step, iteration);
    TRY(run_step(loop));
    const bool has_memory = profile_init(&times, joint_program(loop));
    for (int run = 0; run < RUNS && has_memory; run++) {
        stand_at(loop, &loop->step, iteration + run);
        profile_run(&times, &loop->step.space, loop->step.records[loop->step.last]);
    }
    fprintf(text, "%s, %s kernels\n", loop->name, joint_program(loop)->kernels->name);
    profile_write(&times, "step", text);
    profile_free(&times);
    return has_memory ? BL_OK : fail_memory(loop->lower->model->failure);
}
