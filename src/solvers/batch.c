/* Runs the tasks of one hypergradient. One task gets all the threads; of several, each thread takes
 * whole tasks on a tape of its own, so memory grows with the threads and not with the tasks.
 * Processes take the tasks in turn, and add up their results. */
#include "core/memory.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/solver.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

typedef struct batch {
    bl_solver *solver;
    int64_t steps;
    bool differentiate;
    int64_t first, stride, count; /* the tasks of this process */
} batch;

int64_t task_count(const bl_solver *solver)
{
    return solver->tasks.load && !solver->options.adapt ? solver->options.tasks : 1;
}

static bl_status run_task(const batch *run, tape *recording, fault *failure)
{
    const bl_solver *solver = run->solver;
    int64_t replayed = run->differentiate ? solver->model.method->replayed(&solver->options) : 0;
    TRY(tape_prepare(recording, &solver->options, run->steps, replayed, failure));
    tape_record(recording);
    bool is_finite = tape_state_is_finite(recording);
    if (run->differentiate && is_finite)
        tape_replay(recording);
    else
        tape_report(recording);
    TRY(workspace_take_failure(&recording->space, failure));
    if (is_finite)
        return BL_OK;
    return fail(failure, BL_DIVERGED, "%s diverged at inner step %" PRId64 " of %" PRId64,
                solver->model.method->name, tape_find_divergence(recording), run->steps);
}

bl_status run_first_task(bl_solver *solver, bool differentiate)
{
    const batch run = {solver, solver->options.steps, differentiate, .count = 1};
    return run_task(&run, &solver->model.tape, &solver->failure);
}

static void add_tensors(const tape *recording, const void *(*tensor)(const tape *, int32_t),
                        const variables *list, bool is_first, double *sum)
{
    const bl_dtype real = list->graph->real;
    for (int32_t i = 0; i < list->values.count; i++) {
        const void *elements = tensor(recording, i);
        const int64_t size = bl_size(list->graph, list->values.at[i]);
        for (int64_t j = 0; j < size; j++)
            sum[j] = element_at(real, elements, j) + (is_first ? 0 : sum[j]);
        sum += size;
    }
}

/* Takes in a task's results. Those of one that diverged still tell which steps it took. */
static void collect(const batch *run, const tape *recording, int64_t index, bl_status status)
{
    bl_solver *solver = run->solver;
    const bool is_first = index == run->first;
    if (status == BL_OK || status == BL_DIVERGED)
        vector_copy(SCHEDULE_COUNT, solver->schedule, recording->reports + REPORT_SCHEDULE);
    if (status != BL_OK)
        return;
    solver->upper = recording->reports[REPORT_UPPER] + (is_first ? 0 : solver->upper);
    solver->lower = recording->reports[REPORT_LOWER] + (is_first ? 0 : solver->lower);
    if (index == 0)
        add_tensors(recording, tape_state, &solver->model.y, true, solver->y);
    if (run->differentiate)
        add_tensors(recording, tape_gradient, &solver->model.x, is_first, solver->gradient);
}

void forget_workers(bl_solver *solver)
{
    for (int i = 0; i < solver->worker_count; i++) {
        tape_free(&solver->workers[i].tape);
        task_free(&solver->workers[i].task);
    }
    free(solver->workers);
    solver->workers = NULL;
    solver->worker_count = 0;
}

static bl_status hire_workers(bl_solver *solver, int64_t tasks)
{
    const int threads = options_threads(&solver->options);
    const int count = (int)smaller(threads, tasks);
    solver->workers = allocate_zeroed(count, sizeof *solver->workers);
    if (!solver->workers)
        return fail_memory(&solver->failure);
    for (bl_status status; solver->worker_count < count;) {
        tape *own = &solver->workers[solver->worker_count++].tape;
        status = tape_init(own, &solver->model.stages, count == 1 ? threads : 1, &solver->failure);
        if (status < 0) {
            forget_workers(solver);
            return status;
        }
        model_feed(&solver->model, &own->space);
    }
    return BL_OK;
}

