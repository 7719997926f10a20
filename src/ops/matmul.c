/* Matrix products. The builder folds transposes into them, and turns each product so that its
 * long side fills the vectors and its rows can be fused with their neighbours'. */
#include "core/reals.h"
#include "ops/ops.h"

#include <inttypes.h>
#include <math.h>

static bl_value multiply(bl_graph *graph, bl_value a, bl_value b);
static bl_value contract(bl_graph *graph, bl_value a, bl_value b);

static bl_value product(bl_graph *graph, const op_def *op, bl_value a, bl_value b, shape of,
                        product_form form)
{
    if (!graph_require(graph, a, op->name) || !graph_require(graph, b, op->name))
        return BL_NONE;
    return graph_add(graph, &(node){.op = op,
                                    .arity = 2,
                                    .operand = {id_of(a), id_of(b)},
                                    .shape = of,
                                    .attribute = {(int32_t)form}});
}

/* Whether n columns would leave too many lanes empty, beside a side of length `other`. */
static bool is_skinny(int64_t n, int64_t other)
{
    return (n == 1 && other >= 8) || (n < 16 && other >= 64) || (n < 32 && other >= 256);
}

/* A product with few columns is bound by reading its operands, and not by arithmetic. */
static double product_work(const op_site *site)
{
    const double work_of_reading = 2;
    const double left = (double)shape_size(&site->in[0]);
    return fmax(MULTIPLY_ADD_WORK * left * (double)shape_last(&site->out),
                work_of_reading * (left + (double)shape_size(&site->in[1])));
}

/* a [..., k] times b [k, n], which is stored transposed if the form says so. */

static void plan_multiply(op_site *site)
{
    site->kind = ROWS_MAP;
    site->rows = site->out.dim[0];
    site->split[0] = true;
    site->work = product_work(site);
}

static void run_multiply(const op_call *call)
{
    const op_site *site = call->site;
    call->kernels->product(&(product_args){
        .form = (product_form)site->attribute[0],
        .m = share_of(call, shape_span(&site->out, 0, site->out.rank - 1)),
        .n = shape_last(&site->out),
        .k = shape_last(&site->in[0]),
        .a = call->in[0],
        .b = call->in[1],
        .c = call->out,
    });
}

static bl_value multiply_vjp(bl_graph *graph, const vjp_args *args)
{
    bool transposed = args->node->attribute[0] == A_TIMES_B_TRANSPOSED;
    bl_value a = args->operand[0];
    bl_value b = args->operand[1];
    if (args->which == 0)
        return multiply(graph, args->cotangent, transposed ? b : bl_transpose(graph, b));
    return transposed ? contract(graph, args->cotangent, a) : contract(graph, a, args->cotangent);
}

static bl_value multiply(bl_graph *graph, bl_value a, bl_value b)
{
    static const op_def op = {.name = "matmul",
                              .vjp = multiply_vjp,
                              .structure = bilinear_structure,
                              .plan = plan_multiply,
                              .run = run_multiply,
                              .only_multiplies = true};
    const node *left = graph_require(graph, a, op.name);
    if (!left)
        return BL_NONE;
    shape of = left->shape;
    int64_t k = shape_last(&of);
    int64_t m = shape_size(&of) / k;
    int64_t n = of.dim[of.rank - 1] = bl_dim(graph, b, 1);
    bool cheaper_as_stored = is_transposed(graph, b) && m < 32 && k >= 64;
    if (is_skinny(n, k) || cheaper_as_stored)
        return product(graph, &op, a, bl_transpose(graph, b), of, A_TIMES_B_TRANSPOSED);
    return product(graph, &op, a, b, of, A_TIMES_B);
}

/* a [..., m] and b [..., n] to [m, n], summed over their leading axes. */

static void plan_contract(op_site *site)
{
    split_all(site, ROWS_SUM);
    site->work = product_work(site);
}

static void run_contract(const op_call *call)
{
    const op_site *site = call->site;
    call->kernels->product(&(product_args){
        .form = A_TRANSPOSED_TIMES_B,
        .m = site->out.dim[0],
        .n = site->out.dim[1],
        .k = share_of(call, shape_span(&site->in[0], 0, site->in[0].rank - 1)),
        .a = call->in[0],
        .b = call->in[1],
        .c = call->out,
        .accumulate = call->accumulate,
    });
}

static bl_value contract_vjp(bl_graph *graph, const vjp_args *args)
{
    if (args->which == 0)
        return multiply(graph, args->operand[1], bl_transpose(graph, args->cotangent));
    return multiply(graph, args->operand[0], args->cotangent);
}

static bl_value contract(bl_graph *graph, bl_value a, bl_value b)
{
    static const op_def op = {.name = "contract",
                              .vjp = contract_vjp,
                              .structure = bilinear_structure,
                              .plan = plan_contract,
                              .run = run_contract,
                              .only_multiplies = true};
    int64_t m = bl_dim(graph, a, -1);
    int64_t n = bl_dim(graph, b, -1);
    if (is_skinny(n, m))
        return bl_transpose(graph,
                            product(graph, &op, b, a, (shape){2, {n, m}}, A_TRANSPOSED_TIMES_B));
    return product(graph, &op, a, b, (shape){2, {m, n}}, A_TRANSPOSED_TIMES_B);
}

/* a [..., m, k] times b [..., k, n], pair by pair. */

static void plan_batched(op_site *site)
{
    plan_multiply(site);
    site->split[1] = true;
}

