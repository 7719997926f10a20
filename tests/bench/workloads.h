/* The benchmark's workloads. Each is a problem and a method; one run is one hypergradient. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include <bilevel/bilevel.h>

#include <stdbool.h>

typedef struct problem {
    bl_graph *graph;
    const char *mnist; /* the folder, for a workload that needs it */
    /* For a batch of tasks. */
    int64_t tasks;
    bl_task_loader load_task;
    bl_value task_images;
    double *task_pixels;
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

bool few_shot_heads(problem *into);
bool few_shot_maml(problem *into);

/* A filler that any language can repeat: element i is scale * sin(phase + i * i mod 1009). */
bl_value wave(bl_graph *g, int rank, const int64_t *dim, double scale, double phase);

/* MNIST's first training images, from 0 to 1, for the caller to free; or a complaint and NULL. */
double *read_pixels(const char *folder, int64_t rows);

#endif
