/* Applies each op's structure rule, from the inputs up. An op without one gives "unknown". */
#include "structure/structure.h"

#include "core/memory.h"
#include "core/reals.h"
#include "ops/facts.h"
#include "structure/rules.h"

#include <stdlib.h>

typedef struct interval {
    double low, high;
    bool is_known;
} interval;

typedef struct pass {
    structure *found;
    const bl_graph *graph;
    unsigned roles;
    known_ranges known;
    bool *is_used;
    interval *bounds; /* by input, of the variables */
    bool has_element_bits;
} pass;

void structure_free(structure *self)
{
    free(self->by_node);
    free(self->data);
    *self = (structure){.ignores_bounds = self->ignores_bounds};
}

static interval interval_of(bl_dtype type, const void *elements, int64_t count)
{
    interval found = {INFINITY, -INFINITY, true};
    for (int64_t i = 0; i < count; i++) {
        const double element = element_at(type, elements, i);
        found.low = element < found.low ? element : found.low;
        found.high = element > found.high ? element : found.high;
    }
    return found;
}

static facts variable_facts(pass *self, interval range, int64_t size, int *bits)
{
    facts made = facts_constant(range.low, range.high);
    const int count = self->has_element_bits ? (int)size : 1;
    made.degree = AFFINE;
    made.falls = made.has_convex_root = made.has_convex_log = false;
    made.is_run = self->has_element_bits;
    made.determined = *bits + count <= 64 ? (UINT64_MAX >> (64 - count)) << *bits : 0;
    self->found->all = made.determined ? self->found->all | made.determined : 0;
    *bits = (int)smaller(*bits + count, 64);
    return made;
}

static facts input_facts(pass *self, const node *leaf, int *bits)
{
    const graph_input *input = input_of(self->graph, leaf);
    const int64_t size = shape_size(&leaf->shape);
    interval *data = &self->found->data[leaf->attribute[0]];
    interval range = self->bounds[leaf->attribute[0]];
    if (is_fixed(leaf) && input->elements && self->is_used[id_of(input->value)])
        range = *data =
            data->is_known ? *data : interval_of(self->graph->real, input->elements, size);
    range = range.is_known ? range : (interval){-INFINITY, INFINITY, true};
    return input->role & self->roles ? variable_facts(self, range, size, bits)
                                     : facts_constant(range.low, range.high);
}

static void walk(pass *self, node_id end)
{
    int bits = 0;
    int64_t next = 0;
    self->found->all = 0;
    for (node_id id = 0; id < end; id++) {
        const node *at = node_at(self->graph, id);
        const bool is_known =
            next < self->known.values.count && id_of(self->known.values.at[next]) == id;
        next += is_known;
        if (is_known)
            self->found->by_node[id] =
                facts_constant(self->known.ends[2 * next - 2], self->known.ends[2 * next - 1]);
        else if (at->op == &op_input)
            self->found->by_node[id] = input_facts(self, at, &bits);
        else if (at->op == &op_scalar)
            self->found->by_node[id] = facts_constant(at->number, at->number);
        else if (self->is_used[id])
            self->found->by_node[id] =
                node_facts(self->graph, at, self->found->by_node, self->found->trusts_smooth);
    }
}

/* Bounds are values too, and those of y may use x. So they are read first: x's, and then y's. */
static void read_bounds(pass *self, input_role role)
{
    const bl_graph *graph = self->graph;
    node_id end = 0;
    for (const graph_input *one = graph->inputs; one < graph->inputs + graph->input_count; one++)
        if (one->role == role)
            end = (node_id)larger(end, 1 + larger(id_of(one->low), id_of(one->high)));
    walk(self, end);
    for (int32_t i = 0; i < graph->input_count; i++) {
        const graph_input *one = &graph->inputs[i];
        if (one->role == role)
            self->bounds[i] =
                (interval){one->low                       ? facts_of(self->found, one->low).low
                           : one->set.kind == SET_SIMPLEX ? 0
                                                          : -INFINITY,
                           one->high ? facts_of(self->found, one->high).high : INFINITY, true};
    }
}

/* One call, since each takes a walk over the graph. */
static bool mark_used(const pass *self, value_list roots)
{
    const bl_graph *graph = self->graph;
    bl_value *all = allocate_zeroed(roots.count + 2 * (int64_t)graph->input_count, sizeof *all);
    int32_t count = 0;
    for (; all && count < roots.count; count++)
        all[count] = roots.at[count];
    for (int32_t i = 0; all && i < 2 * graph->input_count; i++) {
        all[count] = i % 2 ? graph->inputs[i / 2].low : graph->inputs[i / 2].high;
        count += all[count] != BL_NONE;
    }
    if (all)
        graph_mark(graph, (value_list){count, all}, NULL, self->is_used);
    free(all);
    return all != NULL;
}

bl_status structure_read(structure *self, const bl_graph *graph, value_list roots, unsigned roles,
                         const known_ranges *known, fault *failure)
{
    const uint64_t revision = (graph->origin ? graph->origin : graph)->data_revision + 1;
    const int64_t size = (roles & ROLE_UPPER ? graph->problem.upper_size : 0) +
                         (roles & ROLE_LOWER ? graph->problem.lower_size : 0);
    if (!self->data || self->data_revision != revision || self->input_count != graph->input_count) {
        free(self->data);
        self->data = allocate_zeroed(graph->input_count, sizeof(interval));
        self->input_count = graph->input_count;
        self->data_revision = revision;
    }
    free(self->by_node);
    self->by_node = allocate_zeroed(graph->node_count, sizeof(facts));
    pass run = {self,
                graph,
                roles,
                known ? *known : (known_ranges){.ends = NULL},
                allocate_zeroed(graph->node_count, sizeof(bool)),
                allocate_zeroed(graph->input_count, sizeof(interval)),
                size <= 64};
    const bool has_room =
        self->data && self->by_node && run.is_used && run.bounds && mark_used(&run, roots);
    if (has_room && !self->ignores_bounds) {
        read_bounds(&run, ROLE_UPPER);
        read_bounds(&run, ROLE_LOWER);
    }
    if (has_room)
        walk(&run, graph->node_count);
    free(run.is_used);
    free(run.bounds);
    return has_room ? BL_OK : fail_memory(failure);
}
