/* phi, the function of x that a method makes of a problem. */
#ifndef BILEVEL_SOLVERS_METHODS_PHI_H
#define BILEVEL_SOLVERS_METHODS_PHI_H

#include "solvers/methods/limit.h"
#include "solvers/single/joint.h"

/* How much is known at an x; each includes those before it. */
typedef enum knowledge {
    KNOWS_NOTHING,
    KNOWS_VALUES,
    KNOWS_GRADIENT
} knowledge;

typedef struct phi {
    model model;
    lower_level lower;
    unroll unroll;
    limit limit;  /* set up when first needed */
    joint loop;   /* of a single-loop method, in place of both */
    outcome last; /* of the latest run */
} phi;

/* Free it even when this fails. */
bl_status phi_build(phi *built, const request *asked, const named_method *used, fault *failure);
void phi_free(phi *built);

/* Sets up the limit, unless it is. */
bl_status phi_start_limit(phi *of);

/* Has the model's f stand for the constraints as the latest run left them. */
void phi_store_multipliers(phi *of);

/* Runs the inner steps at the model's x, with the schedules as they are set. */
bl_status phi_run(phi *of, int64_t steps, knowledge wanted);

/* Whether the latest y_K is worse for the lower level than it should be. */
bl_status fails_to_descend(phi *of, bool *fails);

#endif
