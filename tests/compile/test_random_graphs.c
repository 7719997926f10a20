/* Seeded graphs of smooth ops on shapes that vary: tuned against plain, float against double, and
 * two derivatives against finite differences. */
#include "core/random.h"
#include "support/support.h"

typedef struct maker {
    bl_graph *graph;
    uint64_t random;
    bl_value pool[12]; /* matrices, with elements of the order of 1 */
    int count;
} maker;

static int64_t below(maker *m, int64_t limit)
{
    return (int64_t)(random_bits(&m->random) % (uint64_t)limit);
}

static bl_value fresh(maker *m, int64_t rows, int64_t columns)
{
    return random_data(m->graph, random_bits(&m->random), DIMS(rows, columns));
}

/* An earlier matrix that broadcasts to `a`, as it is or transposed, or else new data. */
static bl_value partner(maker *m, bl_value a)
{
    bl_graph *g = m->graph;
    const int64_t rows = bl_dim(g, a, 0);
    const int64_t columns = bl_dim(g, a, 1);
    for (int tries = 0; tries < 4; tries++) {
        bl_value b = m->pool[below(m, m->count)];
        b = below(m, 2) ? b : bl_transpose(g, b);
        if ((bl_dim(g, b, 0) == rows || bl_dim(g, b, 0) == 1) &&
            (bl_dim(g, b, 1) == columns || bl_dim(g, b, 1) == 1))
            return b;
    }
    const int64_t some_rows = below(m, 3) ? rows : 1;
    return fresh(m, some_rows, below(m, 3) ? columns : 1);
}

static bl_value elementwise_op(maker *m, bl_value a)
{
    bl_graph *g = m->graph;
    bl_value b = partner(m, a);
    bl_value positive = bl_add(g, bl_softplus(g, a), bl_scalar(g, 0.5));
    bl_value mask = fresh(m, bl_dim(g, a, 0), 1);
    const bl_value options[] = {
        bl_sin(g, bl_add(g, a, b)),  bl_cos(g, bl_sub(g, b, a)),
        bl_tanh(g, bl_mul(g, a, b)), bl_div(g, b, positive),
        bl_log(g, positive),         bl_sqrt(g, positive),
        bl_sigmoid(g, bl_neg(g, a)), bl_pow(g, positive, bl_sin(g, b)),
        bl_where(g, mask, a, b),     bl_exp(g, bl_neg(g, bl_square(g, a))),
    };
    return options[below(m, COUNT(options))];
}

static bl_value mean_product(bl_graph *g, bl_value a, bl_value b)
{
    return bl_scale(g, 1 / sqrt((double)bl_dim(g, a, 1)), bl_matmul(g, a, b));
}

static bl_value image_op(maker *m, bl_value a)
{
    bl_graph *g = m->graph;
    bl_value images = bl_reshape(g, a, DIMS(1, bl_dim(g, a, 0), bl_dim(g, a, 1), 1));
    bl_value filters = bl_reshape(g, fresh(m, 4, 2), DIMS(2, 2, 1, 2));
    bl_value maps = bl_mean_pool(g, bl_conv2d(g, images, filters, 1, 1), 2, 2);
    return bl_reshape(g, maps, DIMS(bl_dim(g, maps, 1), -1));
}

static bl_value random_op(maker *m, bl_value a)
{
    bl_graph *g = m->graph;
    const int axis = (int)below(m, 2);
    const int64_t rows = bl_dim(g, a, 0);
    const int64_t columns = bl_dim(g, a, 1);
    const int64_t some = 1 + below(m, 20);
    const bool is_tall = rows > columns;
    switch (below(m, 18)) {
    case 0:
    case 1:
        return bl_transpose(g, a);
    case 2:
        return mean_product(g, a, fresh(m, columns, some));
    case 3:
        return mean_product(g, fresh(m, some, rows), a);
    case 4:
        return bl_tanh(g, bl_scale(g, 1 / sqrt((double)(is_tall ? rows : columns)),
                                   is_tall ? mean_product(g, bl_transpose(g, a), a)
                                           : mean_product(g, a, bl_transpose(g, a))));
    case 5:
        return bl_reshape(g, bl_mean_along(g, a, axis), DIMS(axis ? -1 : 1, axis ? 1 : -1));
    case 6:
        return bl_softmax(g, a);
    case 7:
        return bl_sub(g, a, bl_reshape(g, bl_logsumexp(g, a), DIMS(-1, 1)));
    case 8:
        return bl_slice(g, a, axis, below(m, bl_dim(g, a, axis)), bl_dim(g, a, axis));
    case 9:
        return bl_concat(g, a, bl_broadcast(g, partner(m, a), DIMS(rows, columns)), axis);
    case 10:
        return bl_reshape(g, a, DIMS(columns, rows));
    case 11:
        return bl_gather(g, a, random_labels(g, m->random, DIMS(rows + 1), rows));
    case 12:
        return image_op(m, a);
    default:
        return elementwise_op(m, a);
    }
}

