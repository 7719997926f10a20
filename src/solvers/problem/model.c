/* Copies and checks a declared problem, and keeps its inputs up to date. */
#include "solvers/problem/model.h"

#include "core/memory.h"
#include "graph/scan.h"
#include "ops/ops.h"
#include "ops/rewrite.h"
#include "ops/sparse.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <stdlib.h>

/* Only constants: what depends on x may pass through any value in a line search. */
static void check_constants(bl_graph *graph, const graph_input *y)
{
    double low;
    double high;
    if (is_uniform(graph, y->low, &low) && is_uniform(graph, y->high, &high) && low > high)
        graph_fail(graph, BL_BAD_DATA, "\"%.64s\" has the empty bounds [%g, %g]", y->name, low,
                   high);
    for (int kind = 0; kind < PENALTY_COUNT; kind++)
        if (is_uniform(graph, y->nonsmooth.weight[kind], &low) && low < 0)
            graph_fail(graph, BL_BAD_DATA, "a penalty on \"%.64s\" has the negative weight %g",
                       y->name, low);
}

void describe_lower_level(model *built)
{
    bl_graph *graph = built->graph;
    built->lower = built->curved = graph->problem.lower;
    built->bare_total = built->bare_lower;
    built->is_smooth = true;
    for (int32_t i = 0; i < built->y.values.count; i++) {
        const graph_input y = declaration_of(graph, built->y.values.at[i]);
        check_constants(graph, &y);
        built->lower = bl_add(graph, built->lower, penalty_term(graph, y.value));
        built->bare_total = bl_add(graph, built->bare_total, penalty_term(graph, y.value));
        built->curved = bl_add(graph, built->curved, curved_penalties(graph, y.value));
        built->has_own_prox |= y.nonsmooth.prox != NULL;
        built->is_smooth &=
            !y.low && !y.high && !y.nonsmooth.prox && built->lower == graph->problem.lower;
        built->has_own_step |= y.next != BL_NONE;
    }
}

static bl_status check_declarations(bl_graph *graph)
{
    const declared_problem *declared = &graph->problem;
    const char *missing = declared->upper_size == 0    ? "x; call bl_upper"
                          : declared->lower_size == 0  ? "y; call bl_lower"
                          : declared->upper == BL_NONE ? "F and f; call bl_set_objectives"
                                                       : NULL;
    return missing ? fail(&graph->failure, BL_BAD_ARGUMENT, "the graph declares no %s", missing)
                   : BL_OK;
}

/* Were F or f to differ among the processes, they would fall out of step. Differentiation already
 * takes their mean. */
static void agree_on_objectives(bl_graph *graph)
{
    graph->problem.upper = sum_of_shares(graph, share_of_seed(graph, graph->problem.upper));
    graph->problem.lower = sum_of_shares(graph, share_of_seed(graph, graph->problem.lower));
}

static void turn_to_minima(bl_graph *graph)
{
    declared_problem *declared = &graph->problem;
    bl_value *const objectives[][2] = {{&declared->upper, &declared->upper_estimate},
                                       {&declared->lower, &declared->lower_estimate}};
    for (int level = BL_UPPER_LEVEL; level <= BL_LOWER_LEVEL; level++)
        for (int i = 0; declared->maximizes[level] && i < 2 && *objectives[level][i]; i++)
            *objectives[level][i] = bl_neg(graph, *objectives[level][i]);
}

static bl_status vary_objectives(model *built)
{
    bl_graph *graph = built->graph;
    declared_problem *declared = &graph->problem;
    const value_list y = list_of(&built->y.values);
    if (built->asked->variant == SERVES_LEADER)
        declared->lower = declared->upper;
    if (built->asked->variant != STEERS)
        return BL_OK;
    TRY(variables_like(&built->ideal, graph, y, ROLE_SETTING, "ideal"));
    variables_store(&built->ideal, built->asked->ideal);
    declared->upper =
        bl_sub(graph, rewrite(graph, declared->lower, y, built->ideal.values.at, NULL, NULL),
               declared->lower);
    return BL_OK;
}

static bl_status gather_both_sets(model *built)
{
    bl_graph *graph = built->graph;
    const int32_t count =
        graph->origin->constraint_count * (1 + (built->asked->variant == RELAXES_EDGE));
    constraint *relaxed = NULL;
    bl_status status = BL_OK;
    if (built->asked->variant == RELAXES_EDGE) {
        relaxed = allocate_zeroed(count, sizeof *relaxed);
        status = relaxed ? relax_edge(built, relaxed) : fail_memory(&graph->failure);
    }
    for (int level = BL_UPPER_LEVEL; level <= BL_LOWER_LEVEL && status == BL_OK; level++)
        status = constraints_gather(level == BL_UPPER_LEVEL ? &built->upper_set : &built->lower_set,
                                    graph, relaxed ? relaxed : graph->origin->constraints, count,
                                    (bl_level)level, &built->changes[PHASE_X]);
    free(relaxed);
    return status;
}

static bl_status find_prices(model *built)
{
    bl_graph *graph = built->graph;
    const constraint_set *set = &built->lower_set;
    for (int32_t i = 0; i < set->slacks.count; i++) {
        const bl_value own = graph->origin->constraints[set->declared[i]].multiplier;
        values_push(graph, &built->prices.values,
                    own ? own
                        : graph_add_input(graph, ROLE_MULTIPLIER, "multiplier",
                                          &graph_find(graph, set->slacks.at[i])->shape, 0));
    }
    built->prices.changes = &built->changes[PHASE_Y];
    TRY(variables_bind(&built->prices, graph));
    built->has_prices = graph_find(graph, graph->problem.upper)->roles & ROLE_MULTIPLIER;
    return BL_OK;
}

