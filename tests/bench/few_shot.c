/* The few-shot workloads: 5-way 1-shot episodes cut from MNIST, and a network of four blocks. */
#include "program.h"
#include "workloads.h"

#include <stdlib.h>

enum {
    WAYS = 5,
    SIDE = 28,
    FILTERS = 64,
    BLOCKS = 4,
    BLOCK_WEIGHTS = 3 * BLOCKS
};

/* The network's weights as upper variables, or with `starts` as lower ones that start there. */
static void declare_network(bl_graph *g, const bl_value *starts, bl_value *weights)
{
    const int64_t filters = FILTERS;
    for (int64_t i = 0; i < BLOCK_WEIGHTS; i++) {
        const int64_t block = i / 3;
        const int64_t dim[] = {3, 3, block ? FILTERS : 1, FILTERS};
        bl_value start =
            i % 3 ? bl_full(g, 1, &filters, i % 3 == 1) : wave(g, 4, dim, 0.1, (double)block);
        weights[i] = starts ? bl_lower(g, "weights", starts[i]) : bl_upper(g, "weights", start);
    }
}

static bl_value features(bl_graph *g, const bl_value *weights, bl_value h, bool pool)
{
    for (const bl_value *block = weights; block < weights + BLOCK_WEIGHTS; block += 3) {
        h = bl_conv2d(g, h, block[0], pool ? 1 : 2, 1);
        h = bl_relu(g, bl_batch_norm(g, h, h, block[1], block[2]));
        h = pool ? bl_max_pool(g, h, 2, 2) : h;
    }
    return bl_mean_along(g, bl_reshape(g, h, 3, (int64_t[]){bl_dim(g, h, 0), -1, FILTERS}), 1);
}

/* Row i has the label i mod 5. */
static bl_value loss(bl_graph *g, bl_value rows, const bl_value head[2])
{
    int64_t count = bl_dim(g, rows, 0);
    int32_t *classes = allocate(count > 0 ? (size_t)count : 0, sizeof *classes);
    for (int32_t i = 0; i < count; i++)
        classes[i] = i % WAYS;
    bl_value labels = bl_labels(g, "labels", 1, &count, WAYS);
    bl_bind(g, labels, BL_I32, classes, count);
    free(classes);
    return bl_mean(g, bl_cross_entropy(g, bl_add(g, bl_matmul(g, rows, head[0]), head[1]), labels));
}

static int load_episode(bl_task *task, int64_t iteration, int64_t index, void *user)
{
    (void)iteration;
    const problem *of = user;
    int64_t count = bl_size(of->graph, of->task_images);
    return bl_task_bind(task, of->task_images, BL_F64, of->task_pixels + index * count, count);
}

static bool declare_episodes(problem *into, int64_t tasks, int64_t rows)
{
    into->task_pixels = read_pixels(into, tasks * rows);
    into->task_images = bl_data(into->graph, "images", 4, (int64_t[]){rows, SIDE, SIDE, 1});
    into->tasks = tasks;
    into->load_task = load_episode;
    return into->task_pixels;
}

bool few_shot_heads(problem *into, const workload *spec)
{
    (void)spec;
    into->flop = 73e9;
    enum {
        ROWS = 80
    };
    bl_graph *g = into->graph;
    bl_value weights[BLOCK_WEIGHTS];
    if (!declare_episodes(into, 16, ROWS))
        return false;
    declare_network(g, NULL, weights);
    const bl_value head[] = {bl_lower(g, "head", bl_full(g, 2, (int64_t[]){FILTERS, WAYS}, 0)),
                             bl_lower(g, "bias", bl_full(g, 1, (int64_t[]){WAYS}, 0))};
    bl_value h = features(g, weights, into->task_images, true);
    bl_set_objectives(g, loss(g, bl_slice(g, h, 0, WAYS, ROWS), head),
                      loss(g, bl_slice(g, h, 0, 0, WAYS), head));
    return true;
}

bool few_shot_maml(problem *into, const workload *spec)
{
    (void)spec;
    into->flop = 5e9;
    enum {
        ROWS = 30
    };
    bl_graph *g = into->graph;
    bl_value starts[BLOCK_WEIGHTS];
    bl_value weights[BLOCK_WEIGHTS];
    if (!declare_episodes(into, 8, ROWS))
        return false;
    declare_network(g, NULL, starts);
    declare_network(g, starts, weights);
    const bl_value head[] = {
        bl_lower(g, "head", bl_upper(g, "head", wave(g, 2, (int64_t[]){FILTERS, WAYS}, 0.1, 4))),
        bl_lower(g, "bias", bl_upper(g, "bias", bl_full(g, 1, (int64_t[]){WAYS}, 0)))};
    bl_value support = features(g, weights, bl_slice(g, into->task_images, 0, 0, WAYS), false);
    bl_value queries = features(g, weights, bl_slice(g, into->task_images, 0, WAYS, ROWS), false);
    bl_set_objectives(g, loss(g, queries, head), loss(g, support, head));
    return true;
}
