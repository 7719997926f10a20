/* What cleaning is measured against: the same model and inner steps, with no weights learned. */
#ifndef CLI_CLEAN_BASELINES_H
#define CLI_CLEAN_BASELINES_H

#include "clean/cleaning.h"
#include "report/table.h"
#include "run/plan.h"

enum {
    BASELINE_COUNT = 4
};

typedef struct baseline {
    const char *key;   /* in JSON */
    const char *title; /* in the table */
    double accuracy;   /* NaN when it has no rows to train or test on, or its training fails */
} baseline;

/* Trains for K steps on the noisy labels, on the validation set, on the unchanged rows, and on
 * both sets, which must lie one after the other. */
void baselines_measure(const plan *settings, const cleaning_spec *spec, const split *sets,
                       const char *step_count, baseline results[BASELINE_COUNT]);

/* Adds a row for each that was measured. */
void baselines_add_rows(const baseline results[BASELINE_COUNT], table *scores);

#endif
