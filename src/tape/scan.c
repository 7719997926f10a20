/* Closes a step into a scan. As on the tape, all that no step changes is hoisted out of it. */
#include "tape/scan.h"

#include "core/memory.h"
#include "ops/ops.h"
#include "ops/rewrite.h"
#include "ops/sparse.h"

#include <bilevel/scan.h>

#include <inttypes.h>
#include <stdlib.h>

enum {
    WORK_OF_AN_OP = 4 /* beside its elements: within a step, each waits for the one before */
};

static const op_def op_state = {.name = "scan_state", .is_anchor = true};
static const op_def op_row = {.name = "scan_row", .is_anchor = true};
static const op_def op_scan = {.name = "scan", .vjp = scan_vjp, .is_scan = true};

/* The scan's own rule takes these pairs. */
static bl_value part_vjp(bl_graph *graph, const vjp_args *args)
{
    return tuple_of(graph, (value_list){2, (bl_value[]){args->output, args->cotangent}});
}

static const op_def op_part = {.name = "scan", .vjp = part_vjp, .is_part = true};

static bl_value step_input(bl_graph *graph, const op_def *op, bl_value of)
{
    const node *whole = graph_require(graph, of, op->name);
    int first = 0;
    if (!whole || (op == &op_row && !graph_axis(graph, whole, &first, op->name)))
        return BL_NONE;
    return graph_add(
        graph, &(node){.op = op,
                       .arity = 1,
                       .operand = {id_of(of)},
                       .shape = op == &op_row ? shape_without(&whole->shape, 0) : whole->shape,
                       .attribute = {graph->node_count},
                       .label_limit = op == &op_row ? whole->label_limit : 0,
                       .roles = ROLE_SCAN});
}

bl_value bl_scan_state(bl_graph *graph, bl_value start)
{
    return step_input(graph, &op_state, start);
}

bl_value bl_scan_row(bl_graph *graph, bl_value sequence)
{
    return step_input(graph, &op_row, sequence);
}

static bl_value slot_like(bl_graph *graph, const shape *of, int32_t index)
{
    return graph_add(
        graph, &(node){.op = &op_slot, .shape = *of, .attribute = {index}, .roles = ROLE_SCAN});
}

bl_value scan_slot(bl_graph *graph, const node *scan, int32_t index)
{
    const shape *whole = &node_at(graph, operand_at(graph, scan, index))->shape;
    const bool is_row = index >= scan->attribute[SCAN_STATES] && slot_varies(scan, index);
    const shape of = is_row ? shape_without(whole, 0) : *whole;
    return slot_like(graph, &of, index);
}

bl_value scan_last(bl_graph *graph, bl_value scan, int32_t state)
{
    const node *whole = graph_require(graph, scan, "scan");
    if (!whole)
        return BL_NONE;
    return graph_add(graph, &(node){.op = &op_part,
                                    .arity = 1,
                                    .operand = {id_of(scan)},
                                    .shape = node_at(graph, operand_at(graph, whole, state))->shape,
                                    .attribute = {[PART_SOURCE] = state}});
}

/* No two stacks hold the same numbers, and none holds those of an operand. */
bl_value scan_stack(bl_graph *graph, bl_value scan, bl_value inner)
{
    const node *whole = graph_require(graph, scan, "scan");
    const node *row = graph_require(graph, inner, "scan");
    if (!whole || !row)
        return BL_NONE;
    const int64_t steps = whole->attribute[SCAN_STEPS];
    int64_t dim[BL_MAX_RANK + 1] = {steps};
    memcpy(dim + 1, row->shape.dim, sizeof row->shape.dim);
    shape all;
    if (!graph_shape(graph, row->shape.rank + 1, dim, "scan", &all))
        return BL_NONE;
    for (; row->op->is_view && row->op->vjp; row = graph_find(graph, inner))
        inner = operand_of(graph, row, 0);
    if (row->op == &op_scalar)
        return broadcast_to(graph, inner, &all);
    if (row->op == &op_slot && row->attribute[0] >= whole->attribute[SCAN_STATES]) {
        const bl_value operand = value_of(graph, operand_at(graph, whole, row->attribute[0]));
        const shape one = shape_without(&all, 0);
        return slot_varies(whole, row->attribute[0])
                   ? reshape_to(graph, operand, &all)
                   : broadcast_to(graph, reshape_to(graph, operand, &one), &all);
    }
    const bl_value flat =
        graph_add(graph, &(node){.op = &op_part,
                                 .arity = 1,
                                 .operand = {id_of(scan)},
                                 .shape = {2, {steps, shape_size(&row->shape)}},
                                 .attribute = {[PART_IS_STACK] = true, id_of(inner)}});
    return reshape_to(graph, flat, &all);
}

