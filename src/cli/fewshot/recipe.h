/* How each method learns from few shots: what it adapts, and its default flags. */
#ifndef CLI_FEWSHOT_RECIPE_H
#define CLI_FEWSHOT_RECIPE_H

#include "command.h"
#include "fewshot/learner.h"

enum {
    MAX_WAYS = 1000
};

typedef struct recipe {
    const char *method;
    bool adapts_all;
    bool learns_head;
    bool steps_on_batches;      /* of a larger support set than a test episode has */
    option_default defaults[5]; /* to a null name */
} recipe;

/* NULL for a method that few-shot learning does not offer. */
const recipe *recipe_for(const char *method);

/* The text of a flag, from the command line or from a checkpoint; NULL when it has none. */
typedef const char *(*flag_lookup)(const void *flags, const char *name);

/* The outputs of a head that is part of x; 0 for any other. */
double recipe_outputs(flag_lookup find, const void *flags, const recipe *used);

/* Settings for adapting to a task of this size. They point into the flags. Returns false when a
 * flag is missing or the method has no recipe. */
bool recipe_learner(flag_lookup find, const void *flags, int ways, int64_t support_rows,
                    int64_t query_rows, learner_settings *settings);

#endif
