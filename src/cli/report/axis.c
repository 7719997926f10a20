/* Chooses the range and the ticks of an axis. */
#include "report/axis.h"

#include <math.h>

static const double most_intervals = 8;

/* Tick labels stay short, and rounding noise does not fill a chart. */
static const double least_relative_span = 1e-4;
static const double least_span = 1e-290;

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    double factor = least / power;
    return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

axis axis_covering(double low, double high, bool whole)
{
    if (low > high)
        low = high = 0;
    double span = fmax(high - low, least_relative_span * fmax(fabs(low), fabs(high)));
    axis self = {.step = round_step((span < least_span ? 1 : span) / most_intervals)};
    if (whole)
        self.step = fmax(self.step, 1);
    self.first = floor(low / self.step);
    self.intervals = (int)fmax(ceil(high / self.step) - self.first, 1);
    return self;
}

double axis_tick(const axis *self, int index)
{
    return (self->first + index) * self->step;
}

double axis_share(const axis *self, double number)
{
    return (number / self->step - self->first) / self->intervals;
}
