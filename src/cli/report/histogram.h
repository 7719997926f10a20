/* A histogram of numbers from 0 to 1, as SVG. */
#ifndef CLI_REPORT_HISTOGRAM_H
#define CLI_REPORT_HISTOGRAM_H

#include <stdint.h>
#include <stdio.h>

enum {
    HISTOGRAM_BINS = 20
};

typedef struct histogram {
    const char *quantity; /* the label of the horizontal axis */
    int64_t counts[HISTOGRAM_BINS];
} histogram;

void histogram_add(histogram *self, double number);

/* Writes one <svg> element. The lower half has a colour of its own. */
void histogram_write(const histogram *self, FILE *file);

#endif
