/* RHG, the reverse hypergradient (Franceschi et al., 2017): descend on f, and replay every step. */
#include "solvers/methods/method.h"

const method method_rhg = {.step = lower_update, .replayed = replay_all};
