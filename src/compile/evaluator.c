/* Programs with the memory to run them and hold their results. */
#include "compile/evaluator.h"

#include "core/memory.h"
#include "core/reals.h"

#include <inttypes.h>
#include <stdlib.h>

/* By node: its phase, whether a phase is given it, and room to list what a phase hands on. */
typedef struct cutting {
    node_id count; /* up to the last output */
    uint8_t *phases;
    bool *is_given, *is_wanted;
    bl_value *handed_on;
} cutting;

static phase phase_of(const bl_graph *graph, node_id id)
{
    const unsigned roles = node_at(graph, id)->roles;
    return roles & ROLE_DIRECTION                                ? PHASE_DIRECTION
           : roles & (ROLE_LOWER | ROLE_STATE | ROLE_MULTIPLIER) ? PHASE_Y
           : is_fixed(node_at(graph, id))                        ? PHASE_DATA
                                                                 : PHASE_X;
}

/* What later phases want of this one, in the order of the nodes. */
static value_list handed_on(const bl_graph *graph, const cutting *cut, phase by)
{
    int32_t count = 0;
    for (node_id id = 0; id < cut->count; id++)
        if (cut->is_wanted[id] && cut->phases[id] == by && node_at(graph, id)->op != &op_input)
            cut->handed_on[count++] = value_of(graph, id);
    return (value_list){count, cut->handed_on};
}

/* Last phase first, so that each learns what the later ones need of it. */
static bl_status compile_phases(evaluator *made, value_list outputs, const cutting *cut,
                                const kernel_set *kernels, fault *failure)
{
    const bl_graph *graph = made->graph;
    for (int now = (int)made->last; now >= PHASE_DATA; now--) {
        program *compiled = &made->programs[now];
        for (node_id id = 0; id < cut->count; id++)
            cut->is_given[id] = cut->phases[id] < now;
        if (now < (int)made->last)
            outputs = handed_on(graph, cut, (phase)now);
        TRY(program_compile(compiled, graph, outputs, cut->is_given, kernels, failure));
        for (int32_t i = 0; i < compiled->given_count; i++)
            cut->is_wanted[compiled->given[i]] = true;
    }
    return BL_OK;
}

bl_status evaluator_set_threads(evaluator *made, int threads, fault *failure)
{
    free(made->space.scratch);
    made->space.scratch =
        allocate_aligned(scratch_bytes_of(made->programs, (int)made->last + 1, threads));
    made->space.threads = threads;
    return made->space.scratch ? BL_OK : fail_memory(failure);
}

static bl_status reserve(evaluator *made, const cutting *cut, int threads, fault *failure)
{
    for (phase now = PHASE_DATA; now <= made->last; now++) {
        made->records[now] = allocate_aligned(made->programs[now].record_bytes);
        if (!made->records[now])
            return fail_memory(failure);
    }
    TRY(workspace_init(&made->space, made->graph, made->programs, (int)made->last + 1, threads,
                       failure));
    for (phase now = PHASE_DATA; now < made->last; now++) {
        const value_list kept = handed_on(made->graph, cut, now);
        for (int32_t i = 0; i < kept.count; i++)
            workspace_feed(&made->space, kept.at[i],
                           record_at(&made->programs[now], made->records[now], i));
    }
    return BL_OK;
}

static bl_status prepare(evaluator *made, value_list outputs, phase last, const cutting *cut,
                         const engine *settings, fault *failure)
{
    const kernel_set *kernels;
    if (!graph_usable(made->graph))
        return fail(failure, made->graph->failure.status, "%s", made->graph->failure.message);
    if (!cut->phases || !cut->is_given || !cut->is_wanted || !cut->handed_on)
        return fail_memory(failure);
    for (node_id id = 0; id < cut->count; id++)
        cut->phases[id] = (uint8_t)phase_of(made->graph, id);
    for (int32_t i = 0; i < outputs.count; i++)
        made->last = (phase)larger(made->last, phase_of(made->graph, id_of(outputs.at[i])));
    made->last = (phase)smaller(made->last, last);
    TRY(kernels_pick((kernel_level)settings->kernels, made->graph->real, &kernels, failure));
    TRY(compile_phases(made, outputs, cut, kernels, failure));
    return reserve(made, cut, engine_threads(settings), failure);
}

bl_status evaluator_init(evaluator *made, const bl_graph *graph, value_list outputs, phase last,
                         const engine *settings, fault *failure)
{
    *made = (evaluator){.graph = graph};
    const node_id count = graph_usable(graph) ? end_of(outputs) : 0;
    const cutting cut = {count, allocate_zeroed(count, sizeof(uint8_t)),
                         allocate_zeroed(count, sizeof(bool)), allocate_zeroed(count, sizeof(bool)),
                         allocate_zeroed(count, sizeof(bl_value))};
    const bl_status status = prepare(made, outputs, last, &cut, settings, failure);
    free(cut.phases);
    free(cut.is_given);
    free(cut.is_wanted);
    free(cut.handed_on);
    if (status < 0)
        evaluator_free(made);
    return status;
}

void evaluator_free(evaluator *made)
{
    for (phase now = PHASE_DATA; now < PHASE_COUNT; now++) {
        program_free(&made->programs[now]);
        free(made->records[now]);
    }
    workspace_free(&made->space);
    *made = (evaluator){0};
}

static bl_status supply(evaluator *made, const program *compiled, fault *failure)
{
    TRY(workspace_bind(&made->space, compiled, made->graph, failure));
    for (int32_t i = 0; i < compiled->given_count; i++) {
        node_id id = compiled->given[i];
        if (!made->space.address[id])
            return fail(failure, BL_BAD_ARGUMENT, "%s has a value only within a solver",
                        node_print(made->graph, node_at(made->graph, id)).text);
    }
    return BL_OK;
}

bl_status evaluator_run(evaluator *made, phase first, fault *failure)
{
    for (phase now = first; now <= made->last; now++) {
        TRY(supply(made, &made->programs[now], failure));
        program_run(&made->programs[now], &made->space, made->records[now]);
    }
    return workspace_take_failure(&made->space, failure);
}

int64_t evaluator_read(const evaluator *made, int32_t output, bl_dtype type, void *elements)
{
    const program *last = &made->programs[made->last];
    const bl_dtype real = made->graph->real;
    const int64_t count = (int64_t)(last->fields[output].bytes / dtype_bytes(real));
    convert_elements(type, elements, real, record_at(last, made->records[made->last], output),
                     count);
    return count;
}

bl_status check_array(const bl_graph *graph, bl_value value, bl_dtype type, const void *elements,
                      int64_t count, fault *failure)
{
    const node *found = graph_find(graph, value);
    if (!found)
        return fail(failure, BL_BAD_ARGUMENT, "the value is not from this graph");
    if (type != BL_F32 && type != BL_F64)
        return fail(failure, BL_BAD_ARGUMENT, "the type to read as must be BL_F32 or BL_F64");
    if (!elements)
        return fail(failure, BL_BAD_ARGUMENT, "the array of numbers is null");
    if (count != shape_size(&found->shape))
        return fail(failure, BL_BAD_SHAPE, "%s has %" PRId64 " elements, not %" PRId64,
                    node_print(graph, found).text, shape_size(&found->shape), count);
    return BL_OK;
}
