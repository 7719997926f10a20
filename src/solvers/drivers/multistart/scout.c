/* Sets scouts up. */
#include "solvers/drivers/multistart/scout.h"

#include "core/vectors.h"
#include "solvers/drivers/answer.h"
#include "solvers/drivers/nested/nested.h"
#include "solvers/problem/prox.h"

#include <stdlib.h>

enum {
    STEERING_SOLVES = 400 /* of the lower level, whose work it may spend */
};

static const double ideal_share = 1e-6; /* of F, by which it may miss the ideal */

typedef struct allowance {
    const job *scout;
    double work;
} allowance;

static const driver *pick_nested(job *work)
{
    (void)work;
    return &nested_driver;
}

bl_status scout_create(const job *work, variant kind, const double *ideal, job **scout)
{
    const request *asked = &work->asked;
    job *made = *scout = calloc(1, sizeof *made);
    if (!made)
        return BL_NO_MEMORY;
    work->init(made, asked->graph);
    made->pick = pick_nested;
    made->asked.options = asked->options;
    made->asked.options.time_limit = NAN;
    made->asked.poll = asked->poll;
    made->asked.variant = kind;
    made->asked.ideal = ideal;
    for (int32_t i = 0; i < asked->start_count; i++)
        if (asked->starts[i])
            TRY(job_write_start(made, asked->graph->inputs[i].value, asked->starts[i]));
    return job_ready(made);
}

void scout_free(job *scout)
{
    if (scout)
        job_reset(scout);
    free(scout);
}

static int is_spent(void *context)
{
    const allowance *given = context;
    return given->scout->model.work > given->work;
}

bl_status scout_solve(job *scout, double work)
{
    return job_solve(scout, is_spent, &(allowance){scout, work});
}

/* The follower may be beyond its solvers there, as near the edge. F is to be at most `highest`. */
static bl_status move_if_solvable(job *work, const job *scout, double highest, bool *has_moved)
{
    const fault doubt = work->end.doubt;
    TAKE_VECTORS(&work->space, own, *x);
    vector_copy(work->size, own.x, work->x);
    vector_copy(work->size, work->x, scout->x);
    job_moved(work);
    TRY(nested_driver.notice(work->state, RESULTS_CHANGED));
    const bl_status status = job_evaluate(work, KNOWS_GRADIENT);
    *has_moved = status == BL_OK && work->last.standing == Y_IS_SOLVED && work->upper <= highest;
    work->end.error = scout->end.error;
    if (*has_moved)
        return BL_OK;
    vector_copy(work->size, work->x, own.x);
    job_moved(work);
    TRY(rules_out_x(status) ? BL_OK : status);
    TRY(nested_driver.notice(work->state, RESULTS_CHANGED));
    const bl_status back = job_evaluate(work, KNOWS_GRADIENT);
    work->end.doubt = doubt;
    return rules_out_x(back) ? BL_OK : back;
}

static bl_status solve_within_margin(job *work, double margin, bool *has_moved)
{
    job *scout;
    bl_status status = scout_create(work, RELAXES_EDGE, NULL, &scout);
    if (status == BL_OK) {
        vector_copy(work->size, scout->x, work->x);
        if (work->knows > KNOWS_NOTHING)
            vector_copy(work->model.y.size, scout->x + work->size, work->last.y);
        project(&scout->set, scout->x);
        job_moved(scout);
    }
    /* The second time, the margin is in the sizes of the answer. */
    for (int round = 0; round < 2 && status == (round ? BL_CONVERGED : BL_OK); round++) {
        status = round ? job_anchor(scout, scout->x, scout->last.y) : BL_OK;
        status = status < 0 ? status : job_notify(scout, RESULTS_CHANGED);
        set_margins(&scout->model, margin);
        status = status < 0 ? status : job_solve(scout, NULL, NULL);
    }
    *has_moved = false;
    if (status == BL_CONVERGED && move_if_solvable(work, scout, INFINITY, has_moved) < 0) {
        scout_free(scout);
        return work->failure.status;
    }
    const bool is_failure = status < 0 && !rules_out_x(status);
    if (is_failure)
        status = scout ? (work->failure = scout->failure).status : fail_memory(&work->failure);
    scout_free(scout);
    return is_failure ? status : BL_OK;
}

/* There is no room for a margin where two inequalities make an equality. */
bl_status follow_edge(job *work, bool *has_moved)
{
    const double least = is_double(&work->lower) ? 3e-9 : 3e-6;
    const double margins[] = {least, 1000 * least, 0};
    *has_moved = false;
    for (int i = 0; i < 3 && !*has_moved; i++)
        TRY(solve_within_margin(work, margins[i], has_moved));
    return BL_OK;
}

static bool may_steer(const job *work)
{
    const model *of = &work->model;
    unsigned roles = graph_find(of->graph, of->bare_upper)->roles;
    for (int32_t i = 0; i < of->lower_set.slacks.count; i++)
        roles |= graph_find(of->graph, of->lower_set.slacks.at[i])->roles;
    value_array bounds = {0};
    push_bounds(of->graph, list_of(&of->y.values), &bounds, &bounds);
    for (int32_t i = 0; i < bounds.count && graph_usable(of->graph); i++)
        roles |= graph_find(of->graph, bounds.at[i])->roles;
    values_free(&bounds);
    return work->solves_lower && work->size > 2 && of->lower_set.size > 0 &&
           of->upper_set.size == 0 && of->bare_total == of->bare_lower &&
           of->known.follower.has_convex_set && !(roles & (ROLE_UPPER | ROLE_MULTIPLIER));
}

/* The first scout finds the ideal, and the second the x for it. */
static bl_status steer_by(job *work, job *scouts[2], bool *has_moved)
{
    TRY(scout_create(work, SERVES_LEADER, NULL, &scouts[0]));
    TRY(answer_at_x(scouts[0], KNOWS_VALUES));
    const double ideal = scouts[0]->upper;
    const double highest = ideal + ideal_share * fabs(ideal);
    if (work->upper <= highest)
        return BL_OK;
    TRY(scout_create(work, STEERS, scouts[0]->last.y, &scouts[1]));
    scouts[1]->is_scouting = true;
    TRY(scout_solve(scouts[1], STEERING_SOLVES * scouts[0]->model.work));
    TRY(move_if_solvable(work, scouts[1], fmax(highest, ideal + (work->upper - ideal) / 10),
                         has_moved));
    work->end.error = work->upper <= highest ? fabs(work->upper - ideal) : NAN;
    return BL_OK;
}

bl_status steer(job *work, bool *has_moved)
{
    job *scouts[2] = {NULL};
    *has_moved = false;
    if (!may_steer(work))
        return BL_OK;
    TRY(job_evaluate(work, KNOWS_VALUES));
    const bl_status status = steer_by(work, scouts, has_moved);
    scout_free(scouts[1]);
    scout_free(scouts[0]);
    if (status == BL_INTERRUPTED)
        return fail(&work->failure, status, "interrupted");
    return status == BL_NO_MEMORY ? fail_memory(&work->failure) : BL_OK;
}
