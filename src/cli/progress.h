/* Progress and the time left, on standard error. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>

typedef struct progress {
    const char *label;
    double total;
    bool on_terminal;
    bool is_drawn;
    double start;     /* the time at the first update */
    double next_time; /* nothing is drawn before this */
} progress;

/* A terminal gets a bar that is redrawn in place, and a log gets a line now and then. Neither
 * shows for the first `delay` seconds. */
progress progress_begin(const char *label, double total, double delay);

/* `done` counts from 0; `objective` is shown as F. */
void progress_update(progress *bar, double done, double objective);

/* Wipes the bar from a terminal. */
void progress_end(const progress *bar);

#endif
