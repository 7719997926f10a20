/* The plain kernels: the obvious loops, with wide sums. They are the oracle for the tuned ones.
 */
#include "kernels/real.h"

#include <math.h>

static void map(const map_args *args)
{
    real *out = args->out;
    for (int64_t row = 0; row < args->rows; row++)
        for (int64_t column = 0; column < args->columns; column++) {
            double in[MAX_OPERANDS] = {0};
            for (int i = 0; i < args->arity; i++) {
                const map_operand *operand = &args->in[i];
                const real *data = operand->data;
                in[i] = data[row * operand->row_stride + column * operand->column_stride];
            }
            *out++ = (real)map_scalar(args->function, in[0], in[1], in[2]);
        }
}

static void transpose(const transpose_args *args)
{
    const real *in = args->in;
    real *out = args->out;
    for (int64_t row = 0; row < args->rows; row++)
        for (int64_t column = 0; column < args->columns; column++)
            out[row * args->out_stride + column] = in[column * args->in_stride + row];
}

static double sum_of(const real *in, int64_t length, int64_t stride)
{
    long double sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += in[i * stride];
    return (double)sum;
}

static double max_of(const real *in, int64_t length, int64_t stride)
{
    double top = in[0];
    for (int64_t i = 1; i < length; i++)
        top = map_scalar(MAP_MAXIMUM, top, in[i * stride], 0);
    return top;
}

static void reduce(const reduce_args *args)
{
    double (*fold)(const real *, int64_t, int64_t) = args->function == REDUCE_SUM ? sum_of : max_of;
    const real *in = args->in;
    real *out = args->out;
    for (int64_t outer = 0; outer < args->outer; outer++, in += args->length * args->inner)
        for (int64_t inner = 0; inner < args->inner; inner++, out++)
            *out =
                (real)(fold(in + inner, args->length, args->inner) + (args->accumulate ? *out : 0));
}

static void product(const product_args *args)
{
    const real *a = args->a;
    const real *b = args->b;
    real *c = args->c;
    for (int64_t i = 0; i < args->m; i++)
        for (int64_t j = 0; j < args->n; j++, c++) {
            long double sum = args->accumulate ? *c : 0;
            for (int64_t p = 0; p < args->k; p++) {
                int64_t in_a =
                    args->form == A_TRANSPOSED_TIMES_B ? p * args->m + i : i * args->k + p;
                int64_t in_b =
                    args->form == A_TIMES_B_TRANSPOSED ? j * args->k + p : p * args->n + j;
                sum += (double)a[in_a] * b[in_b];
            }
            *c = (real)sum;
        }
}

static double sum_of_exp(const real *row, int64_t columns, double shift)
{
    double sum = 0;
    for (int64_t column = 0; column < columns; column++)
        sum += exp(row[column] - shift);
    return sum;
}

static void softmax(int64_t rows, int64_t columns, const void *in, void *out)
{
    for (int64_t start = 0; start < rows * columns; start += columns) {
        const real *row = (const real *)in + start;
        double top = max_of(row, columns, 1);
        double sum = sum_of_exp(row, columns, top);
        for (int64_t column = 0; column < columns; column++)
            ((real *)out)[start + column] = (real)(exp(row[column] - top) / sum);
    }
}

static void logsumexp(int64_t rows, int64_t columns, const void *in, void *out)
{
    for (int64_t index = 0; index < rows; index++) {
        const real *row = (const real *)in + index * columns;
        double top = max_of(row, columns, 1);
        ((real *)out)[index] = (real)(isinf(top) ? top : top + log(sum_of_exp(row, columns, top)));
    }
}

/* The element at a pixel of a window, or -1 in the padding. */
static int64_t element_in_window(const windows *over, int64_t position, int64_t pixel,
                                 int64_t channel)
{
    window_position at = window_at(over, over->first + position);
    int64_t row = at.top + pixel / over->window_width * over->dilation[DOWN];
    int64_t column = at.left + pixel % over->window_width * over->dilation[ACROSS];
    if (row < 0 || row >= over->height || column < 0 || column >= over->width)
        return -1;
    return at.image + (row * over->width + column) * over->channels + channel;
}

