/* Transposes in squares of one vector a side, which are turned in registers. */
#include "kernels/tuned/tuned.h"
#include "kernels/tuned/vector.h"

/* The elements of a and b in turns, from one lane on. */
INLINE vector interleave(vector a, vector b, int first)
{
    lane_mask lanes = {0};
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++)
        lanes[i] = first + i / 2 + i % 2 * LANES;
#ifdef __clang__ /* which finds the shuffle by itself */
    vector mixed = {0};
    for (int i = 0; i < LANES; i++)
        mixed[i] = i % 2 ? b[lanes[i] - LANES] : a[lanes[i]];
    return mixed;
#else
    return __builtin_shuffle(a, b, lanes);
#endif
}

/* A perfect shuffle of the square rotates the bits of each element's position by one. */
INLINE void turn_square(const transpose_args *args, const real *in, real *out, int64_t rows,
                        int64_t columns)
{
    vector square[LANES];
#pragma GCC unroll 16
    for (int64_t i = 0; i < LANES; i++)
        square[i] = i >= columns    ? splat(0)
                    : rows == LANES ? load(in + i * args->in_stride)
                                    : load_first(in + i * args->in_stride, rows);
#pragma GCC unroll 4
    for (int turned = 1; turned < LANES; turned *= 2) {
        vector mixed[LANES];
#pragma GCC unroll 8
        for (int64_t i = 0; i < LANES / 2; i++) {
            const vector other = square[i + LANES / 2];
            mixed[2 * i] = interleave(square[i], other, 0);
            mixed[2 * i + 1] = interleave(square[i], other, LANES / 2);
        }
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            square[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < LANES; i++)
        if (i < rows && columns == LANES)
            store(out + i * args->out_stride, square[i]);
        else if (i < rows)
            store_first(out + i * args->out_stride, square[i], columns);
}

void tuned_transpose(const transpose_args *given)
{
    const transpose_args args = *given;
    for (int64_t i = 0; i < args.rows; i += LANES)
        for (int64_t j = 0; j < args.columns; j += LANES) {
            const real *in = (const real *)args.in + j * args.in_stride + i;
            real *out = (real *)args.out + i * args.out_stride + j;
            if (i + LANES <= args.rows && j + LANES <= args.columns)
                turn_square(&args, in, out, LANES, LANES);
            else
                turn_square(&args, in, out, smaller(args.rows - i, LANES),
                            smaller(args.columns - j, LANES));
        }
}
