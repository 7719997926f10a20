/* Permuting axes. Permutations compose, and element-wise ops carry them outward, so few are run. */
#include "core/memory.h"
#include "ops/ops.h"

/* A block that stays in cache while it goes through all the planes. */
enum {
    BLOCK_ROWS = 32,
    BLOCK_COLUMNS = 64
};

static bl_value permute_vjp(bl_graph *graph, const vjp_args *args)
{
    int inverse[BL_MAX_RANK] = {0};
    for (int axis = 0; axis < args->node->shape.rank; axis++)
        inverse[args->node->attribute[axis]] = axis;
    return bl_permute(graph, args->cotangent, args->node->shape.rank, inverse);
}

static void plan_permute(op_site *site)
{
    int64_t stride[MAX_OPERANDS][BL_MAX_RANK] = {{0}};
    for (int axis = 0; axis < site->out.rank; axis++)
        stride[0][axis] = shape_span(&site->in[0], site->attribute[axis] + 1, site->out.rank);
    site->kind = ROWS_MAP;
    site->rows = site->out.dim[0];
    site->split[0] = site->attribute[0] == 0;
    plan_loops(site, stride);
}

/* The loops of a call, of which `across` is contiguous in the operand and `inner` in the result. */
typedef struct planes {
    int across, inner;
    int64_t count;
    int64_t extent[BL_MAX_RANK], out_stride[BL_MAX_RANK];
} planes;

static void transpose_block(const op_call *call, const planes *all, int64_t row, int64_t column)
{
    const int64_t *stride = call->site->nest.stride[0];
    const size_t bytes = dtype_bytes(call->kernels->real);
    transpose_args block = {smaller(all->extent[all->across] - row, BLOCK_ROWS),
                            smaller(all->extent[all->inner] - column, BLOCK_COLUMNS),
                            .in_stride = stride[all->inner],
                            .out_stride = all->out_stride[all->across]};
    for (int64_t plane = 0; plane < all->count; plane++) {
        int64_t from = row + column * block.in_stride;
        int64_t to = column + row * block.out_stride;
        for (int64_t loop = all->inner - 1, rest = plane; rest > 0; loop--)
            if (loop != all->across) {
                // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no axis is empty
                from += rest % all->extent[loop] * stride[loop];
                to += rest % all->extent[loop] * all->out_stride[loop];
                rest /= all->extent[loop];
            }
        block.in = (const char *)call->in[0] + (size_t)from * bytes;
        block.out = (char *)call->out + (size_t)to * bytes;
        call->kernels->transpose(&block);
    }
}

static void run_permute(const op_call *call)
{
    const op_site *site = call->site;
    const int64_t row_stride = shape_span(&site->in[0], site->attribute[0] + 1, site->out.rank);
    const int64_t skipped = site->split[0] ? 0 : call->first_row * row_stride;
    op_call own = *call;
    own.in[0] = (const char *)call->in[0] + (size_t)skipped * dtype_bytes(call->kernels->real);
    planes all = {.inner = site->nest.depth - 1, .count = 1};
    while (all.across < all.inner && site->nest.stride[0][all.across] != 1)
        all.across++;
    if (all.across == all.inner) {
        run_elementwise(&own);
        return;
    }
    for (int loop = all.inner; loop >= 0; all.count *= all.extent[loop--]) {
        all.extent[loop] = site->nest.extent[loop] * (loop ? 1 : call->rows);
        all.out_stride[loop] = all.count;
    }
    all.count /= all.extent[all.across] * all.extent[all.inner];
    for (int64_t column = 0; column < all.extent[all.inner]; column += BLOCK_COLUMNS)
        for (int64_t row = 0; row < all.extent[all.across]; row += BLOCK_ROWS)
            transpose_block(&own, &all, row, column);
}

const op_def op_permute = {.name = "permute",
                           .vjp = permute_vjp,
                           .structure = moved_structure,
                           .plan = plan_permute,
                           .run = run_permute,
                           .only_adds = true,
                           .takes_sparse = true,
                           .function = MAP_COPY};

bool is_transposed(const bl_graph *graph, bl_value a)
{
    return bl_rank(graph, a) == 2 && graph_find(graph, a)->op == &op_permute;
}

bool moves_elements(const shape *of, const int *axes)
{
    int last = -1;
    for (int axis = 0; axis < of->rank; axis++) {
        if (of->dim[axes[axis]] == 1)
            continue;
        if (axes[axis] < last)
            return true;
        last = axes[axis];
    }
    return false;
}

bl_value bl_permute(bl_graph *graph, bl_value a, int rank, const int *axes)
{
    const node *operand = graph_require(graph, a, "permute");
    if (!operand)
        return BL_NONE;
    bool composes = operand->op == &op_permute;
    if (composes)
        a = operand_of(graph, operand, 0);
    node result = {.op = &op_permute,
                   .arity = 1,
                   .operand = {id_of(a)},
                   .shape = operand->shape,
                   .label_limit = operand->label_limit};
    unsigned seen = 0;
    for (int axis = 0; axes && rank == operand->shape.rank && axis < rank; axis++) {
        int from = axes[axis];
        if (!graph_axis(graph, operand, &from, "permute"))
            return BL_NONE;
        seen |= 1U << from;
        result.shape.dim[axis] = operand->shape.dim[from];
        result.attribute[axis] = composes ? operand->attribute[from] : from;
    }
    if (rank != operand->shape.rank || seen != (1U << rank) - 1)
        return graph_fail(graph, BL_BAD_SHAPE, "permute: name each axis of %s once",
                          node_print(graph, operand).text);
    return moves_elements(&graph_find(graph, a)->shape, result.attribute) ||
                   (operand->is_sparse && result.attribute[0] == 1)
               ? graph_add(graph, &result)
               : reshape_to(graph, a, &result.shape);
}

bl_value bl_transpose(bl_graph *graph, bl_value a)
{
    int axes[BL_MAX_RANK] = {0, 1, 2, 3, 4, 5};
    int rank = bl_rank(graph, a);
    if (rank >= 2) {
        axes[rank - 2] = rank - 1;
        axes[rank - 1] = rank - 2;
    }
    return bl_permute(graph, a, rank, axes);
}
