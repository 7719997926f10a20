/* Progress and the time left, on standard error. */
#ifndef CLI_RUN_PROGRESS_H
#define CLI_RUN_PROGRESS_H

#include <stdbool.h>

typedef struct progress {
    const char *label;
    bool on_terminal;
    bool is_drawn;
    double start;       /* the time at the first update, or 0 before it */
    double first_share; /* at the first update; above 0 in a resumed run */
    double step_start;
    double next_time; /* nothing is drawn before this */
} progress;

/* A terminal gets a bar that is redrawn in place, and a log gets a line now and then. Neither
 * shows for the first `delay` seconds. */
progress progress_begin(const char *label, double delay);

/* `share` is the part of the budget that is used up; `objective` is shown as F. */
void progress_update(progress *bar, double share, double iterations, double objective,
                     const char *remark);

/* Within a step: says so if it is taking long. */
void progress_wait(progress *bar);

/* Names a phase that has no steps to count. */
void progress_announce(bool is_quiet, const char *doing, const char *what);

/* Wipes the bar from a terminal. */
void progress_end(const progress *bar);

#endif
