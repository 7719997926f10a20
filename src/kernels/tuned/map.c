/* Element-wise functions, a vector at a time. */
#include "kernels/tuned/erf.h"
#include "kernels/tuned/tuned.h"
#include "kernels/tuned/vector.h"

#include <math.h>

INLINE vector magnitude(vector a)
{
    return (vector)((lane_mask)a & ~(lane_mask)splat((real)-0.0));
}

/* Compilers make this one instruction. */
INLINE vector square_root(vector a)
{
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = BY_REAL(sqrtf, sqrt)(a[lane]);
    return a;
}

INLINE vector one_where(lane_mask mask)
{
    return pick(mask, splat(1), splat(0));
}

INLINE vector rectify(vector a)
{
    return pick((lane_mask)(a < 0), splat(0), a);
}

/* For functions that SLEEF lacks, or is slower at. */
INLINE vector lane_by_lane(map_id function, vector a, vector b)
{
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = (real)map_scalar(function, a[lane], b[lane], 0);
    return a;
}

INLINE vector apply(map_id function, vector a, vector b, vector c)
{
    switch (function) {
    case MAP_COPY:
        return a;
    case MAP_NEG:
        return -a;
    case MAP_SQRT:
        return square_root(a);
    case MAP_EXP:
        return SLEEF(exp, u10)(a);
    case MAP_LOG:
        return SLEEF(log, u10)(a);
    case MAP_EXPM1:
        return SLEEF(expm1, u10)(a);
    case MAP_LOG1P:
        return SLEEF(log1p, u10)(a);
    case MAP_SIN:
        return SLEEF(sin, u10)(a);
    case MAP_COS:
        return SLEEF(cos, u10)(a);
    case MAP_TAN:
        return SLEEF(tan, u10)(a);
    case MAP_ARCTAN:
        return SLEEF(atan, u10)(a);
    case MAP_ARCTAN2:
        return SLEEF(atan2, u10)(a, b);
    case MAP_ERF:
        return error_function(a);
    case MAP_ERFC:
    case MAP_LGAMMA:
    case MAP_POLYGAMMA:
        return lane_by_lane(function, a, b);
    case MAP_TANH:
        return SLEEF(tanh, u10)(a);
    case MAP_SIGMOID:
        return 1 / (1 + (vector)SLEEF(exp, u10)(-a));
    case MAP_SOFTPLUS:
        return rectify(a) + (vector)SLEEF(log1p, u10)(SLEEF(exp, u10)(-magnitude(a)));
    case MAP_ABS:
        return magnitude(a);
    case MAP_SIGN:
        return one_where((lane_mask)(a > 0)) - one_where((lane_mask)(a < 0));
    case MAP_RELU:
        return rectify(a);
    case MAP_ADD:
        return a + b;
    case MAP_SUB:
        return a - b;
    case MAP_MUL:
        return a * b;
    case MAP_CHAIN:
        return pick((lane_mask)((a != 0) & (b != 0)), a * b, splat(0));
    case MAP_DIV:
        return a / b;
    case MAP_POW:
        return SLEEF(pow, u10)(a, b);
    case MAP_MINIMUM:
        return -maximum(-a, -b);
    case MAP_MAXIMUM:
        return maximum(a, b);
    case MAP_LESS:
        return one_where((lane_mask)(a < b));
    case MAP_EQUAL:
        return one_where((lane_mask)(a == b));
    case MAP_WHERE:
        return pick((lane_mask)(a > 0), b, c);
    }
    return a;
}

/* An operand's row, with the stride of its columns. */
typedef struct line {
    const real *start;
    int64_t stride;
} line;

INLINE vector fetch(line from, int64_t column, int64_t count)
{
    if (from.stride == 0)
        return splat(*from.start);
    return count == LANES ? load(from.start + column) : load_first(from.start + column, count);
}

