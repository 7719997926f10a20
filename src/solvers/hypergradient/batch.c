/* Runs the tasks of one hypergradient. One task gets all the threads; of several, each thread takes
 * whole tasks on a tape of its own, so memory grows with the threads and not with the tasks.
 * Threads that get no task help with the others'.
 * Processes take the tasks in turn, and add up their results. */
#include "solvers/hypergradient/unroll.h"

#include "core/memory.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/problem/probe.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

enum {
    MOST_FORWARD_RUNS = 16 /* that are taken unasked, in place of a tape that does not fit */
};

typedef struct batch {
    unroll *unroll;
    outcome *results;
    int64_t steps;
    bool differentiate;
    int64_t first, stride, count; /* the tasks of this process */
} batch;

static bl_status run_task(const batch *run, tape *recording, fault *failure)
{
    const unroll *built = run->unroll;
    int64_t replayed = run->differentiate ? built->method->replayed(built->model->options) : 0;
    TRY(unroll_prepare(built, recording, run->steps, replayed, failure));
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
                run->unroll->name, tape_find_divergence(recording), run->steps);
}

bl_status run_first_task(unroll *steps_of, bool differentiate)
{
    const batch run = {steps_of, NULL, unrolled_steps(steps_of->model->options), differentiate,
                       .count = 1};
    return run_task(&run, &steps_of->tape, steps_of->model->failure);
}

static void add_tensors(const tape *recording, const void *(*tensor)(const tape *, int32_t),
                        int32_t first, const variables *list, bool is_first, double *sum)
{
    for (int32_t i = 0; i < list->values.count; i++) {
        const void *elements = tensor(recording, first + i);
        const int64_t size = bl_size(list->graph, list->values.at[i]);
        if (is_first)
            convert_elements(BL_F64, sum, list->graph->real, elements, size);
        else
            add_elements(sum, list->graph->real, elements, size);
        sum += size;
    }
}

bl_status time_collecting(const unroll *steps_of, double *seconds)
{
    const variables *x = &steps_of->model->x;
    double *sum = allocate_zeroed(x->size, sizeof *sum);
    if (!sum)
        return fail_memory(steps_of->model->failure);
    for (int round = 0; round < 2; round++) { /* the first touches the pages */
        const double start = omp_get_wtime();
        add_tensors(&steps_of->tape, tape_gradient, 0, x, false, sum);
        *seconds = omp_get_wtime() - start;
    }
    free(sum);
    return BL_OK;
}

/* Takes in a task's results. Those of one that diverged still tell which steps it took. */
static void collect(const batch *run, const tape *recording, int64_t index, bl_status status)
{
    outcome *results = run->results;
    const model *of = run->unroll->model;
    const bool is_first = index == run->first;
    if (status == BL_OK || status == BL_DIVERGED)
        vector_copy(SCHEDULE_COUNT, results->schedule, recording->reports + REPORT_SCHEDULE);
    if (status != BL_OK)
        return;
    results->tape_bytes = recording == &run->unroll->forward.tape ? 0 : recording->bytes;
    results->upper = recording->reports[REPORT_UPPER] + (is_first ? 0 : results->upper);
    results->lower = recording->reports[REPORT_LOWER] + (is_first ? 0 : results->lower);
    if (index == 0)
        add_tensors(recording, tape_state, 0, &of->y, true, results->y);
    add_tensors(recording, tape_state, of->y.values.count, &of->lower_set.multipliers, true,
                results->multipliers);
    if (run->differentiate)
        add_tensors(recording, tape_gradient, 0, &of->x, is_first, results->gradient);
}

static bl_status hire_workers(unroll *built, int64_t tasks)
{
    const int threads = engine_threads(&built->model->options->engine);
    const int count = (int)smaller(threads, tasks);
    built->worker_threads = threads;
    built->workers = allocate_zeroed(count, sizeof *built->workers);
    if (!built->workers)
        return fail_memory(built->model->failure);
    for (bl_status status; built->worker_count < count;) {
        tape *own = &built->workers[built->worker_count++].tape;
        status =
            tape_init(own, &built->stages, count == tasks ? threads : 1, built->model->failure);
        if (status < 0) {
            forget_workers(built);
            return status;
        }
        model_feed(built->model, &own->space);
        own->space.threads = tasks == 1 ? threads : 1;
    }
    return BL_OK;
}

static bl_status work_on(const batch *run, worker *own, int64_t index, fault *failure)
{
    const model *of = run->unroll->model;
    const int64_t iteration = of->first_task.iteration;
    if (index > 0) {
        task_draw(&own->task, of->graph->real, of->options->seed, iteration, index);
        TRY(task_load(&own->task, of->asked->graph, &of->asked->tasks, iteration, index, failure));
    }
    task_feed(index > 0 ? &own->task : &of->first_task, of->graph, &own->tape.space);
    return run_task(run, &own->tape, failure);
}

