/* What all the runs of a command share: the classes, and the episodes to score on. */
#ifndef CLI_FEWSHOT_LESSON_H
#define CLI_FEWSHOT_LESSON_H

#include "fewshot/episodes.h"
#include "run/run.h"

enum {
    MAX_SIZES = 16
};

typedef struct lesson {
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
    tracker validation;       /* names the history's column; see lesson_tracker */
    struct trainer *current;
} lesson;

/* Both complain and return false at bad input. Release the lesson either way. */
bool lesson_read_flags(lesson *self, const arguments *given);
bool lesson_load(lesson *self, const plan *settings);
void lesson_release(lesson *self);

#endif
