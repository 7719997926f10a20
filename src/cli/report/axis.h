/* The scale of one side of a chart, with ticks at round numbers. */
#ifndef CLI_REPORT_AXIS_H
#define CLI_REPORT_AXIS_H

#include <stdbool.h>

/* Tick i lies at (first + i) * step, for i from 0 to `intervals`. */
typedef struct axis {
    double first;
    double step;
    int intervals;
} axis;

/* An axis that covers [low, high], or [0, 1] when low > high. `whole` keeps ticks on integers. */
axis axis_covering(double low, double high, bool whole);

double axis_tick(const axis *self, int index);

/* Where a number lies, from 0 at the first tick to 1 at the last. */
double axis_share(const axis *self, double number);

#endif