static void move_patches(const windows *over, const real *from, real *to, bool back)
{
    int64_t pixels = over->window_height * over->window_width;
    for (int64_t i = 0; i < over->count * pixels * over->channels; i++) {
        int64_t pixel = i / over->channels;
        int64_t element =
            element_in_window(over, pixel / pixels, pixel % pixels, i % over->channels);
        if (!back)
            to[i] = element < 0 ? 0 : from[element];
        else if (element >= 0)
            to[element] += from[i];
    }
}

static void copy_patches(const windows *over, const void *from, void *to)
{
    move_patches(over, from, to, false);
}

static void add_patches(const windows *over, const void *from, void *to)
{
    move_patches(over, from, to, true);
}

static void pool(pool_id function, const windows *over, const void *from, const void *choices,
                 void *to)
{
    const real *in = from;
    real *out = to;
    for (int64_t i = 0; i < over->count * over->channels; i++) {
        real best = -INFINITY;
        if (function != POOL_SPREAD)
            out[i] = 0;
        for (int64_t pixel = 0; pixel < over->window_height * over->window_width; pixel++) {
            int64_t element =
                element_in_window(over, i / over->channels, pixel, i % over->channels);
            bool is_chosen = !choices || ((const real *)choices)[i] == (real)pixel;
            if (function == POOL_CHOOSE && (in[element] > best || isnan(in[element]))) {
                best = in[element];
                out[i] = (real)pixel;
            }
            if (function == POOL_PICK && is_chosen)
                out[i] += in[element];
            if (function == POOL_SPREAD && is_chosen)
                out[element] += in[i];
        }
    }
}

static void sparse(const sparse_args *args)
{
    const int64_t n = args->n;
    const real *b = args->b;
    real *c = args->c;
    for (int64_t i = 0; i < args->rows; i++) {
        const sparse_row row = sparse_row_at(args->a, i);
        const real *values = row.values;
        for (int64_t j = 0; j < n && !args->transposed; j++)
            c[i * n + j] = 0;
        for (int64_t at = 0; at < row.count; at++)
            for (int64_t j = 0; j < n; j++)
                if (args->transposed)
                    c[row.columns[at] * n + j] += values[at] * b[i * n + j];
                else
                    c[i * n + j] += values[at] * b[row.columns[at] * n + j];
    }
}

static void planes(const windows *over, bool back, const void *from, void *to)
{
    static const real of_images[4][4] = {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}};
    static const real of_maps[4][4] = {{1, 0}, {1, 1}, {1, -1}, {0, -1}};
    const int64_t side = over->window_height;
    const real(*matrix)[4] = side == 4 ? of_images : of_maps;
    const real *in = from;
    real *out = to;
    for (int64_t i = 0; i < PLANES * over->count * over->channels; i++) {
        const int64_t plane = i / over->channels / over->count;
        const window_position at = window_at(over, over->first + i / over->channels % over->count);
        if (!back)
            out[i] = 0;
        for (int64_t pixel = 0; pixel < side * side; pixel++) {
            const int64_t row = at.top + pixel / side;
            const int64_t column = at.left + pixel % side;
            const int64_t j =
                at.image + (row * over->width + column) * over->channels + i % over->channels;
            const real factor = matrix[plane / 4][pixel / side] * matrix[plane % 4][pixel % side];
            if (factor != 0 && row >= 0 && row < over->height && column >= 0 &&
                column < over->width)
                out[back ? j : i] += factor * in[back ? i : j];
        }
    }
}

const kernel_set IN_SET(kernels_) = {
    .name = KERNEL_NAME,
    .real = REAL_DTYPE,
    .map = map,
    .transpose = transpose,
    .reduce = reduce,
    .product = product,
    .sparse = sparse,
    .softmax = softmax,
    .logsumexp = logsumexp,
    .copy_patches = copy_patches,
    .add_patches = add_patches,
    .planes = planes,
    .pool = pool,
};
