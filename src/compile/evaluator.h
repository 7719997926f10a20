/* Programs with the memory to run them and hold their results. */
#ifndef BILEVEL_COMPILE_EVALUATOR_H
#define BILEVEL_COMPILE_EVALUATOR_H

#include "compile/engine.h"
#include "compile/program.h"

/* An evaluator may be cut into phases by what each value depends on, and keep their results. Then
 * a new direction repeats none of the work at y, a new y none at x, and a new x none on the data.
 */
typedef enum phase {
    PHASE_DATA,
    PHASE_X,
    PHASE_Y,
    PHASE_DIRECTION,
    PHASE_COUNT
} phase;

typedef struct evaluator {
    const bl_graph *graph; /* NULL until it is compiled */
    phase last;            /* whose record holds the outputs */
    program programs[PHASE_COUNT];
    char *records[PHASE_COUNT];
    workspace space;
} evaluator;

/* The phases after `last` join it. Leaves the evaluator empty when it fails. */
bl_status evaluator_init(evaluator *made, const bl_graph *graph, value_list outputs, phase last,
                         const engine *settings, fault *failure);
void evaluator_free(evaluator *made);

bl_status evaluator_set_threads(evaluator *made, int threads, fault *failure);

/* Runs the phases from `first` on. Inputs other than data must have been fed to the workspace. */
bl_status evaluator_run(evaluator *made, phase first, fault *failure);

/* Converts one output, and returns its number of elements. */
int64_t evaluator_read(const evaluator *made, int32_t output, bl_dtype type, void *elements);

/* Checks a caller's handle, and the array that is to hold its elements. */
bl_status check_array(const bl_graph *graph, bl_value value, bl_dtype type, const void *elements,
                      int64_t count, fault *failure);

#endif
