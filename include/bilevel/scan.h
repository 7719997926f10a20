/* Loops. A scan's step is built and compiled once, however often it runs, and its derivative is
 * another scan. For state <- step(state, u[t]):
 *
 *     bl_value in[] = {bl_scan_state(graph, start), bl_scan_row(graph, u)};
 *     bl_value next = step(graph, in[0], in[1]);
 *     bl_value results[2];
 *     bl_scan(graph, 2000, BL_FORWARD, 2, in, 2, (bl_value[]){next, next}, results);
 *
 * Then results[0] is the last state, and results[1] has a row for the state after each step. */
#ifndef BILEVEL_SCAN_H
#define BILEVEL_SCAN_H

#include <bilevel/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BL_MAX_SCAN_DEPTH 6

/* The inputs of a step: a state, which is `start` in the first step; and the step's row of a
 * sequence. They, and all that is built from them, have a value only within the scan. */
bl_value bl_scan_state(bl_graph *graph, bl_value start);
bl_value bl_scan_row(bl_graph *graph, bl_value sequence);

typedef enum bl_direction {
    BL_FORWARD = 0,
    BL_BACKWARD = 1 /* from the last row to the first; each output stays at its input's row */
} bl_direction;

/* Runs a step so many times, which is also the number of rows of each sequence. `outputs` opens
 * with the next value of each state among `inputs`, in their order and shapes. The step may use any
 * other value of the graph, and scans of its own.
 *
 * `results` gets one value for each output: a state's last value, or else the output of every step,
 * along a new first axis. After a failure they are BL_NONE. */
bl_status bl_scan(bl_graph *graph, int64_t steps, bl_direction direction, int input_count,
                  const bl_value *inputs, int output_count, const bl_value *outputs,
                  bl_value *results);

#ifdef __cplusplus
}
#endif

#endif
