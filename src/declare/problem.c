/* Declaring a bi-level problem: its variables, objectives, constraints and steps. */
#include "core/memory.h"
#include "graph/graph.h"

#include <bilevel/ops.h>

#include <math.h>
#include <string.h>

enum {
    FIXED = ROLE_DATA | ROLE_CONSTANT | ROLE_SETTING,
    OBJECTIVE = FIXED | ROLE_UPPER | ROLE_LOWER | ROLE_STEP
};

/* Whether `value` exists and depends on no input outside `allowed`. */
static bool depends_within(bl_graph *graph, bl_value value, unsigned allowed, const char *what)
{
    const node *found = graph_require(graph, value, what);
    unsigned others = found ? found->roles & ~allowed : 0;
    if (others)
        graph_fail(graph, BL_BAD_ARGUMENT, "%s may not depend on %s", what,
                   others & ROLE_SCAN         ? "a scan's state or row; use its results"
                   : others & ROLE_LOWER      ? "y"
                   : others & ROLE_UPPER      ? "x"
                   : others & ROLE_MULTIPLIER ? "a multiplier"
                   : others & ROLE_STATE      ? "a state"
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
    if (variable == BL_NONE)
        return BL_NONE;
    graph_input *added = &graph->inputs[graph->input_count - 1];
    added->start = start;
    if (role != ROLE_STATE) {
        int64_t *size =
            role == ROLE_UPPER ? &graph->problem.upper_size : &graph->problem.lower_size;
        added->offset = *size;
        *size += bl_size(graph, variable);
    }
    graph->problem_revision++;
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

bl_value bl_state(bl_graph *graph, const char *name, bl_value start)
{
    if (!depends_within(graph, start, FIXED | ROLE_UPPER, "the start of a state"))
        return BL_NONE;
    return add_variable(graph, ROLE_STATE, name, start);
}

bl_status bl_set_objectives(bl_graph *graph, bl_value upper, bl_value lower)
{
    upper = as_scalar(graph, upper, OBJECTIVE | ROLE_MULTIPLIER, "F");
    lower = as_scalar(graph, lower, OBJECTIVE, "f");
    TRY(bl_graph_status(graph));
    graph->problem.upper = upper;
    graph->problem.lower = lower;
    graph->problem_revision++;
    return BL_OK;
}

static bl_status check_level(bl_graph *graph, bl_level level)
{
    if ((unsigned)level > BL_LOWER_LEVEL)
        graph_fail(graph, BL_BAD_ARGUMENT, "there is no level number %d", (int)level);
    return bl_graph_status(graph);
}

bl_status bl_maximize(bl_graph *graph, bl_level level)
{
    TRY(check_level(graph, level));
    graph->problem.maximizes[level] = true;
    graph->problem_revision++;
    return BL_OK;
}

bl_status bl_add_constraint(bl_graph *graph, bl_level level, const char *name, bl_value left,
                            bl_relation relation, bl_value right)
{
    if (!name || (unsigned)relation > BL_EQUAL_TO)
        graph_fail(graph, BL_BAD_ARGUMENT, "constraint: its name is null, or its relation unknown");
    const bl_value slack =
        relation == BL_AT_MOST ? bl_sub(graph, right, left) : bl_sub(graph, left, right);
    if (level == BL_UPPER_LEVEL)
        depends_within(graph, slack, FIXED | ROLE_UPPER | ROLE_LOWER | ROLE_MULTIPLIER,
                       "a constraint");
    else
        depends_within(graph, slack, FIXED | ROLE_UPPER | ROLE_LOWER, "a lower constraint");
    TRY(check_level(graph, level));
    constraint *all = grow(graph->constraints, &graph->constraint_capacity,
                           graph->constraint_count + 1, sizeof *all);
    graph->constraints = all ? all : graph->constraints;
    char *copy = all && name ? strdup(name) : NULL;
    if (!copy)
        return fail_memory(&graph->failure);
    all[graph->constraint_count++] =
        (constraint){copy, slack, level, relation == BL_EQUAL_TO, BL_NONE};
    graph->problem_revision++;
    return BL_OK;
}

const char *bl_constraint_name(const bl_graph *graph, int index)
{
    return graph && index >= 0 && index < graph->constraint_count ? graph->constraints[index].name
                                                                  : NULL;
}

int64_t bl_constraint_size(const bl_graph *graph, int index)
{
    return bl_constraint_name(graph, index) ? bl_size(graph, graph->constraints[index].slack) : -1;
}

int bl_constraint_index(const bl_graph *graph, const char *name)
{
    for (int index = 0; name && bl_constraint_name(graph, index); index++)
        if (strcmp(graph->constraints[index].name, name) == 0)
            return index;
    return -1;
}

bl_value bl_multiplier(bl_graph *graph, int index)
{
    if (!graph_usable(graph) || !bl_constraint_name(graph, index))
        return graph_fail(graph, BL_BAD_ARGUMENT, "multiplier: there is no constraint number %d",
                          index);
    constraint *one = &graph->constraints[index];
    const node *slack = graph_find(graph, one->slack);
    if (one->level != BL_LOWER_LEVEL || !(slack->roles & ROLE_LOWER))
        return graph_fail(graph, BL_BAD_ARGUMENT,
                          "multiplier: \"%.100s\" is not a lower constraint on y", one->name);
    if (one->multiplier == BL_NONE)
        one->multiplier = graph_add_input(graph, ROLE_MULTIPLIER, "multiplier", &slack->shape, 0);
    return one->multiplier;
}

bl_status bl_set_estimates(bl_graph *graph, bl_value upper, bl_value lower)
{
    if (upper != BL_NONE)
        upper = as_scalar(graph, upper, OBJECTIVE, "the estimate of F");
    if (lower != BL_NONE)
        lower = as_scalar(graph, lower, OBJECTIVE, "the estimate of f");
    TRY(bl_graph_status(graph));
    graph->problem.upper_estimate = upper;
    graph->problem.lower_estimate = lower;
    graph->problem_revision++;
    return BL_OK;
}

static void check_broadcasts(bl_graph *graph, bl_value value, unsigned allowed, const shape *to,
                             const char *what)
{
    if (depends_within(graph, value, allowed, what) &&
        !shape_covers(to, &graph_find(graph, value)->shape))
        graph_fail(graph, BL_BAD_SHAPE, "%s, %s, does not broadcast to %s", what,
                   node_print(graph, graph_find(graph, value)).text, shape_print(to).text);
}

/* Stores a changed declaration, unless an error sticks or its parts exclude each other. */
static bl_status declare(bl_graph *graph, const graph_input *changed)
{
    const bl_value *weight = changed->nonsmooth.weight;
    const char *conflict = NULL;
    if (changed->set.kind != SET_NONE && (changed->low || changed->high))
        conflict = "both bounds and a set";
    if (changed->nonsmooth.prox && (weight[BL_L1] || weight[BL_SUMSQ] || weight[BL_GROUP_L2]))
        conflict = "both a penalty and a prox of its own";
    if (weight[BL_GROUP_L2] && bl_size(graph, weight[BL_SUMSQ]) > 1)
        conflict = "a group penalty beside more than one weight on its squares";
    const node *variable = graph_find(graph, changed->value);
    if (conflict)
        graph_fail(graph, BL_BAD_ARGUMENT, "%s cannot have %s", node_print(graph, variable).text,
                   conflict);
    TRY(bl_graph_status(graph));
    graph->inputs[variable->attribute[0]] = *changed;
    graph->problem_revision++;
    return BL_OK;
}

/* Copies a variable's declaration, to be changed and then declared. */
static bl_status look_up(bl_graph *graph, bl_value variable, unsigned roles, const char *caller,
                         graph_input *copy)
{
    const char *expected = roles == ROLE_UPPER  ? "an upper variable"
                           : roles & ROLE_UPPER ? "a variable"
                                                : "a lower variable";
    const graph_input *input = graph_require_input(graph, variable, roles, caller, expected);
    *copy = input ? *input : (graph_input){0};
    return bl_graph_status(graph);
}

bl_status bl_set_bounds(bl_graph *graph, bl_value variable, bl_value low, bl_value high)
{
    graph_input changed;
    TRY(look_up(graph, variable, ROLE_UPPER | ROLE_LOWER, "bounds", &changed));
    unsigned allowed = changed.role == ROLE_UPPER ? FIXED : FIXED | ROLE_UPPER;
    const shape *full = &graph_find(graph, variable)->shape;
    if (low != BL_NONE)
        check_broadcasts(graph, low, allowed, full, "a bound");
    if (high != BL_NONE)
        check_broadcasts(graph, high, allowed, full, "a bound");
    changed.low = low;
    changed.high = high;
    return declare(graph, &changed);
}

bl_status bl_set_integer(bl_graph *graph, bl_value upper, bl_value which)
{
    graph_input changed;
    TRY(look_up(graph, upper, ROLE_UPPER | ROLE_LOWER, "integer", &changed));
    if (changed.role == ROLE_LOWER)
        return fail(
            &graph->failure, BL_BAD_ARGUMENT,
            "\"%.64s\" cannot be an integer: a lower level in whole numbers has no optimality "
            "conditions, so only upper variables may be",
            changed.name);
    changed.whole = which != BL_NONE ? which : bl_scalar(graph, 1);
    check_broadcasts(graph, changed.whole, FIXED, &graph_find(graph, upper)->shape,
                     "the choice of integers");
    return declare(graph, &changed);
}

static bl_status keep_within(bl_graph *graph, bl_value upper, convex_set set, const char *caller)
{
    graph_input changed;
    TRY(look_up(graph, upper, ROLE_UPPER, caller, &changed));
    if (set.kind == SET_CUSTOM && !set.project)
        graph_fail(graph, BL_BAD_ARGUMENT, "%s: the function is null", caller);
    if (set.kind != SET_CUSTOM && !(set.size > 0 && isfinite(set.size)))
        graph_fail(graph, BL_BAD_ARGUMENT, "%s: its size must be positive, not %g", caller,
                   set.size);
    changed.set = set;
    return declare(graph, &changed);
}

bl_status bl_set_ball(bl_graph *graph, bl_value upper, double radius)
{
    return keep_within(graph, upper, (convex_set){.kind = SET_BALL, .size = radius}, "ball");
}

bl_status bl_set_simplex(bl_graph *graph, bl_value upper, double total)
{
    return keep_within(graph, upper, (convex_set){.kind = SET_SIMPLEX, .size = total}, "simplex");
}

bl_status bl_set_projection(bl_graph *graph, bl_value upper, bl_projection project, void *user)
{
    return keep_within(graph, upper, (convex_set){SET_CUSTOM, 0, project, user}, "projection");
}

bl_status bl_add_penalty(bl_graph *graph, bl_value lower, bl_penalty kind, bl_value weight)
{
    graph_input changed;
    TRY(look_up(graph, lower, ROLE_LOWER, "penalty", &changed));
    if ((unsigned)kind >= PENALTY_COUNT)
        return fail(&graph->failure, BL_BAD_ARGUMENT, "there is no penalty number %d", (int)kind);
    shape weighed = graph_find(graph, lower)->shape;
    if (kind == BL_GROUP_L2 && weighed.rank == 0)
        return fail(&graph->failure, BL_BAD_SHAPE, "a group penalty needs a vector or a matrix");
    if (kind == BL_GROUP_L2)
        weighed = shape_without(&weighed, weighed.rank - 1);
    if (bl_size(graph, weight) == 1)
        weight = bl_reshape(graph, weight, 0, NULL);
    check_broadcasts(graph, weight, FIXED | ROLE_UPPER, &weighed, "a penalty's weight");
    bl_value *total = &changed.nonsmooth.weight[kind];
    *total = *total == BL_NONE ? weight : bl_add(graph, *total, weight);
    return declare(graph, &changed);
}

bl_status bl_set_prox(bl_graph *graph, bl_value lower, bl_value term, bl_prox prox, void *user)
{
    graph_input changed;
    TRY(look_up(graph, lower, ROLE_LOWER, "prox", &changed));
    if (!prox)
        return fail(&graph->failure, BL_BAD_ARGUMENT, "prox: the function is null");
    if (term != BL_NONE)
        term = as_scalar(graph, term, FIXED | ROLE_UPPER | ROLE_LOWER, "a term of g");
    changed.nonsmooth.term = term;
    changed.nonsmooth.prox = prox;
    changed.nonsmooth.user = user;
    return declare(graph, &changed);
}

bl_status bl_set_step(bl_graph *graph, bl_value variable, bl_value next)
{
    graph_input changed;
    TRY(look_up(graph, variable, ROLE_LOWER | ROLE_STATE, "step", &changed));
    const shape *full = &graph_find(graph, variable)->shape;
    check_broadcasts(graph, next, FIXED | ROLE_UPPER | ROLES_THAT_VARY, full, "the next value");
    changed.next = bl_broadcast(graph, next, full->rank, full->dim);
    return declare(graph, &changed);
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
