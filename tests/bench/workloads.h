/* The benchmark's workloads. Each is a problem and a method; one run is one hypergradient. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include <bilevel/bilevel.h>

#include <stdbool.h>

typedef struct problem {
    bl_graph *graph;
    const char *mnist; /* the folder, for a workload that needs it */
    bl_value x;
} problem;

typedef struct workload {
    const char *name;
    bool (*build)(problem *into); /* complains and returns false when it cannot read its data */
    const char *method;
    double lower_step;
    double upper_step;
    int step_count;
    int repeat_factor; /* a very short run is repeated more often */
} workload;

/* Ends at a null name. */
extern const workload workloads[];

#endif
