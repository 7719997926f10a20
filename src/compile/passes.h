/* The passes of the compiler, in the order that they run. Each is false when memory runs out. */
#ifndef BILEVEL_COMPILE_PASSES_H
#define BILEVEL_COMPILE_PASSES_H

#include "compile/program.h"

/* All of them, on a program that has its kernels. */
bool run_passes(program *compiled, const bl_graph *graph, value_list outputs, const bool *given);

/* Makes an instruction of each node that the outputs need, and places the outputs in the record. */
bool lower_graph(program *compiled, const bl_graph *graph, value_list outputs, const bool *given);

/* Reorders the instructions into groups that run tile by tile. */
bool fuse_rows(program *compiled);

/* Gives every other result a place, reusing memory whose last reader has run. */
bool plan_memory(program *compiled);

/* Joins each run of very small instructions into a group that works on single numbers. */
bool flatten_small_ops(program *compiled);

#endif
