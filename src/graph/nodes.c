/* The store of nodes, in which equal nodes are one. */
#include "core/memory.h"
#include "core/random.h"
#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

#define SLOT_NUMBER (2U * MAX_NODES - 1)

static uint64_t number_bits(const node *of)
{
    uint64_t bits;
    memcpy(&bits, &of->number, sizeof bits);
    return bits;
}

static uint64_t node_hash(const node *of)
{
    const uint64_t odd = UINT64_C(0x100000001b3);
    uint64_t hash = mix_bits((uintptr_t)of->op ^ number_bits(of));
    for (int i = 0; i < of->arity; i++)
        hash = hash * odd + (uint64_t)of->operand[i];
    for (int i = 0; i < MAX_ATTRIBUTES; i++)
        hash = hash * odd + (uint64_t)of->attribute[i];
    for (int axis = 0; axis < of->shape.rank; axis++)
        hash = hash * odd + (uint64_t)of->shape.dim[axis];
    return mix_bits(hash);
}

static bool nodes_equal(const node *a, const node *b)
{
    return a->op == b->op && a->arity == b->arity &&
           memcmp(a->operand, b->operand, (size_t)a->arity * sizeof *a->operand) == 0 &&
           memcmp(a->attribute, b->attribute, sizeof a->attribute) == 0 &&
           number_bits(a) == number_bits(b) && a->label_limit == b->label_limit &&
           shape_equal(&a->shape, &b->shape);
}

/* A slot has a node's number plus one, and above that some bits of its hash, which spare most
 * visits to other nodes. */
static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~SLOT_NUMBER;
}

/* The slot that holds the node's equal, or the empty one where it belongs. */
static uint32_t *slot_for(const bl_graph *graph, const node *wanted, uint64_t hash)
{
    const uint64_t mask = (uint64_t)graph->slot_count - 1;
    for (uint64_t at = hash;; at++) {
        uint32_t *slot = &graph->slots[at & mask];
        if (!*slot || ((*slot & ~SLOT_NUMBER) == tag_of(hash) &&
                       nodes_equal(node_at(graph, (node_id)(*slot & SLOT_NUMBER) - 1), wanted)))
            return slot;
    }
}

static bool reserve_slot(bl_graph *graph)
{
    if (2 * graph->node_count < graph->slot_count)
        return true;
    int32_t count = graph->slot_count ? 4 * graph->slot_count : 256;
    uint32_t *slots = allocate_zeroed(count, sizeof *slots);
    if (!slots)
        return false;
    free(graph->slots);
    graph->slots = slots;
    graph->slot_count = count;
    for (node_id id = 0; id < graph->node_count; id++) {
        const uint64_t hash = node_hash(node_at(graph, id));
        *slot_for(graph, node_at(graph, id), hash) = tag_of(hash) | (uint32_t)(id + 1);
    }
    return true;
}

static node *next_node(bl_graph *graph)
{
    int32_t page = graph->node_count / PAGE_NODES;
    if (graph->node_count % PAGE_NODES == 0) {
        node **pages = grow(graph->pages, &graph->page_capacity, page + 1, sizeof(node *));
        if (!pages)
            return NULL;
        graph->pages = pages;
        pages[page] = malloc(PAGE_NODES * sizeof(node));
        if (!pages[page])
            return NULL;
    }
    return &graph->pages[page][graph->node_count++ % PAGE_NODES];
}

bl_value refuse_sparse(bl_graph *graph, const char *caller, const node *sparse)
{
    return graph_fail(graph, BL_BAD_ARGUMENT,
                      "%s would make the sparse matrix %s dense. It may be shifted, scaled, "
                      "transposed, cut into rows, and multiplied by something dense",
                      caller, shape_print(&sparse->shape).text);
}

bl_value graph_add(bl_graph *graph, const node *wanted)
{
    shape checked;
    bool is_sparse = wanted->is_sparse;
    for (int i = 0; i < wanted->arity && graph_usable(graph); i++) {
        const node *operand = node_at(graph, wanted->operand[i]);
        is_sparse |= operand->is_sparse;
        if (operand->is_sparse && !wanted->op->takes_sparse)
            return refuse_sparse(graph, wanted->op->name, operand);
    }
    if (!graph_usable(graph) ||
        (!is_sparse &&
         !graph_shape(graph, wanted->shape.rank, wanted->shape.dim, wanted->op->name, &checked)))
        return BL_NONE;
    if (graph->node_count == MAX_NODES)
        return graph_fail(graph, BL_TOO_LARGE, "a graph holds at most %d nodes", MAX_NODES);
    if (!reserve_slot(graph))
        return graph_fail(graph, BL_NO_MEMORY, "out of memory");
    const uint64_t hash = node_hash(wanted);
    uint32_t *slot = slot_for(graph, wanted, hash);
    if (!*slot) {
        node *added = next_node(graph);
        if (!added)
            return graph_fail(graph, BL_NO_MEMORY, "out of memory");
        *added = *wanted;
        added->is_sparse = is_sparse;
        for (int i = 0; i < added->arity; i++)
            added->roles |= node_at(graph, added->operand[i])->roles;
        *slot = tag_of(hash) | (uint32_t)graph->node_count;
    }
    return value_of(graph, (node_id)(*slot & SLOT_NUMBER) - 1);
}

op_site site_of(const bl_graph *graph, const node *used)
{
    op_site site = {.op = used->op,
                    .arity = used->arity,
                    .out = used->shape,
                    .rows = 1,
                    .work = (double)shape_size(&used->shape)};
    memcpy(site.attribute, used->attribute, sizeof site.attribute);
    for (int i = 0; i < used->arity; i++) {
        site.in[i] = node_at(graph, used->operand[i])->shape;
        if ((double)shape_size(&site.in[i]) > site.work)
            site.work = (double)shape_size(&site.in[i]);
    }
    if (used->op->plan)
        used->op->plan(&site);
    return site;
}
