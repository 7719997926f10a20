/* Reductions, and the softmax and log-sum-exp that are made of them. */
#include "kernels/tuned/tuned.h"
#include "kernels/tuned/vector.h"

#include <math.h>

/* Sums restart after this many terms, which keeps long ones accurate in float. */
enum {
    RUN = 256
};

INLINE real sum_of_row(const real *in, int64_t length)
{
    if (length <= LANES)
        return sum_of_lanes(load_first(in, length));
    int64_t whole = length - length % LANES;
    vector total = whole < length ? load_first(in + whole, length - whole) : splat(0);
    for (int64_t at = 0; at < whole;) {
        vector run = splat(0);
        for (int64_t end = smaller(at + (int64_t)RUN * LANES, whole); at < end; at += LANES)
            run += load(in + at);
        total += run;
    }
    return sum_of_lanes(total);
}

/* May miss NaN. */
INLINE real top_of_row(const real *in, int64_t length)
{
    vector top = splat(-INFINITY);
    for (int64_t at = 0; at < length; at += LANES) {
        int64_t count = smaller(length - at, LANES);
        vector next = load_first(in + at, count);
        top = pick(first_lanes(count) & (lane_mask)(next > top), next, top);
    }
    return largest_lane(top);
}

static real max_of_row(const real *in, int64_t length)
{
    bool undefined = false;
    for (int64_t at = 0; at < length; at++)
        undefined |= isnan(in[at]) != 0;
    return undefined ? NAN : top_of_row(in, length);
}

/* `count` neighbouring columns, over rows that lie `stride` apart. */
INLINE vector sum_of_columns(const real *in, int64_t length, int64_t stride, int64_t count)
{
    vector even = splat(0);
    vector odd = splat(0);
    for (; length > 1; length -= 2, in += 2 * stride) {
        even += load_first(in, count);
        odd += load_first(in + stride, count);
    }
    return even + (length ? odd + load_first(in, count) : odd);
}

INLINE vector max_of_columns(const real *in, int64_t length, int64_t stride, int64_t count)
{
    vector top = load_first(in, count);
    for (int64_t row = 1; row < length; row++)
        top = maximum(top, load_first(in + row * stride, count));
    return top;
}

static void reduce_columns(const reduce_args *args, const real *in, real *out)
{
    for (int64_t first = 0; first < args->length; first += RUN) {
        int64_t length = smaller(args->length - first, RUN);
        bool begun = args->accumulate || first > 0;
        for (int64_t at = 0; at < args->inner; at += LANES) {
            int64_t count = smaller(args->inner - at, LANES);
            const real *from = in + first * args->inner + at;
            vector result;
            if (args->function == REDUCE_SUM) {
                result = sum_of_columns(from, length, args->inner, count);
                result = begun ? result + load_first(out + at, count) : result;
            } else {
                result = max_of_columns(from, length, args->inner, count);
                result = begun ? maximum(result, load_first(out + at, count)) : result;
            }
            store_first(out + at, result, count);
        }
    }
}

void tuned_reduce(const reduce_args *args)
{
    const int64_t length = args->length;
    const int64_t inner = args->inner;
    const real *in = args->in;
    real *out = args->out;
    for (int64_t outer = 0; outer < args->outer; outer++, in += length * inner, out += inner) {
        if (inner > 1)
            reduce_columns(args, in, out);
        else if (args->function == REDUCE_MAX)
            *out = max_of_row(in, length);
        else
            *out = sum_of_row(in, length) + (args->accumulate ? *out : 0);
    }
}

/* Stores exp(row - top) and returns its sum. `out` may be NULL. */
INLINE real exp_of_row(const real *in, int64_t length, real top, real *out)
{
    vector sum = splat(0);
    for (int64_t at = 0; at < length; at += LANES) {
        int64_t count = smaller(length - at, LANES);
        vector power = SLEEF(exp, u10)(load_first(in + at, count) - top);
        sum += pick(first_lanes(count), power, splat(0));
        if (out)
            store_first(out + at, power, count);
    }
    return sum_of_lanes(sum);
}

/* Short rows go LANES at a time, one in each lane, which needs no reduction across lanes. */
static void softmax_of_short_rows(int64_t rows, int64_t columns, const real *in, real *out)
{
    real turned[LANES][LANES] = {{0}};
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            turned[column][row] = in[row * columns + column];
    vector top = load(turned[0]);
    for (int64_t column = 1; column < columns; column++)
        top = maximum(top, load(turned[column]));
    vector sum = splat(0);
    for (int64_t column = 0; column < columns; column++) {
        vector power = SLEEF(exp, u10)(load(turned[column]) - top);
        store(turned[column], power);
        sum += power;
    }
    for (int64_t column = 0; column < columns; column++)
        store(turned[column], load(turned[column]) / sum);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            out[row * columns + column] = turned[column][row];
}

static void softmax_of_long_row(int64_t columns, const real *in, real *out)
{
    real factor = 1 / exp_of_row(in, columns, top_of_row(in, columns), out);
    for (int64_t at = 0; at < columns; at += LANES) {
        int64_t count = smaller(columns - at, LANES);
        store_first(out + at, load_first(out + at, count) * factor, count);
    }
}

void tuned_softmax(int64_t rows, int64_t columns, const void *in, void *out)
{
    for (int64_t row = 0; row < rows; row += columns < LANES ? LANES : 1) {
        const real *from = (const real *)in + row * columns;
        real *to = (real *)out + row * columns;
        if (columns < LANES)
            softmax_of_short_rows(smaller(rows - row, LANES), columns, from, to);
        else
            softmax_of_long_row(columns, from, to);
    }
}

void tuned_logsumexp(int64_t rows, int64_t columns, const void *in, void *out)
{
    for (int64_t row = 0; row < rows; row++) {
        const real *from = (const real *)in + row * columns;
        real top = top_of_row(from, columns);
        ((real *)out)[row] = isinf(top)
                                 ? max_of_row(from, columns)
                                 : top + BY_REAL(logf, log)(exp_of_row(from, columns, top, NULL));
    }
}
