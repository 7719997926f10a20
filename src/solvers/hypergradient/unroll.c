/* Turns a problem and a method into a recurrence, and compiles it for the tape. */
#include "solvers/hypergradient/unroll.h"

#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"
#include "tape/tangents.h"

#include <bilevel/ops.h>

#include <stdlib.h>
#include <string.h>

static bl_value start_of(const unroll *built, int32_t index)
{
    const model *problem = built->model;
    if (!problem->options->warm_start)
        return problem->y_start.at[index];
    return bl_where(problem->graph, built->schedules.settings.values.at[IS_WARM],
                    built->warm_y.values.at[index], problem->y_start.at[index]);
}

static void carry_users_states(inner_step *at)
{
    for (int32_t i = 0; i < at->graph->borrowed_inputs; i++) {
        const graph_input *state = &at->graph->inputs[i];
        if (state->role != ROLE_STATE)
            continue;
        if (state->next == BL_NONE)
            graph_fail(at->graph, BL_BAD_ARGUMENT,
                       "the state \"%.64s\" has no step; call bl_set_step", state->name);
        carry(at, state->value, state->start, state->next);
    }
}

/* The steps descend the augmented Lagrangian, while the multipliers go half way to what the slack
 * calls for. Going all the way would leave a linear f circling. */
static void carry_multipliers(inner_step *at)
{
    bl_graph *graph = at->graph;
    const constraint_set *set = &at->model->lower_set;
    const int32_t first = at->loop->state.count;
    for (int32_t i = 0; i < set->slacks.count; i++) {
        const shape like = graph_find(graph, set->slacks.at[i])->shape;
        const bl_value u = graph_add_input(graph, ROLE_STATE, "multiplier", &like, 0);
        carry(at, u, bl_full(graph, like.rank, like.dim, 0),
              bl_scale(graph, 0.5, bl_add(graph, u, next_multiplier(graph, set, i, u))));
    }
    if (set->size > 0 && graph_usable(graph))
        at->f = bl_add(graph, at->f, penalty_terms(graph, set, at->loop->state.at + first));
}

/* y is the head of the state, and then its multipliers. What else a step carries comes after. */
static void build_recurrence(unroll *built)
{
    model *of = built->model;
    bl_graph *graph = of->graph;
    recurrence *loop = &built->loop;
    const declared_problem declared = graph->problem;
    inner_step at = {
        .graph = graph,
        .model = of,
        .F = declared.upper_estimate ? declared.upper_estimate : declared.upper,
        .f = declared.lower_estimate ? declared.lower_estimate : of->bare_lower,
        .loop = loop,
    };
    bl_value (*step)(inner_step *, bl_value) =
        built->method->reads_upper && !built->schedules.reads_upper ? lower_update
                                                                    : built->method->step;
    build_schedules(&built->schedules, &at);
    for (int32_t i = 0; i < of->y.values.count; i++)
        carry(&at, of->y.values.at[i], start_of(built, i), BL_NONE);
    carry_multipliers(&at);
    carry_users_states(&at);
    for (int32_t i = 0; i < of->y.values.count && graph_usable(graph); i++) {
        bl_value y = of->y.values.at[i];
        bl_value next = within_bounds(graph, y, step(&at, y));
        loop->next.at[i] = next; /* only now, since the step may have moved the list */
    }
    loop->step_number = bl_step_number(graph);
    model_close(of);
    bl_value upper = declared.upper;
    if (of->options->adapt) {
        loop->objective = upper = bl_scalar(graph, 0);
    } else {
        const method *used = built->method;
        loop->objective = used->surrogate ? used->surrogate(&at) : upper;
        values_append(graph, &loop->parameters, list_of(&of->x.values));
    }
    values_push(graph, &loop->reports, upper);
    values_push(graph, &loop->reports, of->bare_total);
    values_append(graph, &loop->reports, (value_list){SCHEDULE_COUNT, at.schedule});
}

