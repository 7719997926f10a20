/* A trained x at work on new tasks: it adapts on a support set alone, and scores the queries. */
#ifndef CLI_FEWSHOT_LEARNER_H
#define CLI_FEWSHOT_LEARNER_H

#include "fewshot/network.h"

/* All that a trained x needs beside its numbers. The texts are values of the library's options. */
typedef struct learner_settings {
    const char *method;
    const char *lower_step, *inner, *momentum;
    const char *threads, *kernels;
    network_spec network; /* `steps` is K when adapting */
} learner_settings;

typedef struct learner {
    network network;
    bl_solver *solver; /* holds the message of any failure; set x with bl_solver_restore */
} learner;

/* Destroy the learner even when this fails. */
bl_status learner_create(learner *self, const learner_settings *settings);
void learner_destroy(learner *self);

/* Fills `logits`, [query_rows, ways]. The queries' labels play no part. */
bl_status learner_predict(learner *self, const float *support, const int32_t *support_labels,
                          const float *queries, double *logits);

#endif
