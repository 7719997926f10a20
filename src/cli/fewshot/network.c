/* One few-shot task as a graph. */
#include "fewshot/network.h"

#include "generator.h"
#include "images/images.h"
#include "processes/processes.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>

enum {
    BLOCKS = 4,
    FILTERS = 64,
    LAST_PIXELS = 4 /* 28 halved four times, squared */
};

static const double feature_length = 10;
static const double weight_decay = 5e-4;

typedef struct weights {
    struct {
        bl_value filters, gain, bias;
    } block[BLOCKS];
    bl_value head, head_bias;
    bl_value sharpness; /* multiplies the queries' logits */
} weights;

static bl_value random_weights(bl_graph *g, int rank, const int64_t *dim, double range,
                               generator *source)
{
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= (size_t)dim[axis];
    double *numbers = allocate(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = range * draw_signed(source);
    bl_value value = bl_constant(g, rank, dim, numbers);
    free(numbers);
    return value;
}

static bl_value learned(const network *self, const char *name, bl_value start)
{
    bl_value x = bl_upper(self->graph, name, start);
    return self->spec.adapts_all ? bl_lower(self->graph, name, x) : x;
}

/* The plain network averages its features over space when all of it adapts. */
static int64_t feature_count(const network_spec *spec)
{
    return spec->is_plain && spec->adapts_all ? FILTERS : LAST_PIXELS * FILTERS;
}

static bl_value head_part(const network *self, const char *name, int rank, const int64_t *dim)
{
    bl_value zero = bl_full(self->graph, rank, dim, 0);
    return self->spec.learned_outputs ? learned(self, name, zero)
                                      : bl_lower(self->graph, name, zero);
}

static weights declare_weights(const network *self)
{
    bl_graph *g = self->graph;
    const int64_t filters = FILTERS;
    const network_spec *spec = &self->spec;
    const int64_t outputs = spec->learned_outputs ? spec->learned_outputs : spec->ways;
    generator source = generator_from(spec->seed);
    weights all;
    for (int i = 0; i < BLOCKS; i++) {
        const int64_t dim[] = {3, 3, i ? FILTERS : 1, FILTERS};
        double glorot = sqrt(6 / (9 * (double)(dim[2] + dim[3])));
        all.block[i].filters = learned(self, "filters", random_weights(g, 4, dim, glorot, &source));
        all.block[i].gain = learned(self, "gain", bl_full(g, 1, &filters, 1));
        all.block[i].bias = learned(self, "bias", bl_full(g, 1, &filters, 0));
    }
    all.head = head_part(self, "head", 2, (int64_t[]){feature_count(spec), outputs});
    all.head_bias = head_part(self, "head bias", 1, &outputs);
    all.sharpness =
        bl_exp(g, spec->is_plain ? bl_scalar(g, 0) : bl_upper(g, "log sharpness", bl_scalar(g, 0)));
    return all;
}

static bl_value convolve(bl_graph *g, bl_value images, bl_value filters, bool pools)
{
    return pools ? bl_max_pool(g, bl_conv2d(g, images, filters, 1, 1), 2, 2)
                 : bl_conv2d(g, images, filters, 2, 1);
}

/* `images` borrow the batch statistics of `batch`. When they are the same, so are their nodes. */
static bl_value maps_of(const network *self, const weights *all, bl_value images, bl_value batch)
{
    bl_graph *g = self->graph;
    for (int i = 0; i < BLOCKS; i++) {
        /* Pooling the last maps costs little, and signed features tell more classes apart. */
        const bool pools = i == BLOCKS - 1 && !self->spec.is_plain;
        bl_value sample = convolve(g, batch, all->block[i].filters, pools);
        bl_value maps = convolve(g, images, all->block[i].filters, pools);
        images = bl_batch_norm(g, maps, sample, all->block[i].gain, all->block[i].bias);
        if (!pools) {
            images = bl_relu(g, images);
            batch = bl_relu(
                g, bl_batch_norm(g, sample, sample, all->block[i].gain, all->block[i].bias));
        }
    }
    return images;
}

static bl_value features_of(const network *self, bl_value maps)
{
    bl_graph *g = self->graph;
    if (feature_count(&self->spec) == FILTERS)
        return bl_mean_along(g, bl_reshape(g, maps, 3, (int64_t[]){-1, LAST_PIXELS, FILTERS}), 1);
    bl_value rows = bl_reshape(g, maps, 2, (int64_t[]){-1, feature_count(&self->spec)});
    if (self->spec.is_plain)
        return rows;
    /* Blank images have features of no length. */
    bl_value squares = bl_add(g, bl_sum_along(g, bl_square(g, rows), 1), bl_scalar(g, 1e-6));
    bl_value factors = bl_div(g, bl_scalar(g, feature_length), bl_sqrt(g, squares));
    return bl_mul(g, rows, bl_reshape(g, factors, 2, (int64_t[]){-1, 1}));
}

static bl_value logits_of(const network *self, const weights *all, bl_value images, bl_value batch)
{
    bl_graph *g = self->graph;
    bl_value features = features_of(self, maps_of(self, all, images, batch));
    bl_value outputs = bl_add(g, bl_matmul(g, features, all->head), all->head_bias);
    return bl_slice(g, outputs, 1, 0, self->spec.ways);
}

static bl_value query_logits(const network *self, const weights *all, bl_value support)
{
    bl_value batch = self->spec.transductive ? self->queries : support;
    return bl_mul(self->graph, all->sharpness, logits_of(self, all, self->queries, batch));
}

static void declare_data(network *self)
{
    bl_graph *g = self->graph;
    const network_spec *spec = &self->spec;
    self->support =
        bl_data(g, "support", 4, (int64_t[]){spec->support_rows, IMAGE_SIDE, IMAGE_SIDE, 1});
    self->queries =
        bl_data(g, "queries", 4, (int64_t[]){spec->query_rows, IMAGE_SIDE, IMAGE_SIDE, 1});
    self->support_labels = bl_labels(g, "support labels", 1, &spec->support_rows, spec->ways);
    self->query_labels = bl_labels(g, "query labels", 1, &spec->query_rows, spec->ways);
}

network network_create(const network_spec *spec)
{
    network self = {.spec = *spec, .graph = or_exit(bl_graph_create(spec->dtype))};
    bl_graph *g = self.graph;
    if (spec->is_shared)
        processes_share(g);
    declare_data(&self);
    const weights all = declare_weights(&self);
    bl_value images = self.support;
    bl_value labels = self.support_labels;
    if (spec->batch_rows) {
        bl_value batch = bl_minibatch_of(g, "support", spec->support_rows, spec->batch_rows);
        images = bl_gather(g, images, batch);
        labels = bl_gather(g, labels, batch);
    }
    /* f is summed over the ways and averaged over the shots, so that one step size suits all. */
    bl_value f = bl_mean(g, bl_cross_entropy(g, logits_of(&self, &all, images, images), labels));
    bl_value F =
        bl_mean(g, bl_cross_entropy(g, query_logits(&self, &all, images), self.query_labels));
    for (int i = 0; i < BLOCKS && !spec->is_plain; i++)
        F = bl_add(g, F, bl_scale(g, weight_decay, bl_sum(g, bl_square(g, all.block[i].filters))));
    bl_set_objectives(g, F, bl_scale(g, spec->ways, f));
    self.logits = query_logits(&self, &all, self.support);
    return self;
}

void network_destroy(network *self)
{
    bl_graph_destroy(self->graph);
}
