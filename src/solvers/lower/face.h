/* Where the lower level is not smooth: the bounds of y and the kinks of g. Between them lie faces,
 * on which some elements are held and the objective is smooth in the others. */
#ifndef BILEVEL_SOLVERS_LOWER_FACE_H
#define BILEVEL_SOLVERS_LOWER_FACE_H

#include "solvers/lower/lower.h"

/* At the model's x, for each element of y. */
typedef struct terrain {
    lower_level *lower;
    double *low, *high;
    double *weights[PENALTY_COUNT];
} terrain;

/* Fails where bounds cross or a weight is negative. Its vectors last until the next call. */
bl_status terrain_read(terrain *ground, lower_level *lower);

typedef struct spot {
    double *y;
    double *gradient; /* of the objective without its absolute values */
    double *residual; /* the shortest subgradient: 0 at a solution */
    double *is_free;  /* 1 or 0. A group at 0 is held, even if its residual would have it move */
    double value;
} spot;

/* Fills in the rest from y. `objective` is f + g without the absolute values. */
bl_status survey(const terrain *ground, bl_value objective, spot *at);

/* The slope of the objective as one element rises, and as it falls; both by the element. */
double slope_above(const terrain *ground, const spot *at, int64_t i);
double slope_below(const terrain *ground, const spot *at, int64_t i);

/* Whether a free element that is about to leave a bound or a kink would move the wrong way. */
bool turns_back(const terrain *ground, const spot *at, int64_t i, double move);

/* Moves along a direction, with each element stopping at its first bound or kink. */
void move_on_face(const terrain *ground, const spot *from, double distance, const double *direction,
                  double *y);

/* The distance at which the first element stops. */
double first_stop(const terrain *ground, const spot *from, const double *direction);

void clip(const terrain *ground, double *y);

#endif
