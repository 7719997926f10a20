/* Builds a method's joint step twice, on a batch and on all the rows, and compiles both. */
#include "solvers/drivers/single_loop/joint.h"

#include "core/memory.h"
#include "core/reals.h"
#include "derive/pullback.h"
#include "ops/rewrite.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <inttypes.h>
#include <stdlib.h>

static bl_status check_problem(const model *of, const char *name)
{
    const char *obstacle =
        of->graph->processes.count > 1
            ? "runs in one process, since its iterations are shorter than a sum across several"
        : of->asked->tasks.load || of->options->tasks > 1 || of->options->adapt
            ? "keeps one y throughout, and so takes no tasks"
        : of->has_own_step ? "cannot work with a step of your own"
        : of->asked->graph->constraint_count > 0
            ? "takes bounds and sets, but no other constraints; use auto"
            : NULL;
    if (obstacle)
        return fail(&of->graph->failure, BL_BAD_OPTION, "%s %s", name, obstacle);
    return BL_OK;
}

/* Picks a batch's rows before the work on them, and counts the batches that cover every set. */
static bl_value localise(bl_graph *graph, const node *original, bl_value copy, void *context)
{
    joint *built = context;
    const node *made = graph_find(graph, copy);
    if (original->op == &op_minibatch) {
        node drawn = *made;
        drawn.operand[1] = id_of(built->coefficients.values.at[STEP_BATCH]);
        built->has_batches = true;
        built->slot_count =
            larger(built->slot_count, divide_up(drawn.label_limit, drawn.shape.dim[0]));
        return graph_add(graph, &drawn);
    }
    if (original->op != &op_gather)
        return copy;
    const bl_value table = operand_of(graph, made, 0);
    const bl_value rows = operand_of(graph, made, 1);
    const bool picks_few =
        bl_rank(graph, rows) == 1 && bl_size(graph, rows) <= bl_dim(graph, table, 0);
    return picks_few ? gather_early(graph, table, rows, NULL) : copy;
}

static bl_value in_loop(joint *built, bl_value value, rewrite_rule *rule)
{
    bl_graph *graph = built->lower->model->graph;
    const bl_value k = bl_step_number(graph);
    return rewrite(graph, value, (value_list){1, &k}, &built->coefficients.values.at[STEP_K], rule,
                   built);
}

static void add_like_y(const model *of, value_array *to)
{
    for (int32_t i = 0; i < of->y.values.count; i++)
        values_push(of->graph, to,
                    graph_add_input(of->graph, ROLE_STATE, "partner",
                                    &graph_find(of->graph, of->y.values.at[i])->shape, 0));
}

static void release_step(joint_step *at)
{
    values_free(&at->next_y);
    values_free(&at->next_auxiliary);
    values_free(&at->terms);
    values_free(&at->next_means);
}

/* The upper variables, and then their rows that something picks. */
static void list_targets(const model *of, bl_value scalar, value_array *targets)
{
    bl_graph *graph = of->graph;
    bool *is_used = allocate_zeroed(graph->node_count, sizeof *is_used);
    values_append(graph, targets, list_of(&of->x.values));
    if (!is_used)
        fail_memory(&graph->failure);
    if (is_used && graph_usable(graph))
        graph_mark(graph, (value_list){1, &scalar}, NULL, is_used);
    for (node_id id = 0; is_used && id < graph->node_count; id++) {
        const node *pick = node_at(graph, id);
        const graph_input *table = is_used[id] && pick->op == &op_gather
                                       ? input_of(graph, node_at(graph, pick->operand[0]))
                                       : NULL;
        if (table && table->role == ROLE_UPPER)
            values_push(graph, targets, value_of(graph, id));
    }
    free(is_used);
}

