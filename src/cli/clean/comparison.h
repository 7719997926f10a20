/* Runs every method with every K on one cleaning problem, and shows them beside the baselines. */
#ifndef CLI_CLEAN_COMPARISON_H
#define CLI_CLEAN_COMPARISON_H

#include "clean/clean_report.h"
#include "report/report.h"

typedef struct comparison {
    const plan *settings;
    cleaning_spec spec;
    const char *path;       /* of the data */
    char *heading;          /* describes the data; taken over */
    const text_list *notes; /* on how it was read, or NULL */
    fingerprint data;
    bool is_papers_data;
    double start; /* of loading, on the clock of seconds_now */

    /* Adds what the kind of data allows to the result of a run that did not fail. */
    bl_status (*judge)(struct comparison *self, bl_solver *solver, clean_result *result);

    /* Set by comparison_run. */
    cleaning problem; /* of the method that is running */
    tracker accuracy;
    report *results;
    double loading_seconds;
} comparison;

/* Begins a comparison with the flags that shape the model. Complains and returns false at a slip.
 */
bool comparison_begin(comparison *self, const plan *settings);

/* The fingerprint that checkpoints of these examples carry. */
fingerprint comparison_fingerprint(const comparison *self, const examples *all);

exit_status comparison_run(comparison *self, const split *sets);

#endif
