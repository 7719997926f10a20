/* Workloads on made-up data, with shapes and spellings that nobody tuned for. peers/jax_general.py
 * has their twins in JAX. */
#include "program.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROW_LENGTH = 100
};

/* Element i of set number `set` is sin(set + i * i mod 1000003). */
static bl_value features_of(problem *into, int64_t rows, int64_t width, int set)
{
    const double start = seconds_now();
    double *numbers = allocate((size_t)(rows * width), sizeof *numbers);
    for (int64_t i = 0; i < rows * width; i++)
        numbers[i] = sin((double)(set + i * i % 1000003));
    into->data_seconds += seconds_now() - start;
    bl_value features = bl_data(into->graph, "features", 2, (int64_t[]){rows, width});
    bl_bind(into->graph, features, BL_F64, numbers, rows * width);
    free(numbers);
    return features;
}

/* Each row has ROW_LENGTH nonzeros. With h = set + i * i mod 1000003, the i-th of all is sin(h), in
 * column h mod width. */
static bl_value sparse_features_of(problem *into, int64_t rows, int64_t width, int set)
{
    const double start = seconds_now();
    const int64_t count = rows * ROW_LENGTH;
    int64_t *starts = allocate((size_t)rows + 1, sizeof *starts);
    int32_t *columns = allocate((size_t)count, sizeof *columns);
    double *numbers = allocate((size_t)count, sizeof *numbers);
    for (int64_t i = 0; i < count; i++) {
        starts[i / ROW_LENGTH + 1] = i + 1;
        columns[i] = (int32_t)((set + i * i % 1000003) % width);
        numbers[i] = sin((double)(set + i * i % 1000003));
    }
    into->data_seconds += seconds_now() - start;
    bl_value features = bl_sparse_data(into->graph, "features", rows, width, count);
    bl_bind_csr(into->graph, features, starts, columns, BL_F64, numbers);
    free(starts);
    free(columns);
    free(numbers);
    return features;
}

typedef bl_value feature_maker(problem *into, int64_t rows, int64_t width, int set);

/* Row i has the label i mod classes. */
static bl_value labels_of(bl_graph *g, int64_t rows, int64_t classes)
{
    int32_t *numbers = allocate((size_t)rows, sizeof *numbers);
    for (int64_t i = 0; i < rows; i++)
        numbers[i] = (int32_t)(i % classes);
    bl_value labels = bl_labels(g, "labels", 1, &rows, classes);
    bl_bind(g, labels, BL_I32, numbers, rows);
    free(numbers);
    return labels;
}

/* A step and its replay each make one pass over the sets that they read, with two products. */
static void count_products(problem *into, const workload *spec, int sets)
{
    into->elements = (double)(spec->rows * spec->width * sets);
    into->passes = 2 * spec->step_count;
    into->flop = 4 * into->elements * into->passes * (double)spec->classes;
}

static bl_value logistic_loss(problem *into, const workload *spec, feature_maker *make, bl_value w,
                              int set)
{
    bl_graph *g = into->graph;
    bl_value signs = bl_sub(g, bl_scale(g, 2, labels_of(g, spec->rows, 2)), bl_scalar(g, 1));
    bl_value scores = bl_matmul(g, make(into, spec->rows, spec->width, set), w);
    return bl_mean(g, bl_softplus(g, bl_neg(g, bl_mul(g, signs, scores))));
}

static bool logistic_on(problem *into, const workload *spec, feature_maker *make)
{
    bl_graph *g = into->graph;
    bl_value x = bl_upper(g, "x", bl_full(g, 1, &spec->width, -3));
    bl_value w = bl_lower(g, "w", bl_full(g, 1, &spec->width, 0));
    bl_value penalty = bl_scale(g, 0.5, bl_dot(g, bl_exp(g, x), bl_square(g, w)));
    bl_value f = bl_add(g, logistic_loss(into, spec, make, w, 0), penalty);
    bl_set_objectives(g, logistic_loss(into, spec, make, w, 1), f);
    count_products(into, spec, 1);
    return true;
}

bool logistic_regression(problem *into, const workload *spec)
{
    return logistic_on(into, spec, features_of);
}

