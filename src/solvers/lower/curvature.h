/* The curvature of f and F in y. */
#ifndef BILEVEL_SOLVERS_LOWER_CURVATURE_H
#define BILEVEL_SOLVERS_LOWER_CURVATURE_H

#include "solvers/lower/lower.h"

#include <math.h>

/* The ends of the spectra of the Hessians in y, over all the points sampled. */
typedef struct curvatures {
    spectrum lower, upper;
} curvatures;

#define NONE_SAMPLED ((curvatures){{NAN, NAN}, {NAN, NAN}})

/* Widens `sampled` by the curvature at `centre` and at seeded points around it. */
bl_status sample_curvature(lower_level *lower, bl_value f, const double *centre, bool with_upper,
                           curvatures *sampled);

#endif
