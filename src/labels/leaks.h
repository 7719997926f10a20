/* Columns that follow the given labels, wrong ones too, as a folder's name or a time stamp may. */
#ifndef BILEVEL_LABELS_LEAKS_H
#define BILEVEL_LABELS_LEAKS_H

#include "labels/attributes.h"
#include "labels/noise.h"

typedef struct leak_screen {
    evidence *from;
    attributes parts;
    int64_t count;     /* of sampled rows */
    int32_t *sample;   /* those rows */
    float *values;     /* by attribute and row */
    double *strengths; /* by attribute: 1 when it tells every label, and 0 once it is cleared */
    double cut;        /* the least strength of the present suspects */
    struct ranked_row *ranked;
    double *numbers; /* room for three by class */
} leak_screen;

/* Measures each attribute on the first positions. Release the screen also after a failure. */
bl_status leaks_screen(leak_screen *self, evidence *from);
void leaks_release(leak_screen *self);

/* Leaves the strongest attributes out of the rows, on trial. False when none is strong enough. */
bool leaks_suspect(leak_screen *self);

typedef enum leak_verdict {
    NONE_LEAKS,
    SOME_LEAK,
    ALL_LEAK
} leak_verdict;

/* Given the verdicts that were reached without the suspects, puts the honest ones back. */
leak_verdict leaks_judge(leak_screen *self, const verdicts *without);

#endif
