/* Scores a trained x on episodes that it has not seen. */
#ifndef CLI_FEWSHOT_SCORING_H
#define CLI_FEWSHOT_SCORING_H

#include "fewshot/episodes.h"
#include "fewshot/learner.h"

typedef struct score {
    double accuracy, ci95; /* in percent: the mean over the episodes, and its 95% interval */
    double loss;           /* the mean cross-entropy of the queries */
} score;

/* The episodes depend on the pool and their size alone, so every run meets the same ones. */
bl_status score_episodes(learner *trained, const class_pool *pool, episode_size size, int episodes,
                         score *result);

#endif