static bl_status run_in_threads(const batch *run)
{
    unroll *built = run->unroll;
    bl_status first_failure = BL_OK;
    const double start = omp_get_wtime();
    const int threads = team_size(&built->team, built->worker_threads, start);
    double quickest = INFINITY;
#pragma omp parallel for ordered schedule(static, 1) num_threads(threads) reduction(min : quickest)
    for (int64_t turn = 0; turn < run->count; turn++) {
        const int64_t index = run->first + turn * run->stride;
        worker *own = &built->workers[omp_get_thread_num()];
        own->tape.space.helpers = (int)((threads - 1) / run->count);
        fault failure;
        bl_status status;
#pragma omp atomic read
        status = first_failure;
        const double begun = omp_get_wtime();
        if (status == BL_OK)
            status = work_on(run, own, index, &failure);
        quickest = fmin(quickest, omp_get_wtime() - begun);
#pragma omp ordered
        if (first_failure == BL_OK) {
            collect(run, &own->tape, index, status);
            if (status != BL_OK)
                *built->model->failure = failure;
#pragma omp atomic write
            first_failure = status;
        }
    }
    const double end = omp_get_wtime();
    if (threads > 1)
        team_review(&built->team, end - start, quickest * (double)run->count, end);
    return first_failure;
}

static bl_status run_own_tasks(const batch *run)
{
    unroll *built = run->unroll;
    if (run->count == 0)
        return BL_OK;
    if (!built->workers)
        TRY(hire_workers(built, run->count));
    if (run->count > 1)
        return run_in_threads(run);
    bl_status status = work_on(run, built->workers, run->first, built->model->failure);
    collect(run, &built->workers->tape, run->first, status);
    return status;
}

static bl_status pool(const batch *run, double *numbers, int64_t count, bool has_any)
{
    fault failure = {0};
    if (!has_any)
        vector_fill(count, numbers, 0);
    if (processes_sum(&run->unroll->model->graph->processes, numbers, BL_F64, count, &failure) < 0)
        *run->unroll->model->failure = failure;
    return failure.status;
}

/* Gives every process the same results, or a failure of the same kind. */
static bl_status pool_results(const batch *run, bl_status own)
{
    outcome *results = run->results;
    const model *of = run->unroll->model;
    const bool has_tasks = run->count > 0;
    double sums[] = {own == BL_DIVERGED, own < 0 && own != BL_DIVERGED,
                     has_tasks ? results->upper : 0, has_tasks ? results->lower : 0};
    TRY(pool(run, sums, sizeof sums / sizeof *sums, true));
    TRY(pool(run, results->schedule, SCHEDULE_COUNT, run->first == 0));
    if (sums[1] > 0 && (own == BL_OK || own == BL_DIVERGED))
        return fail(of->failure, BL_PROCESS_FAILED, "a task failed in another process");
    TRY(own);
    if (sums[0] > 0)
        return fail(of->failure, BL_DIVERGED, "%s diverged in another process", run->unroll->name);
    results->upper = sums[2];
    results->lower = sums[3];
    TRY(pool(run, results->y, of->y.size, run->first == 0));
    return run->differentiate ? pool(run, results->gradient, of->x.size, has_tasks) : BL_OK;
}

/* One run for each element of x. */
static bl_status run_forward(batch run)
{
    unroll *built = run.unroll;
    model *of = built->model;
    tape *carrier = &built->forward.tape;
    run.differentiate = false;
    TRY(unroll_prepare(built, &built->tape, run.steps, 0, of->failure)); /* for the check */
    TRY(unroll_build_forward(built));
    for (int64_t i = 0; i < of->x.size; i++) {
        variables_store_part(&built->forward.direction, i, &(double){1}, 1);
        const bl_status status = run_task(&run, carrier, of->failure);
        variables_store_part(&built->forward.direction, i, &(double){0}, 1);
        collect(&run, carrier, 0, status);
        TRY(status);
        run.results->gradient[i] = carrier->reports[built->loop.reports.count];
    }
    return BL_OK;
}

static bl_status run_lone_task(const batch *run, bool may_go_forward)
{
    unroll *built = run->unroll;
    const model *of = built->model;
    if (may_go_forward && of->options->tape == TAPE_FORWARD)
        return run_forward(*run);
    const bl_status status = run_task(run, &built->tape, of->failure);
    if (status == BL_TOO_LARGE && may_go_forward && of->options->tape == TAPE_AUTO &&
        of->x.size <= MOST_FORWARD_RUNS)
        return run_forward(*run);
    collect(run, &built->tape, 0, status);
    return status;
}

bl_status run_batch(unroll *steps_of, int64_t steps, bool differentiate, outcome *results)
{
    const processes *all = &steps_of->model->graph->processes;
    const int64_t tasks = task_count(steps_of->model);
    batch run = {steps_of, results, steps, differentiate, .stride = 1, .count = tasks};
    const options *settings = steps_of->model->options;
    const int64_t replayed = differentiate ? steps_of->method->replayed(settings) : 0;
    const bool may_go_forward = replayed >= steps && tasks == 1;
    if (settings->tape == TAPE_FORWARD && replayed > 0 && !may_go_forward)
        return fail(steps_of->model->failure, BL_BAD_OPTION,
                    "tape forward takes one task, and a method that differentiates every step");
    if (tasks == 1)
        return run_lone_task(&run, may_go_forward);
    run.first = all->index;
    run.stride = all->count;
    run.count = divide_up(tasks - run.first, run.stride);
    bl_status status = run_own_tasks(&run);
    return all->count > 1 ? pool_results(&run, status) : status;
}
