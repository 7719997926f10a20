/* Sparse matrices. One is a node over a tensor of its rows, and never runs. Nor does arithmetic on
 * it: a product takes that apart, so (A - mean) w becomes A w - mean w. */
#include "ops/sparse.h"

#include "core/memory.h"
#include "ops/ops.h"
#include "ops/strips.h"

enum {
    ROW_LENGTH, /* about how many nonzeros a row has */
    IN_STRIPS
};

enum {
    MOST_OPERATIONS = 256 /* on a sparse matrix, before its product */
};

static const double work_of_a_nonzero = 8;
static const double work_of_a_nonzero_in_a_strip = 1;
static const double work_of_a_cold_sum = 24; /* for each element, as nonzeros scatter over it */

static void plan_sparse(op_site *site)
{
    split_all(site, ROWS_MAP);
}

const op_def op_sparse = {.name = "sparse", .plan = plan_sparse};

static void plan_product(op_site *site, row_kind kind)
{
    const bool in_strips = site->attribute[IN_STRIPS];
    split_all(site, kind);
    site->split[1] = kind == ROWS_SUM;
    site->row_multiple = in_strips ? STRIP_ROWS : 0;
    site->work = (double)site->rows * site->attribute[ROW_LENGTH] *
                 ((in_strips ? work_of_a_nonzero_in_a_strip : work_of_a_nonzero) +
                  MULTIPLY_ADD_WORK * (double)shape_last(&site->out));
}

static void plan_multiply(op_site *site)
{
    plan_product(site, ROWS_MAP);
}

static void plan_contract(op_site *site)
{
    plan_product(site, ROWS_SUM);
    if (!site->attribute[IN_STRIPS])
        site->chunk_work = work_of_a_cold_sum * (double)shape_size(&site->out);
}

static void run_product(const op_call *call)
{
    const op_site *site = call->site;
    const bool transposed = site->kind == ROWS_SUM;
    if (transposed && !call->accumulate)
        memset(call->out, 0, (size_t)shape_size(&site->out) * dtype_bytes(call->kernels->real));
    if (site->attribute[IN_STRIPS])
        strips_multiply(call);
    else
        call->kernels->sparse(&(sparse_args){transposed, call->rows, shape_last(&site->out),
                                             call->in[0], call->in[1], call->out});
}

static bl_value product_vjp(bl_graph *graph, const vjp_args *args);

/* The first operand only describes the rows. */
static facts product_structure(const structure_args *args)
{
    structure_args any_matrix = *args;
    any_matrix.in[0] = facts_constant(-INFINITY, INFINITY);
    return bilinear_structure(&any_matrix);
}

static const op_def op_multiply = {.name = "sparse matmul",
                                   .vjp = product_vjp,
                                   .structure = product_structure,
                                   .plan = plan_multiply,
                                   .run = run_product};
static const op_def op_contract = {.name = "sparse contract",
                                   .vjp = product_vjp,
                                   .structure = product_structure,
                                   .plan = plan_contract,
                                   .run = run_product};

/* `like` has the rows for its first operand. */
static bl_value product(bl_graph *graph, const op_def *op, const node *like, bl_value b,
                        int64_t rows)
{
    if (!graph_require(graph, b, op->name))
        return BL_NONE;
    return graph_add(
        graph, &(node){.op = op,
                       .arity = 2,
                       .operand = {like->operand[0], id_of(b)},
                       .shape = {2, {rows, bl_dim(graph, b, 1)}},
                       .attribute = {like->attribute[ROW_LENGTH], like->attribute[IN_STRIPS]}});
}

/* Each is the other's derivative. */
static bl_value product_vjp(bl_graph *graph, const vjp_args *args)
{
    if (args->which == 0)
        return BL_NONE;
    return product(graph, args->node->op == &op_multiply ? &op_contract : &op_multiply, args->node,
                   args->cotangent, operand_shape(graph, args)->dim[0]);
}

/* Each nonzero visits a row of the dense matrix, which is quickest where that fills cache lines. */
int64_t padded_columns(bl_dtype real, int64_t n)
{
    const int64_t line = (int64_t)(ALIGNMENT / dtype_bytes(real));
    return 2 * n >= line ? divide_up(n, line) * line : n;
}

static bl_value padded_product(bl_graph *graph, const node *matrix, bool is_turned, bl_value b)
{
    const int64_t n = bl_dim(graph, b, 1);
    const int64_t extra = padded_columns(graph->real, n) - n;
    if (extra > 0)
        b = bl_concat(graph, b, bl_full(graph, 2, (int64_t[]){bl_dim(graph, b, 0), extra}, 0), 1);
    return bl_slice(graph,
                    product(graph, is_turned ? &op_contract : &op_multiply, matrix, b,
                            matrix->shape.dim[is_turned]),
                    1, 0, n);
}

typedef struct factor {
    bl_value matrix;
    bool is_transposed;
    int *operations; /* that have been taken apart */
} factor;

static factor operand_in(const bl_graph *graph, factor of, int which)
{
    return (factor){operand_of(graph, graph_find(graph, of.matrix), which), of.is_transposed,
                    of.operations};
}

/* A dense operand of arithmetic, with two axes, as the product sees it. */
static bl_value as_seen(bl_graph *graph, factor of)
{
    const shape padded = shape_padded(&graph_find(graph, of.matrix)->shape, 2);
    const bl_value matrix = reshape_to(graph, of.matrix, &padded);
    return of.is_transposed ? bl_transpose(graph, matrix) : matrix;
}

