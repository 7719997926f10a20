/* Reading a solver's results, and writing its x. */
#include "core/memory.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/solver.h"

#include <inttypes.h>
#include <stdlib.h>

void forget_readers(bl_solver *solver)
{
    for (int32_t i = 0; i < solver->reader_count; i++)
        evaluator_free(&solver->readers[i].evaluator);
    free(solver->readers);
    solver->readers = NULL;
    solver->reader_count = solver->reader_capacity = 0;
}

/* What a method adds to x lives in the solver's copy, under handles that the user's graph reuses.
 */
static int64_t declared_offset(const bl_solver *solver, bl_value value)
{
    int64_t offset = variables_offset(&solver->model.x, value);
    return offset < solver->declared_size ? offset : -1;
}

/* Each value's program is kept, so that reading it in every iteration allocates nothing. It is
 * compiled from the user's graph, which may have grown since the solver copied it. */
static bl_status find_reader(bl_solver *solver, bl_value value, evaluator **found)
{
    for (int32_t i = 0; i < solver->reader_count; i++)
        if (solver->readers[i].value == value) {
            *found = &solver->readers[i].evaluator;
            return BL_OK;
        }
    reader *readers =
        grow(solver->readers, &solver->reader_capacity, solver->reader_count + 1, sizeof *readers);
    if (!readers)
        return fail_memory(&solver->failure);
    solver->readers = readers;
    *found = &readers[solver->reader_count].evaluator;
    TRY(evaluator_init(*found, solver->source, (value_list){1, &value}, &solver->options,
                       &solver->failure));
    readers[solver->reader_count++].value = value;
    variables declared = solver->model.x;
    while (declared_offset(solver, declared.values.at[declared.values.count - 1]) < 0)
        declared.values.count--;
    variables_feed(&declared, &(*found)->space);
    variables_feed(&solver->model.y, &(*found)->space);
    if (solver->source->problem.step_number != BL_NONE)
        workspace_feed(&(*found)->space, solver->source->problem.step_number,
                       &solver->model.last_step);
    (*found)->space.override = &solver->model.first_task.data;
    return BL_OK;
}

bl_status bl_solver_read(bl_solver *solver, bl_value value, double *numbers, int64_t count)
{
    TRY(solver_ready(solver));
    TRY(check_array(solver->source, value, numbers, count, &solver->failure));
    int64_t offset = declared_offset(solver, value);
    if (offset >= 0) {
        vector_copy(count, numbers, solver->x + offset);
        return BL_OK;
    }
    if (graph_find(solver->source, value)->roles & ROLE_LOWER) {
        TRY(solver_learn(solver, KNOWS_VALUES));
        variables_store(&solver->model.y, solver->y);
    }
    evaluator *reading = NULL;
    TRY(find_reader(solver, value, &reading));
    TRY(evaluator_run(reading, &solver->failure));
    evaluator_read(reading, 0, numbers);
    return BL_OK;
}

static bl_status find_upper(bl_solver *solver, bl_value upper, const double *numbers, int64_t count,
                            int64_t *offset)
{
    TRY(solver_ready(solver));
    TRY(check_array(solver->source, upper, numbers, count, &solver->failure));
    *offset = declared_offset(solver, upper);
    if (*offset < 0)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "%s is not an upper variable",
                    node_print(solver->source, graph_find(solver->source, upper)).text);
    return BL_OK;
}

bl_status bl_solver_read_hypergradient(bl_solver *solver, bl_value upper, double *numbers,
                                       int64_t count)
{
    int64_t offset;
    TRY(find_upper(solver, upper, numbers, count, &offset));
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    vector_copy(count, numbers, solver->gradient + offset);
    return BL_OK;
}

bl_status bl_solver_write(bl_solver *solver, bl_value upper, const double *numbers, int64_t count)
{
    int64_t offset;
    TRY(find_upper(solver, upper, numbers, count, &offset));
    double largest = dtype_largest(solver->source->real);
    int64_t bad = first_outside(BL_F64, numbers, count, -largest, largest);
    if (bad >= 0)
        return fail(&solver->failure, BL_BAD_DATA,
                    "%s: element %" PRId64 " is not finite, or too large for the graph's type",
                    node_print(solver->source, graph_find(solver->source, upper)).text, bad);
    solver_keep_warm(solver);
    vector_copy(count, solver->x + offset, numbers);
    solver_moved(solver);
    return BL_OK;
}

double bl_solver_stat(const bl_solver *solver, bl_stat which)
{
    if (!solver || (which != BL_STAT_ITERATIONS && solver->knows == KNOWS_NOTHING))
        return NAN;
    const diagnosis *found = &solver->diagnosis;
    if (which >= BL_STAT_SINGLETON && !diagnosis_holds(solver))
        return NAN;
    switch (which) {
    case BL_STAT_ITERATIONS:
        return (double)solver->iterations;
    case BL_STAT_UPPER:
        return solver->options.adapt ? NAN : solver->upper;
    case BL_STAT_LOWER:
        return solver->lower;
    case BL_STAT_HYPERGRADIENT_NORM:
        return solver->knows == KNOWS_GRADIENT ? vector_norm(solver->size, solver->gradient) : NAN;
    case BL_STAT_LOWER_STEP:
        return solver->schedule[BL_LOWER_STEP];
    case BL_STAT_UPPER_STEP:
        return solver->schedule[BL_UPPER_STEP];
    case BL_STAT_ALPHA:
        return solver->schedule[BL_ALPHA];
    case BL_STAT_TAPE_BYTES:
        return (double)(solver->workers ? &solver->workers[0].tape : &solver->model.tape)->bytes;
    case BL_STAT_SINGLETON:
        return found->singleton;
    case BL_STAT_RHG_BIASED:
        return found->rhg_biased;
    case BL_STAT_LOWER_RESIDUAL:
        return found->residual;
    case BL_STAT_LOWER_DISTANCE:
        return found->distance;
    case BL_STAT_UPPER_CHANGE:
        return found->upper_change;
    }
    return NAN;
}
