/* Where s_l, s_u and the weights come from: an option, else the graph, else the solver's choice. */
#include "solvers/methods/schedules.h"

#include "formula/formula.h"
#include "ops/ops.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

static const char *const names[SCHEDULE_COUNT] = {"lower-step", "upper-step", "alpha",
                                                  "lower-weight"};

bool schedule_is(const options *settings, bl_schedule which, const char *word)
{
    return strcasecmp(settings->schedule[which], word) == 0;
}

bool schedule_is_formula(const options *settings, bl_schedule which)
{
    return !schedule_is(settings, which, "auto") &&
           !(which == BL_ALPHA && schedule_is(settings, which, "theorem"));
}

/* A step may fade to 0, but not start there. */
bl_status check_schedule_value(bl_schedule which, double value, int64_t k, fault *failure)
{
    bool is_weight = which >= BL_ALPHA;
    if (isfinite(value) && value >= 0 && (is_weight ? value <= 1 : value > 0 || k > 1))
        return BL_OK;
    return fail(failure, BL_BAD_OPTION, "%s is %g at k = %" PRId64 ", but must be %s", names[which],
                value, k, is_weight ? "from 0 to 1" : "positive");
}

/* With a constant for k, the builder folds the formula to its first value. */
bl_status check_schedule_text(const options *settings, bl_schedule which, fault *failure)
{
    if (!schedule_is_formula(settings, which))
        return BL_OK;
    bl_graph *graph = bl_graph_create(BL_F64);
    if (!graph)
        return fail_memory(failure);
    bl_value formula = BL_NONE;
    double first;
    bl_status status =
        formula_in_k(graph, settings->schedule[which], bl_scalar(graph, 1), &formula, failure);
    if (status < 0)
        fail(failure, status, "%s cannot be \"%.64s\": %s", names[which], settings->schedule[which],
             failure->message);
    else if (is_uniform(graph, formula, &first))
        status = check_schedule_value(which, first, 1, failure);
    bl_graph_destroy(graph);
    return status;
}

static bl_value chosen(schedules *built, const inner_step *at, bl_schedule which)
{
    bl_graph *graph = at->graph;
    bl_value one = bl_scalar(graph, 1);
    if (which == BL_LOWER_WEIGHT)
        return bl_sub(graph, one, at->schedule[BL_ALPHA]);
    built->is_automatic[which] = true;
    bl_value setting = built->settings.values.at[which];
    if (which == BL_ALPHA)
        return bl_minimum(graph, bl_div(graph, setting, bl_step_number(graph)), one);
    return setting;
}

static bl_value declared(bl_graph *graph, bl_schedule which)
{
    double constant;
    if (graph_usable(graph) && is_uniform(graph, graph->problem.schedule[which], &constant))
        check_schedule_value(which, constant, 1, &graph->failure);
    return graph->problem.schedule[which];
}

static bl_value schedule(schedules *built, const inner_step *at, bl_schedule which)
{
    bl_graph *graph = at->graph;
    if (which != BL_LOWER_STEP && !built->reads_upper)
        return bl_scalar(graph, which == BL_LOWER_WEIGHT);
    if (schedule_is(at->model->options, which, "auto") && graph->problem.schedule[which] != BL_NONE)
        return declared(graph, which);
    if (!schedule_is_formula(at->model->options, which))
        return chosen(built, at, which);
    bl_value formula = BL_NONE;
    fault failure;
    if (formula_in_k(graph, at->model->options->schedule[which], bl_step_number(graph), &formula,
                     &failure) < 0)
        return graph_fail(graph, failure.status, "%s", failure.message);
    return formula;
}

void build_schedules(schedules *built, inner_step *at)
{
    for (int which = 0; which < SCHEDULE_COUNT && graph_usable(at->graph); which++)
        at->schedule[which] = schedule(built, at, (bl_schedule)which);
}
