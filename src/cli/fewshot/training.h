/* One few-shot run: trains with one method, watches validation, and scores the result. */
#ifndef CLI_FEWSHOT_TRAINING_H
#define CLI_FEWSHOT_TRAINING_H

#include "fewshot/scoring.h"
#include "run/run.h"

/* What all the runs of a command share. */
typedef struct lesson {
    fingerprint data;
    class_split classes;
    episode_size train, test;
    int fewest_images; /* in any class */
    double distortion;
    int64_t episodes;         /* for the final score */
    const class_pool *scored; /* the test classes, or for tuning the validation ones */
    tracker validation;       /* names the history's column; see lesson_tracker */
    struct trainer *current;
} lesson;

tracker lesson_tracker(const lesson *owner);

typedef struct fewshot_result {
    run run;
    score score;
} fewshot_result;

/* `settings` has one method and one K, with that method's defaults. */
fewshot_result train_and_score(lesson *shared, const plan *settings);

#endif