bl_value scan_again(bl_graph *graph, const node *scan, int64_t steps, tape_policy policy,
                    value_list operands)
{
    node again = *scan;
    again.roles = 0;
    again.operand[0] = id_of(tuple_of(graph, operands));
    again.attribute[SCAN_STEPS] = (int32_t)steps;
    again.attribute[SCAN_POLICY] = (int32_t)policy;
    return graph_add(graph, &again);
}

bool *mark_dependents(bl_graph *graph, value_list values)
{
    bool *marks = graph_usable(graph) ? allocate_zeroed(graph->node_count, sizeof *marks) : NULL;
    if (!marks) {
        graph_fail(graph, BL_NO_MEMORY, "out of memory");
        return NULL;
    }
    node_id first = graph->node_count;
    for (int32_t i = 0; i < values.count; i++) {
        marks[id_of(values.at[i])] = true;
        first = (node_id)smaller(first, id_of(values.at[i]));
    }
    for (node_id id = first; id < graph->node_count; id++)
        for (int i = 0; i < node_at(graph, id)->arity && !is_step_input(node_at(graph, id)); i++)
            marks[id] |= marks[node_at(graph, id)->operand[i]];
    return marks;
}

typedef struct closure {
    value_array open;     /* the states, the rows and what is hoisted */
    value_array operands; /* and for each of those, the scan's operand */
    value_array slots;
    value_array roots; /* the next states, then the outputs */
    value_array closed;
    int32_t states;
    int32_t depth; /* of the scans within the step */
    double work;
} closure;

/* A state that no step changes is its start, and needs no carrying. */
static void list_states(bl_graph *graph, const scan_draft *draft, closure *made)
{
    value_array idle = {0};
    value_array starts = {0};
    value_array roots = {0};
    for (int32_t i = 0; i < draft->states.count && graph_usable(graph); i++) {
        const bl_value state = draft->states.at[i];
        const bool is_idle = draft->next.at[i] == state;
        values_push(graph, is_idle ? &idle : &made->open, state);
        values_push(graph, is_idle ? &starts : &made->operands,
                    operand_of(graph, graph_find(graph, state), 0));
        values_append(graph, &roots, (value_list){!is_idle, draft->next.at + i});
    }
    made->states = made->open.count;
    values_append(graph, &roots, list_of(&draft->outputs));
    rewrite_all(graph, list_of(&roots), list_of(&idle), starts.at, &made->roots);
    values_free(&idle);
    values_free(&starts);
    values_free(&roots);
}

/* Also measures the step. */
static void hoist(bl_graph *graph, closure *made)
{
    value_array boundary = {0};
    bool *varies = mark_dependents(graph, list_of(&made->open));
    for (node_id id = 0; varies && id < end_of(list_of(&made->roots)); id++) {
        const node *at = node_at(graph, id);
        made->work += varies[id] ? (double)stored_size(at) + WORK_OF_AN_OP + scan_work(at) : 0;
        if (varies[id] && at->op->is_scan)
            made->depth = (int32_t)larger(made->depth, at->attribute[SCAN_DEPTH]);
    }
    if (varies)
        graph_boundary(graph, list_of(&made->roots), varies, &boundary);
    for (int32_t i = 0; i < boundary.count; i++)
        if (graph_find(graph, boundary.at[i])->op != &op_scalar) {
            values_push(graph, &made->open, boundary.at[i]);
            values_push(graph, &made->operands, boundary.at[i]);
        }
    values_free(&boundary);
    free(varies);
}

static bl_value close_step(bl_graph *graph, const scan_draft *draft, closure *made)
{
    list_states(graph, draft, made);
    for (int32_t i = 0; i < draft->rows.count && graph_usable(graph); i++) {
        values_push(graph, &made->open, draft->rows.at[i]);
        values_push(graph, &made->operands,
                    operand_of(graph, graph_find(graph, draft->rows.at[i]), 0));
    }
    hoist(graph, made);
    const int32_t depth = made->depth + 1;
    if (depth > BL_MAX_SCAN_DEPTH && draft->policy == TAPE_AUTO)
        graph_fail(graph, BL_TOO_LARGE, "scans may be nested %d deep", BL_MAX_SCAN_DEPTH);
    for (int32_t i = 0; i < made->open.count && graph_usable(graph); i++)
        values_push(graph, &made->slots,
                    slot_like(graph, &graph_find(graph, made->open.at[i])->shape, i));
    rewrite_all(graph, list_of(&made->roots), list_of(&made->open), made->slots.at, &made->closed);
    if (made->operands.count == 0)
        values_push(graph, &made->operands, bl_scalar(graph, 0));
    if (!graph_usable(graph))
        return BL_NONE;
    const bl_value next = tuple_of(graph, (value_list){made->states, made->closed.at});
    const node scan = {.op = &op_scan,
                       .arity = 1,
                       .number = made->work,
                       .attribute = {[SCAN_NEXT] = id_of(next),
                                     [SCAN_STATES] = made->states,
                                     [SCAN_SEQUENCES] = draft->rows.count,
                                     [SCAN_IS_BACKWARD] = draft->is_backward,
                                     [SCAN_DEPTH] = depth}};
    return scan_again(graph, &scan, draft->steps, draft->policy, list_of(&made->operands));
}

