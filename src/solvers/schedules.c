/* Where s_l, s_u and alpha come from: an option, else the graph's schedule, else the solver. */
#include "core/number.h"
#include "solvers/model.h"

#include <bilevel/ops.h>

#include <math.h>
#include <string.h>
#include <strings.h>

static bool is_chosen(const char *alpha)
{
    return strcasecmp(alpha, "auto") == 0 || strcasecmp(alpha, "theorem") == 0;
}

static bool parse_alpha(const char *text, double *scale, bool *over_k)
{
    if (!number_read(&text, scale) || !(*scale > 0))
        return false;
    *over_k = strcmp(text, "/k") == 0;
    return *over_k || (!*text && *scale <= 1);
}

bl_status check_alpha(const char *text, fault *failure)
{
    double scale;
    bool over_k;
    if (is_chosen(text) || parse_alpha(text, &scale, &over_k))
        return BL_OK;
    return fail(failure, BL_BAD_OPTION,
                "alpha cannot be \"%.64s\"; it takes auto, theorem, a number in (0, 1], or c/k",
                text);
}

static bl_value step_size(model *built, setting_id setting, bl_schedule which, double option)
{
    if (!isnan(option))
        return bl_scalar(built->graph, option);
    if (built->graph->problem.schedule[which] != BL_NONE)
        return built->graph->problem.schedule[which];
    built->is_automatic[setting] = true;
    return built->settings.values.at[setting];
}

static bl_value alpha(model *built)
{
    bl_graph *graph = built->graph;
    const char *text = built->options.alpha;
    if (strcasecmp(text, "auto") == 0 && graph->problem.schedule[BL_ALPHA] != BL_NONE)
        return graph->problem.schedule[BL_ALPHA];
    double number = 0;
    bool over_k = true;
    built->is_automatic[ALPHA_SCALE] = !parse_alpha(text, &number, &over_k);
    bl_value scale = built->is_automatic[ALPHA_SCALE] ? built->settings.values.at[ALPHA_SCALE]
                                                      : bl_scalar(graph, number);
    if (!over_k)
        return scale;
    return bl_minimum(graph, bl_div(graph, scale, bl_step_number(graph)), bl_scalar(graph, 1));
}

void build_schedules(model *built, inner_step *at)
{
    bl_graph *graph = built->graph;
    bl_value *schedule = at->schedule;
    schedule[BL_LOWER_STEP] =
        step_size(built, LOWER_STEP, BL_LOWER_STEP, built->options.lower_step);
    schedule[BL_UPPER_STEP] = schedule[BL_ALPHA] = bl_scalar(graph, 0);
    schedule[BL_LOWER_WEIGHT] = bl_scalar(graph, 1);
    if (!built->method->reads_upper)
        return;
    schedule[BL_UPPER_STEP] =
        step_size(built, UPPER_STEP, BL_UPPER_STEP, built->options.upper_step);
    schedule[BL_ALPHA] = alpha(built);
    schedule[BL_LOWER_WEIGHT] = graph->problem.schedule[BL_LOWER_WEIGHT];
    if (schedule[BL_LOWER_WEIGHT] == BL_NONE)
        schedule[BL_LOWER_WEIGHT] = bl_sub(graph, bl_scalar(graph, 1), schedule[BL_ALPHA]);
}
