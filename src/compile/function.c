/* The public face of an evaluator. */
#include "compile/evaluator.h"

#include <bilevel/autodiff.h>

#include <stdlib.h>
#include <strings.h>

struct bl_function {
    const bl_graph *graph;
    engine engine;
    fault failure;
    evaluator evaluator;
    bool has_run;
    int count;
    bl_value outputs[];
};

bl_function *bl_function_create(const bl_graph *graph, int count, const bl_value *outputs)
{
    if (!graph || !outputs || count < 0)
        return NULL;
    bl_function *function = calloc(1, sizeof *function + (size_t)count * sizeof *outputs);
    if (!function)
        return NULL;
    function->graph = graph;
    for (; function->count < count; function->count++)
        function->outputs[function->count] = outputs[function->count];
    return function;
}

void bl_function_destroy(bl_function *function)
{
    if (function)
        evaluator_free(&function->evaluator);
    free(function);
}

bl_status bl_function_set(bl_function *function, const char *option, const char *text)
{
    if (!function)
        return BL_BAD_ARGUMENT;
    if (!option || !text)
        return fail(&function->failure, BL_BAD_ARGUMENT, "an option's name or value is null");
    static const option_def threads = THREADS_OPTION;
    static const option_def kernels = KERNELS_OPTION;
    bool changed;
    if (strcasecmp(option, threads.name) == 0)
        TRY(option_read(&threads, text, &function->engine.threads, &changed, &function->failure));
    else if (strcasecmp(option, kernels.name) == 0)
        TRY(option_read(&kernels, text, &function->engine.kernels, &changed, &function->failure));
    else
        return fail(&function->failure, BL_BAD_OPTION,
                    "a function has no option \"%.64s\", only threads and kernels", option);
    if (changed) {
        evaluator_free(&function->evaluator);
        function->has_run = false;
    }
    return BL_OK;
}

static bl_status compile_outputs(bl_function *function)
{
    for (int i = 0; i < function->count; i++)
        if (!graph_find(function->graph, function->outputs[i]))
            return fail(&function->failure, BL_BAD_ARGUMENT, "output %d is not from this graph", i);
    return evaluator_init(&function->evaluator, function->graph,
                          (value_list){function->count, function->outputs}, PHASE_DATA,
                          &function->engine, &function->failure);
}

bl_status bl_function_run(bl_function *function)
{
    if (!function)
        return BL_BAD_ARGUMENT;
    if (!graph_usable(function->graph)) {
        function->failure = function->graph->failure;
        return function->failure.status;
    }
    if (!function->evaluator.graph)
        TRY(compile_outputs(function));
    TRY(evaluator_run(&function->evaluator, PHASE_DATA, &function->failure));
    function->has_run = true;
    return BL_OK;
}

bl_status bl_function_read_as(bl_function *function, bl_value output, bl_dtype type, void *elements,
                              int64_t count)
{
    if (!function)
        return BL_BAD_ARGUMENT;
    TRY(check_array(function->graph, output, type, elements, count, &function->failure));
    if (!function->has_run)
        return fail(&function->failure, BL_BAD_ARGUMENT, "run the function before reading from it");
    for (int i = 0; i < function->count; i++)
        if (function->outputs[i] == output) {
            evaluator_read(&function->evaluator, i, type, elements);
            return BL_OK;
        }
    return fail(&function->failure, BL_BAD_ARGUMENT, "the value is no output of this function");
}

bl_status bl_function_read(bl_function *function, bl_value output, double *numbers, int64_t count)
{
    return bl_function_read_as(function, output, BL_F64, numbers, count);
}

const char *bl_function_error(const bl_function *function)
{
    return function ? function->failure.message : "the function is null";
}