void scan_close(bl_graph *graph, scan_draft *draft, value_array *results)
{
    closure made = {0};
    const bl_value scan = graph_usable(graph) ? close_step(graph, draft, &made) : BL_NONE;
    for (int32_t i = 0, carried = 0; i < draft->states.count && graph_usable(graph); i++)
        values_push(graph, results,
                    draft->next.at[i] == draft->states.at[i]
                        ? operand_of(graph, graph_find(graph, draft->states.at[i]), 0)
                        : scan_last(graph, scan, carried++));
    for (int32_t i = made.states; i < made.closed.count && graph_usable(graph); i++)
        values_push(graph, results, scan_stack(graph, scan, made.closed.at[i]));
    value_array *const owned[] = {&made.open,   &made.operands, &made.slots,
                                  &made.roots,  &made.closed,   &draft->states,
                                  &draft->next, &draft->rows,   &draft->outputs};
    for (size_t i = 0; i < sizeof owned / sizeof(value_array *); i++)
        values_free(owned[i]);
}

static void take_input(bl_graph *graph, scan_draft *draft, const bl_value *inputs, int index)
{
    const node *input = graph_require(graph, inputs[index], "scan");
    if (!input)
        return;
    for (int i = 0; i < index; i++)
        if (inputs[i] == inputs[index])
            graph_fail(graph, BL_BAD_ARGUMENT, "scan: inputs %d and %d are the same", i, index);
    if (input->op != &op_state && input->op != &op_row)
        graph_fail(graph, BL_BAD_ARGUMENT,
                   "scan: input %d is from neither bl_scan_state nor bl_scan_row", index);
    else if (input->op == &op_row && bl_dim(graph, operand_of(graph, input, 0), 0) != draft->steps)
        graph_fail(graph, BL_BAD_SHAPE,
                   "scan: the sequence %s does not have a row for each of %" PRId64 " steps",
                   node_print(graph, node_at(graph, input->operand[0])).text, draft->steps);
    values_push(graph, input->op == &op_state ? &draft->states : &draft->rows, inputs[index]);
}

static void take_output(bl_graph *graph, scan_draft *draft, bl_value value, int index)
{
    const node *output = graph_require(graph, value, "scan");
    const bool is_next = index < draft->states.count;
    const node *state = output && is_next ? graph_find(graph, draft->states.at[index]) : NULL;
    if (output && output->is_sparse)
        refuse_sparse(graph, "scan", output);
    if (state && !shape_equal(&state->shape, &output->shape))
        graph_fail(graph, BL_BAD_SHAPE, "scan: state %d starts as %s, but the step makes it %s",
                   index, shape_print(&state->shape).text, shape_print(&output->shape).text);
    values_push(graph, is_next ? &draft->next : &draft->outputs, value);
}

bl_status bl_scan(bl_graph *graph, int64_t steps, bl_direction direction, int input_count,
                  const bl_value *inputs, int output_count, const bl_value *outputs,
                  bl_value *results)
{
    scan_draft draft = {.steps = steps, .is_backward = direction == BL_BACKWARD};
    value_array made = {0};
    if (!outputs || !results || output_count < 1 || input_count < 0 || (!inputs && input_count))
        graph_fail(graph, BL_BAD_ARGUMENT, "scan: an array is null, or there is no output");
    else if (steps < 1 || steps > MAX_DIM)
        graph_fail(graph, BL_BAD_ARGUMENT, "scan: %" PRId64 " steps are outside 1 to %" PRId64,
                   steps, MAX_DIM);
    else if (direction != BL_FORWARD && direction != BL_BACKWARD)
        graph_fail(graph, BL_BAD_ARGUMENT, "scan: there is no direction %d", (int)direction);
    for (int i = 0; inputs && i < input_count && graph_usable(graph); i++)
        take_input(graph, &draft, inputs, i);
    if (output_count < draft.states.count)
        graph_fail(graph, BL_BAD_ARGUMENT, "scan: %d states need as many outputs, but there are %d",
                   draft.states.count, output_count);
    for (int i = 0; outputs && i < output_count && graph_usable(graph); i++)
        take_output(graph, &draft, outputs[i], i);
    scan_close(graph, &draft, &made);
    if (graph)
        graph->has_scans = true;
    for (int i = 0; results && i < output_count; i++)
        results[i] = i < made.count && graph_usable(graph) ? made.at[i] : BL_NONE;
    values_free(&made);
    return bl_graph_status(graph);
}
