/* Row-tile fusion. Ops that split by the same rows join one group, which runs a tile at a time, so
 * that each tile of the data passes through all of them while it is in cache.
 *
 * A program runs in phases: first the phase's small ops, each whole, then its groups. An op must
 * wait for the next phase when it needs all of something that a group computes. */
#include "compile/passes.h"
#include "core/memory.h"

#include <stdlib.h>

/* Work is counted in elements of a cheap element-wise op. */
enum {
    WORK_WORTH_TILING = 1 << 15,
    WORK_OF_A_THREAD = 1 << 17,
    WORK_OF_A_CHUNK = 1 << 15,
    WORK_FOR_EACH_PARTIAL_SUM = 8,
    WORK_FOR_EACH_WHOLE_ELEMENT = 2,
    MAX_CHUNKS = 64,
    PARTIAL_SUMS_BYTES = 64 << 20,
    TILE_BYTES = 384 << 10,
    TILE_MULTIPLE = 48, /* of every kernel's block of rows */
    CHUNK_MULTIPLE = 8  /* of those that are slow on what is left over */
};

typedef struct slot {
    int32_t index; /* of the instruction, before reordering */
    int32_t phase;
    int64_t rows; /* 0 for an op that runs whole */
} slot;

static int compare_rows(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Tiles every op whose number of rows is that of some large op, so that chains stay whole. */
static bool choose_tiled(const program *compiled, slot *slots)
{
    int64_t *heavy = allocate_zeroed(compiled->instruction_count, sizeof *heavy);
    if (!heavy)
        return false;
    size_t count = 0;
    for (int32_t i = 0; compiled->kernels->tuned && i < compiled->instruction_count; i++) {
        const op_site *site = compiled->instructions[i].site;
        if (site->rows > 1 && site->work >= WORK_WORTH_TILING)
            heavy[count++] = site->rows;
    }
    qsort(heavy, count, sizeof *heavy, compare_rows);
    for (int32_t i = 0; i < compiled->instruction_count; i++) {
        int64_t rows = compiled->instructions[i].site->rows;
        bool tiled = bsearch(&rows, heavy, count, sizeof *heavy, compare_rows);
        slots[i] = (slot){.index = i, .rows = tiled ? rows : 0};
    }
    free(heavy);
    return true;
}

/* The phases that must pass between an operand's instruction and its user. */
static int32_t wait_for(const program *compiled, const slot *slots, int32_t user, int operand)
{
    const instruction *reader = &compiled->instructions[user];
    int32_t source = reader->source[operand];
    bool same_tile = compiled->instructions[source].site->kind == ROWS_MAP &&
                     reader->site->split[operand] && slots[source].rows == slots[user].rows;
    return slots[source].rows && !same_tile;
}

static bool are_in_one_loop(const program *compiled, int32_t a, int32_t b)
{
    return compiled->instructions[a].loop &&
           compiled->instructions[a].loop == compiled->instructions[b].loop;
}

/* Phases depend on the rows, which differ among processes, so collective ops also keep their order.
 */
static void schedule_early(const program *compiled, slot *slots)
{
    int32_t collective_phase = 0;
    for (int32_t user = 0; user < compiled->instruction_count; user++) {
        for (int i = 0; i < compiled->instructions[user].site->arity; i++) {
            int32_t source = compiled->instructions[user].source[i];
            if (source != NO_SOURCE)
                slots[user].phase = (int32_t)larger(
                    slots[user].phase, slots[source].phase + wait_for(compiled, slots, user, i));
        }
        if (compiled->instructions[user].site->op->is_collective)
            slots[user].phase = collective_phase =
                (int32_t)larger(slots[user].phase, collective_phase);
        for (int32_t member = user - 1; member >= 0 && are_in_one_loop(compiled, member, user) &&
                                        slots[member].phase < slots[user].phase;
             member--)
            slots[member].phase = slots[user].phase;
    }
}

/* Sums and outputs stay early. The rest move up to their first user, so as to share its tile. */
static void schedule_late(const program *compiled, slot *slots)
{
    for (int32_t i = 0; i < compiled->instruction_count; i++) {
        const instruction *moved = &compiled->instructions[i];
        if (moved->site->kind != ROWS_SUM && !moved->site->op->is_collective &&
            moved->out.region != IN_RECORD)
            slots[i].phase = INT32_MAX;
    }
    for (int32_t user = compiled->instruction_count - 1; user >= 0; user--)
        for (int i = 0; i < compiled->instructions[user].site->arity; i++) {
            int32_t source = compiled->instructions[user].source[i];
            if (source != NO_SOURCE)
                slots[source].phase = (int32_t)smaller(
                    slots[source].phase, slots[user].phase - wait_for(compiled, slots, user, i));
        }
}

static int compare_slots(const void *a, const void *b)
{
    const slot *left = a;
    const slot *right = b;
    if (left->phase != right->phase)
        return left->phase - right->phase;
    return left->rows != right->rows ? compare_rows(&left->rows, &right->rows)
                                     : left->index - right->index;
}

static bool is_in_order(const program *compiled, const slot *slots)
{
    for (int32_t at = 0; at < compiled->instruction_count; at++)
        if (slots[at].index != at)
            return false;
    return true;
}

static bool reorder(program *compiled, const slot *slots)
{
    int32_t count = compiled->instruction_count;
    instruction *ordered = allocate_zeroed(count, sizeof *ordered);
    int32_t *moved_to = allocate_zeroed(count, sizeof *moved_to);
    bool done = ordered && moved_to;
    for (int32_t at = 0; done && at < count; at++) {
        moved_to[slots[at].index] = at;
        ordered[at] = compiled->instructions[slots[at].index];
        for (int i = 0; i < ordered[at].site->arity; i++)
            if (ordered[at].source[i] != NO_SOURCE)
                ordered[at].source[i] = moved_to[ordered[at].source[i]];
    }
    free(done ? compiled->instructions : ordered);
    free(moved_to);
    if (done)
        compiled->instructions = ordered;
    return done;
}

/* Each chunk keeps its own sums, which must not dwarf the rows that they sum. */
static int64_t most_chunks(size_t sum_bytes, size_t read_bytes)
{
    const int64_t room = larger(PARTIAL_SUMS_BYTES, (int64_t)read_bytes);
    return smaller(MAX_CHUNKS, larger(2, room / larger((int64_t)sum_bytes, 1)));
}

static void size_tiles(const program *compiled, group *tiled)
{
    double work = 0;
    double least_work = WORK_OF_A_CHUNK; /* beside which its own costs are small */
    size_t row_bytes = 1;
    size_t whole_bytes = 0; /* of the operands and sums that every tile goes over */
    size_t sum_bytes = 0;
    size_t read_bytes = 0; /* of the largest operand whose rows come from outside the group */
    for (int32_t at = tiled->first; at < tiled->first + tiled->count; at++) {
        const instruction *member = &compiled->instructions[at];
        const op_site *site = member->site;
        size_t element_bytes = member->bytes / (size_t)shape_size(&site->out);
        work += site->work;
        least_work += site->chunk_work;
        tiled->row_multiple = larger(tiled->row_multiple, site->row_multiple);
        row_bytes += member->out_row_bytes;
        if (site->kind == ROWS_SUM) {
            least_work += WORK_FOR_EACH_PARTIAL_SUM * (double)shape_size(&site->out);
            whole_bytes += member->bytes;
            sum_bytes += member->bytes;
        }
        for (int i = 0; i < site->arity; i++) {
            size_t bytes = (size_t)shape_size(&site->in[i]) * element_bytes;
            if (!site->split[i]) {
                whole_bytes += bytes;
                least_work += WORK_FOR_EACH_WHOLE_ELEMENT * (double)shape_size(&site->in[i]);
            } else if (member->source[i] < tiled->first) {
                row_bytes += member->in_row_bytes[i];
                read_bytes = bytes > read_bytes ? bytes : read_bytes;
            }
        }
    }
    /* When that is out of cache anyway, tall tiles go over it less often. */
    int64_t rows = (int64_t)(TILE_BYTES / row_bytes);
    if (whole_bytes > 2 * (size_t)TILE_BYTES)
        rows = larger(rows, (int64_t)(4 * whole_bytes / row_bytes));
    rows = rows > TILE_MULTIPLE ? rows - rows % TILE_MULTIPLE : larger(rows, 1);
    if (rows >= CHUNK_MULTIPLE && tiled->rows >= 4 * (int64_t)MAX_CHUNKS)
        tiled->row_multiple = larger(tiled->row_multiple, CHUNK_MULTIPLE);
    const int64_t blocks = divide_up(tiled->rows, tiled->row_multiple);
    const int64_t most = smaller(blocks, most_chunks(sum_bytes, read_bytes));
    while (work >= 2 * WORK_OF_A_THREAD && 2 * tiled->chunks <= most &&
           2 * (double)tiled->chunks * least_work <= work)
        tiled->chunks *= 2;
    tiled->tile_rows = tiled->row_multiple * smaller(larger(rows / tiled->row_multiple, 1),
                                                     divide_up(blocks, tiled->chunks));
}

static bool form_groups(program *compiled, const slot *slots)
{
    compiled->groups = allocate_zeroed(compiled->instruction_count, sizeof(group));
    if (!compiled->groups)
        return false;
    for (int32_t at = 0; at < compiled->instruction_count;) {
        int64_t rows = compiled->instructions[at].site->rows;
        group formed = {.first = at,
                        .rows = rows,
                        .tile_rows = rows,
                        .chunks = 1,
                        .row_multiple = 1,
                        .loop = compiled->instructions[at].loop};
        const slot *leader = &slots[at];
        do {
            compiled->instructions[at++].group = compiled->group_count;
            formed.count++;
        } while (at < compiled->instruction_count &&
                 (leader->rows ? slots[at].rows == leader->rows && slots[at].phase == leader->phase
                               : are_in_one_loop(compiled, formed.first, at)));
        if (leader->rows)
            size_tiles(compiled, &formed);
        compiled->groups[compiled->group_count++] = formed;
    }
    return true;
}

bool fuse_rows(program *compiled)
{
    slot *slots = allocate_zeroed(compiled->instruction_count, sizeof *slots);
    bool done = slots && choose_tiled(compiled, slots);
    if (done) {
        schedule_early(compiled, slots);
        schedule_late(compiled, slots);
        qsort(slots, (size_t)compiled->instruction_count, sizeof *slots, compare_slots);
        done = (is_in_order(compiled, slots) || reorder(compiled, slots)) &&
               form_groups(compiled, slots);
    }
    free(slots);
    return done;
}
