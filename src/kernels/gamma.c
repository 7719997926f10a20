/* The polygamma functions are multiples of Hurwitz's zeta function, which the Euler-Maclaurin
 * formula sums. */
#define _DEFAULT_SOURCE // NOLINT: the C library's switch for lgamma_r
#include "kernels/gamma.h"

#include <math.h>
#include <stddef.h>

/* lgamma would write the sign to a global. */
double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

static double inverse_power(double x, int s)
{
    return s == 1 ? 1 / x : s == 2 ? 1 / (x * x) : pow(x, -s);
}

/* The sum of (x + k)^-s over k = 0, 1, ..., for x >= 0. For s = 1 it is the finite part, -digamma.
 */
static double hurwitz_zeta(int s, double x)
{
    static const double bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                       5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
    const double far = 8 + 2.0 * s; /* from here, the first term left out is below rounding */
    double head = 0;
    int taken = 0;
    for (; x + taken < far; taken++)
        head += inverse_power(x + taken, s);
    const double z = x + taken;
    const double inverse_square = inverse_power(z, 2);
    double series = 0.5;
    double factor = s / (2 * z);
    for (size_t j = 0; j < sizeof bernoulli / sizeof *bernoulli; j++) {
        const double degree = 2 * (double)j + 2;
        series += bernoulli[j] * factor;
        factor *= (s + degree - 1) * (s + degree) / ((degree + 1) * (degree + 2)) * inverse_square;
    }
    const double integral = s == 1 ? -log(z) : inverse_power(z, s - 1) / (s - 1);
    return head + (integral + series * inverse_power(z, s));
}

/* The negative terms are those from x's distance to the next integer on, less those from 1 - x. */
static double reflected_zeta(int s, double x)
{
    const double sign = s % 2 ? -1 : 1;
    const double both_ways = hurwitz_zeta(s, x - floor(x)) + sign * hurwitz_zeta(s, ceil(x) - x);
    return both_ways - sign * hurwitz_zeta(s, 1 - x);
}

double polygamma(int order, double x)
{
    double factor = -1;
    for (int i = 1; i <= order; i++)
        factor *= -i;
    return factor * (x < 0 ? reflected_zeta(order + 1, x) : hurwitz_zeta(order + 1, x));
}
