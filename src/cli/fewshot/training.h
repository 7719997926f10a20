/* One few-shot run: trains with one method, watches validation, and scores the result. */
#ifndef CLI_FEWSHOT_TRAINING_H
#define CLI_FEWSHOT_TRAINING_H

#include "fewshot/scoring.h"
#include "fewshot/task_set.h"

tracker task_set_tracker(const task_set *owner);

typedef struct fewshot_result {
    run run;
    score scores[MAX_SIZES];
    double strict_accuracies[MAX_SIZES]; /* with the support set's batch statistics */
} fewshot_result;

/* `settings` has one method and one K, with that method's defaults. */
fewshot_result train_and_score(task_set *shared, const plan *settings);

#endif
