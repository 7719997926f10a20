/* Independent blocks, by union-find. Each element of a value carries a label: one of the variables'
 * elements that it depends on, all of which have been united. Sums at the top unite nothing. */
#include "core/disjoint_sets.h"
#include "core/memory.h"
#include "ops/facts.h"
#include "ops/ops.h"
#include "structure/structure.h"

#include <stdlib.h>

enum {
    MOST_LABELS = 1 << 24 /* in all; a graph with more counts as one block */
};

/* A label is an element's index plus one, or 0 for none. It is a double, so that ops can move it.
 */
typedef struct splitter {
    bl_graph *graph;
    unsigned roles;
    int32_t *parents;
    bool *is_used, *is_needed, *is_term;
    double **labels; /* by node; NULL where there is none */
    const kernel_set *kernels;
} splitter;

static double unite(const splitter *self, double a, double b)
{
    if (a == 0 || b == 0 || a == b)
        return a == 0 ? b : a;
    set_join(self->parents, (int32_t)a - 1, (int32_t)b - 1);
    return a;
}

static double unite_all(const splitter *self, const double *labels, int64_t count)
{
    double label = 0;
    for (int64_t i = 0; labels && i < count; i++)
        label = unite(self, label, labels[i]);
    return label;
}

/* Where an element of one shape lies in another that broadcasts to it. */
static int64_t broadcast_index(const shape *from, const shape *small, int64_t element)
{
    int64_t index = 0;
    for (int64_t back = 1, stride = 1; back <= small->rank; back++) {
        const int64_t length = from->dim[from->rank - back];
        index += small->dim[small->rank - back] > 1 ? element % length * stride : 0;
        stride *= small->dim[small->rank - back];
        element /= length;
    }
    return index;
}

/* By the op's own plan: a row of the result uses that row of the split operands, and all others. */
static void label_rows(const splitter *self, const op_site *site, const double *const *in,
                       double *out)
{
    const int64_t rows = site->kind == ROWS_MAP ? site->rows : 1;
    const int64_t width = shape_size(&site->out) / rows;
    double shared = 0;
    for (int i = 0; i < site->arity; i++)
        if (rows == 1 || !site->split[i])
            shared = unite(self, shared, unite_all(self, in[i], shape_size(&site->in[i])));
    for (int64_t row = 0; row < rows; row++) {
        double label = shared;
        for (int i = 0; i < site->arity && rows > 1; i++) {
            const int64_t length = shape_size(&site->in[i]) / rows;
            if (site->split[i] && in[i])
                label = unite(self, label, unite_all(self, in[i] + row * length, length));
        }
        for (int64_t i = 0; i < width; i++)
            out[row * width + i] = label;
    }
}

static bool label_op(const splitter *self, const node *at, double *out)
{
    const op_site site = site_of(self->graph, at);
    const int64_t size = shape_size(&at->shape);
    const double *in[MAX_OPERANDS] = {0};
    for (int i = 0; i < at->arity; i++)
        in[i] = self->labels[at->operand[i]];
    if (at->op->is_view && in[0]) {
        memcpy(out, in[0], (size_t)size * sizeof *out);
    } else if (at->op->is_elementwise) {
        for (int i = 0; i < at->arity; i++)
            for (int64_t j = 0; in[i] && j < size; j++)
                out[j] = unite(self, out[j], in[i][broadcast_index(&at->shape, &site.in[i], j)]);
    } else if (at->op == &op_sum && in[0]) {
        for (int64_t j = 0; j < shape_size(&site.in[0]); j++) {
            double *label = out + broadcast_index(&site.in[0], &at->shape, j);
            *label = unite(self, *label, in[0][j]);
        }
    } else if (at->op->only_adds) {
        double *none = allocate_zeroed(size, sizeof *none);
        if (none)
            at->op->run(&(op_call){&site,
                                   self->kernels,
                                   site.rows,
                                   {in[0] ? in[0] : none, in[1] ? in[1] : none},
                                   .out = out});
        free(none);
        return none != NULL;
    } else {
        label_rows(self, &site, in, out);
    }
    return true;
}

/* The op's rule tells, from operands that are affine wherever they vary. */
static bool is_linear(const splitter *self, const node *at)
{
    structure_args args = {.graph = self->graph, .node = at};
    for (int i = 0; i < at->arity; i++) {
        args.in[i] = facts_constant(-INFINITY, INFINITY);
        args.in[i].degree =
            node_at(self->graph, at->operand[i])->roles & self->roles ? AFFINE : CONSTANT;
    }
    return at->op->structure && at->op->structure(&args).degree <= AFFINE;
}

