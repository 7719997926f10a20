/* Chooses the fewest elements from which an adjoint can get all that it reads by cheap ops alone.
 * That is a minimum cut, as in He and Yu (2023), found by Edmonds and Karp's augmenting paths. Of
 * equal cuts it takes the one that computes least again.
 *
 * Flow goes from what is read, back through the operands, to the costly ops. A node is an edge from
 * its `use` to its `source`, with its size as the capacity. */
#include "tape/residuals.h"

#include "core/memory.h"
#include "graph/scan.h"
#include "ops/ops.h"

#include <stdlib.h>

enum {
    LEAST_ELEMENTS = 1 << 12, /* below these, starting an op costs more than a trip to memory */
    SINK = 0,
    NO_EDGE = 0,
    CUT_OFF = -1
};

#define UNLIMITED (INT64_MAX / 2)

/* Edges come in pairs, each the reverse of the other. */
typedef struct edge {
    int32_t to, sibling;
    int64_t room;
} edge;

typedef struct vertex {
    int32_t first_edge, arrival;
    int32_t search; /* the last that reached it, or CUT_OFF from the sink for good */
} vertex;

typedef struct network {
    vertex *vertices;
    edge *edges;
    int32_t *queue;
    int32_t edge_count, searches;
} network;

static int32_t use_of(node_id id)
{
    return 2 * id + 1;
}

static int32_t source_of(node_id id)
{
    return 2 * id + 2;
}

static void connect(network *self, int32_t from, int32_t to, int64_t room)
{
    const int32_t ends[] = {from, to};
    for (int i = 0; i < 2; i++) {
        vertex *start = &self->vertices[ends[i]];
        self->edges[self->edge_count] = (edge){ends[1 - i], start->first_edge, i ? 0 : room};
        start->first_edge = self->edge_count++;
    }
}

/* Sends flow along a shortest path to the sink. Where there is none, cuts off all that it reached.
 */
static bool augment(network *self, int32_t start)
{
    vertex *all = self->vertices;
    const int32_t search = all[start].search = ++self->searches;
    int32_t count = 1;
    self->queue[0] = start;
    for (int32_t i = 0; i < count && all[SINK].search != search; i++)
        for (int32_t e = all[self->queue[i]].first_edge; e != NO_EDGE; e = self->edges[e].sibling) {
            vertex *next = &all[self->edges[e].to];
            if (self->edges[e].room > 0 && next->search != search && next->search != CUT_OFF) {
                *next = (vertex){next->first_edge, e, search};
                self->queue[count++] = self->edges[e].to;
            }
        }
    if (all[SINK].search != search) {
        for (int32_t i = 0; i < count; i++)
            all[self->queue[i]].search = CUT_OFF;
        return false;
    }
    int64_t flow = UNLIMITED;
    for (int32_t at = SINK; at != start; at = self->edges[all[at].arrival ^ 1].to)
        flow = smaller(flow, self->edges[all[at].arrival].room);
    for (int32_t at = SINK; at != start; at = self->edges[all[at].arrival ^ 1].to) {
        self->edges[all[at].arrival].room -= flow;
        self->edges[all[at].arrival ^ 1].room += flow;
    }
    return true;
}

/* What joins the tile of its user, and costs less there than a trip to memory and back. */
static bool is_cheap(const bl_graph *graph, const node *of)
{
    static const map_id cheap[] = {MAP_COPY, MAP_NEG,  MAP_ADD,   MAP_SUB, MAP_MUL,     MAP_CHAIN,
                                   MAP_DIV,  MAP_RELU, MAP_WHERE, MAP_EXP, MAP_SIGMOID, MAP_TANH};
    if (shape_size(&of->shape) < LEAST_ELEMENTS)
        return false;
    for (size_t i = 0; of->op->is_elementwise && i < sizeof cheap / sizeof *cheap; i++)
        if (of->op->function == cheap[i])
            return true;
    return of->op->only_adds && of->op != &op_sum && site_of(graph, of).kind == ROWS_MAP;
}

static void cut(network *self, const bl_graph *graph, node_id end, const bool *is_free,
                const bool *is_read, bool *is_given)
{
    for (node_id id = 0; id < end; id++) {
        const node *at = node_at(graph, id);
        if (is_free[id] || !is_given[id])
            continue;
        const bool may_repeat = at->op->is_view || is_cheap(graph, at);
        connect(self, use_of(id), source_of(id),
                at->op->is_view ? UNLIMITED : shape_size(&at->shape));
        if (!may_repeat)
            connect(self, source_of(id), SINK, UNLIMITED);
        for (int i = 0; may_repeat && i < at->arity; i++)
            connect(self, source_of(id), use_of(at->operand[i]), UNLIMITED);
    }
    for (node_id id = 0; id < end; id++)
        while (is_read[id] && is_given[id] && self->vertices[use_of(id)].search != CUT_OFF &&
               augment(self, use_of(id)))
            continue;
    for (node_id id = 0; id < end; id++)
        is_given[id] &= self->vertices[source_of(id)].search != CUT_OFF;
}

bl_status choose_residuals(bl_graph *graph, value_list outputs, const bool *is_free, bool *is_given)
{
    const node_id end = end_of(outputs);
    for (node_id id = 0; id < end; id++) {
        const node *at = node_at(graph, id);
        is_given[id] = at->op != &op_tuple && is_given[at->op->is_part ? at->operand[0] : id];
    }
    bool *is_read = allocate_zeroed(end + 1, sizeof *is_read);
    network self = {allocate_zeroed(source_of(end), sizeof(vertex)),
                    allocate_zeroed(2 + 2 * (int64_t)end * (1 + MAX_OPERANDS), sizeof(edge)),
                    allocate_zeroed(source_of(end), sizeof(int32_t)), .edge_count = 2};
    if (is_read && self.vertices && self.edges && self.queue) {
        graph_mark(graph, outputs, is_given, is_read);
        cut(&self, graph, end, is_free, is_read, is_given);
    } else {
        graph_fail(graph, BL_NO_MEMORY, "out of memory");
    }
    free(is_read);
    free(self.vertices);
    free(self.edges);
    free(self.queue);
    return bl_graph_status(graph);
}
