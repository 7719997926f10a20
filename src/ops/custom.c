/* Ops that users supply as C functions. */
#include "ops/ops.h"

#include <stdlib.h>
#include <string.h>

typedef struct custom_op {
    owned_op head;
    bl_custom_run run;
    bl_custom_rule rule;
    void *user;
    char name[];
} custom_op;

static void run_custom(const op_call *call)
{
    const custom_op *custom = (const custom_op *)call->site->op;
    custom->run(call->in, call->out, custom->user);
}

static bl_value custom_vjp(bl_graph *graph, const vjp_args *args)
{
    const custom_op *custom = (const custom_op *)args->node->op;
    if (!custom->rule)
        return graph_fail(graph, BL_BAD_ARGUMENT, "%s has no derivative rule", custom->name);
    bl_value cotangent = custom->rule(graph, args->which, args->operand, args->output,
                                      args->cotangent, custom->user);
    const node *built = cotangent != BL_NONE ? graph_require(graph, cotangent, custom->name) : NULL;
    if (built && !shape_equal(&built->shape, operand_shape(graph, args)))
        return graph_fail(graph, BL_BAD_SHAPE, "%s: the rule gave %s for operand %d, which is %s",
                          custom->name, shape_print(&built->shape).text, args->which,
                          shape_print(operand_shape(graph, args)).text);
    return cotangent;
}

/* One definition for each op, so that equal uses of it merge. */
static const op_def *define(bl_graph *graph, const char *name, const custom_op *wanted)
{
    for (const owned_op *known = graph->owned_ops; known; known = known->next) {
        const custom_op *custom = (const custom_op *)known;
        if (custom->run == wanted->run && custom->rule == wanted->rule &&
            custom->user == wanted->user)
            return &known->op;
    }
    size_t name_bytes = strlen(name) + 1;
    custom_op *custom = malloc(sizeof *custom + name_bytes);
    if (!custom)
        return NULL;
    *custom = *wanted;
    memcpy(custom->name, name, name_bytes);
    custom->head =
        (owned_op){{.name = custom->name, .vjp = custom_vjp, .run = run_custom}, graph->owned_ops};
    graph->owned_ops = &custom->head;
    return &custom->head.op;
}

bl_value bl_custom(bl_graph *graph, const char *name, bl_custom_run run, bl_custom_rule rule,
                   void *user, int count, const bl_value *operands, int rank, const int64_t *dim)
{
    if (!name || !run || !operands || count < 1 || count > MAX_OPERANDS)
        return graph_fail(graph, BL_BAD_ARGUMENT,
                          "a custom op needs a name, a function and 1 to %d operands",
                          MAX_OPERANDS);
    node result = {.arity = count};
    if (!graph_shape(graph, rank, dim, name, &result.shape))
        return BL_NONE;
    for (int i = 0; i < count; i++) {
        if (!graph_require(graph, operands[i], name))
            return BL_NONE;
        result.operand[i] = id_of(operands[i]);
    }
    result.op = define(graph, name, &(custom_op){.run = run, .rule = rule, .user = user});
    return result.op ? graph_add(graph, &result) : graph_fail(graph, BL_NO_MEMORY, "out of memory");
}
