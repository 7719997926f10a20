/* Compiles and runs a network's functions. Each is one fused program, unlike a probe, so that the
 * activations of all the rows never exist at once. */
#include "solvers/drivers/training/network.h"

#include "compile/profile.h"
#include "core/memory.h"
#include "core/reals.h"
#include "ops/ops.h"
#include "solvers/methods/schedules.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <bilevel/bilevel.h>

#include <stdlib.h>

static bl_value with_penalties(const model *of, bl_value f)
{
    for (int32_t i = 0; i < of->y.values.count; i++)
        f = bl_add(of->graph, f, penalty_term(of->graph, of->y.values.at[i]));
    return f;
}

static int64_t batches_in_pass(bl_graph *graph, bl_value scalar)
{
    int64_t most = 1;
    bool *is_used = allocate_zeroed(graph->node_count, sizeof *is_used);
    if (!is_used)
        fail_memory(&graph->failure);
    if (is_used && graph_usable(graph))
        graph_mark(graph, (value_list){1, &scalar}, NULL, is_used);
    for (node_id id = 0; is_used && id < graph->node_count; id++) {
        const node *at = node_at(graph, id);
        if (is_used[id] && at->op == &op_minibatch)
            most = larger(most, divide_up(at->label_limit, at->shape.dim[0]));
    }
    free(is_used);
    return most;
}

static void build_step(network *built, bl_value f, value_list gradient, value_array *outputs)
{
    const model *of = built->model;
    bl_graph *graph = of->graph;
    const bl_value given = given_lower_step(of);
    const bl_value *rates = built->rates.values.at;
    recurrence moments = {0};
    inner_step at = {.graph = graph, .model = of, .loop = &moments};
    built->is_step_given = given != BL_NONE;
    for (int32_t i = 0; i < gradient.count; i++) {
        const bl_value direction = inner_direction(
            &at, built->inner, bl_mul(graph, rates[gradient.count], gradient.at[i]));
        values_push(
            graph, outputs,
            bl_sub(graph, of->y.values.at[i], bl_mul(graph, given ? given : rates[i], direction)));
    }
    values_append(graph, &built->carried, list_of(&of->y.values));
    values_append(graph, &built->carried, list_of(&moments.state));
    values_append(graph, outputs, list_of(&moments.next));
    values_push(graph, outputs, f);
    values_free(&moments.state);
    values_free(&moments.start);
    values_free(&moments.next);
}

static void build_outputs(network *built, value_array *outputs)
{
    const model *of = built->model;
    bl_graph *graph = of->graph;
    const declared_problem declared = graph->problem;
    const bl_value F = declared.upper_estimate ? declared.upper_estimate : declared.upper;
    const bl_value f =
        with_penalties(of, declared.lower_estimate ? declared.lower_estimate : declared.lower);
    const bl_value *v = of->direction.values.at;
    built->pass[BL_UPPER_LEVEL] = batches_in_pass(graph, F);
    built->pass[BL_LOWER_LEVEL] = batches_in_pass(graph, f);
    gradients(graph, f, &of->y, &outputs[LOWER_GRADIENT]);
    if (!graph_usable(graph))
        return;
    const value_list gradient = list_of(&outputs[LOWER_GRADIENT]);
    build_step(built, f, gradient, &outputs[INNER_STEP]);
    pull(graph, gradient, v, list_of(&of->y.values), &outputs[HESSIAN_PRODUCT]);
    pull(graph, gradient, v, list_of(&of->x.values), &outputs[MIXED_PRODUCT]);
    gradients(graph, f, &of->x, &outputs[MIXED_PRODUCT]);
    values_push(graph, &outputs[MIXED_PRODUCT], f);
    values_push(graph, &outputs[LOWER_VALUE], f);
    gradients(graph, F, &of->y, &outputs[UPPER_GRADIENTS]);
    gradients(graph, F, &of->x, &outputs[UPPER_GRADIENTS]);
    values_push(graph, &outputs[UPPER_GRADIENTS], F);
    values_append(graph, &outputs[OBJECTIVES],
                  (value_list){2, (bl_value[]){declared.upper, of->lower}});
}

static const program *step_program(const network *net)
{
    const evaluator *step = &net->functions[INNER_STEP];
    return &step->programs[step->last];
}