static bl_status work_on(const batch *run, worker *own, int64_t index, fault *failure)
{
    const bl_solver *solver = run->solver;
    if (index > 0)
        TRY(task_load(&own->task, solver->source, &solver->tasks, solver->iterations, index,
                      failure));
    own->tape.space.override = index > 0 ? &own->task.data : &solver->model.first_task.data;
    return run_task(run, &own->tape, failure);
}

static bl_status run_in_threads(const batch *run)
{
    bl_solver *solver = run->solver;
    bl_status first_failure = BL_OK;
#pragma omp parallel for ordered schedule(dynamic) num_threads(solver->worker_count)
    for (int64_t turn = 0; turn < run->count; turn++) {
        const int64_t index = run->first + turn * run->stride;
        worker *own = &solver->workers[omp_get_thread_num()];
        fault failure;
        bl_status status;
#pragma omp atomic read
        status = first_failure;
        if (status == BL_OK)
            status = work_on(run, own, index, &failure);
#pragma omp ordered
        if (first_failure == BL_OK) {
            collect(run, &own->tape, index, status);
            if (status != BL_OK)
                solver->failure = failure;
#pragma omp atomic write
            first_failure = status;
        }
    }
    return first_failure;
}

static bl_status run_own_tasks(const batch *run)
{
    bl_solver *solver = run->solver;
    if (run->count == 0)
        return BL_OK;
    if (!solver->workers)
        TRY(hire_workers(solver, run->count));
    if (run->count > 1)
        return run_in_threads(run);
    bl_status status = work_on(run, solver->workers, run->first, &solver->failure);
    collect(run, &solver->workers->tape, run->first, status);
    return status;
}

static bl_status pool(const batch *run, double *numbers, int64_t count, bool has_any)
{
    fault failure = {0};
    if (!has_any)
        vector_fill(count, numbers, 0);
    if (processes_sum(&run->solver->source->processes, numbers, BL_F64, count, &failure) < 0)
        run->solver->failure = failure;
    return failure.status;
}

/* Gives every process the same results, or a failure of the same kind. */
static bl_status pool_results(const batch *run, bl_status own)
{
    bl_solver *solver = run->solver;
    const bool has_tasks = run->count > 0;
    double sums[] = {own == BL_DIVERGED, own < 0 && own != BL_DIVERGED,
                     has_tasks ? solver->upper : 0, has_tasks ? solver->lower : 0};
    TRY(pool(run, sums, sizeof sums / sizeof *sums, true));
    TRY(pool(run, solver->schedule, SCHEDULE_COUNT, run->first == 0));
    if (sums[1] > 0 && (own == BL_OK || own == BL_DIVERGED))
        return fail(&solver->failure, BL_PROCESS_FAILED, "a task failed in another process");
    TRY(own);
    if (sums[0] > 0)
        return fail(&solver->failure, BL_DIVERGED, "%s diverged in another process",
                    solver->model.method->name);
    solver->upper = sums[2];
    solver->lower = sums[3];
    TRY(pool(run, solver->y, solver->model.y.size, run->first == 0));
    return run->differentiate ? pool(run, solver->gradient, solver->size, has_tasks) : BL_OK;
}

bl_status run_batch(bl_solver *solver, int64_t steps, bool differentiate)
{
    const processes *all = &solver->source->processes;
    const int64_t tasks = task_count(solver);
    batch run = {solver, steps, differentiate, .stride = 1, .count = tasks};
    if (tasks == 1) {
        bl_status status = run_task(&run, &solver->model.tape, &solver->failure);
        collect(&run, &solver->model.tape, 0, status);
        return status;
    }
    run.first = all->index;
    run.stride = all->count;
    run.count = divide_up(tasks - run.first, run.stride);
    bl_status status = run_own_tasks(&run);
    return all->count > 1 ? pool_results(&run, status) : status;
}