bool sparse_regression(problem *into, const workload *spec)
{
    logistic_on(into, spec, sparse_features_of);
    count_products(
        into,
        &(workload){.step_count = spec->step_count, spec->repeat_factor, spec->rows, ROW_LENGTH, 1},
        1);
    return true;
}

static bl_value squared_error(problem *into, const workload *spec, bl_value w, int set)
{
    bl_graph *g = into->graph;
    bl_value fitted = bl_matmul(g, features_of(into, spec->rows, spec->width, set), w);
    bl_value misfit = bl_sub(g, fitted, labels_of(g, spec->rows, 3));
    return bl_scale(g, 0.5, bl_mean(g, bl_square(g, misfit)));
}

bool lasso(problem *into, const workload *spec)
{
    bl_graph *g = into->graph;
    bl_value x = bl_upper(g, "x", bl_scalar(g, -4));
    bl_value w = bl_lower(g, "w", bl_full(g, 1, &spec->width, 0));
    bl_add_penalty(g, w, BL_L1, bl_exp(g, x));
    bl_value f = squared_error(into, spec, w, 0);
    bl_set_objectives(g, squared_error(into, spec, w, 1), f);
    count_products(into, spec, 1);
    return true;
}

typedef bl_value row_losses(bl_graph *g, bl_value features, const bl_value y[2], bl_value labels);

static bool cleaning_with(problem *into, const workload *spec, row_losses *losses)
{
    bl_graph *g = into->graph;
    bl_value x = bl_upper(g, "x", bl_full(g, 1, &spec->rows, 0));
    const bl_value y[] = {
        bl_lower(g, "weights", bl_full(g, 2, (int64_t[]){spec->width, spec->classes}, 0)),
        bl_lower(g, "bias", bl_full(g, 1, &spec->classes, 0))};
    bl_value of_set[2];
    for (int set = 0; set < 2; set++)
        of_set[set] = losses(g, features_of(into, spec->rows, spec->width, set), y,
                             labels_of(g, spec->rows, spec->classes));
    bl_set_objectives(g, bl_mean(g, of_set[1]), bl_mean(g, bl_mul(g, bl_sigmoid(g, x), of_set[0])));
    count_products(into, spec, 2);
    return true;
}

static bl_value usual_losses(bl_graph *g, bl_value features, const bl_value y[2], bl_value labels)
{
    return bl_cross_entropy(g, bl_add(g, bl_matmul(g, features, y[0]), y[1]), labels);
}

static bl_value swapped_losses(bl_graph *g, bl_value features, const bl_value y[2], bl_value labels)
{
    bl_value columns = bl_matmul(g, bl_transpose(g, y[0]), bl_transpose(g, features));
    bl_value bias = bl_reshape(g, y[1], 2, (int64_t[]){-1, 1});
    return bl_cross_entropy(g, bl_transpose(g, bl_add(g, bias, columns)), labels);
}

static bl_value losses_by_hand(bl_graph *g, bl_value features, const bl_value y[2], bl_value labels)
{
    const int64_t column[] = {-1, 1};
    const int64_t classes = bl_size(g, y[1]);
    bl_value z = bl_add(g, bl_matmul(g, features, y[0]), y[1]);
    bl_value powers = bl_exp(g, bl_sub(g, z, bl_reshape(g, bl_max_along(g, z, 1), 2, column)));
    bl_value chances = bl_div(g, powers, bl_reshape(g, bl_sum_along(g, powers, 1), 2, column));
    bl_value hot = bl_equal(g, bl_reshape(g, labels, 2, column), labels_of(g, classes, classes));
    return bl_neg(g, bl_sum_along(g, bl_mul(g, hot, bl_log(g, chances)), 1));
}

bool usual_cleaning(problem *into, const workload *spec)
{
    return cleaning_with(into, spec, usual_losses);
}

bool swapped_cleaning(problem *into, const workload *spec)
{
    return cleaning_with(into, spec, swapped_losses);
}

bool cleaning_by_hand(problem *into, const workload *spec)
{
    return cleaning_with(into, spec, losses_by_hand);
}
