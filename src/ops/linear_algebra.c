/* Square matrices: solves and determinants, in double whatever the graph's type.
 *
 * A matrix's LU factors are a node of their own, so all solves with it and their derivatives share
 * them. They are those of the equilibrated matrix, so that units change neither the accuracy nor
 * what counts as singular. LAPACK goes by columns, and so sees each matrix transposed. */
#include "core/memory.h"
#include "core/reals.h"
#include "kernels/blas.h"
#include "kernels/dense.h"
#include "ops/matrices.h"

#include <float.h>
#include <math.h>

/* What follows the n * n factors, in n doubles each. Rows and columns are as LAPACK sees them. */
enum {
    PIVOTS,
    ROW_SCALES,
    COLUMN_SCALES,
    MARK, /* only its first is used */
    APPENDICES
};

static int64_t appendix(int64_t n, int which)
{
    return n * (n + which);
}

/* The largest term that elimination took from a pivot, whose rounding error the pivot inherits. */
static double largest_update(const double *factors, int64_t n, int64_t i)
{
    double largest = 0;
    for (int64_t k = 0; k < i; k++)
        largest = fmax(largest, fabs(factors[k * n + i] * factors[i * n + k]));
    return largest;
}

/* Returns the mark. The first of the factors is NaN where they are of no use. */
static int64_t factorise(bl_dtype real, int64_t n, const void *matrix, bool has_room,
                         double *factors)
{
    convert_elements(BL_F64, factors, real, matrix, n * n);
    if (first_outside(BL_F64, factors, n * n, -DBL_MAX, DBL_MAX) >= 0 || !has_room) {
        factors[0] = NAN;
        return has_room ? UNMARKED : NO_ROOM;
    }
    dense_equilibrate((int)n, factors, factors + appendix(n, ROW_SCALES),
                      factors + appendix(n, COLUMN_SCALES));
    dense_lu((int)n, factors, (int *)(factors + appendix(n, PIVOTS)));
    for (int64_t i = 0; i < n && !isnan(factors[0]); i++)
        if (fabs(factors[i * n + i]) <= 4 * dtype_epsilon(real) * largest_update(factors, n, i)) {
            factors[0] = NAN;
            return i;
        }
    return UNMARKED;
}

static void report_factors(const op_call *call)
{
    for (int64_t member = 0, members = members_in(call); member < members; member++) {
        const double *factors = result_member(call, member);
        report_mark(call, member, "solve or logdet is singular",
                    (int64_t)factors[appendix(side_in(call->site), MARK)]);
    }
}

static void run_factors(const op_call *call)
{
    const int64_t n = side_in(call->site);
    const bool has_room = blas_has_room();
    for (int64_t member = 0, members = members_in(call); member < members; member++) {
        double *factors = result_member(call, member);
        factors[appendix(n, MARK)] = (double)factorise(
            call->kernels->real, n, operand_member(call, 0, member), has_room, factors);
    }
    if (call->site->kind == ROWS_NONE)
        report_factors(call);
}

static void review_factors(const op_call *call)
{
    copy_operand(call);
    report_factors(call);
}

/* It holds doubles whatever the graph's type, and is large enough to be aligned for them. */
static bl_value factors_of(bl_graph *graph, bl_value a)
{
    static const op_def op = {.name = "lu", .plan = plan_batch, .run = run_factors};
    static const op_def review = {.name = "lu review", .run = review_factors};
    node result = {
        .op = &op, .arity = 1, .operand = {id_of(a)}, .shape = graph_find(graph, a)->shape};
    int64_t *width = &result.shape.dim[result.shape.rank - 1];
    *width = larger(*width + APPENDICES, 8) * (int64_t)(sizeof(double) / dtype_bytes(graph->real));
    return reviewed(graph, &review, graph_add(graph, &result));
}

