/* Rewrites, as loops over the nodes in their order. */
#include "ops/rewrite.h"

#include "core/memory.h"
#include "graph/scan.h"
#include "ops/ops.h"

#include <stdlib.h>

/* By node: whether it takes part, and what stands for it. */
typedef struct mapping {
    bool *is_due;
    bl_value *image;
} mapping;

static bool mapping_open(mapping *made, bl_graph *graph, bl_value root)
{
    *made = (mapping){0};
    if (!graph_require(graph, root, "rewrite"))
        return false;
    *made = (mapping){allocate_zeroed(graph->node_count, sizeof(bool)),
                      allocate_zeroed(graph->node_count, sizeof(bl_value))};
    if (!made->is_due || !made->image)
        fail_memory(&graph->failure);
    return made->is_due && made->image;
}

static bl_value mapping_close(mapping *made, const bl_graph *graph, bl_value root)
{
    const bl_value image = graph_usable(graph) && made->image ? made->image[id_of(root)] : BL_NONE;
    free(made->is_due);
    free(made->image);
    return image;
}

static bl_value copy_node(bl_graph *graph, node copy)
{
    copy.roles = copy.arity > 0 ? 0 : copy.roles;
    return graph_add(graph, &copy);
}

bl_value rewrite(bl_graph *graph, bl_value root, value_list from, const bl_value *to,
                 rewrite_rule *rule, void *context)
{
    mapping map;
    if (!mapping_open(&map, graph, root))
        return mapping_close(&map, graph, root);
    for (int32_t i = 0; i < from.count; i++)
        map.image[id_of(from.at[i])] = to[i];
    map.is_due[id_of(root)] = true;
    for (node_id id = id_of(root); id >= 0; id--) {
        if (map.is_due[id] && !map.image[id] && is_step_input(node_at(graph, id)))
            map.image[id] = value_of(graph, id);
        for (int i = 0; map.is_due[id] && !map.image[id] && i < node_at(graph, id)->arity; i++)
            map.is_due[node_at(graph, id)->operand[i]] = true;
    }
    for (node_id id = 0; id <= id_of(root) && graph_usable(graph); id++) {
        if (!map.is_due[id] || map.image[id])
            continue;
        node copy = *node_at(graph, id);
        for (int i = 0; i < copy.arity; i++)
            copy.operand[i] = id_of(map.image[copy.operand[i]]);
        map.image[id] = copy_node(graph, copy);
        if (rule && map.image[id])
            map.image[id] = rule(graph, node_at(graph, id), map.image[id], context);
    }
    return mapping_close(&map, graph, root);
}

void rewrite_all(bl_graph *graph, value_list roots, value_list from, const bl_value *to,
                 value_array *images)
{
    if (roots.count > 0 && graph_usable(graph))
        tuple_unpack(graph, rewrite(graph, tuple_of(graph, roots), from, to, NULL, NULL), images);
}

/* Whether each row of a node comes from that row of the operands that `split` marks. What data
 * alone gives is computed once, so its rows are best picked from the result. */
static bool goes_by_rows(const bl_graph *graph, const node *of, bool split[MAX_OPERANDS])
{
    const op_site site = site_of(graph, of);
    bool does = (!is_fixed(of) || of->is_sparse) && (of->op->is_view || site.kind == ROWS_MAP) &&
                !site.row_multiple;
    for (int i = 0; i < of->arity; i++) {
        split[i] = of->op->is_view ||
                   (site.split[i] && !(of->op->is_elementwise && site.in[i].rank < of->shape.rank));
        does &= !split[i] || (site.in[i].rank > 0 && site.in[i].dim[0] == of->shape.dim[0]);
    }
    return does && (split[0] || split[1] || split[2]);
}

bl_value gather_early(bl_graph *graph, bl_value a, bl_value rows, unsigned *sources)
{
    mapping map;
    bool split[MAX_OPERANDS] = {0};
    if (!mapping_open(&map, graph, a))
        return mapping_close(&map, graph, a);
    map.is_due[id_of(a)] = true;
    for (node_id id = id_of(a); id >= 0; id--)
        if (map.is_due[id] && goes_by_rows(graph, node_at(graph, id), split))
            for (int i = 0; i < node_at(graph, id)->arity; i++)
                map.is_due[node_at(graph, id)->operand[i]] |= split[i];
    for (node_id id = 0; id <= id_of(a) && graph_usable(graph); id++) {
        if (!map.is_due[id])
            continue;
        node copy = *node_at(graph, id);
        if (!goes_by_rows(graph, &copy, split)) {
            map.image[id] = gather(graph, value_of(graph, id), rows);
            if (sources)
                *sources |= copy.roles;
            continue;
        }
        copy.shape.dim[0] = bl_size(graph, rows);
        for (int i = 0; i < copy.arity; i++)
            copy.operand[i] = split[i] ? id_of(map.image[copy.operand[i]]) : copy.operand[i];
        map.image[id] = copy_node(graph, copy);
    }
    return mapping_close(&map, graph, a);
}
