/* Whether a lower level is a neural network, by how y flows through its graph. */
#ifndef BILEVEL_SOLVERS_PROBLEM_LAYERS_H
#define BILEVEL_SOLVERS_PROBLEM_LAYERS_H

#include "solvers/problem/model.h"

/* Whether weights in y, shared by many rows, multiply a nonlinear function of a product with y;
 * or multiply in every step of a scan. */
bl_status has_hidden_layer(const model *of, bool *has);

#endif
