/* The benchmark's workloads. Each is a problem and a method; one run is one hypergradient. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include <bilevel/bilevel.h>

#include <stdbool.h>

typedef struct problem {
    bl_graph *graph;
    bl_dtype real;
    const char *mnist;          /* the folder, for a workload that needs it */
    double start, data_seconds; /* of building; and the part spent reading or making up data */
    /* For the shares of the machine's peak: the arithmetic, and the passes over so many elements.
     */
    double flop, passes, elements;
    /* For a batch of tasks. */
    int64_t tasks;
    bl_task_loader load_task;
    bl_value task_images;
    double *task_pixels;
} problem;

typedef struct workload {
    const char *name;
    /* Complains and returns false when it cannot read its data. */
    bool (*build)(problem *into, const struct workload *spec);
    const char *method;
    double lower_step;
    double upper_step;
    int step_count;
    int repeat_factor;            /* a very short run is repeated more often */
    int64_t rows, width, classes; /* of made-up data */
} workload;

/* Ends at a null name. */
extern const workload workloads[];

bool few_shot_heads(problem *into, const workload *spec);
bool few_shot_maml(problem *into, const workload *spec);
bool logistic_regression(problem *into, const workload *spec);
bool sparse_regression(problem *into, const workload *spec);
bool lasso(problem *into, const workload *spec);
bool usual_cleaning(problem *into, const workload *spec);
bool swapped_cleaning(problem *into, const workload *spec);
bool cleaning_by_hand(problem *into, const workload *spec);

/* A filler that any language can repeat: element i is scale * sin(phase + i * i mod 1009). */
bl_value wave(bl_graph *g, int rank, const int64_t *dim, double scale, double phase);

/* MNIST's first training images, from 0 to 1, for the caller to free; or a complaint and NULL. */
double *read_pixels(problem *into, int64_t rows);

#endif
