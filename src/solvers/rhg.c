/* RHG, the reverse hypergradient: descend on f, and replay every step. */
#include "solvers/method.h"

const method method_rhg = {.name = "rhg", .step = lower_update, .replayed = replay_all};
