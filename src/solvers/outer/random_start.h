/* Seeded starts for a search. */
#ifndef BILEVEL_SOLVERS_OUTER_RANDOM_START_H
#define BILEVEL_SOLVERS_OUTER_RANDOM_START_H

#include <stdint.h>

/* Redraws a point within a box: anywhere in it, or around where it is and at any scale. */
void draw_in_box(int64_t size, const double *low, const double *high, double spread,
                 uint64_t *random, double *point);

/* Only around where it is, as in basin hopping (Wales and Doye, 1997). */
void draw_nearby(int64_t size, const double *low, const double *high, uint64_t *random,
                 double *point);

/* The directions of a look around a point, by index: both ways along so many axes, then random. */
void poll_direction(int64_t size, int64_t axes, int64_t index, uint64_t *random, double *direction);

#endif
