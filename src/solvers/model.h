/* A problem compiled for one method: all of a solver that a change of method replaces. */
#ifndef BILEVEL_SOLVERS_MODEL_H
#define BILEVEL_SOLVERS_MODEL_H

#include "compile/evaluator.h"
#include "solvers/method.h"
#include "solvers/variables.h"
#include "tape/tape.h"

/* Numbers that the step reads as inputs, so that choosing them anew compiles nothing. */
typedef enum setting_id {
    LOWER_STEP,
    UPPER_STEP,
    ALPHA_SCALE,
    SETTING_COUNT
} setting_id;

typedef enum report_id {
    REPORT_UPPER,
    REPORT_LOWER,
    REPORT_SCHEDULE
} report_id;

/* Functions of x, y and a direction v that the solver needs beside the tape. */
typedef enum probe_id {
    PROBE_X_START,
    PROBE_X_BOUNDS, /* all the lows, then all the highs */
    PROBE_Y_START,
    PROBE_LOWER_SLOPE,   /* df/dy, then f */
    PROBE_LOWER_HESSIAN, /* times v */
    PROBE_UPPER_HESSIAN,
    PROBE_COUNT
} probe_id;

typedef struct model {
    bl_graph *graph; /* a copy of the user's */
    options options; /* as they were when it was compiled */
    const method *method;
    variables x, y, direction, settings;
    bool is_automatic[SETTING_COUNT];
    recurrence loop;
    stages stages;
    tape tape;
    evaluator probes[PROBE_COUNT];
} model;

/* Free the model even when this fails. */
bl_status model_build(model *built, const bl_graph *source, const options *settings,
                      fault *failure);
void model_free(model *built);

/* Feeds x, y, the direction and the settings, as they were last stored. */
void model_feed(const model *built, workspace *space);

/* Runs a probe, which is compiled on first use, at the stored x. `y` and `v` may be NULL to keep
 * those stored. The outputs go to `result`, one after another. */
bl_status model_probe(model *built, probe_id which, const double *y, const double *v,
                      double *result, fault *failure);

/* Builds s_l, s_u and the two weights, and notes which of them are left for the solver to choose.
 */
void build_schedules(model *built, inner_step *at);

/* Checks the text of the option alpha. */
bl_status check_alpha(const char *text, fault *failure);

#endif
