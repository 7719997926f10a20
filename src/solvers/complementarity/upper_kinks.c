/* The rules of convexity allow a maximum only where a larger one is worse. So the best height of a
 * variable above its branches is the maximum itself. */
#include "solvers/complementarity/upper_kinks.h"

#include "ops/rewrite.h"
#include "solvers/problem/squares.h"

void upper_form_free(upper_form *made)
{
    values_free(&made->slacks);
    variables_free(&made->heights);
}

typedef struct lifter {
    upper_form *made;
    structure facts;
    value_array branches;
} lifter;

static bl_value lift(bl_graph *graph, const node *original, bl_value copy, void *context)
{
    lifter *self = context;
    const node at = *graph_find(graph, copy);
    const bool is_least = is_function(&at, MAP_MINIMUM);
    const bool is_kink = is_least || is_function(&at, MAP_ABS) || is_function(&at, MAP_RELU) ||
                         is_function(&at, MAP_MAXIMUM) || at.op == &op_max;
    if (!is_kink || !(original->roles & ROLES_OF_LEADER))
        return copy;
    const bl_value a = operand_of(graph, &at, 0);
    const bl_value b = is_function(&at, MAP_ABS)    ? bl_neg(graph, a)
                       : is_function(&at, MAP_RELU) ? bl_scalar(graph, 0)
                                                    : operand_of(graph, &at, at.arity - 1);
    const bl_value height = graph_add_input(graph, ROLE_STATE, "height", &at.shape, 0);
    const double sign = is_least ? -1 : 1;
    values_push(graph, &self->made->heights.values, height);
    values_push(graph, &self->branches, bl_scale(graph, sign, bl_sub(graph, height, a)));
    if (b != a)
        values_push(graph, &self->branches, bl_scale(graph, sign, bl_sub(graph, height, b)));
    return height;
}

static bl_value lifted(lifter *self, bl_graph *graph, bl_value value, bool may_lift)
{
    return may_lift && !facts_of(&self->facts, value).is_smooth
               ? rewrite(graph, value, (value_list){0}, NULL, lift, self)
               : value;
}

bl_status upper_form_build(upper_form *made, model *of)
{
    bl_graph *graph = of->graph;
    const constraint_set *set = &of->upper_set;
    lifter self = {made, .facts.ignores_bounds = true};
    values_append(graph, &made->slacks, list_of(&set->slacks));
    values_push(graph, &made->slacks, of->bare_upper);
    bl_status status = graph_usable(graph)
                           ? structure_read(&self.facts, graph, list_of(&made->slacks),
                                            ROLES_OF_LEADER, NULL, of->failure)
                           : fail_memory(of->failure);
    if (status == BL_OK) {
        made->slacks.count--;
        made->objective =
            lifted(&self, graph, of->bare_upper, facts_of(&self.facts, of->bare_upper).is_convex);
        for (int64_t i = 0, element = 0; i < set->slacks.count;
             element += bl_size(graph, set->slacks.at[i++]))
            made->slacks.at[i] = lifted(&self, graph, set->slacks.at[i],
                                        !set->is_equality[element] &&
                                            facts_of(&self.facts, set->slacks.at[i]).is_concave);
        values_append(graph, &made->slacks, list_of(&self.branches));
        made->heights.changes = &of->changes[PHASE_Y];
        status = variables_bind(&made->heights, graph) < 0 ? fail_memory(of->failure) : BL_OK;
    }
    structure_free(&self.facts);
    values_free(&self.branches);
    return status;
}
