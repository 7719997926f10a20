/* One few-shot run: trains with one method, watches validation, and scores the result. */
#ifndef CLI_FEWSHOT_TRAINING_H
#define CLI_FEWSHOT_TRAINING_H

#include "fewshot/lesson.h"
#include "fewshot/scoring.h"

tracker lesson_tracker(const lesson *owner);

typedef struct fewshot_result {
    run run;
    score scores[MAX_SIZES];
    double strict_accuracies[MAX_SIZES]; /* with the support set's batch statistics */
} fewshot_result;

/* `settings` has one method and one K, with that method's defaults. */
fewshot_result train_and_score(lesson *shared, const plan *settings);

#endif