static bl_status take_in_constraints(model *built)
{
    bl_graph *graph = built->graph;
    declared_problem *declared = &graph->problem;
    built->bare_upper = declared->upper;
    built->bare_lower = declared->lower;
    if (graph->origin->constraint_count == 0)
        return BL_OK;
    if (built->asked->tasks.load || graph->processes.count > 1)
        return fail(&graph->failure, BL_BAD_ARGUMENT,
                    "constraints work with neither a task loader nor several processes");
    TRY(gather_both_sets(built));
    const bl_value upper_term = penalty_terms(graph, &built->upper_set, NULL);
    declared->upper = bl_add(graph, declared->upper, upper_term);
    if (declared->upper_estimate)
        declared->upper_estimate = bl_add(graph, declared->upper_estimate, upper_term);
    declared->lower = bl_add(graph, declared->lower, penalty_terms(graph, &built->lower_set, NULL));
    return find_prices(built);
}

static bl_status find_starts(model *built)
{
    bl_graph *graph = built->graph;
    const request *asked = built->asked;
    if (asked->start_count > 0)
        TRY(variables_like(&built->written, graph, list_of(&built->y.values), ROLE_SETTING,
                           "start"));
    for (int32_t i = 0; i < built->y.values.count; i++) {
        const node *leaf = graph_find(graph, built->y.values.at[i]);
        const graph_input *y = input_of(graph, leaf);
        const double *written =
            leaf->attribute[0] < asked->start_count ? asked->starts[leaf->attribute[0]] : NULL;
        if (written)
            variables_store_part(&built->written, y->offset, written, shape_size(&leaf->shape));
        values_push(graph, &built->y_start, written ? built->written.values.at[i] : y->start);
    }
    return bl_graph_status(graph);
}

bl_status model_open(model *built, const request *asked, fault *failure)
{
    bl_graph *graph = graph_copy(asked->graph);
    *built =
        (model){.asked = asked, .options = &asked->options, .failure = failure, .graph = graph};
    if (!graph)
        return fail_memory(failure);
    graph->tape_policy = asked->options.tape;
    graph->tape_bytes = asked->options.memory;
    built->x.changes = built->written.changes = &built->changes[PHASE_X];
    built->y.changes = &built->changes[PHASE_Y];
    built->direction.changes = &built->changes[PHASE_DIRECTION];
    for (node_id id = 0; id < graph->node_count; id++)
        built->bulk += stored_size(node_at(graph, id)) +
                       (int64_t)fmin(scan_work(node_at(graph, id)), (double)MAX_ELEMENTS);
    for (int32_t i = 0; i < graph->input_count; i++)
        built->has_wholes |= graph->inputs[i].whole != BL_NONE;
    model_refresh(built);
    task_draw(&built->first_task, graph->real, asked->options.seed, 0, 0);
    TRY(check_declarations(graph));
    if (asked->ignores_estimates)
        graph->problem.upper_estimate = graph->problem.lower_estimate = BL_NONE;
    TRY(variables_find(&built->y, graph, ROLE_LOWER));
    TRY(variables_like(&built->direction, graph, list_of(&built->y.values), ROLE_DIRECTION,
                       "direction"));
    TRY(find_starts(built));
    if (asked->options.sparse == SPARSE_AUTO && asked->options.engine.kernels != KERNELS_PLAIN &&
        !asked->tasks.load)
        twins_find(&built->twins, graph);
    TRY(bl_graph_status(graph));
    TRY(twins_refresh(&built->twins, graph, failure));
    turn_to_minima(graph);
    TRY(vary_objectives(built));
    agree_on_objectives(graph);
    TRY(take_in_constraints(built));
    describe_lower_level(built);
    return bl_graph_status(graph);
}

bl_status model_close(model *built)
{
    if (built->x.size > 0)
        return BL_OK;
    TRY(variables_find(&built->x, built->graph, ROLE_UPPER));
    built->space = (vector_space){built->x.size + built->y.size, built->failure, NULL};
    return BL_OK;
}

void model_free(model *built)
{
    forget_probes(built);
    recognition_free(&built->known);
    space_free(&built->space);
    free(built->anchor);
    twins_free(&built->twins);
    task_free(&built->first_task);
    variables_free(&built->x);
    variables_free(&built->y);
    variables_free(&built->direction);
    variables_free(&built->written);
    variables_free(&built->prices);
    variables_free(&built->margins);
    variables_free(&built->ideal);
    constraints_free(&built->upper_set);
    constraints_free(&built->lower_set);
    values_free(&built->y_start);
    bl_graph_destroy(built->graph);
    *built = (model){0};
}

void model_refresh(model *built)
{
    store_element(built->graph->real, &built->last_step, 0, (double)unrolled_steps(built->options));
    built->changes[PHASE_DATA]++;
}

bl_status model_draw(model *built, int64_t iteration, bool *is_new)
{
    bl_task *first = &built->first_task;
    const bool is_due = first->iteration != iteration;
    *is_new = loads_tasks(built) ? is_due || !first->is_loaded : is_due && draws_batches(built);
    if (is_due)
        task_draw(first, built->graph->real, built->options->seed, iteration, 0);
    built->changes[loads_tasks(built) ? PHASE_DATA : PHASE_X] += *is_new;
    if (!*is_new || !loads_tasks(built))
        return BL_OK;
    return task_load(first, built->asked->graph, &built->asked->tasks, iteration, 0,
                     built->failure);
}

bl_status fail_unbounded(const model *built, bl_level level, const char *where,
                         const variables *list, const double *numbers)
{
    return fail(built->failure, BL_UNBOUNDED, "%s %s without end%s as %s",
                level == BL_UPPER_LEVEL ? "F" : "f", sign_of(built, level) > 0 ? "falls" : "rises",
                where, describe_direction(list, numbers).text);
}