static void note_blocks(joint *built, value_list targets, const bl_value *gradient_of,
                        value_array *outputs)
{
    bl_graph *graph = built->lower->model->graph;
    int32_t first_pick = outputs->count;
    value_array picks = {0};
    for (int32_t i = 0; i < targets.count; i++)
        first_pick += gradient_of[i] != BL_NONE;
    for (int32_t i = 0; i < targets.count; i++) {
        if (gradient_of[i] == BL_NONE)
            continue;
        const node *target = graph_find(graph, targets.at[i]);
        const bool is_picked = target->op == &op_gather;
        const node *x = is_picked ? node_at(graph, target->operand[0]) : target;
        const int64_t rows = is_picked ? x->shape.dim[0] : 1;
        const int64_t row_size = shape_size(&x->shape) / rows;
        built->blocks[built->block_count++] =
            (gradient_block){input_of(graph, x)->offset,
                             rows,
                             row_size,
                             shape_size(&target->shape) / row_size,
                             outputs->count,
                             is_picked ? first_pick + picks.count : -1};
        values_push(graph, outputs, gradient_of[i]);
        if (is_picked)
            values_push(graph, &picks, operand_of(graph, target, 1));
    }
    values_append(graph, outputs, list_of(&picks));
    values_free(&picks);
}

static void add_blocks(joint *built, bl_value scalar, value_array *outputs)
{
    const model *of = built->lower->model;
    const bl_value one = bl_scalar(of->graph, 1);
    value_array targets = {0};
    value_array gradient_of = {0};
    list_targets(of, scalar, &targets);
    graph_pullback(of->graph, (value_list){1, &scalar}, &one, list_of(&targets), &gradient_of);
    built->blocks = allocate_zeroed(targets.count, sizeof *built->blocks);
    if (!built->blocks)
        fail_memory(&of->graph->failure);
    else if (graph_usable(of->graph))
        note_blocks(built, list_of(&targets), gradient_of.at, outputs);
    values_free(&targets);
    values_free(&gradient_of);
}

static bl_status compile(joint *built, joint_step at, evaluator *into)
{
    model *of = built->lower->model;
    const bl_value scalar = built->rules->step(&at);
    value_array outputs = {0};
    values_append(of->graph, &outputs, list_of(&at.next_y));
    values_append(of->graph, &outputs, list_of(&at.next_auxiliary));
    values_append(of->graph, &outputs, list_of(&at.next_means));
    if (built->stored.count > 0)
        values_append(of->graph, &outputs, list_of(&at.terms));
    if (into == &built->step) {
        add_blocks(built, scalar, &outputs);
    } else {
        gradients(of->graph, scalar, &of->x, &outputs);
        const bl_value figures[] = {at.F, in_loop(built, of->bare_total, NULL), at.rho};
        values_append(of->graph, &outputs, (value_list){3, figures});
    }
    const bl_status status = evaluator_init(into, of->graph, list_of(&outputs), PHASE_X,
                                            &of->options->engine, of->failure);
    values_free(&outputs);
    release_step(&at);
    TRY(status);
    model_feed(of, &into->space);
    return BL_OK;
}

static bl_status reserve_slots(joint *built)
{
    const model *of = built->lower->model;
    const record_field *fields = joint_program(built)->fields + built->carried.count;
    const record_field *last = fields + built->stored.count + built->block_count - 1;
    built->slot_start = fields->offset / ALIGNMENT * ALIGNMENT;
    built->slot_bytes = align_up(last->offset + last->bytes - built->slot_start);
    const double bytes = (double)built->slot_count * (double)built->slot_bytes;
    if (bytes > (double)of->options->memory)
        return fail(of->failure, BL_TOO_LARGE,
                    "%s stores %.0fK for its %" PRId64 " batches, but the option memory allows "
                    "%" PRId64 "K; take larger batches, or soba",
                    built->name, bytes / 1024, built->slot_count, of->options->memory / 1024);
    built->slots = allocate_aligned((size_t)bytes);
    built->sums = allocate_zeroed(of->x.size, sizeof(double));
    return built->slots && built->sums ? BL_OK : fail_memory(of->failure);
}

