/* A program with the memory to run it and hold its results. */
#ifndef BILEVEL_COMPILE_EVALUATOR_H
#define BILEVEL_COMPILE_EVALUATOR_H

#include "compile/program.h"

typedef struct evaluator {
    const bl_graph *graph;
    program program;
    workspace space;
    void *record; /* NULL until it is compiled */
} evaluator;

/* Leaves the evaluator empty when it fails. */
bl_status evaluator_init(evaluator *made, const bl_graph *graph, value_list outputs,
                         const options *settings, fault *failure);
void evaluator_free(evaluator *made);

/* Inputs other than data must have been fed to the workspace. */
bl_status evaluator_run(evaluator *made, fault *failure);

/* Converts one output, and returns its number of elements. */
int64_t evaluator_read(const evaluator *made, int32_t output, double *numbers);

/* Checks a caller's handle, and the array that is to hold its elements. */
bl_status check_array(const bl_graph *graph, bl_value value, const double *numbers, int64_t count,
                      fault *failure);

#endif
