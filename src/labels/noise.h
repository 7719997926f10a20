/* How labels go wrong, and from that the chance that each is right. */
#ifndef BILEVEL_LABELS_NOISE_H
#define BILEVEL_LABELS_NOISE_H

#include "labels/predictor.h"

enum {
    MOST_MODELS = 3,
    MOST_CONFUSED_CLASSES = 256 /* with more, all confusions are taken as equally likely */
};

/* Zeroed before use. The arrays are for free(), also after a failure. */
typedef struct verdicts {
    double *weights; /* these two by row */
    int32_t *suggestions;
    double *confusion;       /* by true class and label; NULL when there are too many classes */
    double noise;            /* the share of wrong labels in that case */
    double say[MOST_MODELS]; /* each model's share in the blend */
    double figures[BL_AUDIT_GUESS_LOSS + 1];
    bool beats_guessing;
    int32_t lone_classes; /* too small to be learned, and so taken for slips */
} verdicts;

bl_status noise_judge(evidence *from, predictor *const *models, int count, verdicts *found);

#endif
