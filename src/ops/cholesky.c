/* Cholesky's factor, in double whatever the graph's type. LAPACK goes by columns, so the lower
 * triangle is its upper one. */
#include "kernels/blas.h"
#include "kernels/dense.h"
#include "ops/matrices.h"

/* A factor starts with a positive number. One that failed starts with this less its mark. */
enum {
    MARK_ORIGIN = NO_ROOM - 1
};

static void report_cholesky(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const int64_t n = side_in(call->site);
    for (int64_t member = 0, members = members_in(call); member < members; member++) {
        void *factor = result_member(call, member);
        const double first = element_at(real, factor, 0);
        if (!(first < 0))
            continue;
        report_mark(call, member, "cholesky is not positive definite",
                    MARK_ORIGIN - (int64_t)first);
        for (int64_t i = 0; i < n * n; i++)
            store_element(real, factor, i, NAN);
    }
}

static void run_cholesky(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const int64_t n = side_in(call->site);
    const bool has_room = blas_has_room();
    double *factor = call->scratch;
    for (int64_t member = 0, members = members_in(call); member < members; member++) {
        convert_elements(BL_F64, factor, real, operand_member(call, 0, member), n * n);
        const int mark = has_room ? dense_upper_cholesky((int)n, factor) - 1 : NO_ROOM;
        if (mark != UNMARKED)
            factor[0] = MARK_ORIGIN - mark;
        void *out = result_member(call, member);
        for (int64_t i = 0; i < n * n; i++)
            store_element(real, out, i, i % n > i / n ? 0 : factor[i]);
    }
    if (call->site->kind == ROWS_NONE)
        report_cholesky(call);
}

static void review_cholesky(const op_call *call)
{
    copy_operand(call);
    report_cholesky(call);
}

static bl_value review_vjp(bl_graph *graph, const vjp_args *args)
{
    (void)graph;
    return args->cotangent;
}

static const op_def op_cholesky_review = {
    .name = "cholesky review", .vjp = review_vjp, .run = review_cholesky};

/* L^-T P L^-1, where P is the lower triangle of L' times the cotangent, with half its diagonal. */
static bl_value cholesky_vjp(bl_graph *graph, const vjp_args *args)
{
    const bl_value factor = reviewed(graph, &op_cholesky_review, args->output);
    const bl_value index = counting(graph, shape_last(&args->node->shape));
    const bl_value mask =
        bl_add(graph, bl_less(graph, index, as_column(graph, index)),
               bl_scale(graph, 0.5, identity_matrix(graph, bl_size(graph, index))));
    const bl_value inner =
        bl_mul(graph, mask, bl_matmul(graph, bl_transpose(graph, factor), args->cotangent));
    return solve_each(graph, factor, true,
                      bl_transpose(graph, solve_each(graph, factor, true, inner)));
}

/* It has no structure rule: like sqrt, it is not smooth at the edge of its domain. */
bl_value bl_cholesky(bl_graph *graph, bl_value a)
{
    static const op_def op = {
        .name = "cholesky", .vjp = cholesky_vjp, .plan = plan_with_copy, .run = run_cholesky};
    const node *matrix = require_square(graph, a, op.name);
    if (!matrix)
        return BL_NONE;
    const bl_value symmetric = bl_scale(graph, 0.5, bl_add(graph, a, bl_transpose(graph, a)));
    const node result = {
        .op = &op, .arity = 1, .operand = {id_of(symmetric)}, .shape = matrix->shape};
    return reviewed(graph, &op_cholesky_review, graph_add(graph, &result));
}
