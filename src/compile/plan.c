/* The memory plan. A result that only its own group reads takes one tile; the others are whole. */
#include "compile/loop.h"
#include "compile/passes.h"
#include "core/memory.h"
#include "core/reals.h"

#include <stdlib.h>
#include <string.h>

typedef struct span {
    size_t offset, bytes;
} span;

/* Hands out offsets. Forgetting a gap costs only memory, and keeps planning linear. */
enum {
    MAX_GAPS = 128
};

typedef struct arena {
    span gaps[MAX_GAPS];
    int gap_count;
    size_t top, peak;
} arena;

static size_t arena_take(arena *from, size_t bytes)
{
    span *best = NULL;
    for (span *gap = from->gaps; gap < from->gaps + from->gap_count; gap++)
        if (gap->bytes >= bytes && (!best || gap->bytes < best->bytes))
            best = gap;
    if (!best) {
        from->top += bytes;
        from->peak = from->top > from->peak ? from->top : from->peak;
        return from->top - bytes;
    }
    size_t offset = best->offset;
    *best = best->bytes > bytes ? (span){offset + bytes, best->bytes - bytes}
                                : from->gaps[--from->gap_count];
    return offset;
}

static void arena_return(arena *to, span freed)
{
    for (int i = to->gap_count - 1; i >= 0; i--) {
        span gap = to->gaps[i];
        if (gap.offset + gap.bytes != freed.offset && freed.offset + freed.bytes != gap.offset)
            continue;
        freed =
            (span){gap.offset < freed.offset ? gap.offset : freed.offset, gap.bytes + freed.bytes};
        to->gaps[i] = to->gaps[--to->gap_count];
    }
    if (freed.offset + freed.bytes == to->top)
        to->top = freed.offset;
    else if (to->gap_count < MAX_GAPS)
        to->gaps[to->gap_count++] = freed;
}

typedef struct life {
    int32_t last_reader;
    size_t held; /* bytes in its arena; 0 once returned or handed on */
} life;

typedef struct planner {
    program *program;
    life *lives;
    arena whole, tile;
} planner;

static void release_operands(planner *state, int32_t reader, region in)
{
    const instruction *user = &state->program->instructions[reader];
    for (int i = 0; i < user->site->arity; i++) {
        if (user->source[i] == NO_SOURCE || user->in[i].region != in)
            continue;
        life *operand = &state->lives[user->source[i]];
        if (operand->last_reader != reader || !operand->held)
            continue;
        arena_return(in == IN_TILE ? &state->tile : &state->whole,
                     (span){user->in[i].offset, operand->held});
        operand->held = 0;
    }
}

/* An element-wise op writes over an operand of its own size that nothing reads after it. */
static bool take_over_operand(planner *state, int32_t at)
{
    instruction *user = &state->program->instructions[at];
    for (int i = 0; user->site->op->is_elementwise && i < user->site->arity; i++) {
        int32_t source = user->source[i];
        if (source == NO_SOURCE || user->in[i].region != user->out.region ||
            state->lives[source].last_reader != at ||
            state->program->instructions[source].bytes != user->bytes)
            continue;
        /* Within a group, an earlier op may read all of a whole operand for every tile. */
        if (user->out.region == IN_SCRATCH && state->program->groups[user->group].count > 1)
            continue;
        user->out.offset = user->in[i].offset;
        state->lives[at].held = state->lives[source].held;
        state->lives[source].held = 0;
        return true;
    }
    return false;
}

static void place_result(planner *state, const group *within, int32_t at)
{
    instruction *placed = &state->program->instructions[at];
    life *result = &state->lives[at];
    if (placed->out.region == IN_RECORD)
        return;
    if (result->last_reader < within->first + within->count) {
        placed->out.region = IN_TILE;
        result->held = align_up(placed->out_row_bytes * (size_t)within->tile_rows);
        placed->out_row_bytes = 0;
    } else {
        result->held = align_up(placed->bytes);
    }
    if (!take_over_operand(state, at))
        placed->out.offset =
            arena_take(placed->out.region == IN_TILE ? &state->tile : &state->whole, result->held);
}

static size_t partials_bytes(const group *within, const instruction *member)
{
    bool in_parts = member->site->kind == ROWS_SUM && within->chunks > 1;
    return in_parts ? (size_t)within->chunks * align_up(member->bytes) : 0;
}

static void plan_group(planner *state, const group *planned)
{
    instruction *instructions = state->program->instructions;
    int32_t end = planned->first + planned->count;
    for (int32_t at = planned->first; at < end; at++) {
        instruction *member = &instructions[at];
        for (int i = 0; i < member->site->arity; i++) {
            if (member->source[i] != NO_SOURCE)
                member->in[i] = instructions[member->source[i]].out;
            if (member->in[i].region == IN_TILE)
                member->in_row_bytes[i] = 0;
        }
        place_result(state, planned, at);
        if (partials_bytes(planned, member))
            member->partials = arena_take(&state->whole, partials_bytes(planned, member));
        if (member->site->scratch_elements) {
            size_t bytes = align_up((size_t)member->site->scratch_elements *
                                    dtype_bytes(state->program->kernels->real));
            member->scratch = arena_take(&state->tile, bytes);
            arena_return(&state->tile, (span){member->scratch, bytes});
        }
        release_operands(state, at, IN_TILE);
    }
    if (planned->loop) {
        planned->loop->offset = arena_take(&state->whole, planned->loop->bytes);
        arena_return(&state->whole, (span){planned->loop->offset, planned->loop->bytes});
        arena_take(&state->tile, planned->loop->body.tile_bytes);
    }
    for (int32_t at = planned->first; at < end; at++) {
        release_operands(state, at, IN_SCRATCH);
        if (partials_bytes(planned, &instructions[at]))
            arena_return(&state->whole, (span){instructions[at].partials,
                                               partials_bytes(planned, &instructions[at])});
    }
    state->tile.top = 0;
    state->tile.gap_count = 0;
}

bool plan_memory(program *compiled)
{
    planner state = {.program = compiled,
                     .lives = allocate_zeroed(compiled->instruction_count, sizeof(life))};
    if (!state.lives)
        return false;
    for (int32_t at = 0; at < compiled->instruction_count; at++)
        for (int i = 0; i < compiled->instructions[at].site->arity; i++)
            if (compiled->instructions[at].source[i] != NO_SOURCE)
                state.lives[compiled->instructions[at].source[i]].last_reader = at;
    for (int32_t i = 0; i < compiled->group_count; i++)
        plan_group(&state, &compiled->groups[i]);
    compiled->scratch_bytes = state.whole.peak;
    compiled->tile_bytes = state.tile.peak;
    free(state.lives);
    return true;
}