static void run_batched(const op_call *call)
{
    const shape *out = &call->site->out;
    size_t bytes = dtype_bytes(call->kernels->real);
    product_args args = {
        .m = out->dim[out->rank - 2], .n = shape_last(out), .k = shape_last(&call->site->in[0])};
    int64_t pairs = share_of(call, shape_span(out, 0, out->rank - 2));
    for (int64_t pair = 0; pair < pairs; pair++) {
        args.a = (const char *)call->in[0] + (size_t)(pair * args.m * args.k) * bytes;
        args.b = (const char *)call->in[1] + (size_t)(pair * args.k * args.n) * bytes;
        args.c = (char *)call->out + (size_t)(pair * args.m * args.n) * bytes;
        call->kernels->product(&args);
    }
}

static bl_value batched_vjp(bl_graph *graph, const vjp_args *args)
{
    if (args->which == 0)
        return bl_matmul(graph, args->cotangent, bl_transpose(graph, args->operand[1]));
    return bl_matmul(graph, bl_transpose(graph, args->operand[0]), args->cotangent);
}

static shape with_matrix(shape batch, int64_t rows, int64_t columns)
{
    batch.dim[batch.rank++] = rows;
    batch.dim[batch.rank++] = columns;
    return batch;
}

static shape batch_of(const shape *matrices)
{
    shape batch = {0};
    for (; batch.rank < matrices->rank - 2; batch.rank++)
        batch.dim[batch.rank] = matrices->dim[batch.rank];
    return batch;
}

static bl_value batched(bl_graph *graph, bl_value a, bl_value b, shape batch)
{
    static const op_def op = {.name = "batched matmul",
                              .vjp = batched_vjp,
                              .structure = bilinear_structure,
                              .plan = plan_batched,
                              .run = run_batched,
                              .only_multiplies = true};
    int64_t m = bl_dim(graph, a, -2);
    int64_t k = bl_dim(graph, a, -1);
    int64_t n = bl_dim(graph, b, -1);
    shape left = with_matrix(batch, m, k);
    shape right = with_matrix(batch, k, n);
    return product(graph, &op, broadcast_to(graph, a, &left), broadcast_to(graph, b, &right),
                   with_matrix(batch, m, n), A_TIMES_B);
}

bool split_product(bl_graph *graph, bl_value a, bl_value factors[2])
{
    const node *found = graph_find(graph, a);
    if (found->op->run != run_multiply && found->op->run != run_contract)
        return false;
    const product_form turns[] = {A_TRANSPOSED_TIMES_B, A_TIMES_B_TRANSPOSED};
    for (int i = 0; i < 2; i++) {
        factors[i] = operand_of(graph, found, i);
        if (bl_rank(graph, factors[i]) != 2)
            return false;
        if (found->attribute[0] == (int32_t)turns[i])
            factors[i] = bl_transpose(graph, factors[i]);
    }
    return graph_usable(graph);
}

static bl_value matrices(bl_graph *graph, bl_value a, bl_value b, shape batch)
{
    if (batch.rank == 0 && (is_sparse(graph, a) || is_sparse(graph, b)))
        return sparse_product(graph, a, b);
    if (bl_rank(graph, b) > 2)
        return batched(graph, a, b, batch);
    if (is_transposed(graph, b) && bl_rank(graph, a) == 2 &&
        is_skinny(bl_dim(graph, a, 0), bl_dim(graph, b, 1)) &&
        bl_dim(graph, b, 1) > bl_dim(graph, b, 0))
        return bl_transpose(graph, multiply(graph, bl_transpose(graph, b), bl_transpose(graph, a)));
    bool is_row = bl_rank(graph, a) == 2 && bl_dim(graph, a, 0) == 1;
    if (is_transposed(graph, a) || (is_row && !is_transposed(graph, b)))
        return contract(graph, bl_transpose(graph, a), b);
    return multiply(graph, a, b);
}

bl_value bl_matmul(bl_graph *graph, bl_value a, bl_value b)
{
    const node *left = graph_require(graph, a, "matmul");
    const node *right = graph_require(graph, b, "matmul");
    if (!left || !right)
        return BL_NONE;
    if (left->shape.rank == 0 || right->shape.rank == 0)
        return graph_fail(graph, BL_BAD_SHAPE, "matmul: cannot multiply %s by %s: one is a scalar",
                          node_print(graph, left).text, node_print(graph, right).text);
    const bool are_vectors = left->shape.rank == 1 && shape_equal(&left->shape, &right->shape);
    if (are_vectors && (a == b || as_weighted_square(graph, a, b)))
        return bl_dot(graph, a, b); /* which shows that it is a sum of squares */
    int64_t k = shape_last(&left->shape);
    int64_t other_k = right->shape.dim[right->shape.rank == 1 ? 0 : right->shape.rank - 2];
    if (k != other_k)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "matmul: cannot multiply %s by %s: %" PRId64 " and %" PRId64 " differ",
                          node_print(graph, left).text, node_print(graph, right).text, k, other_k);
    shape batch = batch_of(&left->shape);
    shape other_batch = batch_of(&right->shape);
    if (!shape_broadcast(&batch, &other_batch))
        return graph_fail(graph, BL_BAD_SHAPE,
                          "matmul: cannot multiply %s by %s: their leading axes do not broadcast",
                          node_print(graph, left).text, node_print(graph, right).text);

    shape of = batch;
    if (left->shape.rank > 1)
        of.dim[of.rank++] = left->shape.dim[left->shape.rank - 2];
    else
        a = reshape_to(graph, a, &(shape){2, {1, k}});
    if (right->shape.rank > 1)
        of.dim[of.rank++] = shape_last(&right->shape);
    else
        b = as_column(graph, b);
    return reshape_to(graph, matrices(graph, a, b, batch), &of);
}
