/* The chance that each label is right, from a belief about its row's class and the confusions. */
#ifndef BILEVEL_LABELS_VERDICTS_H
#define BILEVEL_LABELS_VERDICTS_H

#include "labels/evidence.h"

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
    int64_t disputes;     /* families whose labels differ */
} verdicts;

/* The chance that a row of one class is given a label. */
double verdicts_confusion(const verdicts *self, int32_t classes, int32_t truth, int32_t label);

/* Judges the family at a position. Both arrays are by class, and are overwritten. */
void verdicts_give(verdicts *self, const evidence *from, int64_t position, double *beliefs,
                   double *room);

/* Gives equal rows one verdict, though the models' draws may have told them apart. */
void verdicts_share(verdicts *self, const evidence *from);

/* `apart_from` may be -1. */
int32_t likeliest(const double *chances, int32_t classes, int32_t apart_from);

#endif
