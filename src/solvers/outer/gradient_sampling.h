/* Whether x is stationary, by a test that knows no scale and holds at a kink too. */
#ifndef BILEVEL_SOLVERS_OUTER_GRADIENT_SAMPLING_H
#define BILEVEL_SOLVERS_OUTER_GRADIENT_SAMPLING_H

#include "core/vector_space.h"
#include "solvers/outer/optimizer.h"

typedef struct certificate {
    enum {
        FOUND_LOWER, /* the function stands there */
        FOUND_STATIONARY,
        FOUND_WALL /* it falls toward points where it cannot be evaluated */
    } finding;
    bool is_level; /* nothing that was seen differs by the slack */
    double error;  /* how much lower it may be nearby */
} certificate;

/* Looks for a point that is lower by more than `slack`. Finding none, it leaves x as it was, but
 * the function evaluated anywhere. */
bl_status gradient_sampling(const objective *function, vector_space *space, double slack,
                            certificate *found);

/* axis_scan.c: a wider look, for a function whose kinks make many shallow minima. */

/* Looks along each axis for a point that is lower by more than `slack`, for as long as the function
 * has risen by less than `height`. It stands at that point if it finds one. Otherwise x is as it
 * was, and the function is evaluated anywhere. */
bl_status scan_axes(const objective *function, vector_space *space, double slack, double height,
                    bool *is_lower);

/* plateau.c: the same, back toward the start, for the elements whose slope has all but vanished. */
bl_status leave_plateau(const objective *function, vector_space *space, const double *start,
                        const double *steepest, double slack, bool *is_lower);

#endif