static bl_status check_combination(const unroll *built, fault *failure)
{
    const model *of = built->model;
    const method *used = built->method;
    bool start_uses_x = false;
    for (int32_t i = 0; i < of->y_start.count; i++)
        start_uses_x |= (graph_find(of->graph, of->y_start.at[i])->roles & ROLE_UPPER) != 0;
    if (used->learns_start && !start_uses_x)
        return fail(failure, BL_BAD_OPTION, "%s learns the start of y, so that must depend on x",
                    built->name);
    if ((used->implicit || used->alters_descent) && of->has_own_step)
        return fail(failure, BL_BAD_OPTION,
                    "%s cannot work with a step of your own; use rhg, trhg, bda or maml",
                    built->name);
    if (of->has_own_step && of->lower_set.size > 0)
        return fail(failure, BL_BAD_ARGUMENT,
                    "a step of your own does not see the lower constraints; give one or the other");
    if (of->options->tasks > 1 && !of->asked->tasks.load && !of->options->adapt)
        return fail(failure, BL_BAD_OPTION, "tasks is above 1, but the problem has no task loader");
    if (task_count(of) > 1 && (used->implicit || of->options->warm_start))
        return fail(failure, BL_BAD_OPTION, "%s works on one task, not on a batch",
                    used->implicit ? built->name : "a warm start");
    if (task_count(of) > 1 && shares_rows(of->graph))
        return fail(
            failure, BL_BAD_OPTION,
            "processes share either tasks or rows, so a batch of tasks cannot sum across them");
    return BL_OK;
}

bl_status unroll_build(unroll *built, model *problem, const named_method *used)
{
    *built = (unroll){.model = problem, .name = used->name, .method = used->rules};
    built->schedules.reads_upper = used->rules->reads_upper && !problem->options->adapt;
    bl_graph *graph = problem->graph;
    const options *settings = problem->options;
    const kernel_set *kernels;
    TRY(variables_scalars(&built->schedules.settings, graph, SETTING_COUNT, "setting"));
    TRY(check_combination(built, &graph->failure));
    if (settings->warm_start)
        TRY(variables_like(&built->warm_y, graph, list_of(&problem->y.values), ROLE_SETTING,
                           "warm start"));
    build_recurrence(built);
    TRY(bl_graph_status(graph));
    TRY(kernels_pick((kernel_level)settings->engine.kernels, graph->real, &kernels,
                     &graph->failure));
    TRY(stages_compile(&built->stages, graph, &built->loop, kernels, problem->failure));
    return unroll_renew_tapes(built);
}

static void forget_forward(unroll *built)
{
    tape_free(&built->forward.tape);
    stages_free(&built->forward.stages);
    recurrence_free(&built->forward.loop);
    variables_free(&built->forward.direction);
    memset(&built->forward, 0, sizeof built->forward);
}

static bl_status build_forward(unroll *built)
{
    const model *of = built->model;
    variables *direction = &built->forward.direction;
    TRY(variables_like(direction, of->graph, list_of(&of->x.values), ROLE_SETTING, "direction"));
    TRY(recurrence_with_tangents(&built->forward.loop, of->graph, &built->loop,
                                 list_of(&direction->values)));
    TRY(stages_compile(&built->forward.stages, of->graph, &built->forward.loop,
                       built->stages.programs->kernels, of->failure));
    TRY(tape_init(&built->forward.tape, &built->forward.stages, built->tape.space.threads,
                  of->failure));
    model_feed(of, &built->forward.tape.space);
    return BL_OK;
}

bl_status unroll_build_forward(unroll *built)
{
    bl_graph *graph = built->model->graph;
    const bl_status status = built->forward.tape.stages ? BL_OK : build_forward(built);
    if (!graph_usable(graph))
        *built->model->failure = graph->failure;
    bl_graph_clear_error(graph);
    if (status < 0)
        forget_forward(built);
    return status;
}

void forget_workers(unroll *built)
{
    for (int i = 0; i < built->worker_count; i++) {
        tape_free(&built->workers[i].tape);
        task_free(&built->workers[i].task);
    }
    free(built->workers);
    built->workers = NULL;
    built->worker_count = 0;
}

bl_status unroll_renew_tapes(unroll *built)
{
    const model *of = built->model;
    forget_workers(built);
    forget_forward(built);
    tape_free(&built->tape);
    TRY(tape_init(&built->tape, &built->stages, engine_threads(&of->options->engine), of->failure));
    model_feed(of, &built->tape.space);
    return BL_OK;
}

void unroll_free(unroll *built)
{
    forget_workers(built);
    forget_forward(built);
    tape_free(&built->tape);
    stages_free(&built->stages);
    recurrence_free(&built->loop);
    variables_free(&built->schedules.settings);
    variables_free(&built->warm_y);
    *built = (unroll){0};
}
