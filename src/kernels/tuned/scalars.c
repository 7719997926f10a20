/* Runs a flat scalar program. */
#include "kernels/tuned/tuned.h"

/* The commonest functions are written out, since a call costs more than they do. */
static inline void run_step(const scalar_op *ops, int32_t count, real *at)
{
    for (const scalar_op *op = ops; op < ops + count; op++) {
        const real a = at[op->in[0]];
        const real b = at[op->in[1]];
        if (op->function == MAP_MUL)
            at[op->out] = a * b;
        else if (op->function == MAP_ADD)
            at[op->out] = a + b;
        else if (op->function == MAP_SUB)
            at[op->out] = a - b;
        else if (op->function == MAP_CHAIN)
            at[op->out] = a == 0 || b == 0 ? 0 : a * b;
        else if (op->function == MAP_NEG)
            at[op->out] = -a;
        else if (op->function == MAP_DIV)
            at[op->out] = a / b;
        else
            at[op->out] = (real)map_scalar(op->function, a, b, at[op->in[2]]);
    }
}

void tuned_scalars(const scalar_op *ops, int32_t count, void *registers, int64_t steps)
{
    for (real *at = registers, *end = at + steps; at < end; at++)
        run_step(ops, count, at);
}