static void solve_member(const op_call *call, const double *factors, const void *given, void *out)
{
    const bl_dtype real = call->kernels->real;
    const int64_t n = side_in(call->site);
    const int64_t count = shape_last(&call->site->out);
    if (isnan(factors[0])) {
        for (int64_t i = 0; i < n * count; i++)
            store_element(real, out, i, NAN);
        return;
    }
    const bool transposed = !call->site->attribute[0];
    const double *before = factors + appendix(n, transposed ? COLUMN_SCALES : ROW_SCALES);
    const double *after = factors + appendix(n, transposed ? ROW_SCALES : COLUMN_SCALES);
    double *right = call->scratch;
    for (int64_t i = 0; i < n * count; i++)
        right[i % count * n + i / count] = before[i / count] * element_at(real, given, i);
    dense_lu_solve((int)n, factors, (const int *)(factors + appendix(n, PIVOTS)), transposed,
                   (int)count, right);
    for (int64_t i = 0; i < n * count; i++)
        store_element(real, out, i, after[i / count] * right[i % count * n + i / count]);
}

static void run_solve(const op_call *call)
{
    for (int64_t member = 0, members = members_in(call); member < members; member++)
        solve_member(call, operand_member(call, 1, member), operand_member(call, 2, member),
                     result_member(call, member));
}

/* A fixed matrix maps b linearly and one to one, with any signs. Another has poles. */
static facts solve_structure(const structure_args *args)
{
    const facts b = args->in[2];
    if (args->in[0].degree != CONSTANT)
        return facts_within(-INFINITY, INFINITY);
    facts made = facts_product(facts_constant(-INFINITY, INFINITY), b);
    made.determined = b.degree <= AFFINE ? b.determined : 0;
    return made;
}

static bl_value solve_vjp(bl_graph *graph, const vjp_args *args);

bl_value solve_each(bl_graph *graph, bl_value a, bool transposed, bl_value b)
{
    static const op_def op = {.name = "solve",
                              .vjp = solve_vjp,
                              .structure = solve_structure,
                              .plan = plan_with_copy,
                              .run = run_solve};
    const node *right = graph_require(graph, b, op.name);
    if (!right)
        return BL_NONE;
    return graph_add(graph, &(node){.op = &op,
                                    .arity = 3,
                                    .operand = {id_of(a), id_of(factors_of(graph, a)), id_of(b)},
                                    .shape = right->shape,
                                    .attribute = {transposed}});
}

static bl_value solve_vjp(bl_graph *graph, const vjp_args *args)
{
    const bool transposed = args->node->attribute[0];
    if (args->which == 1)
        return BL_NONE;
    const bl_value back = solve_each(graph, args->operand[0], !transposed, args->cotangent);
    if (args->which == 2)
        return back;
    const bl_value outer = bl_matmul(graph, bl_neg(graph, back), bl_transpose(graph, args->output));
    return transposed ? bl_transpose(graph, outer) : outer;
}

/* One matrix is factorised once, and takes a whole batch as its columns. */
static bl_value solve_side_by_side(bl_graph *graph, bl_value a, bl_value b)
{
    const int64_t n = bl_dim(graph, a, -1);
    const int64_t count = bl_dim(graph, b, -1);
    const int swap[] = {1, 0, 2};
    const bl_value turned =
        bl_permute(graph, bl_reshape(graph, b, 3, (int64_t[]){-1, n, count}), 3, swap);
    const bl_value matrix = reshape_to(graph, a, &(shape){2, {n, n}});
    const bl_value solved =
        solve_each(graph, matrix, false, bl_reshape(graph, turned, 2, (int64_t[]){n, -1}));
    return bl_permute(graph, bl_reshape(graph, solved, 3, (int64_t[]){n, -1, count}), 3, swap);
}

