/* Each start has a scale of its own, since the size of a basin is not known. */
#include "solvers/outer/random_start.h"

#include "core/random.h"

#include <math.h>
#include <stdbool.h>

static const double hop_spread = 0.4;

static void draw(int64_t size, const double *low, const double *high, double spread, bool may_fill,
                 uint64_t *random, double *point)
{
    const double reach = spread * pow(10, 0.5 + random_signed(random));
    const bool fills_box = random_signed(random) > -0.3 && may_fill;
    const bool is_relative = random_signed(random) > 0;
    for (int64_t i = 0; i < size; i++) {
        const double width = high[i] - low[i];
        const double share = random_signed(random);
        double z = fills_box && isfinite(width)
                       ? low[i] + width * (share + 1) / 2
                       : point[i] + reach * share * (is_relative ? fmax(1, fabs(point[i])) : 1);
        /* Reflected, since clipping would crowd the points on the bounds. */
        z = z < low[i] ? 2 * low[i] - z : z > high[i] ? 2 * high[i] - z : z;
        point[i] = fmin(fmax(z, low[i]), high[i]);
    }
}

void draw_in_box(int64_t size, const double *low, const double *high, double spread,
                 uint64_t *random, double *point)
{
    draw(size, low, high, spread, true, random, point);
}

void draw_nearby(int64_t size, const double *low, const double *high, uint64_t *random,
                 double *point)
{
    draw(size, low, high, hop_spread, false, random, point);
}

void poll_direction(int64_t size, int64_t axes, int64_t index, uint64_t *random, double *direction)
{
    for (int64_t i = 0; i < size; i++)
        direction[i] = index < 2 * axes ? 0 : random_signed(random);
    if (index < 2 * axes)
        direction[index / 2] = index % 2 ? -1 : 1;
}