/* Returns how many labels it will take. */
static int64_t mark_needed(const splitter *self, value_list sums, value_list rows)
{
    int64_t count = 0;
    graph_mark(self->graph, sums, NULL, self->is_used);
    graph_mark(self->graph, rows, NULL, self->is_needed);
    for (int32_t i = 0; i < sums.count; i++)
        self->is_term[id_of(sums.at[i])] = true;
    for (node_id id = self->graph->node_count - 1; id >= 0; id--) {
        const node *at = node_at(self->graph, id);
        const bool is_top = self->is_used[id] && !self->is_needed[id] && is_linear(self, at);
        self->is_needed[id] =
            at->roles & self->roles && (self->is_needed[id] || self->is_used[id]) && !is_top;
        for (int i = 0; i < at->arity; i++) {
            self->is_needed[at->operand[i]] |= self->is_needed[id];
            self->is_term[at->operand[i]] |= is_top;
        }
        count += self->is_needed[id] ? shape_size(&at->shape) : 0;
    }
    return count;
}

static bool label_all(const splitter *self)
{
    for (node_id id = 0; id < self->graph->node_count; id++) {
        const node *at = node_at(self->graph, id);
        const graph_input *input = input_of(self->graph, at);
        if (!self->is_needed[id])
            continue;
        double *out = self->labels[id] = allocate_zeroed(shape_size(&at->shape), sizeof *out);
        if (!out || (!input && !label_op(self, at, out)))
            return false;
        const int64_t first =
            input && input->role == ROLE_LOWER ? self->graph->problem.upper_size : 0;
        for (int64_t i = 0; input && i < shape_size(&at->shape); i++)
            out[i] = (double)(first + input->offset + i + 1);
    }
    return true;
}

/* A parent comes before its children, so it has its block's number by then. */
static int32_t number_blocks(const splitter *self, int64_t size)
{
    int32_t count = 0;
    for (int32_t i = 0; i < size; i++) {
        const bool is_upper = i < self->graph->problem.upper_size;
        const int32_t parent = self->parents[i];
        self->parents[i] = !(self->roles & (is_upper ? ROLE_UPPER : ROLE_LOWER)) ? -1
                           : parent == i                                         ? count++
                                         : self->parents[parent];
    }
    return count;
}

static bool list_terms(const splitter *self, split *made)
{
    for (node_id id = 0; id < self->graph->node_count; id++)
        if (self->is_term[id] && self->labels[id]) {
            values_push(self->graph, &made->terms, value_of(self->graph, id));
            made->term_size += shape_size(&node_at(self->graph, id)->shape);
        }
    int32_t *next = made->of_term = allocate_zeroed(made->term_size, sizeof *next);
    made->term_values = allocate_zeroed(made->term_size, sizeof(double));
    for (int32_t i = 0; next && i < made->terms.count; i++) {
        const double *labels = self->labels[id_of(made->terms.at[i])];
        for (int64_t j = 0; j < bl_size(self->graph, made->terms.at[i]); j++)
            *next++ = labels[j] > 0 ? self->parents[(int32_t)labels[j] - 1] : -1;
    }
    return next && made->term_values && graph_usable(self->graph);
}

void split_free(split *made)
{
    free(made->of_element);
    values_free(&made->terms);
    free(made->of_term);
    free(made->term_values);
    *made = (split){0};
}

bl_status structure_split(bl_graph *graph, value_list sums, value_list rows, unsigned roles,
                          split *made, fault *failure)
{
    const int64_t size = graph->problem.upper_size + graph->problem.lower_size;
    const int64_t nodes = graph->node_count;
    bool *marks = allocate_zeroed(3 * nodes, sizeof *marks);
    *made = (split){1, .of_element = allocate_zeroed(size, sizeof(int32_t))};
    splitter self = {graph, roles, made->of_element,
                     .labels = allocate_zeroed(nodes, sizeof(double *))};
    bool has_room = marks && self.parents && self.labels &&
                    kernels_pick(KERNELS_PLAIN, BL_F64, &self.kernels, failure) == BL_OK;
    if (has_room) {
        self.is_used = marks;
        self.is_needed = marks + nodes;
        self.is_term = marks + 2 * nodes;
        for (int32_t i = 0; i < size; i++)
            self.parents[i] = i;
    }
    if (has_room && mark_needed(&self, sums, rows) <= MOST_LABELS) {
        has_room = label_all(&self);
        made->count = number_blocks(&self, size);
        has_room = has_room && (made->count == 1 || list_terms(&self, made));
    }
    for (node_id id = 0; self.labels && id < nodes; id++)
        free(self.labels[id]);
    free(self.labels);
    free(marks);
    return has_room ? BL_OK : fail_memory(failure);
}
