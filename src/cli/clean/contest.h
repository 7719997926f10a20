/* Runs every method with every K on one cleaning problem, and shows them beside the baselines. */
#ifndef CLI_CLEAN_CONTEST_H
#define CLI_CLEAN_CONTEST_H

#include "clean/clean_report.h"
#include "report/report.h"

typedef struct contest {
    const plan *settings;
    cleaning_spec spec;
    const char *path;       /* of the data */
    char *heading;          /* describes the data; taken over */
    const text_list *notes; /* on how it was read, or NULL */
    fingerprint data;
    bool is_papers_data;
    double start; /* of loading, on the clock of seconds_now */

    /* Adds what the kind of data allows to the result of a run that did not fail. */
    bl_status (*judge)(struct contest *self, bl_solver *solver, clean_result *result);

    /* Set by contest_run. */
    cleaning problem; /* of the method that is running */
    tracker accuracy;
    report *results;
    double loading_seconds;
} contest;

/* Begins a contest with the flags that shape the model. Complains and returns false at a slip. */
bool contest_begin(contest *self, const plan *settings);

/* The fingerprint that checkpoints of these examples carry. */
fingerprint contest_fingerprint(const contest *self, const examples *all);

exit_status contest_run(contest *self, const split *sets);

#endif
