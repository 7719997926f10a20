/* Runs a flat body, a block of steps at a time. */
#include "compile/loop.h"
#include "core/memory.h"

#include <string.h>

/* `bytes` is a constant in each caller, so that the copies are single moves. */
#define INLINE static inline __attribute__((always_inline))

INLINE char *element_of(const scan_loop *scan, char *const *cursors, const row_move *move,
                        size_t bytes)
{
    char *tensor = move->tensor.region == AT_CURSOR
                       ? cursors[move->tensor.offset]
                       : (char *)scan->body.constants + move->tensor.offset;
    return tensor + (size_t)move->element * bytes;
}

INLINE void copy_steps(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                       int64_t count, size_t bytes)
{
#pragma GCC unroll 4
    for (int64_t t = 0; t < count; t++)
        memcpy(to + t * to_stride, from + t * from_stride, bytes);
}

INLINE void run_block(const scan_loop *scan, char *rows, int64_t count, size_t bytes)
{
    const recurrences *code = &scan->recurrences;
    const scalar_op *op = code->ops;
    for (const op_run *run = code->runs; run < code->runs + code->run_count; op += run++->count) {
        map_args whole = {op->function, MAX_OPERANDS, 1, count,
                          .out = rows + (size_t)op->out * bytes};
        for (int i = 0; i < MAX_OPERANDS; i++)
            whole.in[i] = (map_operand){rows + (size_t)op->in[i] * bytes, 0, 1};
        if (run->is_cycle)
            scan->body.kernels->scalars(op, run->count, rows, count);
        else
            scan->body.kernels->map(&whole);
    }
}

INLINE void run_blocks(const scan_loop *scan, char *const *cursors, char *rows, size_t bytes)
{
    const recurrences *code = &scan->recurrences;
    const row_move *const loads_end = code->loads + code->load_count;
    const row_move *const stores_end = code->stores + code->store_count;
    memset(rows, 0, ROW_ELEMENTS * bytes);
    for (int64_t done = 0; done < scan->steps; done += BLOCK_STEPS) {
        const int64_t count = smaller(scan->steps - done, BLOCK_STEPS);
        for (const row_move *load = code->loads; load < loads_end; load++)
            if (load->is_state || load->stride || done == 0)
                copy_steps(rows + (size_t)load->row * bytes, (ptrdiff_t)bytes,
                           element_of(scan, cursors, load, bytes) + done * load->stride,
                           load->stride, load->is_state ? 1 : count, bytes);
        run_block(scan, rows, count, bytes);
        for (const row_move *store = code->stores; store < stores_end; store++)
            copy_steps(element_of(scan, cursors, store, bytes) + done * store->stride,
                       store->stride, rows + (size_t)store->row * bytes, (ptrdiff_t)bytes, count,
                       bytes);
        for (const row_move *state = code->loads; state < loads_end && state->is_state; state++)
            memcpy(element_of(scan, cursors, state, bytes),
                   rows + (size_t)(state->row + count) * bytes, bytes);
    }
}

void recurrences_run(const scan_loop *scan, char *const *cursors, char *rows)
{
    if (scan->body.kernels->real == BL_F32)
        run_blocks(scan, cursors, rows, sizeof(float));
    else
        run_blocks(scan, cursors, rows, sizeof(double));
}
