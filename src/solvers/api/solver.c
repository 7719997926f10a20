/* A solver's life, its options, and the calls that run it. */
#include "solvers/api/solver.h"

#include "core/number.h"
#include "solvers/api/option_table.h"
#include "solvers/methods/schedules.h"
#include "solvers/problem/probe.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void job_init(job *made, const bl_graph *graph)
{
    made->asked = (request){.graph = graph, .options = options_default(), .poll = &made->poll};
    made->poll.deadline = INFINITY;
    made->init = job_init;
    made->pick = driver_for;
}

bl_solver *bl_solver_create(const bl_graph *graph)
{
    bl_solver *solver = graph ? calloc(1, sizeof *solver) : NULL;
    if (solver)
        job_init(&solver->job, graph);
    return solver;
}

bl_status bl_solver_reset(bl_solver *solver)
{
    if (solver)
        job_reset(&solver->job);
    return solver ? BL_OK : BL_BAD_ARGUMENT;
}

void bl_solver_destroy(bl_solver *solver)
{
    if (bl_solver_reset(solver) == BL_OK)
        free(solver->profile);
    free(solver);
}

const char *bl_solver_error(const bl_solver *solver)
{
    return solver ? solver->job.failure.message : "the solver is null";
}

static bl_status follow_option(job *work, option_reach reach)
{
    if (reach == REACH_PROGRAMS)
        job_forget_driver(work);
    if (!work->driver)
        return BL_OK;
    model_refresh(&work->model);
    if (reach == REACH_WORKSPACES) {
        forget_probes(&work->model);
        const bl_status status = job_notify(work, THREADS_CHANGED);
        if (status < 0)
            job_forget_driver(work);
        return status;
    }
    if (reach == REACH_RESULTS) {
        job_forget_results(work);
        TRY(job_notify(work, RESULTS_CHANGED));
    }
    return reach >= REACH_OPTIMIZER ? job_notify(work, OPTIMIZER_CHANGED) : BL_OK;
}

bl_status bl_solver_set(bl_solver *solver, const char *option, const char *text)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    job *work = &solver->job;
    options changed = work->asked.options;
    option_reach reach;
    TRY(options_set(&changed, option, text, &reach, &work->failure));
    for (int which = 0; which < SCHEDULE_COUNT; which++)
        if (strcmp(changed.schedule[which], work->asked.options.schedule[which]) != 0)
            TRY(check_schedule_text(&changed, (bl_schedule)which, &work->failure));
    /* Whether K is given decides the driver, and so may whether several starts are. */
    if ((changed.steps == 0) != (work->asked.options.steps == 0) ||
        ((changed.starts > 1) != (work->asked.options.starts > 1) &&
         !(work->solves_lower && work->method->rules->searches)))
        reach = REACH_PROGRAMS;
    if (work->asked.graph->has_scans &&
        (changed.tape != work->asked.options.tape || changed.memory != work->asked.options.memory))
        reach = REACH_PROGRAMS;
    work->asked.is_iters_given |= strcasecmp(option, "iters") == 0;
    work->asked.options = changed;
    return follow_option(work, reach);
}

bl_status bl_solver_set_number(bl_solver *solver, const char *option, double number)
{
    return bl_solver_set(solver, option, number_print(number).text);
}

bl_status bl_solver_set_loader(bl_solver *solver, bl_task_loader load, void *user)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    solver->job.asked.tasks = (task_source){load, user};
    job_forget_driver(&solver->job);
    return BL_OK;
}

bl_status bl_solver_set_poll(bl_solver *solver, int (*poll)(void *user), void *user)
{
    if (solver)
        solver->job.poll = (poller){poll, user, 0, solver->job.poll.deadline};
    return solver ? BL_OK : BL_BAD_ARGUMENT;
}

static bl_status evaluate_afresh(bl_solver *solver, knowledge wanted)
{
    TRY(solver_ready(solver));
    TRY(job_notify(&solver->job, EVALUATION_ASKED));
    solver->job.knows = KNOWS_NOTHING;
    solver->job.end.is_checked = false;
    return answer_at_x(&solver->job, wanted);
}

bl_status bl_solver_evaluate(bl_solver *solver)
{
    return evaluate_afresh(solver, KNOWS_VALUES);
}

bl_status bl_solver_hypergradient(bl_solver *solver)
{
    TRY(solver_ready(solver));
    if (is_trained(&solver->job))
        return job_fail_unsolved(&solver->job,
                                 "the lower level is a neural network, which auto trains and does "
                                 "not solve, so it has no exact hypergradient");
    if (!solver->job.driver->check)
        return fail(&solver->job.failure, BL_BAD_OPTION,
                    "%s has no hypergradient at a fixed x, only an estimate that improves as it "
                    "steps; use cg or bda",
                    solver->job.method->name);
    return evaluate_afresh(solver, KNOWS_GRADIENT);
}

bl_status bl_solver_choose_steps(bl_solver *solver)
{
    TRY(solver_ready(solver));
    return job_notify(&solver->job, STEP_SIZES_ASKED);
}

bl_status bl_solver_step(bl_solver *solver)
{
    return solver ? job_step(&solver->job) : BL_BAD_ARGUMENT;
}

typedef struct observer {
    bl_callback callback;
    bl_solver *solver;
    void *user;
} observer;

static int observe(void *context)
{
    const observer *self = context;
    return self->callback(self->solver, self->user);
}

bl_status bl_solver_solve(bl_solver *solver, bl_callback callback, void *user)
{
    observer watching = {callback, solver, user};
    return solver ? job_solve(&solver->job, callback ? observe : NULL, &watching) : BL_BAD_ARGUMENT;
}
