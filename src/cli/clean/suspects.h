/* The library's verdicts on the training labels, as a ranking. */
#ifndef CLI_CLEAN_SUSPECTS_H
#define CLI_CLEAN_SUSPECTS_H

#include "data/dataset.h"
#include "run/run.h"

typedef struct suspect {
    int32_t row;
    int32_t suggested; /* the likeliest other class if the row is flagged, else its label */
    double weight;     /* the chance that its label is right */
} suspect;

typedef struct findings {
    const dataset *data;
    bl_audit *audit;
    suspect *rows;   /* every training row, the lowest weight first; NULL after a failure */
    int64_t flagged; /* the first so many, whose weights are under a half */
} findings;

/* Zeroes the columns that follow the given labels, and notes them. Complains of a failure. */
bool blank_leaks(const plan *settings, dataset *data);

/* Judges the labels by the features, or else by held-out `logits` of the training and validation
 * rows. Adds what the audit says, or its failure, to the run. */
findings findings_create(const plan *settings, const dataset *data, const double *logits, run *one);
void findings_release(findings *self);

#endif
