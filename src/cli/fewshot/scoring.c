/* Scores a trained x on episodes that it has not seen. */
#include "fewshot/scoring.h"

#include "logits.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>

static score score_queries(const episode *drawn, const double *logits)
{
    const int ways = drawn->size.ways;
    const int rows = ways * drawn->size.queries;
    score mean = {0};
    for (int row = 0; row < rows; row++, logits += ways) {
        mean.accuracy += 100.0 * (best_class(logits, ways) == drawn->query_labels[row]) / rows;
        mean.loss -= log_probability(logits, ways, drawn->query_labels[row]) / rows;
    }
    return mean;
}

bl_status score_episodes(learner *trained, const class_pool *pool, episode_size size, int episodes,
                         score *result)
{
    episode drawn = episode_create(size);
    double *logits =
        allocate((size_t)size.ways * (size_t)size.queries, (size_t)size.ways * sizeof *logits);
    double mean_square = 0;
    bl_status status = BL_OK;
    *result = (score){0};
    for (int index = 0; index < episodes && status == BL_OK; index++) {
        generator source = generator_from(seed_for(0, (uint64_t)index));
        episode_draw(&drawn, pool, &source);
        status =
            learner_predict(trained, drawn.support, drawn.support_labels, drawn.queries, logits);
        score one = score_queries(&drawn, logits);
        result->accuracy += one.accuracy / episodes;
        result->loss += one.loss / episodes;
        mean_square += one.accuracy * one.accuracy / episodes;
    }
    result->ci95 =
        1.96 * sqrt(fmax(mean_square - result->accuracy * result->accuracy, 0) / (episodes - 1));
    free(logits);
    episode_release(&drawn);
    return status;
}
