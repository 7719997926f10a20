/* A program with the memory to run it and hold its results. */
#include "compile/evaluator.h"

#include "core/memory.h"
#include "core/reals.h"

#include <inttypes.h>
#include <stdlib.h>

static bl_status prepare(evaluator *made, value_list outputs, const options *settings,
                         fault *failure)
{
    const kernel_set *kernels;
    int threads = options_threads(settings);
    TRY(kernels_pick((kernel_level)settings->kernels, made->graph->real, &kernels, failure));
    TRY(program_compile(&made->program, made->graph, outputs, NULL, kernels, failure));
    TRY(workspace_init(&made->space, made->graph, program_scratch_bytes(&made->program, threads),
                       threads, failure));
    made->record = allocate_aligned(made->program.record_bytes);
    return made->record ? BL_OK : fail_memory(failure);
}

bl_status evaluator_init(evaluator *made, const bl_graph *graph, value_list outputs,
                         const options *settings, fault *failure)
{
    *made = (evaluator){.graph = graph};
    bl_status status = prepare(made, outputs, settings, failure);
    if (status < 0)
        evaluator_free(made);
    return status;
}

void evaluator_free(evaluator *made)
{
    program_free(&made->program);
    workspace_free(&made->space);
    free(made->record);
    *made = (evaluator){0};
}

bl_status evaluator_run(evaluator *made, fault *failure)
{
    TRY(workspace_bind(&made->space, &made->program, made->graph, failure));
    for (int32_t i = 0; i < made->program.given_count; i++) {
        node_id id = made->program.given[i];
        if (!made->space.address[id])
            return fail(failure, BL_BAD_ARGUMENT, "%s has a value only within a solver",
                        node_print(made->graph, node_at(made->graph, id)).text);
    }
    program_run(&made->program, &made->space, made->record);
    return workspace_take_failure(&made->space, failure);
}

int64_t evaluator_read(const evaluator *made, int32_t output, double *numbers)
{
    bl_dtype real = made->graph->real;
    int64_t count = (int64_t)(made->program.fields[output].bytes / dtype_bytes(real));
    convert_elements(BL_F64, numbers, real, record_at(&made->program, made->record, output), count);
    return count;
}

bl_status check_array(const bl_graph *graph, bl_value value, const double *numbers, int64_t count,
                      fault *failure)
{
    const node *found = graph_find(graph, value);
    if (!found)
        return fail(failure, BL_BAD_ARGUMENT, "the value is not from this graph");
    if (!numbers)
        return fail(failure, BL_BAD_ARGUMENT, "the array of numbers is null");
    if (count != shape_size(&found->shape))
        return fail(failure, BL_BAD_SHAPE, "%s has %" PRId64 " elements, not %" PRId64,
                    node_print(graph, found).text, shape_size(&found->shape), count);
    return BL_OK;
}
