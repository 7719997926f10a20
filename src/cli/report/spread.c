/* Finds the median and the extremes. */
#include "report/spread.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *first, const void *second)
{
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

spread spread_of(double *numbers, int64_t count)
{
    size_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (!isnan(numbers[i]))
            numbers[kept++] = numbers[i];
    if (kept == 0)
        return (spread){NAN, NAN, NAN};
    qsort(numbers, kept, sizeof *numbers, ascending);
    return (spread){numbers[0], numbers[(kept - 1) / 2] / 2 + numbers[kept / 2] / 2,
                    numbers[kept - 1]};
}
