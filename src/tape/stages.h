/* A recurrence, differentiated and compiled once into the programs that a tape runs. */
#ifndef BILEVEL_TAPE_STAGES_H
#define BILEVEL_TAPE_STAGES_H

#include "compile/program.h"

/* state <- start; K times: state <- next(state, k); then the objective, of the last state. */
typedef struct recurrence {
    value_array state; /* inputs */
    value_array start, next;
    bl_value step_number;
    bl_value objective;     /* or BL_NONE, for steps that are never replayed */
    value_array parameters; /* inputs, for which the objective's gradient is wanted */
    value_array reports;    /* scalars that are read at the last state */
} recurrence;

void recurrence_free(recurrence *loop);

/* The stages, and the record that each writes:
 *
 *   PROLOGUE          the start, then all that is hoisted: what no step changes
 *   STEP              the next state, then the residuals: what the step's adjoint reads of it
 *   REPORT            the reports
 *   SEED              the adjoint state at the end, then the reports
 *   STEP_ADJOINT      the adjoint state one step earlier
 *   PROLOGUE_ADJOINT  the gradient
 *
 * The adjoint state is the cotangent of the state, then a running sum of the cotangent of each
 * hoisted value. Those are pulled back through the prologue once, not in every step. */
typedef enum stage_id {
    PROLOGUE,
    STEP,
    REPORT,
    SEED,
    STEP_ADJOINT,
    PROLOGUE_ADJOINT,
    STAGE_COUNT
} stage_id;

typedef struct stages {
    const bl_graph *graph;
    const recurrence *loop;
    program programs[STAGE_COUNT];
    value_array hoisted, residuals;
    value_array adjoint_state; /* inputs */
    size_t state_bytes; /* the head of the first two stages' records, and of the adjoint state */
} stages;

/* Adds nodes to the graph. The recurrence must outlive the stages. Free them even when it fails. */
bl_status stages_compile(stages *compiled, bl_graph *graph, const recurrence *loop,
                         const kernel_set *kernels, fault *failure);
void stages_free(stages *compiled);

#endif