bl_value bl_solve(bl_graph *graph, bl_value a, bl_value b)
{
    const node *matrix = require_square(graph, a, "solve");
    const node *right = graph_require(graph, b, "solve");
    if (!matrix || !right)
        return BL_NONE;
    const int64_t n = shape_last(&matrix->shape);
    const bool is_vector = right->shape.rank == 1;
    if (right->shape.rank == 0 || bl_dim(graph, b, is_vector ? 0 : -2) != n)
        return graph_fail(
            graph, BL_BAD_SHAPE, "solve: %s is no vector or matrix with the rows of %s%s",
            node_print(graph, right).text, node_print(graph, matrix).text,
            matrix->shape.rank > 2 ? "; a batch of vectors needs a last axis of length 1" : "");
    const shape columns = is_vector ? (shape){2, {n, 1}} : right->shape;
    const shape own_batch = leading_axes(&matrix->shape);
    shape batch = leading_axes(&columns);
    if (!shape_broadcast(&batch, &own_batch))
        return graph_fail(graph, BL_BAD_SHAPE,
                          "solve: the leading axes of %s and %s do not broadcast",
                          node_print(graph, matrix).text, node_print(graph, right).text);
    const shape matrices = with_sides(batch, n, n);
    const shape solutions = with_sides(batch, n, shape_last(&columns));
    const shape result = is_vector ? shape_without(&solutions, solutions.rank - 1) : solutions;
    b = reshape_to(graph, b, &columns);
    if (batch.rank > 0 && shape_size(&own_batch) == 1)
        return reshape_to(graph, solve_side_by_side(graph, a, b), &result);
    a = broadcast_to(graph, a, &matrices);
    return reshape_to(graph, solve_each(graph, a, false, broadcast_to(graph, b, &solutions)),
                      &result);
}

/* It costs little beside the factors, so it runs whole. */
static void run_logdet(const op_call *call)
{
    const int64_t n = side_in(call->site);
    for (int64_t member = 0, members = members_in(call); member < members; member++) {
        const double *factors = operand_member(call, 1, member);
        const int *pivots = (const int *)(factors + appendix(n, PIVOTS));
        double sum = factors[0] * 0;
        bool is_negative = false;
        for (int64_t i = 0; i < n && !isnan(sum); i++) {
            sum += log(fabs(factors[i * n + i])) - log(factors[appendix(n, ROW_SCALES) + i]) -
                   log(factors[appendix(n, COLUMN_SCALES) + i]);
            is_negative ^= (factors[i * n + i] < 0) != (pivots[i] != i + 1);
        }
        if (is_negative)
            refuse_member(call, member, "logdet has a negative determinant", -1);
        store_element(call->kernels->real, call->out, member, is_negative ? NAN : sum);
    }
}

static bl_value logdet_vjp(bl_graph *graph, const vjp_args *args)
{
    const bl_value a = args->operand[0];
    if (args->which == 1)
        return BL_NONE;
    const shape each = with_sides(args->node->shape, 1, 1);
    const bl_value identities = broadcast_to(graph, identity_matrix(graph, bl_dim(graph, a, -1)),
                                             operand_shape(graph, args));
    return chain(graph, reshape_to(graph, args->cotangent, &each),
                 solve_each(graph, a, true, identities));
}

/* Smooth within its domain, as log is. It is concave only among positive definite matrices, of
 * which facts know nothing. */
static facts logdet_structure(const structure_args *args)
{
    return facts_composed((curve){-INFINITY, .high = INFINITY}, args->in[0]);
}

bl_value bl_logdet(bl_graph *graph, bl_value a)
{
    static const op_def op = {
        .name = "logdet", .vjp = logdet_vjp, .structure = logdet_structure, .run = run_logdet};
    const node *matrix = require_square(graph, a, op.name);
    if (!matrix)
        return BL_NONE;
    return graph_add(graph, &(node){.op = &op,
                                    .arity = 2,
                                    .operand = {id_of(a), id_of(factors_of(graph, a))},
                                    .shape = leading_axes(&matrix->shape)});
}
