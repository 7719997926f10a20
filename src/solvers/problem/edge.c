/* The edge of the set of x that leave the follower a feasible point, as a constraint on x.
 *
 * x gains a witness: a y that is to meet the lower constraints, which the leader must see to. Where
 * it misses one, the follower's is relaxed by as much, so phi has a value beyond the edge too. */
#include "ops/ops.h"
#include "ops/rewrite.h"
#include "solvers/problem/model.h"
#include "solvers/problem/prox.h"

/* The witness is always within the bounds, as the follower is. */
static void add_witnesses(const model *built, value_array *witnesses)
{
    bl_graph *graph = built->graph;
    for (int32_t i = 0; i < built->y.values.count; i++) {
        const bl_value y = built->y.values.at[i];
        const graph_input declared = declaration_of(graph, y);
        const bool uses_x = (declared.low && graph_find(graph, declared.low)->roles & ROLE_UPPER) ||
                            (declared.high && graph_find(graph, declared.high)->roles & ROLE_UPPER);
        const bool is_free = is_fixed(graph_find(graph, declared.start));
        const bl_value witness = bl_upper(
            graph, "witness",
            is_free ? declared.start
                    : broadcast_to(graph, bl_scalar(graph, 0), &graph_find(graph, y)->shape));
        if (!uses_x && (declared.low || declared.high))
            bl_set_bounds(graph, witness, declared.low, declared.high);
        values_push(graph, witnesses, uses_x ? within_bounds(graph, y, witness) : witness);
    }
}

static bl_value add_margin(model *built, bl_value slack)
{
    const bl_value made = graph_add_input(built->graph, ROLE_SETTING, "margin",
                                          &graph_find(built->graph, slack)->shape, 0);
    values_push(built->graph, &built->margins.values, made);
    return made;
}

void set_margins(model *built, double share)
{
    const constraint_set *set = &built->lower_set;
    for (int64_t i = 0, next = 0; i < set->size; i++)
        if (!set->is_equality[i])
            variables_store_part(
                &built->margins, next++,
                &(double){share * sqrt(set->objective_scale / set->weights.numbers[i])}, 1);
}

bl_status relax_edge(model *built, constraint *relaxed)
{
    bl_graph *graph = built->graph;
    const bl_graph *origin = graph->origin;
    value_array witnesses = {0};
    add_witnesses(built, &witnesses);
    for (int32_t i = 0; graph_usable(graph) && i < origin->constraint_count; i++) {
        constraint *own = &relaxed[i];
        constraint *leaders = &relaxed[origin->constraint_count + i];
        *own = *leaders = origin->constraints[i];
        leaders->level = BL_UPPER_LEVEL;
        leaders->slack =
            own->level == BL_LOWER_LEVEL && graph_find(graph, own->slack)->roles & ROLE_LOWER
                ? rewrite(graph, own->slack, list_of(&built->y.values), witnesses.at, NULL, NULL)
                : BL_NONE;
        /* A margin leaves the follower some room inside, as its solvers need. */
        if (leaders->slack && !own->is_equality)
            leaders->slack = bl_sub(graph, leaders->slack, add_margin(built, own->slack));
        if (leaders->slack)
            own->slack = own->is_equality ? bl_sub(graph, own->slack, leaders->slack)
                                          : bl_add(graph, own->slack,
                                                   bl_relu(graph, bl_neg(graph, leaders->slack)));
    }
    values_free(&witnesses);
    built->margins.changes = &built->changes[PHASE_X];
    return variables_bind(&built->margins, graph);
}
