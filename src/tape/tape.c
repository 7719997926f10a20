/* The tape. Every step is the same program, so a frame holds only numbers: the record that the
 * step wrote, which is its next state and its residuals. */
#include "tape/tape.h"

#include "core/memory.h"
#include "core/reals.h"

#include <stdlib.h>
#include <string.h>

bl_status tape_init(tape *made, const stages *compiled, int threads, fault *failure)
{
    const program *programs = compiled->programs;
    *made = (tape){
        .stages = compiled,
        .prologue = allocate_aligned(programs[PROLOGUE].record_bytes),
        .last_state = allocate_aligned(compiled->state_bytes),
        .adjoint = {allocate_aligned(programs[SEED].record_bytes),
                    allocate_aligned(programs[STEP_ADJOINT].record_bytes)},
        .gradient = allocate_aligned(programs[PROLOGUE_ADJOINT].record_bytes),
        .reports = allocate_zeroed(compiled->loop->reports.count, sizeof(double)),
    };
    if (!made->prologue || !made->last_state || !made->adjoint[0] || !made->adjoint[1] ||
        !made->gradient || !made->reports)
        return fail_memory(failure);
    return workspace_init(&made->space, compiled->graph, programs, STAGE_COUNT, threads, failure);
}

void tape_free(tape *made)
{
    workspace_free(&made->space);
    free(made->prologue);
    free(made->last_state);
    free(made->adjoint[0]);
    free(made->adjoint[1]);
    free(made->gradient);
    free(made->frames);
    free(made->reports);
    *made = (tape){0};
}

/* Processes that share rows must all run the same steps, so they plan for their mean frame. */
static bl_status lay_out(tape *made, tape_budget budget, int64_t replayed, fault *failure)
{
    const stages *compiled = made->stages;
    const processes *all = &compiled->graph->processes;
    const size_t frame_bytes = compiled->programs[STEP].record_bytes;
    const size_t state_bytes = align_up(compiled->state_bytes);
    double planned = (double)frame_bytes;
    if (shares_rows(compiled->graph)) {
        processes_sum(all, &planned, BL_F64, 1, &made->space.failure);
        TRY(workspace_take_failure(&made->space, failure));
        planned /= all->count;
    }
    TRY(choose_layout(budget, replayed, (double)state_bytes, planned, &made->layout, failure));
    made->bytes =
        (size_t)made->layout.segments * state_bytes + (size_t)made->layout.frames * frame_bytes;
    return BL_OK;
}

bl_status tape_prepare(tape *made, tape_budget budget, int64_t steps, int64_t replayed,
                       fault *failure)
{
    const stages *compiled = made->stages;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        TRY(workspace_bind(&made->space, &compiled->programs[stage], compiled->graph, failure));
    TRY(lay_out(made, budget, smaller(replayed, steps), failure));
    made->steps = steps;
    if (made->bytes > made->capacity) {
        free(made->frames);
        made->frames = allocate_aligned(made->bytes);
        made->capacity = made->frames ? made->bytes : 0;
    }
    return made->frames ? BL_OK : fail_memory(failure);
}

static void run(tape *made, stage_id stage, char *record)
{
    if (made->profiles)
        profile_run(&made->profiles[stage], &made->space, record);
    else
        program_run(&made->stages->programs[stage], &made->space, record);
}

/* Lets `values` be read from a record of `stage`, from its field `first` on. */
static void expose(tape *made, const value_array *values, stage_id stage, int32_t first,
                   const char *record)
{
    for (int32_t i = 0; i < values->count; i++)
        workspace_feed(&made->space, values->at[i],
                       record_at(&made->stages->programs[stage], record, first + i));
}

static void stand_at(tape *made, const char *state, int64_t k)
{
    store_element(made->stages->graph->real, &made->step_number, 0, (double)k);
    expose(made, &made->stages->loop->state, STEP, 0, state);
}

static char *frame(const tape *made, int64_t index)
{
    return made->frames + (size_t)index * made->stages->programs[STEP].record_bytes;
}

static char *checkpoint(const tape *made, int64_t segment)
{
    return frame(made, made->layout.frames) + (size_t)segment * align_up(made->stages->state_bytes);
}

/* The steps that precede a segment. Only the first segment may be short. */
static int64_t steps_before(const tape *made, int64_t segment)
{
    const tape_layout *layout = &made->layout;
    return made->steps -
           smaller(layout->replayed, (layout->segments - segment) * layout->segment_steps);
}

static const char *run_prologue(tape *made)
{
    const recurrence *loop = made->stages->loop;
    workspace_feed(&made->space, loop->step_number, &made->step_number);
    run(made, PROLOGUE, made->prologue);
    expose(made, &made->stages->hoisted, PROLOGUE, loop->state.count, made->prologue);
    return made->prologue;
}

