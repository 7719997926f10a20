/* The charts of a report: one for each tracked figure, then F, f and the hypergradient's norm. */
#ifndef CLI_REPORT_GALLERY_H
#define CLI_REPORT_GALLERY_H

#include "report/chart.h"
#include "run/run.h"

typedef struct gallery {
    chart *charts;
    text_list files; /* the name of each chart's file */
    text_list tracked;
} gallery;

/* The runs must outlive the gallery. */
gallery gallery_create(const run *runs, int count);
void gallery_release(gallery *self);

#endif
