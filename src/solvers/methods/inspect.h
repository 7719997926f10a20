/* Two looks at the tape: whether its gradient is right, and where its time goes. */
#ifndef BILEVEL_SOLVERS_METHODS_INSPECT_H
#define BILEVEL_SOLVERS_METHODS_INSPECT_H

#include "solvers/methods/phi.h"

/* The relative error of the latest run's gradient, against central differences. */
bl_status check_gradient(phi *of, bool in_limit, double *error);

/* Times one hypergradient of the first task. The text is for free(). */
bl_status profile_method(phi *of, int64_t iteration, char **kept);

#endif
