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

/* With a constant for k, the builder folds the formula to a number. NaN if it does not. */
static bl_status fold(const options *settings, bl_schedule which, double k, double *value,
                      fault *failure)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    bl_value formula = BL_NONE;
    *value = NAN;
    if (!graph)
        return fail_memory(failure);
    const bl_status status =
        formula_in_k(graph, settings->schedule[which], bl_scalar(graph, k), &formula, failure);
    if (status == BL_OK && !is_uniform(graph, formula, value))
        *value = NAN;
    bl_graph_destroy(graph);
    return status;
}

bl_status check_schedule_text(const options *settings, bl_schedule which, fault *failure)
{
    if (!schedule_is_formula(settings, which))
        return BL_OK;
    double first;
    const bl_status status = fold(settings, which, 1, &first, failure);
    if (status < 0)
        return fail(failure, status, "%s cannot be \"%.64s\": %s", names[which],
                    settings->schedule[which], failure->message);
    return isnan(first) ? BL_OK : check_schedule_value(which, first, 1, failure);
}

double schedule_at(const options *settings, bl_schedule which, double k)
{
    double value = which == BL_ALPHA ? 1 / k : 1;
    if (schedule_is_formula(settings, which))
        fold(settings, which, k, &value, &(fault){0});
    return value;
}

/* The steps on f must add up without end. So must those on F, while they fade beside those on f. */
bool schedules_tend_to_solution(const model *of, bool reads_upper)
{
    const double k[] = {USUAL_STEPS, 1e12};
    double on_lower[2];
    double on_upper[2];
    for (int i = 0; i < 2; i++) {
        double value[SCHEDULE_COUNT] = {1, 1, 1 / k[i], 1};
        for (bl_schedule which = 0; (int)which < (reads_upper ? SCHEDULE_COUNT : 1); which++) {
            value[which] = schedule_at(of->options, which, k[i]);
            if ((of->graph->problem.schedule[which] && schedule_is(of->options, which, "auto")) ||
                check_schedule_value(which, value[which], 2, &(fault){0}) < 0)
                return false;
        }
        on_lower[i] = k[i] * value[BL_LOWER_STEP] * value[BL_LOWER_WEIGHT];
        on_upper[i] = k[i] * value[BL_UPPER_STEP] * value[BL_ALPHA];
    }
    return on_lower[1] > 0.5 * on_lower[0] && on_upper[1] > 0.5 * on_upper[0] &&
           (!reads_upper || on_upper[1] / on_lower[1] < 0.5 * on_upper[0] / on_lower[0]);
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

static bl_value given(const model *of, bl_schedule which)
{
    bl_graph *graph = of->graph;
    bl_value formula = BL_NONE;
    fault failure;
    if (schedule_is(of->options, which, "auto") && graph->problem.schedule[which] != BL_NONE)
        return declared(graph, which);
    if (schedule_is_formula(of->options, which) &&
        formula_in_k(graph, of->options->schedule[which], bl_step_number(graph), &formula,
                     &failure) < 0)
        return graph_fail(graph, failure.status, "%s", failure.message);
    return formula;
}

bl_value given_lower_step(const model *of)
{
    return given(of, BL_LOWER_STEP);
}

static bl_value schedule(schedules *built, const inner_step *at, bl_schedule which)
{
    if (which != BL_LOWER_STEP && !built->reads_upper)
        return bl_scalar(at->graph, which == BL_LOWER_WEIGHT);
    const bl_value own = given(at->model, which);
    return own != BL_NONE ? own : chosen(built, at, which);
}

void build_schedules(schedules *built, inner_step *at)
{
    for (int which = 0; which < SCHEDULE_COUNT && graph_usable(at->graph); which++)
        at->schedule[which] = schedule(built, at, (bl_schedule)which);
}
