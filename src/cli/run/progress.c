/* Draws the progress bar. */
#include "run/progress.h"

#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WIPE_LINE "\r\033[K"

static const char filled[] = "####################";
static const double terminal_interval = 0.1;
static const double log_interval = 10;
static const double long_step = 3;

progress progress_begin(const char *label, double delay)
{
    return (progress){
        .label = label,

        .on_terminal = isatty(STDERR_FILENO),
        .step_start = seconds_now(),
        .next_time = seconds_now() + delay,
    };
}

void progress_update(progress *bar, double share, double iterations, double objective,
                     const char *remark)
{
    /* The clock starts after compiling, which would inflate the estimate. */
    double now = seconds_now();
    bar->step_start = now;
    if (bar->start == 0) {
        bar->start = now;
        bar->first_share = share;
    }
    if (!(share > bar->first_share) || now < bar->next_time)
        return;
    bar->next_time = now + (bar->on_terminal ? terminal_interval : log_interval);
    bar->is_drawn = true;

    int width = (int)sizeof filled - 1;
    long left = lround(ceil((now - bar->start) / (share - bar->first_share) * (1 - share)));
    char *figure = isnan(objective) ? NULL : format_text("  F %.4g", objective);
    fprintf(stderr, "%s%s [%-*.*s] %.0f%s%s  %ld:%02ld left%s", bar->on_terminal ? WIPE_LINE : "",
            bar->label, width, (int)(width * share), filled, iterations, figure ? figure : "",
            remark, left / 60, left % 60, bar->on_terminal ? "" : "\n");
    free(figure);
}

void progress_wait(progress *bar)
{
    const double now = seconds_now();
    if (now < bar->step_start + long_step || now < bar->next_time)
        return;
    bar->next_time = now + (bar->on_terminal ? terminal_interval : log_interval);
    bar->is_drawn = true;
    fprintf(stderr, "%s%s  %s has taken %.0f s so far%s", bar->on_terminal ? WIPE_LINE : "",
            bar->label, bar->start == 0 ? "the first result" : "this step", now - bar->step_start,
            bar->on_terminal ? "" : "\n");
}

void progress_end(const progress *bar)
{
    if (bar->on_terminal && bar->is_drawn)
        fputs(WIPE_LINE, stderr);
}

void progress_announce(bool is_quiet, const char *doing, const char *what)
{
    if (!is_quiet)
        fprintf(stderr, "%s %s\n", doing, what);
}