typedef struct sample {
    bl_graph *graph;
    bl_value x;
    bl_value order[3]; /* the loss, its gradient, and its Hessian times the direction */
    int64_t size;
} sample;

/* One in fifty is large enough for tiles and threads. The term in x alone keeps the derivatives
 * from vanishing, so that relative errors mean something. */
static sample random_graph(uint64_t seed, bl_dtype real)
{
    maker m = {bl_graph_create(real), seed, .count = 1};
    bl_graph *g = m.graph;
    const int64_t rows = seed % 50 ? 1 + below(&m, 9) : 1000 + below(&m, 1000);
    const int64_t columns = 1 + below(&m, seed % 2 ? 4 : 24);
    bl_value x = m.pool[0] = random_data(g, 2 * seed, DIMS(rows, columns));
    for (; m.count < COUNT(m.pool); m.count++)
        m.pool[m.count] = random_op(&m, m.pool[m.count - 1 - (m.count > 1 && !below(&m, 4))]);
    bl_value loss = bl_scale(g, 2, bl_sum(g, bl_square(g, bl_add(g, x, bl_scalar(g, 3)))));
    for (int i = 5; i < COUNT(m.pool); i += 6) {
        const double share = fmin((double)bl_size(g, x) / (double)bl_size(g, m.pool[i]), 1);
        bl_value weighted = bl_mul(g, bl_sin(g, m.pool[i]), partner(&m, m.pool[i]));
        loss = bl_add(g, loss, bl_scale(g, share, bl_sum(g, weighted)));
    }
    bl_value direction = random_data(g, 2 * seed + 1, DIMS(rows, columns));
    const sample made = {g,
                         x,
                         {loss, bl_gradient(g, loss, x), bl_hessian_product(g, loss, x, direction)},
                         rows * columns};
    assert_string_equal(bl_graph_error(g), "");
    return made;
}

static void assert_small(double error, double tolerance, uint64_t seed, const char *what)
{
    if (!(error < tolerance))
        fail_msg("seed %lu: %s is off by %g", (unsigned long)seed, what, error);
}

static double *moved(const sample *of, uint64_t seed, double distance, int order)
{
    double *point = random_numbers(2 * seed, of->size, -1, 1);
    double *direction = random_numbers(2 * seed + 1, of->size, -1, 1);
    for (int64_t i = 0; i < of->size; i++)
        point[i] += distance * direction[i];
    bl_bind(of->graph, of->x, BL_F64, point, of->size);
    free(point);
    free(direction);
    return evaluate(of->graph, of->order[order], "auto", "1");
}

static void check_differences(const sample *of, uint64_t seed, double *const exact[3])
{
    const double h = 1e-6;
    double *direction = random_numbers(2 * seed + 1, of->size, -1, 1);
    for (int order = 0; order < 2; order++) {
        double *above = moved(of, seed, h, order);
        double *under = moved(of, seed, -h, order);
        const int64_t count = order ? of->size : 1;
        double error = 0;
        double scale = 1;
        for (int64_t i = 0; i < count; i++)
            above[i] = (above[i] - under[i]) / (2 * h) - (order ? exact[2][i] : 0);
        for (int64_t i = 0; i < of->size; i++) {
            above[0] -= order ? 0 : exact[1][i] * direction[i];
            scale += fabs(exact[order + 1][i]);
        }
        for (int64_t i = 0; i < count; i++)
            error += fabs(above[i]);
        assert_small(error / scale, 1e-6, seed, order ? "the Hessian product" : "the gradient");
        free(above);
        free(under);
    }
    free(direction);
}

static double error_against(const sample *of, int order, const char *kernels, const double *exact)
{
    double *actual = evaluate(of->graph, of->order[order], kernels, "auto");
    double error = 0;
    double scale = 1;
    for (int64_t i = 0; i < (order ? of->size : 1); i++) {
        error += fabs(actual[i] - exact[i]);
        scale += fabs(exact[i]);
    }
    free(actual);
    return error / scale;
}

TEST(random_graphs_agree_across_kernels_types_and_differences)
{
    int levels = 0;
    while (kernel_level_name(levels + 1))
        levels++;
    for (uint64_t seed = 0, end = trial_count(500); seed < end && levels > 0; seed++) {
        const sample wide = random_graph(seed, BL_F64);
        const sample narrow = random_graph(seed, BL_F32);
        const char *kernels = kernel_level_name(1 + (int)(seed % (uint64_t)levels));
        double *exact[3];
        for (int order = 0; order < 3; order++) {
            exact[order] = evaluate(wide.graph, wide.order[order], "plain", "1");
            assert_small(error_against(&wide, order, kernels, exact[order]), 1e-11, seed, kernels);
            assert_small(error_against(&narrow, order, kernels, exact[order]), 1e-3, seed, "float");
        }
        check_differences(&wide, seed, exact);
        for (int order = 0; order < 3; order++)
            free(exact[order]);
        bl_graph_destroy(wide.graph);
        bl_graph_destroy(narrow.graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_agree_across_kernels_types_and_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
