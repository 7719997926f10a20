/* Running a program: group by group. */
#include "compile/loop.h"
#include "compile/machine.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* `bytes` is a constant in each caller, so that the copies are single moves. */
static inline __attribute__((always_inline)) void run_flat(const machine *running,
                                                           const flat_code *code, size_t bytes)
{
    char *registers = running->base[IN_TILE];
    memset(registers + ZERO_REGISTER * bytes, 0, bytes);
    for (const scalar_move *load = code->loads, *end = load + code->load_count; load < end; load++)
        memcpy(registers + (size_t)load->held_in * bytes,
               locate(running, load->tensor) + (size_t)load->element * bytes, bytes);
    running->program->kernels->scalars(code->ops, code->op_count, registers, 1);
    for (const scalar_move *store = code->stores, *end = store + code->store_count; store < end;
         store++)
        memcpy(locate_own(running, store->tensor) + (size_t)store->element * bytes,
               registers + (size_t)store->held_in * bytes, bytes);
}

static void run_flat_group(const machine *running, const group *flat)
{
    const double start = start_clock(running);
    if (running->program->kernels->real == BL_F32)
        run_flat(running, &flat->flat, sizeof(float));
    else
        run_flat(running, &flat->flat, sizeof(double));
    stop_clock(running, running->program->instructions + flat->first, start);
}

static void run_groups(const machine *running, unsigned host_mode);

static void start_cursors(const machine *running, const group *looped, char **cursors)
{
    const scan_loop *scan = looped->loop;
    const instruction *members = running->program->instructions + looped->first;
    for (const loop_link *link = scan->links; link < scan->links + scan->link_count; link++) {
        const instruction *member = &members[link->member];
        const char *first = locate(running, member->site->arity ? member->in[0] : member->out);
        first -= link->stride < 0 ? link->stride * (scan->steps - 1) : 0;
        memcpy((void *)&cursors[link->cursor], (const void *)&first, sizeof first);
    }
    for (const loop_state *state = scan->states; state < scan->states + scan->state_count;
         state++) {
        cursors[state->slot] = (char *)cursors + state->offset;
        cursors[state->next] = cursors[state->slot] + align_up(state->bytes);
        memcpy(cursors[state->slot], locate(running, members[state->start].in[0]), state->bytes);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as scans are nested
static void run_loop(const machine *running, const group *looped, unsigned host_mode)
{
    const scan_loop *scan = looped->loop;
    const program *body = &scan->body;
    const instruction *members = running->program->instructions + looped->first;
    const loop_state *const states_end = scan->states + scan->state_count;
    char *memory = running->base[IN_SCRATCH] + scan->offset;
    char **cursors = (char **)memory;
    const machine inner = {body,
                           running->space,
                           {[IN_CONSTANTS] = (char *)body->constants,
                            [IN_SCRATCH] = memory + scan->body_offset,
                            [IN_TILE] = running->base[IN_TILE]},
                           cursors,
                           running->seconds ? running->seconds + scan->first_timer : NULL};
    start_cursors(running, looped, cursors);
    if (scan->recurrences.rows > 0) {
        const double start = start_clock(&inner);
        recurrences_run(scan, cursors, inner.base[IN_SCRATCH]);
        stop_clock(&inner, body->instructions, start);
    }
    for (int64_t left = scan->recurrences.rows > 0 ? 0 : scan->steps; left-- > 0;) {
        run_groups(&inner, host_mode);
        for (const record_field *copy = body->fields; copy < body->fields + body->field_count;
             copy++)
            memcpy(cursors[copy->offset], locate(&inner, copy->original), copy->bytes);
        for (int32_t i = 0; left > 0 && i < scan->moving_count; i++)
            cursors[scan->links[i].cursor] += scan->links[i].stride;
        for (const loop_state *state = scan->states; state < states_end; state++) {
            char *const next = cursors[state->next];
            cursors[state->next] = cursors[state->slot];
            cursors[state->slot] = next;
        }
    }
    for (const loop_state *state = scan->states; state < states_end; state++)
        if (state->last != NO_SOURCE)
            memcpy(locate_own(running, members[state->last].out), cursors[state->slot],
                   state->bytes);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as scans are nested
static void run_groups(const machine *running, unsigned host_mode)
{
    const program *compiled = running->program;
    for (const group *next = compiled->groups; next < compiled->groups + compiled->group_count;
         next++) {
        if (next->is_flat)
            run_flat_group(running, next);
        else if (next->loop)
            run_loop(running, next, host_mode);
        else
            run_tiles(running, next, host_mode);
    }
}

bl_status poll_now(poller *poll, fault *failure)
{
    if (!poll || (!poll->ask && isinf(poll->deadline)) || omp_get_thread_num() != 0)
        return BL_OK;
    const double now = omp_get_wtime();
    const bool is_due = poll->ask && now >= poll->next_time;
    if (now >= poll->deadline || (is_due && poll->ask(poll->user) != 0))
        return fail(failure, BL_INTERRUPTED, "the run was interrupted");
    poll->next_time = is_due ? omp_get_wtime() + 0.1 : poll->next_time;
    return BL_OK;
}

static bool is_interrupted(workspace *space)
{
    return space->failure.status == BL_INTERRUPTED || poll_now(space->poll, &space->failure) < 0;
}

void program_run(const program *compiled, workspace *space, void *record)
{
    if (is_interrupted(space))
        return;
    const machine running = {compiled,
                             space,
                             {
                                 [IN_CONSTANTS] = (char *)compiled->constants,
                                 [IN_RECORD] = record,
                                 [IN_SCRATCH] = space->scratch,
                                 [IN_TILE] = space->scratch + compiled->scratch_bytes,
                             },
                             .seconds = space->seconds};
    unsigned mode = kernels_enter(compiled->kernels);
    run_groups(&running, mode);
    kernels_leave(mode);
    for (int32_t i = 0; i < compiled->field_count; i++) {
        const record_field *field = &compiled->fields[i];
        if (field->is_copy)
            memcpy((char *)record + field->offset, locate(&running, field->original), field->bytes);
    }
}
