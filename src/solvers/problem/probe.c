/* Compiles probes and keeps them, so that running one again allocates nothing. */
#include "solvers/problem/probe.h"

#include "derive/pullback.h"
#include "solvers/problem/prox.h"

#include <stdlib.h>

typedef struct kept_probe {
    probe_builder build; /* or else it reads a value */
    bl_value value;
    evaluator evaluator;
    int32_t part_sizes[MAX_PROBE_PARTS];
    uint64_t changes[PHASE_COUNT]; /* the model's, at the last run */
    struct kept_probe *next;
} kept_probe;

void model_feed(const model *of, workspace *space)
{
    variables_feed(&of->x, space);
    variables_feed(&of->y, space);
    workspace_feed(space, of->graph->problem.step_number, &of->last_step);
    task_feed(&of->first_task, of->graph, space);
    space->poll = of->asked->poll;
}

static bl_status compile_built(model *of, const void *owner, kept_probe *made)
{
    probe_draft draft = {.model = of, .graph = of->graph, .owner = owner, .subject = made->value};
    value_array *parts = draft.parts;
    value_array outputs = {0};
    made->build(&draft);
    for (int i = 0; i < MAX_PROBE_PARTS; i++) {
        made->part_sizes[i] = parts[i].count;
        values_append(of->graph, &outputs, list_of(&parts[i]));
        values_free(&parts[i]);
    }
    const bl_status status = evaluator_init(&made->evaluator, of->graph, list_of(&outputs),
                                            PHASE_DIRECTION, &of->options->engine, of->failure);
    values_free(&outputs);
    bl_graph_clear_error(of->graph);
    model_feed(of, &made->evaluator.space);
    return status;
}

/* What a method adds to x lives in the copy, under handles that the user's graph reuses. */
static bl_status compile_value(model *of, kept_probe *made)
{
    const bl_graph *graph = of->asked->graph;
    workspace *space = &made->evaluator.space;
    TRY(evaluator_init(&made->evaluator, graph, (value_list){1, &made->value}, PHASE_DATA,
                       &of->options->engine, of->failure));
    variables declared = of->x;
    while (declaration_of(of->graph, declared.values.at[declared.values.count - 1]).offset >=
           graph->problem.upper_size)
        declared.values.count--;
    variables_feed(&declared, space);
    variables_feed(&of->y, space);
    for (int64_t i = 0, offset = 0; i < of->lower_set.slacks.count;
         offset += bl_size(graph, of->lower_set.slacks.at[i++]))
        workspace_feed(space, graph->constraints[of->lower_set.declared[i]].multiplier,
                       (const char *)of->prices.reals + (size_t)offset * dtype_bytes(graph->real));
    workspace_feed(space, graph->problem.step_number, &of->last_step);
    workspace_feed(space, graph->problem.seed, of->first_task.draw_key);
    space->override = &of->first_task.data;
    return BL_OK;
}

static kept_probe *find_probe(model *of, const void *owner, probe_builder build, bl_value value)
{
    for (kept_probe *kept = of->probes; kept; kept = kept->next)
        if (kept->build == build && kept->value == value)
            return kept;
    kept_probe *made = calloc(1, sizeof *made);
    if (!made) {
        fail_memory(of->failure);
        return NULL;
    }
    *made = (kept_probe){.build = build, .value = value, .next = of->probes};
    if ((build ? compile_built(of, owner, made) : compile_value(of, made)) < 0) {
        free(made);
        return NULL;
    }
    return of->probes = made;
}

bl_status probe_run(model *of, const void *owner, probe_builder build, bl_value subject,
                    double *const *results)
{
    kept_probe *probe = find_probe(of, owner, build, subject);
    if (!probe)
        return of->failure->status;
    phase first = PHASE_DATA;
    while (first < PHASE_COUNT && probe->changes[first] == of->changes[first])
        first++;
    probe->changes[PHASE_DATA] = 0;
    of->work += probe_work(of);
    const bl_status status = evaluator_run(&probe->evaluator, first, of->failure);
    /* A singular matrix gives NaN, like any point outside a domain. */
    if (status == BL_LINEAR_SOLVE_FAILED)
        of->singularity = *of->failure;
    else
        TRY(status);
    if (status == BL_OK)
        memcpy(probe->changes, of->changes, sizeof of->changes);
    for (int32_t part = 0, output = 0; part < MAX_PROBE_PARTS;
         output += probe->part_sizes[part++]) {
        double *result = results[part];
        for (int32_t i = 0; result && i < probe->part_sizes[part]; i++)
            result += evaluator_read(&probe->evaluator, output + i, BL_F64, result);
    }
    return BL_OK;
}

bl_status probe_value(model *of, bl_value value, bl_dtype type, void *elements)
{
    kept_probe *probe = find_probe(of, NULL, NULL, value);
    if (!probe)
        return of->failure->status;
    TRY(evaluator_run(&probe->evaluator, PHASE_DATA, of->failure));
    evaluator_read(&probe->evaluator, 0, type, elements);
    return BL_OK;
}

void forget_probes(model *of)
{
    for (kept_probe *next; of->probes; of->probes = next) {
        next = of->probes->next;
        evaluator_free(&of->probes->evaluator);
        free(of->probes);
    }
}

void pull(bl_graph *graph, value_list from, const bl_value *seeds, value_list targets,
          value_array *outputs)
{
    int32_t first = outputs->count;
    value_array shares = {0};
    for (int32_t i = 0; i < from.count && graph_usable(graph); i++)
        values_push(graph, &shares, share_of_seed(graph, seeds[i]));
    graph_pullback(graph, from, shares.at, targets, outputs);
    for (int32_t i = first; i < outputs->count; i++)
        outputs->at[i] =
            or_zeros(graph, sum_of_shares(graph, outputs->at[i]), targets.at[i - first]);
    values_free(&shares);
}

void gradients(bl_graph *graph, bl_value objective, const variables *by, value_array *outputs)
{
    bl_value one = bl_scalar(graph, 1);
    pull(graph, (value_list){1, &objective}, &one, list_of(&by->values), outputs);
}
