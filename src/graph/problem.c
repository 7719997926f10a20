/* Declaring a bi-level problem: its variables, objectives, bounds and schedules. */
#include "graph/graph.h"

#include <bilevel/ops.h>

enum {
    FIXED = ROLE_DATA | ROLE_CONSTANT
};

/* Whether `value` exists and depends on no input outside `allowed`. */
static bool depends_within(bl_graph *graph, bl_value value, unsigned allowed, const char *what)
{
    const node *found = graph_require(graph, value, what);
    unsigned others = found ? found->roles & ~allowed : 0;
    if (others)
        graph_fail(graph, BL_BAD_ARGUMENT, "%s may not depend on %s", what,
                   others & ROLE_LOWER   ? "y"
                   : others & ROLE_UPPER ? "x"
                                         : "the step number");
    return graph_usable(graph);
}

static bl_value as_scalar(bl_graph *graph, bl_value value, unsigned allowed, const char *what)
{
    if (!depends_within(graph, value, allowed, what))
        return BL_NONE;
    if (bl_size(graph, value) != 1)
        return graph_fail(graph, BL_BAD_SHAPE, "%s must have one element, but is %s; sum it", what,
                          node_print(graph, graph_find(graph, value)).text);
    return bl_reshape(graph, value, 0, NULL);
}

static bl_value add_variable(bl_graph *graph, input_role role, const char *name, bl_value start)
{
    bl_value variable = graph_add_input(graph, role, name, &graph_find(graph, start)->shape, 0);
    if (variable != BL_NONE) {
        graph->inputs[graph->input_count - 1].start = start;
        graph->problem_revision++;
    }
    return variable;
}

bl_value bl_upper(bl_graph *graph, const char *name, bl_value start)
{
    if (!depends_within(graph, start, FIXED, "the start of x"))
        return BL_NONE;
    return add_variable(graph, ROLE_UPPER, name, start);
}

bl_value bl_lower(bl_graph *graph, const char *name, bl_value start)
{
    if (!depends_within(graph, start, FIXED | ROLE_UPPER, "the start of y"))
        return BL_NONE;
    return add_variable(graph, ROLE_LOWER, name, start);
}

bl_status bl_set_objectives(bl_graph *graph, bl_value upper, bl_value lower)
{
    upper = as_scalar(graph, upper, FIXED | ROLE_UPPER | ROLE_LOWER, "F");
    lower = as_scalar(graph, lower, FIXED | ROLE_UPPER | ROLE_LOWER, "f");
    TRY(bl_graph_status(graph));
    graph->problem.upper = upper;
    graph->problem.lower = lower;
    graph->problem_revision++;
    return BL_OK;
}

static void check_bound(bl_graph *graph, const graph_input *variable, bl_value bound)
{
    unsigned allowed = variable->role == ROLE_UPPER ? FIXED : FIXED | ROLE_UPPER;
    if (bound == BL_NONE || !depends_within(graph, bound, allowed, "a bound"))
        return;
    const node *whole = graph_find(graph, variable->value);
    const node *part = graph_find(graph, bound);
    if (!shape_covers(&whole->shape, &part->shape))
        graph_fail(graph, BL_BAD_SHAPE, "bounds: %s does not broadcast to %s",
                   node_print(graph, part).text, node_print(graph, whole).text);
}

bl_status bl_set_bounds(bl_graph *graph, bl_value variable, bl_value low, bl_value high)
{
    graph_input *input =
        graph_require_input(graph, variable, ROLE_UPPER | ROLE_LOWER, "bounds", "a variable");
    if (!input)
        return bl_graph_status(graph);
    check_bound(graph, input, low);
    check_bound(graph, input, high);
    TRY(bl_graph_status(graph));
    input->low = low;
    input->high = high;
    graph->problem_revision++;
    return BL_OK;
}

bl_value bl_step_number(bl_graph *graph)
{
    if (!graph_usable(graph))
        return BL_NONE;
    if (graph->problem.step_number == BL_NONE)
        graph->problem.step_number = graph_add_input(graph, ROLE_STEP, "k", &(shape){0}, 0);
    return graph->problem.step_number;
}

bl_status bl_set_schedule(bl_graph *graph, bl_schedule which, bl_value value)
{
    if ((unsigned)which >= SCHEDULE_COUNT)
        graph_fail(graph, BL_BAD_ARGUMENT, "there is no schedule number %d", (int)which);
    value = as_scalar(graph, value, FIXED | ROLE_UPPER | ROLE_STEP, "a schedule");
    TRY(bl_graph_status(graph));
    graph->problem.schedule[which] = value;
    graph->problem_revision++;
    return BL_OK;
}
