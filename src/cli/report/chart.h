/* A line chart, as SVG. */
#ifndef CLI_REPORT_CHART_H
#define CLI_REPORT_CHART_H

#include "report/spread.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct chart_point {
    double across;
    spread up; /* a band shows from its least to its most */
} chart_point;

typedef struct curve {
    const char *label;
    int colour; /* indices from 0, which wrap around */
    int dashes;
    chart_point *points;
    int64_t count;
} curve;

typedef struct chart {
    const char *quantity; /* the label of the vertical axis */
    bool logarithmic;
    bool is_over_time; /* and not over the outer iterations */
    curve *curves;
    int count;
} chart;

/* Writes one <svg> element, which is a whole file too. Points that the scale lacks are left out. */
void chart_write(const chart *self, FILE *file);

#endif
