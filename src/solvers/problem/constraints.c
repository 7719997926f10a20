/* Gathers a level's constraints, and builds the terms that stand for them. */
#include "solvers/problem/constraints.h"

#include "core/memory.h"
#include "core/number.h"

#include <bilevel/ops.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const constraint *declared_as(const constraint_set *set, int32_t tensor)
{
    return &set->multipliers.graph->origin->constraints[set->declared[tensor]];
}

bl_status constraints_gather(constraint_set *made, bl_graph *graph, const constraint *all,
                             int32_t count, bl_level level, uint64_t *changes)
{
    const bl_graph *origin = graph->origin;
    made->declared = allocate_zeroed(count, sizeof *made->declared);
    for (int32_t i = 0; made->declared && i < count; i++) {
        const constraint *one = &all[i];
        const bool uses_y = one->slack && graph_find(graph, one->slack)->roles & ROLE_LOWER;
        if (!one->slack || (uses_y ? one->level : BL_UPPER_LEVEL) != level)
            continue;
        made->declared[made->slacks.count] = i % origin->constraint_count;
        values_push(graph, &made->slacks, one->slack);
    }
    const value_list like = list_of(&made->slacks);
    TRY(variables_like(&made->multipliers, graph, like, ROLE_SETTING, "multiplier"));
    TRY(variables_like(&made->weights, graph, like, ROLE_SETTING, "weight"));
    TRY(variables_scalars(&made->penalty, graph, 1, "penalty"));
    made->multipliers.changes = made->weights.changes = made->penalty.changes = changes;
    variables_store(&made->penalty, &(double){1});
    made->size = made->multipliers.size;
    made->is_equality = allocate_zeroed(made->size, sizeof(bool));
    made->slack = allocate_zeroed(2 * made->size, sizeof(double));
    if (!made->declared || !made->is_equality || !made->slack)
        return fail_memory(&graph->failure);
    made->updated = made->slack + made->size;
    bool *next = made->is_equality;
    for (int32_t i = 0; i < like.count; i++)
        for (int64_t left = bl_size(graph, like.at[i]); left > 0; left--)
            *next++ = declared_as(made, i)->is_equality;
    return BL_OK;
}

void constraints_free(constraint_set *set)
{
    values_free(&set->slacks);
    variables_free(&set->multipliers);
    variables_free(&set->weights);
    variables_free(&set->penalty);
    free(set->declared);
    free(set->is_equality);
    free(set->slack);
}

bl_value penalty_terms(bl_graph *graph, const constraint_set *set, const bl_value *multipliers)
{
    bl_value total = bl_scalar(graph, 0);
    for (int32_t i = 0; i < set->slacks.count; i++) {
        const bl_value u = multipliers ? multipliers[i] : set->multipliers.values.at[i];
        const bl_value weight = set->weights.values.at[i];
        const bl_value r = multipliers ? weight : bl_mul(graph, weight, set->penalty.values.at[0]);
        bl_value c = set->slacks.at[i];
        if (!declared_as(set, i)->is_equality) {
            const bl_value most = bl_div(graph, u, r);
            c = bl_where(graph, bl_sub(graph, c, most), most, c); /* a NaN in c gets through */
        }
        const bl_value half = bl_mul(graph, bl_scale(graph, 0.5, r), c);
        total = bl_add(graph, total, bl_dot(graph, c, bl_sub(graph, half, u)));
    }
    return total;
}

bl_value next_multiplier(bl_graph *graph, const constraint_set *set, int32_t tensor,
                         bl_value multiplier)
{
    const bl_value next = bl_sub(
        graph, multiplier, bl_mul(graph, set->weights.values.at[tensor], set->slacks.at[tensor]));
    return declared_as(set, tensor)->is_equality ? next : bl_relu(graph, next);
}

void store_multipliers(constraint_set *set, const double *multipliers)
{
    if (set->size == 0)
        return;
    variables_store(&set->multipliers, multipliers);
    variables_store(&set->penalty, &(double){1});
}

static double rate_of(const constraint_set *set, int64_t element)
{
    return set->penalty.numbers[0] * set->weights.numbers[element];
}

void update_multipliers(constraint_set *set)
{
    for (int64_t i = 0; i < set->size; i++) {
        const double next = set->multipliers.numbers[i] - rate_of(set, i) * set->slack[i];
        set->updated[i] = set->is_equality[i] ? next : fmax(next, 0);
    }
}

static double scaled_slack(const constraint_set *set, int64_t element, double slack)
{
    return isnan(slack) ? INFINITY
                        : fabs(slack) * sqrt(set->weights.numbers[element] / set->objective_scale);
}

double kkt_residual(const constraint_set *set)
{
    double largest = 0;
    for (int64_t i = 0; i < set->size; i++) {
        const double most = set->multipliers.numbers[i] / rate_of(set, i);
        const bool is_loose = !set->is_equality[i] && set->slack[i] > most;
        largest = fmax(largest, scaled_slack(set, i, is_loose ? most : set->slack[i]));
    }
    return largest;
}

double largest_violation(const constraint_set *set, int64_t *element)
{
    double largest = 0;
    *element = 0;
    for (int64_t i = 0; i < set->size; i++)
        if ((set->is_equality[i] || !(set->slack[i] >= 0)) &&
            scaled_slack(set, i, set->slack[i]) > largest) {
            largest = scaled_slack(set, i, set->slack[i]);
            *element = i;
        }
    return largest;
}

constraint_text describe_constraint(const constraint_set *set, int64_t element)
{
    constraint_text said;
    int32_t tensor = 0;
    int64_t size;
    for (; element >= (size = bl_size(set->multipliers.graph, set->slacks.at[tensor])); tensor++)
        element -= size;
    const char *name = declared_as(set, tensor)->name;
    if (size > 1)
        format_into(said.text, sizeof said.text, "element %" PRId64 " of \"%.100s\"", element,
                    name);
    else
        format_into(said.text, sizeof said.text, "\"%.100s\"", name);
    return said;
}
