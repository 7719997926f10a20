/* Builds the workloads, with the same data and starting values as their PyTorch and JAX twins. */
#include "workloads.h"

#include "data/idx_folder.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 7000,
    PIXELS = 784,
    DIGITS = 10,
    HIDDEN = 128
};

static bool counter_example(problem *into, const workload *spec)
{
    (void)spec;
    bl_graph *g = into->graph;
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0.3));
    bl_value y = bl_lower(g, "y", bl_full(g, 1, (int64_t[]){2}, 0));
    bl_value y0 = bl_at(g, y, 0);
    bl_value gap = bl_square(g, bl_sub(g, x, bl_at(g, y, 1)));
    bl_value F = bl_scale(g, 0.5, bl_add(g, gap, bl_square(g, bl_sub(g, y0, bl_scalar(g, 1)))));
    bl_set_objectives(g, F, bl_sub(g, bl_scale(g, 0.5, bl_square(g, y0)), bl_mul(g, x, y0)));
    return true;
}

/* A graph of `rows` nodes, to time the compiler: f adds up terms (c y - x)^2, five nodes each. */
static bool long_sum(problem *into, const workload *spec)
{
    bl_graph *g = into->graph;
    bl_value x = bl_upper(g, "x", bl_scalar(g, 1));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    bl_value f = bl_scalar(g, 0);
    for (int64_t node = 0; node < spec->rows; node += 5)
        f = bl_add(g, f, bl_square(g, bl_sub(g, bl_scale(g, sin((double)node), y), x)));
    bl_set_objectives(g, bl_square(g, y), f);
    return true;
}

bl_value wave(bl_graph *g, int rank, const int64_t *dim, double scale, double phase)
{
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= dim[axis];
    double *numbers = allocate((size_t)count, sizeof *numbers);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = scale * sin(phase + (double)(i * i % 1009));
    bl_value value = bl_constant(g, rank, dim, numbers);
    free(numbers);
    return value;
}

typedef struct layer {
    bl_value weights;
    bl_value bias;
} layer;

static layer layer_from(bl_graph *g, bl_value start)
{
    int64_t outputs = bl_dim(g, start, 1);
    bl_value weights = bl_lower(g, "weights", start);
    return (layer){weights, bl_lower(g, "bias", bl_full(g, 1, &outputs, 0))};
}

/* In the graph's own type, so that the peak memory holds no wider copy. */
static void *scaled(bl_dtype real, const uint8_t *bytes, int64_t count)
{
    void *numbers = allocate((size_t)count, real == BL_F32 ? sizeof(float) : sizeof(double));
    for (int64_t i = 0; i < count; i++)
        if (real == BL_F32)
            ((float *)numbers)[i] = (float)(bytes[i] / 255.0);
        else
            ((double *)numbers)[i] = bytes[i] / 255.0;
    return numbers;
}

static bl_value pixels_from(const problem *into, const uint8_t *bytes)
{
    const int64_t count = (int64_t)ROWS * PIXELS;
    void *numbers = scaled(into->real, bytes, count);
    bl_value pixels = bl_data(into->graph, "pixels", 2, (int64_t[]){ROWS, PIXELS});
    bl_bind(into->graph, pixels, into->real, numbers, count);
    free(numbers);
    return pixels;
}

/* In a noisy set, every even row has a wrong label. */
static bl_value labels_from(bl_graph *g, const uint8_t *bytes, bool noisy)
{
    int32_t digits[ROWS];
    for (int i = 0; i < ROWS; i++)
        digits[i] = noisy && i % 2 == 0 ? (bytes[i] + 1 + i / 2 % 9) % DIGITS : bytes[i];
    bl_value labels = bl_labels(g, "labels", 1, (int64_t[]){ROWS}, DIGITS);
    bl_bind(g, labels, BL_I32, digits, ROWS);
    return labels;
}

/* The training set is the first ROWS images, and the validation set the next. */
static bl_value losses_of(const problem *into, const layer *layers, int depth,
                          const idx_pair *mnist, bool training)
{
    bl_graph *g = into->graph;
    int64_t first = training ? 0 : ROWS;
    bl_value z = pixels_from(into, mnist->images.bytes + first * PIXELS);
    for (int i = 0; i < depth; i++)
        z = bl_add(g, bl_matmul(g, i ? bl_relu(g, z) : z, layers[i].weights), layers[i].bias);
    return bl_cross_entropy(g, z, labels_from(g, mnist->labels.bytes + first, training));
}

static bool read_mnist(problem *into, idx_pair *mnist)
{
    const char *folder = into->mnist;
    const double start = seconds_now();
    *mnist = (idx_pair){0};
    if (!folder)
        complain("this workload needs MNIST: get its IDX files, and give --data their folder");
    if (!folder || !idx_pair_read(folder, "train", mnist))
        return false;
    into->data_seconds += seconds_now() - start;
    if (mnist->images.rows / 2 >= ROWS && mnist->images.width == PIXELS)
        return true;
    complain("%s: the workload needs %d training images of %d pixels", folder, 2 * ROWS, PIXELS);
    return false;
}

