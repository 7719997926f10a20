/* A problem compiled for one method: all of a solver that a change of method replaces. */
#ifndef BILEVEL_SOLVERS_MODEL_H
#define BILEVEL_SOLVERS_MODEL_H

#include "compile/evaluator.h"
#include "solvers/method.h"
#include "solvers/task.h"
#include "solvers/variables.h"
#include "tape/tape.h"

/* Numbers that programs read as inputs, so that changing them compiles nothing. The first three are
 * those that the solver may choose, in the order of bl_schedule. */
typedef enum setting_id {
    LOWER_STEP,
    UPPER_STEP,
    ALPHA_SCALE, /* c in min(c / k, 1) */
    IS_WARM,     /* 1 when y starts from `warm_y` */
    PROBE_STEP,  /* s in T below */
    SETTING_COUNT
} setting_id;

enum {
    CHOSEN_COUNT = ALPHA_SCALE + 1
};

/* Functions of x, y and a direction v that the solver needs beside the tape.
 *
 * T(y) = P(y - s df/dy) is one plain step, with P the prox followed by the bounds. The lower
 * level's solutions are its fixed points. D is the Jacobian of P, and H the Hessian of f. */
typedef enum probe_id {
    PROBE_X_START,
    PROBE_X_BOUNDS, /* all the lows, then all the highs */
    PROBE_Y_START,
    PROBE_Y_WITHIN_BOUNDS,
    PROBE_LOWER_VALUE,   /* f + g, then f */
    PROBE_DESCENT,       /* T(y), then df/dy */
    PROBE_UPPER_SLOPE,   /* dF/dy, then F */
    PROBE_LOWER_HESSIAN, /* H v */
    PROBE_UPPER_HESSIAN,
    PROBE_FREE_PART,    /* D v */
    PROBE_FREE_HESSIAN, /* D (I - dT/dy)' v / s: the curvature of f + g where nothing holds y */
    PROBE_STEP_BACK,    /* (dT/dy)' v */
    PROBE_IMPLICIT,     /* dF/dx + (dT/dx)' v */
    PROBE_COUNT
} probe_id;

typedef struct model {
    bl_graph *graph; /* a copy of the user's */
    options options; /* as they were when it was compiled */
    const method *method;
    variables x, y, direction, warm_y, settings;
    double setting[SETTING_COUNT];
    bool is_automatic[CHOSEN_COUNT];
    int64_t declared_size;           /* of x, without what the method adds */
    double last_step;                /* k outside the steps: holds K as a real of either type */
    double draw_key[DRAW_KEY_PARTS]; /* holds reals of either type */
    int64_t drawn_for;               /* the iteration in that key */
    bl_task first_task;              /* the data that the probes see */
    bool reads_upper;
    bool is_smooth; /* P is the identity */
    bool has_own_step;
    bl_value lower;  /* f + g */
    recurrence loop; /* it reports F, f + g, and the schedules */
    stages stages;
    tape tape;
    evaluator probes[PROBE_COUNT];
} model;

typedef enum report_id {
    REPORT_UPPER,
    REPORT_LOWER,
    REPORT_SCHEDULE
} report_id;

/* Free the model even when this fails. */
bl_status model_build(model *built, const bl_graph *source, const options *settings,
                      fault *failure);
void model_free(model *built);

/* Makes the tape afresh, and the probes when next used, for the threads in the model's options. */
bl_status model_renew_workspaces(model *built, fault *failure);

void model_set(model *built, setting_id which, double number);

static inline bool draws_batches(const model *built)
{
    return built->graph->problem.draw_key != BL_NONE;
}

/* Makes the mini-batches those of an outer iteration. */
void model_draw_for(model *built, int64_t iteration);

/* Feeds all the model's variables, as they were last stored. */
void model_feed(const model *built, workspace *space);

/* Runs a probe, which is compiled on first use, at the stored x. `y` and `v` may be NULL to keep
 * those stored. The outputs go to `result`, one after another. */
bl_status model_probe(model *built, probe_id which, const double *y, const double *v,
                      double *result, fault *failure);

/* Builds s_l, s_u and the two weights, and notes which of them are left for the solver to choose.
 */
void build_schedules(model *built, inner_step *at);

/* Checks the text of an option that gives a schedule, and the value that one has at step k. */
bl_status check_schedule_text(const options *settings, bl_schedule which, fault *failure);
bl_status check_schedule_value(bl_schedule which, double value, int64_t k, fault *failure);

bool schedule_is(const options *settings, bl_schedule which, const char *word);
bool schedule_is_formula(const options *settings, bl_schedule which);

#endif
