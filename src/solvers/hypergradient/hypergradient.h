/* The contract of phi(x) = F(x, y(x)) and its gradient. There are two ways to them: `unrolled`,
 * through K steps on the tape, and `implicit`, at a solution of the lower level. */
#ifndef BILEVEL_SOLVERS_HYPERGRADIENT_HYPERGRADIENT_H
#define BILEVEL_SOLVERS_HYPERGRADIENT_HYPERGRADIENT_H

#include "solvers/diagnosis/diagnose.h"
#include "solvers/methods/method.h"

/* How much is known at an x; each includes those before it. */
typedef enum knowledge {
    KNOWS_NOTHING,
    KNOWS_VALUES,
    KNOWS_GRADIENT
} knowledge;

/* What is known of a y, before it is checked. */
typedef enum standing {
    Y_IS_UNKNOWN,
    Y_IS_UNSOLVED, /* steps stand in for a solve that failed */
    Y_IS_SOLVED,   /* by Newton's method */
    Y_IS_SEARCHED  /* it is the best from many starts, to a tolerance in f */
} standing;

/* F, f and the gradient are sums over the tasks, and y is that of the first. */
typedef struct outcome {
    double *y, *gradient;
    double *multipliers, *upper_multipliers; /* of the constraints */
    double upper, lower;
    double error, rounding;          /* in F, from a y that is not quite solved */
    double schedule[SCHEDULE_COUNT]; /* in the last step */
    int64_t steps;
    size_t tape_bytes;
    standing standing;
} outcome;

typedef struct hypergradient hypergradient;

/* All work at the model's x. */
typedef struct hypergradient_rules {
    bool is_implicit;
    bl_status (*evaluate)(hypergradient *self, knowledge wanted);
    /* Just after that, F at a nearby x, of the function whose gradient was found. */
    double (*value_nearby)(hypergradient *self);
    /* Makes the last evaluation the one that later ones start from; may be NULL. */
    void (*accept)(hypergradient *self);
    bl_status (*transfer)(hypergradient *self, archive *stored);
    bl_status (*explain)(hypergradient *self, run_facts *run, sentences *notes);
} hypergradient_rules;

struct hypergradient {
    const hypergradient_rules *rules;
    lower_level *lower;
    const named_method *method;
    outcome *last;
    const double *untruncated; /* the true gradient, if the method's own is not; or NULL */
    double tolerance;          /* of the lower level, in the next evaluations */
    double scale;              /* of the changes in F that matter, or 0 */
    double work;               /* of an evaluation that is not by Newton's method, or 0 */
    double smoothing; /* likewise, a barrier parameter that rounds the kinks of phi; or 0 */
};

/* finite_differences.c: the relative error of the last gradient, against central differences. */
bl_status check_gradient(hypergradient *phi, double *error);

#endif
