/* A line chart of the runs' histories over the outer iterations, as SVG. */
#ifndef CLI_REPORT_CHART_H
#define CLI_REPORT_CHART_H

#include "run/history.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct curve {
    const char *label;
    const history *history;
    int column;
    int colour; /* indices from 0, which wrap around */
    int dashes;
} curve;

typedef struct chart {
    const char *quantity; /* the label of the vertical axis */
    bool logarithmic;
    curve *curves;
    int count;
} chart;

/* Writes one <svg> element, which is a whole file too. Points that the scale lacks are left out. */
void chart_write(const chart *self, FILE *file);

#endif
