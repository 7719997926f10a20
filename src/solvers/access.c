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
    convert_elements(type, elements, BL_F64, solver->phi.last.gradient + offset, count);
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
    if (solver->asked.options.warm_start)
        variables_store_part(&solver->phi.unroll.warm_y, offset, numbers, count);
    variables_store_part(&solver->phi.model.written, offset, numbers, count);
    optimizer_renew(&solver->optimizer);
    limit_free(&solver->phi.limit);
    solver_renew(solver);
    return BL_OK;
}