/* A step whose frame is not kept: two frames take turns. */
static const char *pass_step(tape *made, const char *state, int64_t k)
{
    stand_at(made, state, k);
    run(made, STEP, frame(made, k % 2));
    return frame(made, k % 2);
}

static const char *record_segment(tape *made, int64_t segment)
{
    const char *state = checkpoint(made, segment);
    int64_t before = steps_before(made, segment);
    for (int64_t i = 0, count = steps_before(made, segment + 1) - before; i < count; i++) {
        stand_at(made, state, before + i + 1);
        run(made, STEP, frame(made, i));
        state = frame(made, i);
    }
    return state;
}

void tape_record(tape *made)
{
    const size_t state_bytes = made->stages->state_bytes;
    const int64_t segments = made->layout.segments;
    const char *state = run_prologue(made);
    int64_t k = 0;
    for (int64_t segment = 0; segment < larger(segments, 1); segment++) {
        for (int64_t before = steps_before(made, segment); k < before;)
            state = pass_step(made, state, ++k);
        if (segment < segments)
            memcpy(checkpoint(made, segment), state, state_bytes);
    }
    if (segments > 0)
        state = record_segment(made, segments - 1);
    memcpy(made->last_state, state, state_bytes);
}

void tape_rerun(tape *made)
{
    const char *state = run_prologue(made);
    int64_t k = made->layout.segments > 0 ? steps_before(made, 0) : 0;
    if (k > 0)
        state = checkpoint(made, 0);
    while (k < made->steps)
        state = pass_step(made, state, ++k);
    memcpy(made->last_state, state, made->stages->state_bytes);
}

/* SEED's record is the longer, so both stages can write to the same one. */
static void run_objective(tape *made, stage_id stage)
{
    const program *objective = &made->stages->programs[stage];
    int32_t count = made->stages->loop->reports.count;
    stand_at(made, made->last_state, made->steps);
    run(made, stage, made->adjoint[0]);
    for (int32_t i = 0; i < count; i++)
        made->reports[i] = element_at(
            made->stages->graph->real,
            record_at(objective, made->adjoint[0], objective->field_count - count + i), 0);
}

void tape_report(tape *made)
{
    run_objective(made, REPORT);
}

void tape_replay(tape *made)
{
    const stages *compiled = made->stages;
    int latest = 0;
    run_objective(made, SEED);
    for (int64_t segment = made->layout.segments - 1; segment >= 0; segment--) {
        if (segment < made->layout.segments - 1)
            record_segment(made, segment);
        int64_t before = steps_before(made, segment);
        for (int64_t i = steps_before(made, segment + 1) - before - 1; i >= 0; i--) {
            stand_at(made, i > 0 ? frame(made, i - 1) : checkpoint(made, segment), before + i + 1);
            expose(made, &compiled->residuals, STEP, compiled->loop->state.count, frame(made, i));
            expose(made, &compiled->adjoint_state, SEED, 0, made->adjoint[latest]);
            latest = 1 - latest;
            run(made, STEP_ADJOINT, made->adjoint[latest]);
        }
    }
    if (made->layout.replayed < made->steps)
        memset(made->adjoint[latest], 0, compiled->state_bytes);
    expose(made, &compiled->adjoint_state, SEED, 0, made->adjoint[latest]);
    run(made, PROLOGUE_ADJOINT, made->gradient);
}

static bool is_finite(const tape *made, const char *state)
{
    const program *step = &made->stages->programs[STEP];
    bl_dtype real = made->stages->graph->real;
    double largest = dtype_largest(real);
    for (int32_t i = 0; i < made->stages->loop->state.count; i++) {
        int64_t count = (int64_t)(step->fields[i].bytes / dtype_bytes(real));
        if (first_outside(real, record_at(step, state, i), count, -largest, largest) >= 0)
            return false;
    }
    return true;
}

bool tape_state_is_finite(const tape *made)
{
    return is_finite(made, made->last_state);
}

int64_t tape_find_divergence(tape *made)
{
    int64_t k = 0;
    for (const char *state = run_prologue(made); k < made->steps && is_finite(made, state);)
        state = pass_step(made, state, ++k);
    return k;
}

const void *tape_state(const tape *made, int32_t index)
{
    return record_at(&made->stages->programs[STEP], made->last_state, index);
}

const void *tape_gradient(const tape *made, int32_t parameter)
{
    return record_at(&made->stages->programs[PROLOGUE_ADJOINT], made->gradient, parameter);
}
