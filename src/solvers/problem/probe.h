/* Probes: functions of a model's inputs, which are built and compiled when first used. */
#ifndef BILEVEL_SOLVERS_PROBLEM_PROBE_H
#define BILEVEL_SOLVERS_PROBLEM_PROBE_H

#include "solvers/problem/model.h"

enum {
    MAX_PROBE_PARTS = 5
};

/* A builder appends tensors to some of the parts. Each part is read out as one flat vector. */
typedef struct probe_draft {
    const model *model;
    bl_graph *graph;
    const void *owner; /* of any inputs that it has beyond the model's */
    bl_value subject;  /* what the probe is about, such as an objective */
    value_array parts[MAX_PROBE_PARTS];
} probe_draft;

typedef void (*probe_builder)(probe_draft *draft);

/* Runs at the stored x, y and direction, repeating only the work that depends on what has changed
 * since. Give an array for each part, or NULL to skip it. */
#define PROBE(of, ...) PROBE_FOR(NULL, of, __VA_ARGS__)
#define PROBE_FOR(owner, of, build, subject, ...) \
    probe_run((of), (owner), (build), (subject), (double *[MAX_PROBE_PARTS]){__VA_ARGS__})
bl_status probe_run(model *of, const void *owner, probe_builder build, bl_value subject,
                    double *const *results);

/* The same for a value of the user's graph, which may have grown since the model copied it. */
bl_status probe_value(model *of, bl_value value, bl_dtype type, void *elements);

void forget_probes(model *of);

/* Feeds x, y, k and the first task, as they were last stored. */
void model_feed(const model *of, workspace *space);

/* For builders: appends the seeds, pulled back from `from` to each target, or a gradient. */
void pull(bl_graph *graph, value_list from, const bl_value *seeds, value_list targets,
          value_array *outputs);
void gradients(bl_graph *graph, bl_value objective, const variables *by, value_array *outputs);

#endif