static bl_status reserve(joint *built)
{
    const model *of = built->lower->model;
    built->state = allocate_aligned(joint_program(built)->record_bytes);
    built->adagrad = allocate_zeroed(of->x.size, sizeof(adagrad_state));
    built->steepest = allocate_zeroed(of->y.size, sizeof(double));
    built->direction = allocate_zeroed(of->x.size, sizeof(double));
    built->is_due = allocate_zeroed(of->x.size, sizeof(bool));
    if (!built->state || !built->adagrad || !built->steepest || !built->direction || !built->is_due)
        return fail_memory(of->failure);
    workspace_feed(&built->step.space, of->graph->problem.draw_key, built->draws.draw_key);
    return built->stored.count > 0 ? reserve_slots(built) : BL_OK;
}

bl_status joint_build(joint *built, job *work, bl_value step)
{
    lower_level *lower = &work->lower;
    const char *name = work->method->name;
    const joint_rules *rules = work->method->rules->single;
    model *of = lower->model;
    bl_graph *graph = of->graph;
    const declared_problem declared = graph->problem;
    const int32_t count = of->y.values.count;
    *built = (joint){.job = work,
                     .name = name,
                     .rules = rules,
                     .lower = lower,
                     .is_step_given = step != BL_NONE};
    built->coefficients.changes = &of->changes[PHASE_X];
    TRY(check_problem(of, name));
    TRY(variables_scalars(&built->coefficients, graph, COEFFICIENT_COUNT, "dial"));
    const bl_value *coefficients = built->coefficients.values.at;
    joint_step at = {
        .graph = graph,
        .model = of,
        .F = in_loop(built, declared.upper_estimate ? declared.upper_estimate : declared.upper,
                     localise),
        .f = in_loop(built, declared.lower_estimate ? declared.lower_estimate : declared.lower,
                     localise),
        .rho = step ? in_loop(built, step, NULL) : coefficients[STEP_RHO],
        .mu = coefficients[STEP_MU],
        .y = list_of(&of->y.values),
        .trust = coefficients[STEP_TRUST],
    };
    at.share = bl_scalar(graph, 1 / (double)larger(built->slot_count, 1));
    built->upper = at.F;
    built->descended = rules->aggregates ? bl_add(graph, at.f, bl_mul(graph, at.mu, at.F)) : at.f;
    values_append(graph, &built->carried, at.y);
    add_like_y(of, &built->carried);
    for (int term = 0; term < 2 && rules->uses_saga && built->has_batches; term++) {
        add_like_y(of, &built->carried);
        add_like_y(of, &built->stored);
    }
    TRY(bl_graph_status(graph));
    at.auxiliary = (value_list){count, built->carried.at + count};
    at.means = (value_list){built->stored.count, at.auxiliary.at + count};
    at.stored = list_of(&built->stored);
    TRY(compile(built, at, &built->step));
    at.F = in_loop(built, declared.upper, NULL);
    at.f = in_loop(built, declared.lower, NULL);
    at.means.count = 0;
    TRY(compile(built, at, &built->whole));
    return reserve(built);
}

bl_status joint_renew_threads(joint *built)
{
    const model *of = built->lower->model;
    TRY(evaluator_set_threads(&built->step, engine_threads(&of->options->engine), of->failure));
    return evaluator_set_threads(&built->whole, engine_threads(&of->options->engine), of->failure);
}

void joint_free(void *state)
{
    joint *built = state;
    variables_free(&built->coefficients);
    evaluator_free(&built->step);
    evaluator_free(&built->whole);
    values_free(&built->carried);
    values_free(&built->stored);
    free(built->blocks);
    free(built->state);
    free(built->slots);
    free(built->adagrad);
    free(built->sums);
    free(built->steepest);
    free(built->direction);
    free(built->is_due);
}
