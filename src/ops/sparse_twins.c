/* Finds the products that are better taken by nonzeros, and packs their data. */
#include "ops/sparse_twins.h"

#include "core/memory.h"
#include "ops/ops.h"
#include "ops/rewrite.h"
#include "ops/sparse.h"

#include <stdlib.h>

enum {
    LEAST_ELEMENTS = 1 << 16,
    LEAST_COLUMNS_FOR_STRIPS = 8,
    THINNEST_STRIPS = 32 /* elements for each nonzero, beyond which runs are too short */
};

/* A nonzero costs about as much as so many dense elements do; more where it feeds one sum alone. */
static double cost_of_a_nonzero(bl_dtype real, int64_t columns, bool in_strips)
{
    if (in_strips)
        return 2.5 * (double)padded_columns(real, columns) / (double)columns;
    return columns >= 8 ? 4 : 10;
}

/* `columns` are the product's. */
static bl_value twin_of(sparse_twins *twins, bl_graph *graph, bl_value dense, int64_t columns)
{
    const node *matrix = graph_find(graph, dense);
    const graph_input *data = input_of(graph, matrix);
    const int64_t size = shape_size(&matrix->shape);
    const bool suits_strips = columns >= LEAST_COLUMNS_FOR_STRIPS && !twins->has_batches;
    for (int32_t i = 0; i < twins->dense.count; i++)
        if (twins->dense.at[i] == dense &&
            (suits_strips || !is_in_strips(graph_find(graph, twins->sparse.at[i]))))
            return twins->sparse.at[i];
    if (!data || !is_fixed(matrix) || !data->elements || matrix->shape.rank != 2 ||
        size < LEAST_ELEMENTS)
        return BL_NONE;
    const int64_t nonzeros = count_nonzeros(graph->real, data->elements, size);
    const bool in_strips = suits_strips && nonzeros * THINNEST_STRIPS >= size;
    if ((double)nonzeros * cost_of_a_nonzero(graph->real, columns, in_strips) > (double)size)
        return BL_NONE;
    const bl_value twin =
        sparse_data(graph, "twin", matrix->shape.dim[0], matrix->shape.dim[1], nonzeros, in_strips);
    values_push(graph, &twins->dense, dense);
    values_push(graph, &twins->sparse, twin);
    return twin;
}

static bl_value by_nonzeros(bl_graph *graph, const node *original, bl_value copy, void *twins)
{
    bl_value factors[2];
    (void)original;
    if (!split_product(graph, copy, factors))
        return copy;
    for (int i = 0; i < 2; i++) {
        const bool is_turned = is_transposed(graph, factors[i]);
        const bl_value twin =
            twin_of(twins, graph, is_turned ? bl_transpose(graph, factors[i]) : factors[i],
                    bl_dim(graph, copy, 1 - i));
        if (twin) {
            factors[i] = is_turned ? bl_transpose(graph, twin) : twin;
            return bl_matmul(graph, factors[0], factors[1]);
        }
    }
    return copy;
}

static bool draws_batches(bl_graph *graph)
{
    const bl_value objectives[] = {graph->problem.upper, graph->problem.lower};
    bool *is_used = allocate_zeroed(graph->node_count, sizeof *is_used);
    bool does = !is_used;
    if (is_used)
        graph_mark(graph, (value_list){2, objectives}, NULL, is_used);
    else
        graph_fail(graph, BL_NO_MEMORY, "out of memory");
    for (node_id id = 0; !does && id < graph->node_count; id++)
        does = is_used[id] && node_at(graph, id)->op == &op_minibatch;
    free(is_used);
    return does;
}

void twins_find(sparse_twins *found, bl_graph *graph)
{
    declared_problem *declared = &graph->problem;
    found->has_batches = draws_batches(graph);
    declared->upper = rewrite(graph, declared->upper, (value_list){0}, NULL, by_nonzeros, found);
    declared->lower = rewrite(graph, declared->lower, (value_list){0}, NULL, by_nonzeros, found);
}

bl_status twins_refresh(sparse_twins *twins, bl_graph *graph, fault *failure)
{
    if (twins->revision == graph->origin->data_revision + 1)
        return BL_OK;
    for (int32_t i = 0; i < twins->dense.count; i++)
        if (!bind_nonzeros(graph, twins->sparse.at[i],
                           input_of(graph, graph_find(graph, twins->dense.at[i]))->elements))
            return fail_memory(failure);
    twins->revision = graph->origin->data_revision + 1;
    return BL_OK;
}

void twins_free(sparse_twins *owned)
{
    values_free(&owned->dense);
    values_free(&owned->sparse);
}
