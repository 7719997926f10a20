/* Automatic preconditioning by L-BFGS updating (Morales and Nocedal, 2000), from the first products
 * of each solve and its solution, in place of a sample. */
#include "solvers/linear/lbfgs_preconditioner.h"

#include "core/memory.h"
#include "core/vectors.h"

enum {
    MOST_PAIRS = 64,
    PAIRS_OF_A_SOLVE = 8,
    MOST_NUMBERS = 1 << 23
};

static const double least_cosine =
    1e-6; /* between a vector and its product; less would spoil the update */

static int64_t room_for(int64_t size, int64_t cost)
{
    return larger(6, smaller(MOST_PAIRS, smaller(MOST_NUMBERS, cost / 2) / (2 * size)));
}

/* The rest of the ring is in use meanwhile. */
static int64_t most_pending(const lbfgs_preconditioner *past)
{
    return smaller(PAIRS_OF_A_SOLVE, past->room / 3);
}

/* The vector and then its product, scaled so that their dot product is 1. */
static double *pair_at(const lbfgs_preconditioner *past, int64_t index)
{
    return past->count + 1 + index % past->room * 2 * past->size;
}

int64_t preconditioner_size(int64_t size, int64_t cost)
{
    return 1 + room_for(size, cost) * 2 * size;
}

lbfgs_preconditioner preconditioner_on(int64_t size, int64_t cost, double *numbers)
{
    return (lbfgs_preconditioner){size, room_for(size, cost), numbers, 0};
}

void preconditioner_offer(lbfgs_preconditioner *past, const double *v, const double *product)
{
    const int64_t size = past->size;
    if (past->pending == most_pending(past))
        return;
    const double curved = vector_dot(size, v, product);
    if (!(curved > least_cosine * vector_norm(size, v) * vector_norm(size, product)))
        return;
    double *pair = pair_at(past, (int64_t)*past->count + past->pending++);
    vector_copy(size, pair, v);
    vector_copy(size, pair + size, product);
    vector_scale(2 * size, pair, 1 / sqrt(curved));
}

void preconditioner_update(lbfgs_preconditioner *past)
{
    *past->count += (double)past->pending;
    past->pending = 0;
}

void preconditioner_apply(const lbfgs_preconditioner *past, const double *v, double *result)
{
    const int64_t size = past->size;
    const int64_t last = (int64_t)*past->count - 1;
    const int64_t used = smaller(last + 1, past->room - most_pending(past));
    double weights[MOST_PAIRS];
    vector_copy(size, result, v);
    for (int64_t i = 0; i < used; i++) {
        const double *pair = pair_at(past, last - i);
        weights[i] = quick_dot(size, pair, result);
        vector_move(size, result, result, -weights[i], pair + size);
    }
    /* What no pair covers is flatter than they are. The last may be a whole solution, and flat. */
    const double *product = pair_at(past, larger(last - 1, 0)) + size;
    vector_scale(size, result, 2 / quick_dot(size, product, product));
    for (int64_t i = used - 1; i >= 0; i--) {
        const double *pair = pair_at(past, last - i);
        vector_move(size, result, result, weights[i] - quick_dot(size, pair + size, result), pair);
    }
}