double *read_pixels(problem *into, int64_t rows)
{
    idx_pair mnist;
    double *pixels =
        read_mnist(into, &mnist) ? scaled(BL_F64, mnist.images.bytes, rows * PIXELS) : NULL;
    idx_pair_release(&mnist);
    return pixels;
}

/* `ridge` weighs the squares of y in f, and 1e-4 those in F. */
static bool hyper_cleaning(problem *into, const layer *layers, int depth, double ridge)
{
    bl_graph *g = into->graph;
    idx_pair mnist;
    bool ok = read_mnist(into, &mnist);
    if (ok) {
        bl_value x = bl_upper(g, "x", bl_full(g, 1, (int64_t[]){ROWS}, 0));
        bl_value train_losses = losses_of(into, layers, depth, &mnist, true);
        bl_value f = bl_mean(g, bl_mul(g, bl_sigmoid(g, x), train_losses));
        bl_value F = bl_mean(g, losses_of(into, layers, depth, &mnist, false));
        for (const layer *y = layers; y < layers + depth; y++) {
            bl_value size = bl_dot(g, y->weights, y->weights);
            size = bl_add(g, size, bl_dot(g, y->bias, y->bias));
            F = bl_add(g, F, bl_scale(g, 1e-4, size));
            f = ridge > 0 ? bl_add(g, f, bl_scale(g, ridge, size)) : f;
        }
        bl_set_objectives(g, F, f);
    }
    idx_pair_release(&mnist);
    return ok;
}

static bool linear_cleaning(problem *into, const workload *spec)
{
    into->elements = ROWS * PIXELS * (strcmp(spec->method, "bda") == 0 ? 2 : 1);
    into->passes = 2 * spec->step_count;
    into->flop = 4 * into->elements * into->passes * DIGITS;
    layer only = layer_from(into->graph, bl_full(into->graph, 2, (int64_t[]){PIXELS, DIGITS}, 0));
    return hyper_cleaning(into, &only, 1, 0);
}

/* The implicit methods need a lower level with one solution. */
static bool ridge_cleaning(problem *into, const workload *spec)
{
    (void)spec;
    layer only = layer_from(into->graph, bl_full(into->graph, 2, (int64_t[]){PIXELS, DIGITS}, 0));
    return hyper_cleaning(into, &only, 1, 1e-4);
}

static bool mlp_cleaning(problem *into, const workload *spec)
{
    into->flop = 16.0 * ROWS * PIXELS * HIDDEN * spec->step_count;
    layer layers[2];
    layers[0] = layer_from(into->graph, wave(into->graph, 2, (int64_t[]){PIXELS, HIDDEN}, 0.05, 0));
    layers[1] = layer_from(into->graph, wave(into->graph, 2, (int64_t[]){HIDDEN, DIGITS}, 0.05, 1));
    return hyper_cleaning(into, layers, 2, 0);
}

const workload workloads[] = {
    {"tiny-bda", counter_example, "bda", 0.2, 0.7, 16, 100, 0, 0, 0},
    {"clean-rhg", linear_cleaning, "rhg", 0.3, 0.3, 50, 1, 0, 0, 0},
    {"clean-bda", linear_cleaning, "bda", 0.3, 0.3, 50, 1, 0, 0, 0},
    {"clean-cg", ridge_cleaning, "cg", 0.3, 0.3, 50, 1, 0, 0, 0},
    {"clean-mlp-bda", mlp_cleaning, "bda", 0.3, 0.3, 20, 1, 0, 0, 0},
    {"fewshot-bda", few_shot_heads, "bda", 0.1, 0.1, 5, 1, 0, 0, 0},
    {"maml", few_shot_maml, "maml", 0.4, 0.4, 1, 1, 0, 0, 0},
    {"logistic", logistic_regression, "rhg", 0.3, 0.3, 50, 1, 2000, 2000, 1},
    {"sparse", sparse_regression, "rhg", 0.3, 0.3, 50, 1, 20000, 100000, 1},
    {"lasso", lasso, "rhg", 0.1, 0.1, 100, 1, 500, 2000, 1},
    {"classes-3", usual_cleaning, "bda", 0.3, 0.3, 20, 1, 5000, 256, 3},
    {"classes-10", usual_cleaning, "bda", 0.3, 0.3, 20, 1, 5000, 256, 10},
    {"classes-26", usual_cleaning, "bda", 0.3, 0.3, 20, 1, 5000, 256, 26},
    {"classes-100", usual_cleaning, "bda", 0.3, 0.3, 20, 1, 5000, 256, 100},
    {"ragged", usual_cleaning, "bda", 0.3, 0.3, 20, 1, 4999, 333, 7},
    {"narrow", usual_cleaning, "bda", 0.3, 0.3, 20, 1, 50001, 13, 3},
    {"swapped", swapped_cleaning, "bda", 0.3, 0.3, 20, 1, 5000, 256, 10},
    {"by-hand", cleaning_by_hand, "bda", 0.3, 0.3, 20, 1, 5000, 256, 10},
    {"long-sum", long_sum, "rhg", 1e-6, 1e-6, 2, 1, 100000, 0, 0},
    {0},
};
