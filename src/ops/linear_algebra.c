/* Square matrices: solves, determinants and Cholesky's factor, in double whatever the graph's type.
 *
 * A matrix's LU factors are a node of their own, so all solves with it and their derivatives share
 * them. They are those of the equilibrated matrix, so that units change neither the accuracy nor
 * what counts as singular. LAPACK goes by columns, and so sees each matrix transposed. */
#include "core/memory.h"
#include "core/reals.h"
#include "kernels/blas.h"
#include "kernels/dense.h"
#include "ops/ops.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* Results are NaN then, so a line search can step back. */
static void complain(const op_call *call, const char *cause, int64_t row)
{
    if (call->failure->status == BL_OK)
        fail(call->failure, BL_LINEAR_SOLVE_FAILED,
             "the matrix %s given to %s, as shows at its row %" PRId64,
             shape_print(&call->site->in[0]).text, cause, row);
}

static bool has_room(const op_call *call)
{
    return blas_has_room() || fail_memory(call->failure) == BL_OK;
}

static void plan_cubic(op_site *site)
{
    site->work *= (double)site->in[0].dim[0] * MULTIPLY_ADD_WORK;
    site->scratch_elements = 2 * shape_size(&site->out);
}

/* What follows the n * n factors, in n doubles each. Rows and columns are as LAPACK sees them. */
enum {
    PIVOTS,
    ROW_SCALES,
    COLUMN_SCALES,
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

static void run_factors(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const int64_t n = call->site->in[0].dim[0];
    double *factors = call->out;
    convert_elements(BL_F64, factors, real, call->in[0], n * n);
    if (first_outside(BL_F64, factors, n * n, -DBL_MAX, DBL_MAX) >= 0 || !has_room(call)) {
        factors[0] = NAN;
        return;
    }
    dense_equilibrate((int)n, factors, factors + appendix(n, ROW_SCALES),
                      factors + appendix(n, COLUMN_SCALES));
    dense_lu((int)n, factors, (int *)(factors + appendix(n, PIVOTS)));
    for (int64_t i = 0; i < n && !isnan(factors[0]); i++)
        if (fabs(factors[i * n + i]) <= 4 * dtype_epsilon(real) * largest_update(factors, n, i)) {
            complain(call, "solve or logdet is singular", i);
            factors[0] = NAN;
        }
}

static const node *require_square(bl_graph *graph, bl_value a, const char *caller)
{
    const node *matrix = graph_require(graph, a, caller);
    if (matrix && (matrix->shape.rank != 2 || matrix->shape.dim[0] != matrix->shape.dim[1]))
        graph_fail(graph, BL_BAD_SHAPE, "%s: %s is not a square matrix", caller,
                   node_print(graph, matrix).text);
    return graph_usable(graph) ? matrix : NULL;
}

/* It holds doubles whatever the graph's type, and is large enough to be aligned for them. */
static bl_value factors_of(bl_graph *graph, bl_value a)
{
    static const op_def op = {.name = "lu", .run = run_factors};
    const int64_t n = bl_dim(graph, a, 0);
    const int64_t width =
        larger(n + APPENDICES, 8) * (int64_t)(sizeof(double) / dtype_bytes(graph->real));
    return graph_add(
        graph, &(node){.op = &op, .arity = 1, .operand = {id_of(a)}, .shape = {2, {n, width}}});
}

static void run_solve(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const int64_t n = call->site->out.dim[0];
    const int64_t count = call->site->out.dim[1];
    const double *factors = call->in[1];
    if (isnan(factors[0])) {
        for (int64_t i = 0; i < n * count; i++)
            store_element(real, call->out, i, NAN);
        return;
    }
    const bool transposed = !call->site->attribute[0];
    const double *before = factors + appendix(n, transposed ? COLUMN_SCALES : ROW_SCALES);
    const double *after = factors + appendix(n, transposed ? ROW_SCALES : COLUMN_SCALES);
    double *right = call->scratch;
    for (int64_t i = 0; i < n * count; i++)
        right[i % count * n + i / count] = before[i / count] * element_at(real, call->in[2], i);
    dense_lu_solve((int)n, factors, (const int *)(factors + appendix(n, PIVOTS)), transposed,
                   (int)count, right);
    for (int64_t i = 0; i < n * count; i++)
        store_element(real, call->out, i, after[i / count] * right[i % count * n + i / count]);
}

static bl_value solve_vjp(bl_graph *graph, const vjp_args *args);

/* With the matrix `a`, or with its transpose. */
static bl_value solve(bl_graph *graph, bl_value a, bool transposed, bl_value b)
{
    static const op_def op = {
        .name = "solve", .vjp = solve_vjp, .plan = plan_cubic, .run = run_solve};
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
    const bl_value back = solve(graph, args->operand[0], !transposed, args->cotangent);
    if (args->which == 2)
        return back;
    const bl_value outer = bl_matmul(graph, bl_neg(graph, back), bl_transpose(graph, args->output));
    return transposed ? bl_transpose(graph, outer) : outer;
}

bl_value bl_solve(bl_graph *graph, bl_value a, bl_value b)
{
    const node *matrix = require_square(graph, a, "solve");
    const node *right = graph_require(graph, b, "solve");
    if (!matrix || !right)
        return BL_NONE;
    if (right->shape.rank > 2 || right->shape.dim[0] != matrix->shape.dim[0])
        return graph_fail(graph, BL_BAD_SHAPE,
                          "solve: %s is no vector or matrix with the rows of %s",
                          node_print(graph, right).text, node_print(graph, matrix).text);
    return reshape_to(graph,
                      solve(graph, a, false, right->shape.rank == 1 ? as_column(graph, b) : b),
                      &right->shape);
}

static void run_logdet(const op_call *call)
{
    const int64_t n = call->site->in[0].dim[0];
    const double *factors = call->in[1];
    const int *pivots = (const int *)(factors + appendix(n, PIVOTS));
    double sum = factors[0] * 0;
    bool is_negative = false;
    for (int64_t i = 0; i < n && !isnan(sum); i++) {
        sum += log(fabs(factors[i * n + i])) - log(factors[appendix(n, ROW_SCALES) + i]) -
               log(factors[appendix(n, COLUMN_SCALES) + i]);
        is_negative ^= (factors[i * n + i] < 0) != (pivots[i] != i + 1);
    }
    if (is_negative && call->failure->status == BL_OK)
        fail(call->failure, BL_LINEAR_SOLVE_FAILED,
             "the matrix %s given to logdet has a negative determinant",
             shape_print(&call->site->in[0]).text);
    store_element(call->kernels->real, call->out, 0, is_negative ? NAN : sum);
}

static bl_value identity(bl_graph *graph, int64_t n)
{
    return bl_equal(graph, as_column(graph, counting(graph, n)), counting(graph, n));
}

static bl_value logdet_vjp(bl_graph *graph, const vjp_args *args)
{
    const bl_value a = args->operand[0];
    if (args->which == 1)
        return BL_NONE;
    return chain(graph, args->cotangent,
                 solve(graph, a, true, identity(graph, bl_dim(graph, a, 0))));
}

bl_value bl_logdet(bl_graph *graph, bl_value a)
{
    static const op_def op = {.name = "logdet", .vjp = logdet_vjp, .run = run_logdet};
    if (!require_square(graph, a, op.name))
        return BL_NONE;
    return graph_add(
        graph, &(node){.op = &op, .arity = 2, .operand = {id_of(a), id_of(factors_of(graph, a))}});
}

static void run_cholesky(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const int64_t n = call->site->out.dim[0];
    double *factor = call->scratch;
    convert_elements(BL_F64, factor, real, call->in[0], n * n);
    const int block = has_room(call) ? dense_upper_cholesky((int)n, factor) : 1;
    if (block > 0)
        complain(call, "cholesky is not positive definite", block - 1);
    for (int64_t i = 0; i < n * n; i++)
        store_element(real, call->out, i, block > 0 ? NAN : i % n > i / n ? 0 : factor[i]);
}

/* L^-T P L^-1, where P is the lower triangle of L' times the cotangent, with half its diagonal. */
static bl_value cholesky_vjp(bl_graph *graph, const vjp_args *args)
{
    const bl_value factor = args->output;
    const bl_value index = counting(graph, bl_dim(graph, factor, 0));
    const bl_value mask = bl_add(graph, bl_less(graph, index, as_column(graph, index)),
                                 bl_scale(graph, 0.5, identity(graph, bl_size(graph, index))));
    const bl_value inner =
        bl_mul(graph, mask, bl_matmul(graph, bl_transpose(graph, factor), args->cotangent));
    return solve(graph, factor, true, bl_transpose(graph, solve(graph, factor, true, inner)));
}

bl_value bl_cholesky(bl_graph *graph, bl_value a)
{
    static const op_def op = {
        .name = "cholesky", .vjp = cholesky_vjp, .plan = plan_cubic, .run = run_cholesky};
    const node *matrix = require_square(graph, a, op.name);
    if (!matrix)
        return BL_NONE;
    const bl_value symmetric = bl_scale(graph, 0.5, bl_add(graph, a, bl_transpose(graph, a)));
    return graph_add(
        graph,
        &(node){.op = &op, .arity = 1, .operand = {id_of(symmetric)}, .shape = matrix->shape});
}
