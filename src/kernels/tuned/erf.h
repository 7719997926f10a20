/* The error function within two units in the last place, in under half the time of SLEEF 3.5's.
 *
 * Below 1 it is x + x P(x^2), and above it 1 - exp(Q(x - 1)). P and Q are minimax fits, by Lawson's
 * algorithm, to erf(x) / x - 1 and to log erfc(x), the latter with erfc(x) for a weight. */
#ifndef BILEVEL_KERNELS_TUNED_ERF_H
#define BILEVEL_KERNELS_TUNED_ERF_H

#include "kernels/tuned/vector.h"

/* Horner's rule, from the constant term on. */
INLINE vector polynomial(const real *coefficients, size_t count, vector x)
{
    vector sum = splat(coefficients[count - 1]);
#pragma GCC unroll 32
    for (size_t i = count - 1; i > 0; i--)
        sum = sum * x + coefficients[i - 1];
    return sum;
}

INLINE vector error_function(vector a)
{
#if REAL_BITS == 32
    const real saturated = 4; /* where erf rounds to 1, and Q's fit ends */
    static const real p[] = {0.128379166F,   -0.376126271F,   0.112836001F,   -0.0268544426F,
                             0.00518953142F, -0.00080208063F, 7.88900267e-05F};
    static const real q[] = {-1.84960561F,   -2.63895854F,   -0.843226885F,
                             -0.0410262119F, 0.00902639046F, -0.00115057948F};
#else
    const real saturated = 6;
    static const real p[] = {
        0.12837916709551256,     -0.37612638903183548,    0.11283791670945249,
        -0.026866170643275688,   0.0052239776074195212,   -0.00085483259895239975,
        0.0001205529531575834,   -1.4924744579626845e-05, 1.6447516724088992e-06,
        -1.6209169142635667e-07, 1.3722949041228437e-08,  -7.8011414719362308e-10};
    static const real q[] = {
        -1.8496055099332482,     -2.6389675142347753,     -0.8431072563594324,
        -0.041561098024768074,   0.010033825176640426,    -0.0019779012043381261,
        0.00023731640128153125,  2.6296392156707471e-05,  -2.7199060292485107e-05,
        9.6714596112924396e-06,  -2.1319947346190602e-06, 2.0483721827987418e-07,
        5.8003929450982551e-08,  -3.3389958592041828e-08, 8.5187471206039198e-09,
        -1.3191408075737948e-09, 1.1933317005204845e-10,  -4.8654807637744414e-12};
#endif
    const lane_mask sign = (lane_mask)a & (lane_mask)splat((real)-0.0);
    const vector size = (vector)((lane_mask)a ^ sign);
    const vector x = pick((lane_mask)(size > saturated), splat(saturated), size);
    const vector near = x + x * polynomial(p, sizeof p / sizeof *p, x * x);
    const vector far = 1 - (vector)SLEEF(exp, u10)(polynomial(q, sizeof q / sizeof *q, x - 1));
    return (vector)((lane_mask)pick((lane_mask)(x > 1), far, near) | sign);
}

#endif
