/* Running a program: group by group, with threads taking a group's chunks. */
#include "compile/loop.h"
#include "core/memory.h"
#include "core/reals.h"

#include <math.h>
#include <omp.h>
#include <string.h>

typedef struct machine {
    const program *program;
    workspace *space;
    char *base[REGION_COUNT];
    char **cursors;  /* of a scan's body */
    double *seconds; /* by instruction, or NULL */
} machine;

static char *locate_own(const machine *running, place of)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a scan's body has such places
    return of.region == AT_CURSOR ? running->cursors[of.offset]
                                  : running->base[of.region] + of.offset;
}

static const char *locate(const machine *running, place of)
{
    return of.region == IN_GIVEN ? running->space->address[of.offset] : locate_own(running, of);
}

static double start_clock(const machine *running)
{
    return running->seconds ? omp_get_wtime() : 0;
}

static void stop_clock(const machine *running, const instruction *timed, double start)
{
    if (!running->seconds)
        return;
    const double seconds = omp_get_wtime() - start;
#pragma omp atomic
    running->seconds[timed - running->program->instructions] += seconds;
}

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

static char *partial_sum(const machine *running, const instruction *sum, int64_t chunk)
{
    return running->base[IN_SCRATCH] + sum->partials + (size_t)chunk * align_up(sum->bytes);
}

static void run_chunk(const machine *running, const group *tiled, int64_t chunk)
{
    const instruction *first = running->program->instructions + tiled->first;
    const int64_t begin = tiled->rows * chunk / tiled->chunks;
    const int64_t end = tiled->rows * (chunk + 1) / tiled->chunks;
    op_call call = {.kernels = running->program->kernels,
                    .processes = running->space->processes,
                    .failure = &running->space->failure};
    for (int64_t row = begin; row < end; row += tiled->tile_rows) {
        call.first_row = row;
        call.rows = smaller(tiled->tile_rows, end - row);
        for (const instruction *next = first; next < first + tiled->count; next++) {
            bool is_sum = next->site.kind == ROWS_SUM;
            call.site = &next->site;
            call.scratch = running->base[IN_TILE] + next->scratch;
            call.accumulate = is_sum && row > begin;
            for (int i = 0; i < next->site.arity; i++)
                call.in[i] = locate(running, next->in[i]) + (size_t)row * next->in_row_bytes[i];
            if (is_sum && tiled->chunks > 1)
                call.out = partial_sum(running, next, chunk);
            else
                call.out = locate_own(running, next->out) + (size_t)row * next->out_row_bytes;
            const double start = start_clock(running);
            next->site.op->run(&call);
            stop_clock(running, next, start);
        }
    }
}

/* Adds up the chunks' terms in their order, for one of `parts` equal ranges of the elements. */
static void add_partial_sums(const machine *running, const group *tiled, const instruction *sum,
                             int part, int parts)
{
    int64_t size = shape_size(&sum->site.out);
    int64_t length = (int64_t)align_up((size_t)divide_up(size, parts));
    size_t skipped = (size_t)(part * length) * dtype_bytes(running->program->kernels->real);
    map_args add = {.function = MAP_ADD,
                    .arity = 2,
                    .rows = 1,
                    .columns = smaller(length, size - part * length)};
    if (add.columns <= 0)
        return;
    add.out = locate_own(running, sum->out) + skipped;
    for (int64_t chunk = 1; chunk < tiled->chunks; chunk++) {
        add.in[0] =
            (map_operand){chunk == 1 ? partial_sum(running, sum, 0) + skipped : add.out, 0, 1};
        add.in[1] = (map_operand){partial_sum(running, sum, chunk) + skipped, 0, 1};
        running->program->kernels->map(&add);
    }
}

static void finish_sums(const machine *running, const group *tiled, int part, int parts)
{
    const instruction *first = running->program->instructions + tiled->first;
    for (const instruction *next = first; next < first + tiled->count; next++)
        if (next->site.kind == ROWS_SUM)
            add_partial_sums(running, tiled, next, part, parts);
}

static void run_alone(const machine *running, const group *tiled)
{
    for (int64_t chunk = 0; chunk < tiled->chunks; chunk++)
        run_chunk(running, tiled, chunk);
    if (tiled->chunks > 1)
        finish_sums(running, tiled, 0, 1);
}

/* Starts them in the host's floating-point mode, which a new thread would inherit for good. */
static void run_in_threads(const machine *running, const group *tiled, unsigned host_mode)
{
    const double start = omp_get_wtime();
    const int threads = team_size(&running->space->team, running->space->threads, start);
    double quickest = INFINITY;
    if (threads == 1) {
        run_alone(running, tiled);
        return;
    }
    kernels_leave(host_mode);
#pragma omp parallel num_threads(threads) reduction(min : quickest)
    {
        unsigned mode = kernels_enter(running->program->kernels);
        machine own = *running;
        own.base[IN_TILE] += (size_t)omp_get_thread_num() * running->program->tile_bytes;
#pragma omp for schedule(dynamic)
        for (int64_t chunk = 0; chunk < tiled->chunks; chunk++) {
            const double begun = omp_get_wtime();
            run_chunk(&own, tiled, chunk);
            quickest = fmin(quickest, omp_get_wtime() - begun);
        }
        finish_sums(&own, tiled, omp_get_thread_num(), omp_get_num_threads());
        kernels_leave(mode);
    }
    const double end = omp_get_wtime();
    team_review(&running->space->team, end - start, quickest * (double)tiled->chunks, end);
    kernels_enter(running->program->kernels);
}

static void run_groups(const machine *running, unsigned host_mode);

static void start_cursors(const machine *running, const group *looped, char **cursors)
{
    const scan_loop *scan = looped->loop;
    const instruction *members = running->program->instructions + looped->first;
    for (const loop_link *link = scan->links; link < scan->links + scan->link_count; link++) {
        const instruction *member = &members[link->member];
        const char *first = locate(running, member->site.arity ? member->in[0] : member->out);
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
        else if (next->chunks > 1 && running->space->threads > 1)
            run_in_threads(running, next, host_mode);
        else
            run_alone(running, next);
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
