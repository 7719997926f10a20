/* Reading a solver's results, and writing x and the start of y. */
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/api/solver.h"
#include "solvers/lower/augmented_lagrangian.h"
#include "solvers/problem/probe.h"

#include <inttypes.h>

bl_status bl_solver_read_as(bl_solver *solver, bl_value value, bl_dtype type, void *elements,
                            int64_t count)
{
    TRY(solver_ready(solver));
    const bl_graph *graph = solver->job.asked.graph;
    TRY(check_array(graph, value, type, elements, count, &solver->job.failure));
    const node *wanted = graph_find(graph, value);
    const graph_input *input = input_of(graph, wanted);
    if (wanted->roles & (ROLE_LOWER | ROLE_MULTIPLIER))
        TRY(answer_at_x(&solver->job, KNOWS_VALUES));
    if (input && (input->role & (ROLE_UPPER | ROLE_LOWER))) {
        const double *all = input->role == ROLE_UPPER ? solver->job.x : solver->job.last.y;
        convert_elements(type, elements, BL_F64, all + input->offset, count);
        return BL_OK;
    }
    if (wanted->roles & ROLE_LOWER)
        variables_store(&solver->job.model.y, solver->job.last.y);
    if (wanted->roles & ROLE_MULTIPLIER)
        variables_store(&solver->job.model.prices, solver->job.last.multipliers);
    return probe_value(&solver->job.model, value, type, elements);
}

bl_status bl_solver_read(bl_solver *solver, bl_value value, double *numbers, int64_t count)
{
    return bl_solver_read_as(solver, value, BL_F64, numbers, count);
}

static bl_status find_variable(bl_solver *solver, bl_value variable, input_role role,
                               int64_t *offset)
{
    const bl_graph *graph = solver->job.asked.graph;
    const graph_input *input = input_of(graph, graph_find(graph, variable));
    *offset = input ? input->offset : 0;
    if (input && input->role == role)
        return BL_OK;
    return fail(&solver->job.failure, BL_BAD_ARGUMENT, "%s is not %s variable",
                node_print(graph, graph_find(graph, variable)).text,
                role == ROLE_UPPER ? "an upper" : "a lower");
}

bl_status bl_solver_read_hypergradient_as(bl_solver *solver, bl_value upper, bl_dtype type,
                                          void *elements, int64_t count)
{
    int64_t offset;
    TRY(solver_ready(solver));
    TRY(check_array(solver->job.asked.graph, upper, type, elements, count, &solver->job.failure));
    TRY(find_variable(solver, upper, ROLE_UPPER, &offset));
    TRY(answer_at_x(&solver->job, KNOWS_GRADIENT));
    const double sign = sign_of(&solver->job.model, BL_UPPER_LEVEL);
    for (int64_t i = 0; i < count; i++)
        store_element(type, elements, i, sign * solver->job.last.gradient[offset + i]);
    return BL_OK;
}

/* Where a declared constraint's elements start in a set, or -1. */
static int64_t offset_in(const constraint_set *set, const bl_graph *graph, int index)
{
    int64_t offset = 0;
    for (int32_t i = 0; i < set->slacks.count; offset += bl_size(graph, set->slacks.at[i++]))
        if (set->declared[i] == index)
            return offset;
    return -1;
}

bl_status bl_solver_read_constraint(bl_solver *solver, int index, double *slack, double *multiplier,
                                    int64_t count)
{
    TRY(solver_ready(solver));
    const bl_graph *graph = solver->job.asked.graph;
    model *problem = &solver->job.model;
    if (!bl_constraint_name(graph, index))
        return fail(&solver->job.failure, BL_BAD_ARGUMENT, "there is no constraint number %d",
                    index);
    if (count != bl_constraint_size(graph, index))
        return fail(&solver->job.failure, BL_BAD_SHAPE,
                    "\"%.100s\" has %" PRId64 " elements, not %" PRId64,
                    bl_constraint_name(graph, index), bl_constraint_size(graph, index), count);
    TRY(answer_at_x(&solver->job, KNOWS_VALUES));
    const bool is_lower = offset_in(&problem->lower_set, graph, index) >= 0;
    constraint_set *set = is_lower ? &problem->lower_set : &problem->upper_set;
    const int64_t offset = offset_in(set, graph, index);
    TRY(measure_slack(&solver->job.lower, set, solver->job.last.y));
    if (slack)
        vector_copy(count, slack, set->slack + offset);
    const outcome *last = &solver->job.last;
    if (multiplier)
        vector_copy(count, multiplier,
                    (is_lower ? last->multipliers : last->upper_multipliers) + offset);
    return BL_OK;
}

bl_status bl_solver_read_hypergradient(bl_solver *solver, bl_value upper, double *numbers,
                                       int64_t count)
{
    return bl_solver_read_hypergradient_as(solver, upper, BL_F64, numbers, count);
}

static bl_status check_written(bl_solver *solver, bl_value variable, input_role role,
                               const double *numbers, int64_t count, int64_t *offset)
{
    const bl_graph *graph = solver->job.asked.graph;
    TRY(check_array(graph, variable, BL_F64, numbers, count, &solver->job.failure));
    TRY(find_variable(solver, variable, role, offset));
    const double largest = dtype_largest(graph->real);
    const int64_t bad = first_outside(BL_F64, numbers, count, -largest, largest);
    if (bad >= 0)
        return fail(&solver->job.failure, BL_BAD_DATA,
                    "%s: element %" PRId64 " is not finite, or too large for the graph's type",
                    node_print(graph, graph_find(graph, variable)).text, bad);
    return BL_OK;
}

bl_status bl_solver_write(bl_solver *solver, bl_value upper, const double *numbers, int64_t count)
{
    int64_t offset;
    TRY(solver_ready(solver));
    TRY(check_written(solver, upper, ROLE_UPPER, numbers, count, &offset));
    TRY(job_notify(&solver->job, X_WILL_CHANGE));
    solver->job.is_written = true;
    vector_copy(count, solver->job.x + offset, numbers);
    variables_store_part(&solver->job.model.x, offset, numbers, count);
    job_forget_results(&solver->job);
    return BL_OK;
}

bl_status bl_solver_write_start(bl_solver *solver, bl_value lower, const double *numbers,
                                int64_t count)
{
    int64_t offset;
    if (!solver)
        return BL_BAD_ARGUMENT;
    TRY(check_written(solver, lower, ROLE_LOWER, numbers, count, &offset));
    return job_write_start(&solver->job, lower, numbers);
}
