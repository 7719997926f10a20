/* A figure over several seeds. */
#ifndef CLI_REPORT_SPREAD_H
#define CLI_REPORT_SPREAD_H

#include <stdint.h>

typedef struct spread {
    double least, median, most;
} spread;

/* Reorders the numbers, and leaves out NaN. With no others, all three are NaN. */
spread spread_of(double *numbers, int64_t count);

#endif
