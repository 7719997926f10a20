/* What all the runs of a command share: the classes, and the episodes to score on. */
#ifndef CLI_FEWSHOT_TASK_SET_H
#define CLI_FEWSHOT_TASK_SET_H

#include "fewshot/episodes.h"
#include "run/run.h"

enum {
    MAX_SIZES = 16
};

typedef struct task_set {
    image_set images;
    fingerprint data;
    class_split classes;
    episode_size sizes[MAX_SIZES]; /* that of --ways and --shots, then those of --also */
    int size_count;
    int most_ways;     /* of the sizes */
    int fewest_images; /* in any class */
    double distortion;
    int64_t episodes;         /* for each final score */
    const class_pool *scored; /* the test classes, or for tuning the validation ones */
    tracker validation;       /* names the history's column; see task_set_tracker */
    struct trainer *current;
} task_set;

/* Both complain and return false at bad input. Release the task_set either way. */
bool task_set_read_flags(task_set *self, const arguments *given);
bool task_set_load(task_set *self, const plan *settings);
void task_set_release(task_set *self);

#endif