bl_status network_build(network *built, model *of)
{
    value_array outputs[FUNCTION_COUNT] = {{0}};
    bl_graph *graph = of->graph;
    built->model = of;
    bl_step_number(graph);
    built->inner = of->options->inner == INNER_AUTO ? INNER_ADAM : (inner_id)of->options->inner;
    task_draw(&built->draws, graph->real, of->options->seed, 0, 0);
    TRY(variables_scalars(&built->rates, graph, of->y.values.count + 1, "rate"));
    build_outputs(built, outputs);
    bl_status status = BL_OK;
    for (int which = 0; which < FUNCTION_COUNT; which++) {
        evaluator *made = &built->functions[which];
        if (status == BL_OK)
            status = evaluator_init(made, graph, list_of(&outputs[which]), PHASE_X,
                                    &of->options->engine, of->failure);
        values_free(&outputs[which]);
        model_feed(of, &made->space);
        workspace_feed(&made->space, graph->problem.draw_key, built->draws.draw_key);
        workspace_feed(&made->space, graph->problem.step_number, &built->k);
    }
    TRY(status);
    built->state = allocate_aligned(step_program(built)->record_bytes);
    built->sizes = allocate_zeroed(of->y.values.count, sizeof *built->sizes);
    if (!built->state || !built->sizes)
        return fail_memory(of->failure);
    network_forget(built);
    return BL_OK;
}

void network_forget(network *net)
{
    memset(net->state, 0, step_program(net)->record_bytes);
}

void network_free(network *built)
{
    for (int which = 0; which < FUNCTION_COUNT; which++)
        evaluator_free(&built->functions[which]);
    variables_free(&built->rates);
    values_free(&built->carried);
    free(built->state);
    free(built->sizes);
}

bl_status network_renew_threads(network *net)
{
    const model *of = net->model;
    for (int which = 0; which < FUNCTION_COUNT; which++)
        TRY(evaluator_set_threads(&net->functions[which], engine_threads(&of->options->engine),
                                  of->failure));
    return BL_OK;
}

bl_status network_run(network *net, network_function which, int64_t k)
{
    const int64_t cycle = 1 << DRAW_PART_BITS; /* which a float holds */
    const model *of = net->model;
    evaluator *function = &net->functions[which];
    const uint64_t data = of->changes[PHASE_DATA];
    store_element(of->graph->real, &net->k, 0, (double)((k - 1) % cycle + 1));
    for (int32_t i = 0; i < net->carried.count; i++)
        workspace_feed(&function->space, net->carried.at[i],
                       record_at(step_program(net), net->state, i));
    TRY(evaluator_run(function, net->hoisted[which] == data ? PHASE_X : PHASE_DATA, of->failure));
    net->hoisted[which] = data;
    return BL_OK;
}

bl_status network_step(network *net, double *f)
{
    evaluator *step = &net->functions[INNER_STEP];
    TRY(network_run(net, INNER_STEP, net->steps + 1));
    network_read(net, INNER_STEP, net->carried.count, 1, f);
    char *record = step->records[step->last];
    step->records[step->last] = net->state;
    net->state = record;
    net->steps++;
    return BL_OK;
}

void network_read(const network *net, network_function which, int32_t first, int64_t size,
                  double *numbers)
{
    for (int64_t done = 0; done < size; first++)
        done += evaluator_read(&net->functions[which], first, BL_F64, numbers + done);
}

int64_t network_copy(network *net, int32_t count, double *to, const double *from)
{
    const bl_dtype real = net->model->graph->real;
    int64_t done = 0;
    for (int32_t i = 0; i < count; i++) {
        const record_field *field = &step_program(net)->fields[i];
        const int64_t size = (int64_t)(field->bytes / dtype_bytes(real));
        if (to)
            convert_elements(BL_F64, to + done, real, net->state + field->offset, size);
        if (from)
            convert_elements(real, net->state + field->offset, BL_F64, from + done, size);
        done += size;
    }
    return done;
}

bool network_transfer(network *net, archive *stored)
{
    const int32_t count = net->carried.count;
    const int64_t size = network_copy(net, count, NULL, NULL);
    archive_count(stored, "training steps", &net->steps);
    archive_numbers(stored, "training rate", &net->rate, 1);
    archive_numbers(stored, "gradient scale", &net->gradient_scale, 1);
    archive_numbers(stored, "tensor sizes", net->sizes, net->model->y.values.count);
    if (!stored->is_reading) {
        network_copy(net, count, archive_reserve(stored, "network", size), NULL);
        return true;
    }
    const section *found = archive_find(stored, "network");
    const bool fits = found && found->count == size;
    network_copy(net, count, NULL, fits ? found->numbers : NULL);
    return fits;
}

bl_status network_profile(network *net, FILE *text)
{
    enum {
        RUNS = 10
    };
    evaluator *step = &net->functions[INNER_STEP];
    program_profile times;
    TRY(network_run(net, INNER_STEP, 1));
    const bool has_memory = profile_init(&times, step_program(net));
    for (int run = 0; run < RUNS && has_memory; run++)
        profile_run(&times, &step->space, step->records[step->last]);
    fprintf(text, "training, %s kernels\n", step_program(net)->kernels->name);
    profile_write(&times, "step", text);
    profile_free(&times);
    return has_memory ? workspace_take_failure(&step->space, net->model->failure)
                      : fail_memory(net->model->failure);
}
