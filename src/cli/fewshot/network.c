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

typedef struct weights {
    struct {
        bl_value filters, gain, bias;
    } block[BLOCKS];
    bl_value head, head_bias;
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

static weights declare_weights(const network *self)
{
    bl_graph *g = self->graph;
    const int64_t filters = FILTERS;
    const int64_t ways = self->spec.ways;
    generator source = generator_from(self->spec.seed);
    weights all;
    for (int i = 0; i < BLOCKS; i++) {
        const int64_t dim[] = {3, 3, i ? FILTERS : 1, FILTERS};
        double glorot = sqrt(6 / (9 * (double)(dim[2] + dim[3])));
        all.block[i].filters = learned(self, "filters", random_weights(g, 4, dim, glorot, &source));
        all.block[i].gain = learned(self, "gain", bl_full(g, 1, &filters, 1));
        all.block[i].bias = learned(self, "bias", bl_full(g, 1, &filters, 0));
    }
    if (self->spec.adapts_all) {
        all.head = learned(self, "head", bl_full(g, 2, (int64_t[]){FILTERS, ways}, 0));
        all.head_bias = learned(self, "head bias", bl_full(g, 1, &ways, 0));
    } else {
        all.head = bl_lower(g, "head",
                            bl_full(g, 2, (int64_t[]){(int64_t)LAST_PIXELS * FILTERS, ways}, 0));
        all.head_bias = bl_lower(g, "head bias", bl_full(g, 1, &ways, 0));
    }
    return all;
}

/* `images` borrow the batch statistics of `batch`. When they are the same, so are their nodes. */
static bl_value logits_of(const network *self, const weights *all, bl_value images, bl_value batch)
{
    bl_graph *g = self->graph;
    for (int i = 0; i < BLOCKS; i++) {
        bl_value sample = bl_conv2d(g, batch, all->block[i].filters, 2, 1);
        bl_value maps = bl_conv2d(g, images, all->block[i].filters, 2, 1);
        batch =
            bl_relu(g, bl_batch_norm(g, sample, sample, all->block[i].gain, all->block[i].bias));
        images = bl_relu(g, bl_batch_norm(g, maps, sample, all->block[i].gain, all->block[i].bias));
    }
    bl_value features =
        self->spec.adapts_all
            ? bl_mean_along(g, bl_reshape(g, images, 3, (int64_t[]){-1, LAST_PIXELS, FILTERS}), 1)
            : bl_reshape(g, images, 2, (int64_t[]){-1, (int64_t)LAST_PIXELS * FILTERS});
    return bl_add(g, bl_matmul(g, features, all->head), all->head_bias);
}

static bl_value query_logits(const network *self, const weights *all, bl_value support)
{
    return logits_of(self, all, self->queries, self->spec.transductive ? self->queries : support);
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
    bl_set_objectives(g, F, bl_scale(g, spec->ways, f));
    self.logits = query_logits(&self, &all, self.support);
    return self;
}

void network_destroy(network *self)
{
    bl_graph_destroy(self->graph);
}
