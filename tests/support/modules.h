/* A small fitting problem, and each iteration module declared on it. */
#ifndef BILEVEL_TESTS_MODULES_H
#define BILEVEL_TESTS_MODULES_H

#include "support/support.h"

/* y [4, 3] fits A y = B x, and F wants it near a target. x [3] may also set weights and steps. */
typedef struct fitting {
    bl_graph *graph;
    bl_value x, y, f;
} fitting;

fitting fitting_problem(uint64_t seed, int64_t rows);

typedef struct module {
    void (*declare)(const fitting *p);
    const char *options;
} module;

enum {
    FIXED_POINT_MODULES = 6, /* the first ones, which define the lower level itself */
    MODULE_COUNT = 13
};

extern const module modules[MODULE_COUNT];

void learned_steps(const fitting *p);
void own_momentum(const fitting *p);

#endif