static bl_value times(bl_graph *graph, factor a, bl_value b);

/* Scaling the rows scales the product, and scaling the columns scales b. */
static bl_value scaled_times(bl_graph *graph, factor a, bl_value b) // NOLINT(misc-no-recursion)
{
    const node *scaled = graph_find(graph, a.matrix);
    const bool divides = scaled->op->function == MAP_DIV;
    const int which = !divides && node_at(graph, scaled->operand[1])->is_sparse;
    const factor by = operand_in(graph, a, 1 - which);
    if (is_sparse(graph, by.matrix))
        return refuse_sparse(graph, scaled->op->name, scaled);
    const bl_value scale = as_seen(graph, by);
    bl_value (*const apply)(bl_graph *, bl_value, bl_value) = divides ? bl_div : bl_mul;
    if (bl_dim(graph, scale, 1) == 1)
        return apply(graph, times(graph, operand_in(graph, a, which), b), scale);
    if (bl_dim(graph, scale, 0) == 1)
        return times(graph, operand_in(graph, a, which),
                     apply(graph, b, bl_transpose(graph, scale)));
    return refuse_sparse(graph, scaled->op->name, scaled);
}

/* The result may have one row that stands for all. The depth is bounded. */
static bl_value times(bl_graph *graph, factor a, bl_value b) // NOLINT(misc-no-recursion)
{
    const node *matrix = graph_require(graph, a.matrix, "matmul");
    if (!matrix)
        return BL_NONE;
    if (!matrix->is_sparse) {
        const bl_value dense = as_seen(graph, a);
        return bl_dim(graph, dense, 1) == 1
                   ? bl_mul(graph, dense, sum_to(graph, b, &(shape){2, {1, bl_dim(graph, b, 1)}}))
                   : bl_matmul(graph, dense, b);
    }
    if (++*a.operations > MOST_OPERATIONS)
        return graph_fail(graph, BL_TOO_LARGE,
                          "matmul: a sparse factor may be made by at most %d operations",
                          MOST_OPERATIONS);
    if (matrix->shape.rank != 2 || matrix->shape.dim[!a.is_transposed] != bl_dim(graph, b, 0))
        return refuse_sparse(graph, "broadcasting", matrix);
    if (matrix->op == &op_sparse)
        return padded_product(graph, matrix, a.is_transposed, b);
    factor first = operand_in(graph, a, 0);
    first.is_transposed ^= is_transposed(graph, a.matrix);
    if (matrix->op->function == MAP_MUL || matrix->op->function == MAP_DIV)
        return scaled_times(graph, a, b);
    const bl_value term = times(graph, first, b);
    if (matrix->arity == 1)
        return matrix->op->function == MAP_NEG ? bl_neg(graph, term) : term;
    return (matrix->op->function == MAP_ADD ? bl_add : bl_sub)(
        graph, term, times(graph, operand_in(graph, a, 1), b));
}

bl_value sparse_product(bl_graph *graph, bl_value a, bl_value b)
{
    const shape whole = {2, {bl_dim(graph, a, 0), bl_dim(graph, b, 1)}};
    if (is_sparse(graph, a) && is_sparse(graph, b))
        return refuse_sparse(graph, "a product with another", graph_find(graph, a));
    const bl_value result = is_sparse(graph, a)
                                ? times(graph, (factor){a, false, &(int){0}}, b)
                                : bl_transpose(graph, times(graph, (factor){b, true, &(int){0}},
                                                            bl_transpose(graph, a)));
    return broadcast_to(graph, result, &whole);
}

bl_value sparse_data(bl_graph *graph, const char *name, int64_t rows, int64_t columns,
                     int64_t nonzeros, bool in_strips)
{
    shape stored;
    const char *caller = name ? name : "sparse data";
    const size_t row_bytes = in_strips ? sizeof(strip *) : sizeof(sparse_row);
    if (!graph_shape(graph, 1, &columns, caller, &stored) ||
        !graph_shape(graph, 2, (int64_t[]){rows, (int64_t)(row_bytes / dtype_bytes(graph->real))},
                     caller, &stored))
        return BL_NONE;
    const bl_value input = graph_add_input(graph, ROLE_DATA, name, &stored, 0);
    const int64_t row_length = smaller(larger(nonzeros, 0) / rows + 1, columns);
    return graph_add(graph, &(node){.op = &op_sparse,
                                    .arity = 1,
                                    .operand = {id_of(input)},
                                    .shape = {2, {rows, columns}},
                                    .attribute = {(int32_t)row_length, in_strips},
                                    .is_sparse = true});
}

bl_value bl_sparse_data(bl_graph *graph, const char *name, int64_t rows, int64_t columns,
                        int64_t nonzeros)
{
    return sparse_data(graph, name, rows, columns, nonzeros, false);
}

bool is_in_strips(const node *matrix)
{
    return matrix->attribute[IN_STRIPS];
}

bl_value widen_sparse(bl_graph *graph, bl_value matrix, int64_t columns)
{
    node wider = *graph_find(graph, matrix);
    wider.shape.dim[1] = larger(wider.shape.dim[1], columns);
    return wider.op == &op_sparse ? graph_add(graph, &wider) : matrix;
}

int64_t stored_size(const node *of)
{
    if (!of->is_sparse)
        return shape_size(&of->shape);
    return of->op == &op_sparse ? of->shape.dim[0] * of->attribute[ROW_LENGTH] : 0;
}
