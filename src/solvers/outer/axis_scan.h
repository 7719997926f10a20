/* A wider look around a minimum, for a function whose kinks make many shallow ones. */
#ifndef BILEVEL_SOLVERS_OUTER_AXIS_SCAN_H
#define BILEVEL_SOLVERS_OUTER_AXIS_SCAN_H

#include "solvers/linear/space.h"
#include "solvers/outer/optimizer.h"

/* Looks along each axis for a point that is lower by more than `slack`, for as long as the function
 * has risen by less than `height`. It stands at that point if it finds one. Otherwise x is as it
 * was, and the function is evaluated anywhere. */
bl_status scan_axes(const objective *function, vector_space *space, double slack, double height,
                    bool *is_lower);

#endif
