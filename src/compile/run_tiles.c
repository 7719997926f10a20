/* Running a fused group, tile by tile. Threads take shares, which are a power of two of its chunks.
 * The chunks' sums are added pairwise, so the size of a share changes no bit. */
#include "compile/machine.h"
#include "core/reals.h"

#include <math.h>

enum {
    SHARES_OF_A_THREAD = 4 /* so that one that starts late, or runs slowly, takes fewer */
};

static char *partial_sum(const machine *running, const instruction *sum, int64_t slot)
{
    return running->base[IN_SCRATCH] + sum->partials + (size_t)slot * align_up(sum->bytes);
}

static void run_chunk(const machine *running, const group *tiled, int64_t chunk, int64_t slot)
{
    const instruction *first = running->program->instructions + tiled->first;
    const int64_t begin = first_row_of(tiled, chunk);
    const int64_t end = first_row_of(tiled, chunk + 1);
    op_call call = {.kernels = running->program->kernels,
                    .processes = running->space->processes,
                    .failure = &running->space->failure};
    for (int64_t row = begin; row < end; row += tiled->tile_rows) {
        call.first_row = row;
        call.rows = smaller(tiled->tile_rows, end - row);
        for (const instruction *next = first; next < first + tiled->count; next++) {
            bool is_sum = next->site->kind == ROWS_SUM;
            call.site = next->site;
            call.scratch = running->base[IN_TILE] + next->scratch;
            call.accumulate = is_sum && row > begin;
            for (int i = 0; i < next->site->arity; i++)
                call.in[i] = locate(running, next->in[i]) + (size_t)row * next->in_row_bytes[i];
            if (is_sum && tiled->chunks > 1)
                call.out = partial_sum(running, next, slot);
            else
                call.out = locate_own(running, next->out) + (size_t)row * next->out_row_bytes;
            const double start = start_clock(running);
            next->site->op->run(&call);
            stop_clock(running, next, start);
        }
    }
}

/* One of `count` equal ranges of a sum's elements. */
typedef struct part {
    int64_t index, count;
} part;

/* Adds the sums of a later slot to those of an earlier one, or if it is the last time to the
 * result. */
static void add_slots(const machine *running, const group *tiled, int64_t earlier, int64_t later,
                      bool is_last, part of)
{
    const instruction *first = running->program->instructions + tiled->first;
    for (const instruction *sum = first; sum < first + tiled->count; sum++) {
        if (sum->site->kind != ROWS_SUM)
            continue;
        const int64_t size = shape_size(&sum->site->out);
        const int64_t length = (int64_t)align_up((size_t)divide_up(size, of.count));
        if (of.index * length >= size)
            continue;
        const size_t skipped =
            (size_t)(of.index * length) * dtype_bytes(running->program->kernels->real);
        char *kept = partial_sum(running, sum, earlier) + skipped;
        const double start = start_clock(running);
        running->program->kernels->map(&(map_args){
            MAP_ADD, .arity = 2, .rows = 1, .columns = smaller(length, size - of.index * length),
            .in = {{kept, 0, 1}, {partial_sum(running, sum, later) + skipped, 0, 1}},
            .out = is_last ? locate_own(running, sum->out) + skipped : kept});
        stop_clock(running, sum, start);
    }
}

/* Leaves its sums in the slot of its first chunk. The slots after that are a stack, which stays in
 * cache. */
static void run_share(const machine *running, const group *tiled, int64_t share, int64_t shares)
{
    const int64_t count = tiled->chunks / shares;
    for (int64_t i = 0, top = share * count; i < count; i++, top++) {
        run_chunk(running, tiled, share * count + i, top);
        for (int64_t carry = i; carry % 2 == 1; carry /= 2, top--)
            add_slots(running, tiled, top - 1, top, false, (part){0, 1});
    }
}

static void add_shares(const machine *running, const group *tiled, int64_t shares, part of)
{
    for (int64_t apart = tiled->chunks / shares; apart < tiled->chunks; apart *= 2)
        for (int64_t slot = 0; slot < tiled->chunks; slot += 2 * apart)
            add_slots(running, tiled, slot, slot + apart, 2 * apart == tiled->chunks, of);
}

static int64_t shares_for(const group *tiled, int threads)
{
    int64_t shares = 2;
    while (threads > 1 && shares < (int64_t)SHARES_OF_A_THREAD * threads)
        shares *= 2;
    return smaller(shares, tiled->chunks);
}

static void run_alone(const machine *running, const group *tiled)
{
    const int64_t shares = shares_for(tiled, 1);
    for (int64_t share = 0; share < shares; share++)
        run_share(running, tiled, share, shares);
    add_shares(running, tiled, shares, (part){0, 1});
}

static machine with_own_tile(const machine *running)
{
    machine own = *running;
    own.base[IN_TILE] += (size_t)omp_get_thread_num() * running->program->tile_bytes;
    return own;
}

static void run_in_threads(const machine *running, const group *tiled, unsigned host_mode)
{
    const double start = omp_get_wtime();
    const int threads = team_size(&running->space->team, running->space->threads, start);
    const int64_t shares = shares_for(tiled, threads);
    double quickest = INFINITY;
    if (threads == 1) {
        run_alone(running, tiled);
        return;
    }
    kernels_leave(host_mode); /* which a new thread inherits for good */
#pragma omp parallel num_threads(threads) reduction(min : quickest)
    {
        const unsigned mode = kernels_enter(running->program->kernels);
        const machine own = with_own_tile(running);
#pragma omp for schedule(dynamic)
        for (int64_t share = 0; share < shares; share++) {
            const double begun = omp_get_wtime();
            run_share(&own, tiled, share, shares);
            quickest = fmin(quickest, omp_get_wtime() - begun);
        }
        add_shares(&own, tiled, shares, (part){omp_get_thread_num(), omp_get_num_threads()});
        kernels_leave(mode);
    }
    const double end = omp_get_wtime();
    team_review(&running->space->team, end - start, quickest * (double)shares, end);
    kernels_enter(running->program->kernels);
}

/* Offers the shares to the idle threads of the team that this one is in. */
static void run_with_help(const machine *running, const group *tiled)
{
    const int64_t shares = shares_for(tiled, 1 + running->space->helpers);
    for (int64_t share = 0; share < shares; share++) {
#pragma omp task
        {
            const unsigned mode = kernels_enter(running->program->kernels);
            const machine own = with_own_tile(running);
            run_share(&own, tiled, share, shares);
            kernels_leave(mode);
        }
    }
#pragma omp taskwait
    add_shares(running, tiled, shares, (part){0, 1});
}

void run_tiles(const machine *running, const group *tiled, unsigned host_mode)
{
    if (tiled->chunks == 1)
        run_chunk(running, tiled, 0, 0);
    else if (running->space->helpers > 0)
        run_with_help(running, tiled);
    else if (running->space->threads > 1)
        run_in_threads(running, tiled, host_mode);
    else
        run_alone(running, tiled);
}