INLINE void map_rows(const map_args *args, map_id function, int arity)
{
    const map_operand a_rows = args->in[0];
    const map_operand b_rows = args->in[arity > 1 ? 1 : 0];
    const map_operand c_rows = args->in[arity - 1];
    const int64_t columns = args->columns;
    const int64_t rest = columns % LANES;
    real *out = args->out;
    for (int64_t row = 0, rows = args->rows; row < rows; row++, out += columns) {
        line a = {(const real *)a_rows.data + row * a_rows.row_stride, a_rows.column_stride};
        line b = {(const real *)b_rows.data + row * b_rows.row_stride, b_rows.column_stride};
        line c = {(const real *)c_rows.data + row * c_rows.row_stride, c_rows.column_stride};
        int64_t at = 0;
        for (; at < columns - rest; at += LANES)
            store(out + at,
                  apply(function, fetch(a, at, LANES), fetch(b, at, LANES), fetch(c, at, LANES)));
        if (rest)
            store_first(out + at,
                        apply(function, fetch(a, at, rest), fetch(b, at, rest), fetch(c, at, rest)),
                        rest);
    }
}

/* Each case gets its own copy of the loops, with the function folded in. */
void tuned_map(const map_args *args)
{
    // clang-format off
    switch (args->function) {
    case MAP_COPY:     map_rows(args, MAP_COPY, 1); break;
    case MAP_NEG:      map_rows(args, MAP_NEG, 1); break;
    case MAP_SQRT:     map_rows(args, MAP_SQRT, 1); break;
    case MAP_EXP:      map_rows(args, MAP_EXP, 1); break;
    case MAP_LOG:      map_rows(args, MAP_LOG, 1); break;
    case MAP_EXPM1:    map_rows(args, MAP_EXPM1, 1); break;
    case MAP_LOG1P:    map_rows(args, MAP_LOG1P, 1); break;
    case MAP_SIN:      map_rows(args, MAP_SIN, 1); break;
    case MAP_COS:      map_rows(args, MAP_COS, 1); break;
    case MAP_TAN:      map_rows(args, MAP_TAN, 1); break;
    case MAP_ARCTAN:   map_rows(args, MAP_ARCTAN, 1); break;
    case MAP_ERF:      map_rows(args, MAP_ERF, 1); break;
    case MAP_ERFC:     map_rows(args, MAP_ERFC, 1); break;
    case MAP_LGAMMA:   map_rows(args, MAP_LGAMMA, 1); break;
    case MAP_TANH:     map_rows(args, MAP_TANH, 1); break;
    case MAP_SIGMOID:  map_rows(args, MAP_SIGMOID, 1); break;
    case MAP_SOFTPLUS: map_rows(args, MAP_SOFTPLUS, 1); break;
    case MAP_ABS:      map_rows(args, MAP_ABS, 1); break;
    case MAP_SIGN:     map_rows(args, MAP_SIGN, 1); break;
    case MAP_RELU:     map_rows(args, MAP_RELU, 1); break;
    case MAP_ADD:      map_rows(args, MAP_ADD, 2); break;
    case MAP_SUB:      map_rows(args, MAP_SUB, 2); break;
    case MAP_MUL:      map_rows(args, MAP_MUL, 2); break;
    case MAP_CHAIN:    map_rows(args, MAP_CHAIN, 2); break;
    case MAP_DIV:      map_rows(args, MAP_DIV, 2); break;
    case MAP_POW:      map_rows(args, MAP_POW, 2); break;
    case MAP_ARCTAN2:  map_rows(args, MAP_ARCTAN2, 2); break;
    case MAP_POLYGAMMA: map_rows(args, MAP_POLYGAMMA, 2); break;
    case MAP_MINIMUM:  map_rows(args, MAP_MINIMUM, 2); break;
    case MAP_MAXIMUM:  map_rows(args, MAP_MAXIMUM, 2); break;
    case MAP_LESS:     map_rows(args, MAP_LESS, 2); break;
    case MAP_EQUAL:    map_rows(args, MAP_EQUAL, 2); break;
    case MAP_WHERE:    map_rows(args, MAP_WHERE, 3); break;
    }
    // clang-format on
}
