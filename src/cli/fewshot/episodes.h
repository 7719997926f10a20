/* Splits the classes, and draws episodes: a support set and queries from a few of them. */
#ifndef CLI_FEWSHOT_EPISODES_H
#define CLI_FEWSHOT_EPISODES_H

#include "generator.h"
#include "images/images.h"

/* The classes of one split. With 4 turns, each rotation by 90 degrees counts as a class. */
typedef struct class_pool {
    const image_class **classes;
    int count;
    int turns;
} class_pool;

typedef struct class_split {
    class_pool train, valid, test;
} class_split;

/* In Omniglot's proportions of 1100, 100 and 423, the same for every seed. Complains and returns
 * false unless each part can fill an episode. Release the split either way. */
bool split_classes(const image_set *all, int turns, int ways, class_split *split);
void class_split_release(class_split *split);

/* Images of each class. */
typedef struct episode_size {
    int ways, shots, queries;
} episode_size;

/* Row i of both sets has the label i mod ways. */
typedef struct episode {
    episode_size size;
    float *support, *queries;
    int32_t *support_labels, *query_labels;
} episode;

episode episode_create(episode_size size);
void episode_release(episode *self);

/* The support set and the queries share no image, in any rotation. */
void episode_draw(episode *self, const class_pool *pool, generator *source);

/* Turns, stretches and shifts every image a little, each in its own way. */
void episode_distort(episode *self, double strength, generator *source);

#endif
