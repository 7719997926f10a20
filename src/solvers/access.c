/* Reading a solver's results, and writing x and the start of y. */
#include "core/memory.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/problem/probe.h"
#include "solvers/solver.h"

#include <inttypes.h>
#include <stdlib.h>

bl_status bl_solver_read_as(bl_solver *solver, bl_value value, bl_dtype type, void *elements,
                            int64_t count)
{
    TRY(solver_ready(solver));
    const bl_graph *graph = solver->asked.graph;
    TRY(check_array(graph, value, type, elements, count, &solver->failure));
    const node *wanted = graph_find(graph, value);
    const graph_input *input = input_of(graph, wanted);
    if (wanted->roles & ROLE_LOWER)
        TRY(solver_learn(solver, KNOWS_VALUES));
    if (input && (input->role & (ROLE_UPPER | ROLE_LOWER))) {
        const double *all = input->role == ROLE_UPPER ? solver->x : solver->phi.last.y;
        convert_elements(type, elements, BL_F64, all + input->offset, count);
        return BL_OK;
    }
    if (wanted->roles & ROLE_LOWER)
        variables_store(&solver->phi.model.y, solver->phi.last.y);
    return probe_value(&solver->phi.model, value, type, elements);
}

bl_status bl_solver_read(bl_solver *solver, bl_value value, double *numbers, int64_t count)
{
    return bl_solver_read_as(solver, value, BL_F64, numbers, count);
}

static bl_status find_variable(bl_solver *solver, bl_value variable, input_role role,
                               int64_t *offset)
{
    const bl_graph *graph = solver->asked.graph;
    const graph_input *input = input_of(graph, graph_find(graph, variable));
    *offset = input ? input->offset : 0;
    if (input && input->role == role)
        return BL_OK;
    return fail(&solver->failure, BL_BAD_ARGUMENT, "%s is not %s variable",
                node_print(graph, graph_find(graph, variable)).text,
                role == ROLE_UPPER ? "an upper" : "a lower");
}

bl_status bl_solver_read_hypergradient_as(bl_solver *solver, bl_value upper, bl_dtype type,
                                          void *elements, int64_t count)
{
    int64_t offset;
    TRY(solver_ready(solver));
    TRY(check_array(solver->asked.graph, upper, type, elements, count, &solver->failure));
    TRY(find_variable(solver, upper, ROLE_UPPER, &offset));
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    const double sign = sign_of(&solver->phi.model, BL_UPPER_LEVEL);
    for (int64_t i = 0; i < count; i++)
        store_element(type, elements, i, sign * solver->phi.last.gradient[offset + i]);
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
    const bl_graph *graph = solver->asked.graph;
    model *problem = &solver->phi.model;
    if (!bl_constraint_name(graph, index))
        return fail(&solver->failure, BL_BAD_ARGUMENT, "there is no constraint number %d", index);
    if (count != bl_constraint_size(graph, index))
        return fail(&solver->failure, BL_BAD_SHAPE,
                    "\"%.100s\" has %" PRId64 " elements, not %" PRId64,
                    bl_constraint_name(graph, index), bl_constraint_size(graph, index), count);
    TRY(solver_learn(solver, KNOWS_VALUES));
    const bool is_lower = offset_in(&problem->lower_set, graph, index) >= 0;
    constraint_set *set = is_lower ? &problem->lower_set : &problem->upper_set;
    const int64_t offset = offset_in(set, graph, index);
    TRY(measure_slack(&solver->phi.lower, set, solver->phi.last.y));
    if (slack)
        vector_copy(count, slack, set->slack + offset);
    for (int64_t i = offset; multiplier && i < offset + count; i++)
        *multiplier++ = is_lower               ? solver->phi.last.multipliers[i]
                        : holds_answer(solver) ? set->multipliers.numbers[i]
                                               : called_for(set, i);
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
    const bl_graph *graph = solver->asked.graph;
    TRY(check_array(graph, variable, BL_F64, numbers, count, &solver->failure));
    TRY(find_variable(solver, variable, role, offset));
    const double largest = dtype_largest(graph->real);
    const int64_t bad = first_outside(BL_F64, numbers, count, -largest, largest);
    if (bad >= 0)
        return fail(&solver->failure, BL_BAD_DATA,
                    "%s: element %" PRId64 " is not finite, or too large for the graph's type",
                    node_print(graph, graph_find(graph, variable)).text, bad);
    return BL_OK;
}

bl_status bl_solver_write(bl_solver *solver, bl_value upper, const double *numbers, int64_t count)
{
    int64_t offset;
    TRY(solver_ready(solver));
    TRY(check_written(solver, upper, ROLE_UPPER, numbers, count, &offset));
    solver_keep_warm(solver);
    solver->course = (course){0};
    solver->is_written = true;
    solver->phi.loop.pace.review_at = 0;
    solver_forget_search(solver);
    vector_copy(count, solver->x + offset, numbers);
    variables_store_part(&solver->phi.model.x, offset, numbers, count);
    solver_forget_results(solver);
    return BL_OK;
}

/* NULL when memory runs out. */
static double *written_start(bl_solver *solver, int32_t input, int64_t count)
{
    request *asked = &solver->asked;
    if (input >= asked->start_count) {
        double **starts =
            realloc(asked->starts, (size_t)asked->graph->input_count * sizeof *starts);
        if (!starts)
            return NULL;
        for (asked->starts = starts; asked->start_count < asked->graph->input_count;)
            starts[asked->start_count++] = NULL;
    }
    if (!asked->starts[input]) {
        asked->starts[input] = allocate_zeroed(count, sizeof(double));
        solver_forget_model(solver);
    }
    return asked->starts[input];
}

bl_status bl_solver_write_start(bl_solver *solver, bl_value lower, const double *numbers,
                                int64_t count)
{
    int64_t offset;
    if (!solver)
        return BL_BAD_ARGUMENT;
    TRY(check_written(solver, lower, ROLE_LOWER, numbers, count, &offset));
    double *start =
        written_start(solver, graph_find(solver->asked.graph, lower)->attribute[0], count);
    if (!start)
        return fail_memory(&solver->failure);
    vector_copy(count, start, numbers);
    if (!solver->is_built)
        return BL_OK;
    solver_keep_warm(solver);
    solver->phi.loop.is_started = false;
    if (solver->phi.unroll.warm_y.size)
        variables_store_part(&solver->phi.unroll.warm_y, offset, numbers, count);
    variables_store_part(&solver->phi.model.written, offset, numbers, count);
    optimizer_renew(&solver->optimizer);
    limit_free(&solver->phi.limit);
    solver_renew(solver);
    return BL_OK;
}
