/* Ops and helpers that derivative rules and solvers use, beyond the public ones. */
#ifndef BILEVEL_OPS_OPS_H
#define BILEVEL_OPS_OPS_H

#include "core/reals.h"
#include "ops/facts.h"

#include <bilevel/ops.h>

#include <string.h>

extern const op_def op_broadcast, op_gather, op_hypot, op_max, op_minibatch, op_permute, op_relu,
    op_slice, op_sum;

/* The work of one multiply-add in a product, where an element of an element-wise op is 1. */
#define MULTIPLY_ADD_WORK 0.25

/* A node that applies an element-wise op, with operands broadcast and constants folded. */
bl_value elementwise(bl_graph *graph, const op_def *op, int arity, const bl_value *operands);
void plan_elementwise(op_site *site);
void run_elementwise(const op_call *call);

/* Fills the site's loop nest from each operand's stride along each axis of the result. */
void plan_loops(op_site *site, int64_t stride[MAX_OPERANDS][BL_MAX_RANK]);

#define ELEMENTWISE_OP(op_name, map, rule, facts_rule)                                         \
    {                                                                                          \
        .name = (op_name), .vjp = (rule), .structure = (facts_rule), .plan = plan_elementwise, \
        .run = run_elementwise, .is_elementwise = true, .function = (map),                     \
        .takes_sparse = (map) == MAP_NEG || (map) == MAP_ADD || (map) == MAP_SUB ||            \
                        (map) == MAP_MUL || (map) == MAP_DIV                                   \
    }

/* Whether every element of `value` is the one constant, which is then stored in `number`. */
bool is_uniform(const bl_graph *graph, bl_value value, double *number);
bool is_all(const bl_graph *graph, bl_value value, double number);

/* a * b, but 0 wherever either is 0. As the product of the chain rule, it keeps an infinite or
 * undefined slope from spoiling a cotangent that does not depend on it. */
bl_value chain(bl_graph *graph, bl_value a, bl_value b);

/* `a` in the shape of a result that it also broadcast with `b`. */
bl_value broadcast_with(bl_graph *graph, bl_value a, bl_value b, const char *caller);

bl_value broadcast_to(bl_graph *graph, bl_value a, const shape *to);
bl_value reshape_to(bl_graph *graph, bl_value a, const shape *to);

/* Undoes broadcasting: sums `a` down to a shape that broadcasts to its own. */
bl_value sum_to(bl_graph *graph, bl_value a, const shape *to);

/* Whether `a` is a matrix that is stored the other way round. */
bool is_transposed(const bl_graph *graph, bl_value a);

/* Whether permuting the axes of a shape changes the order of its elements. */
bool moves_elements(const shape *of, const int *axes);

/* New zeros that the builder does not fold away, to differentiate by. */
bl_value opaque_zeros(bl_graph *graph, const shape *of);

/* The whole numbers from 0 to below `count`. */
bl_value counting(bl_graph *graph, int64_t count);

/* `a` with a last axis of length 1 added. */
bl_value as_column(bl_graph *graph, bl_value a);

/* Whether `a` is a sparse matrix, or an expression in one. */
static inline bool is_sparse(const bl_graph *graph, bl_value a)
{
    const node *found = graph_find(graph, a);
    return found && found->is_sparse;
}

/* Whether `a` is a product of two dense matrices, which it then lists. */
bool split_product(bl_graph *graph, bl_value a, bl_value factors[2]);

/* (c y) y as c (y y), whose structure shows that it is convex; or BL_NONE for any other product. */
bl_value as_weighted_square(bl_graph *graph, bl_value a, bl_value b);

/* The product of two matrices, of which one is sparse. */
bl_value sparse_product(bl_graph *graph, bl_value a, bl_value b);

/* bl_gather with any whole numbers for the rows. */
bl_value gather(bl_graph *graph, bl_value a, bl_value rows);

/* Around a pullback, for values that all processes have alike; see across.c. */
bl_value share_of_seed(bl_graph *graph, bl_value seed);
bl_value sum_of_shares(bl_graph *graph, bl_value share);

/* Fills a call's rows of its result with zeros. */
static inline void clear_result(const op_call *call)
{
    size_t elements = (size_t)share_of(call, shape_size(&call->site->out));
    memset(call->out, 0, elements * dtype_bytes(call->kernels->real));
}

static inline const shape *operand_shape(const bl_graph *graph, const vjp_args *args)
{
    return &node_at(graph, args->node->operand[args->which])->shape;
}

/* `term`, summed down to the shape of the operand that a rule is asked about. */
static inline bl_value to_operand(bl_graph *graph, const vjp_args *args, bl_value term)
{
    return sum_to(graph, term, operand_shape(graph, args));
}

#endif
