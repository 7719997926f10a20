/* Declaring a bi-level problem in a graph. Faults go to the graph's sticky error. */
#ifndef BILEVEL_PROBLEM_H
#define BILEVEL_PROBLEM_H

#include <bilevel/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds a tensor to x, the upper variables, or to y, the lower ones. It takes the shape of `start`.
 * The start of x may depend on data, and that of y on data and x. */
bl_value bl_upper(bl_graph *graph, const char *name, bl_value start);
bl_value bl_lower(bl_graph *graph, const char *name, bl_value start);

/* F, the upper objective, and f, the lower one. Each has one element. */
bl_status bl_set_objectives(bl_graph *graph, bl_value upper, bl_value lower);

/* Keeps a variable within [low, high], which broadcast to its shape; BL_NONE leaves a side open.
 * Bounds on x may depend on data, and those on y on data and x. */
bl_status bl_set_bounds(bl_graph *graph, bl_value variable, bl_value low, bl_value high);

/* The number k of the inner step, counted from 1, for use in schedules. */
bl_value bl_step_number(bl_graph *graph);

/* The row of `table` for step k: table[k - 1], and the last row once k passes it. */
bl_value bl_at_step(bl_graph *graph, bl_value table);

/* The coefficients of the inner step. */
typedef enum bl_schedule {
    BL_LOWER_STEP = 0,  /* s_l */
    BL_UPPER_STEP = 1,  /* s_u */
    BL_ALPHA = 2,       /* the weight on F's step */
    BL_LOWER_WEIGHT = 3 /* the weight on f's step; 1 - alpha unless set */
} bl_schedule;

/* Gives a coefficient as a one-element value, which may depend on k, data and x, and so be learned.
 * It applies while the solver's option of that name is "auto". */
bl_status bl_set_schedule(bl_graph *graph, bl_schedule which, bl_value value);

#ifdef __cplusplus
}
#endif

#endif
