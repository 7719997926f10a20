/* Where the lower level is not smooth: the bounds of y and the kinks of g. Between them lie faces,
 * on which some elements are held and the objective is smooth in the others. */
#ifndef BILEVEL_SOLVERS_LOWER_ACTIVE_SET_H
#define BILEVEL_SOLVERS_LOWER_ACTIVE_SET_H

#include "solvers/lower/lower.h"

/* At the model's x, for each element of y. */
typedef struct y_bounds {
    lower_level *lower;
    double *low, *high;
    double *weights[PENALTY_COUNT];
} y_bounds;

/* Fails where bounds cross or a weight is negative. Its vectors last until the next call. */
bl_status y_bounds_read(y_bounds *bounds, lower_level *lower);

typedef struct lower_iterate {
    double *y;
    double *gradient; /* of the objective without its absolute values */
    double *residual; /* the shortest subgradient: 0 at a solution */
    double *is_free;  /* 1 or 0. A group at 0 is held, even if its residual would have it move */
    double value;
} lower_iterate;

/* Fills in the rest from y. `objective` is f + g without the absolute values. */
bl_status evaluate_iterate(const y_bounds *bounds, bl_value objective, lower_iterate *at);

/* The slope of the objective as one element rises, and as it falls; both by the element. */
double right_derivative(const y_bounds *bounds, const lower_iterate *at, int64_t i);
double left_derivative(const y_bounds *bounds, const lower_iterate *at, int64_t i);

bool is_at_edge(const y_bounds *bounds, const double *y, int64_t i);

/* Whether a free element that is about to leave a bound or a kink would move the wrong way. */
bool is_blocked(const y_bounds *bounds, const lower_iterate *at, int64_t i, double move);

/* The longest move of a free element to one side, 1 or -1, with its sign. */
double room_to_move(const y_bounds *bounds, const lower_iterate *at, int64_t i, double side);

/* Moves along a direction, with each element stopping at its first bound or kink. */
void move_on_face(const y_bounds *bounds, const lower_iterate *from, double distance,
                  const double *direction, double *y);

/* The distance at which the first element stops. */
double first_stop(const y_bounds *bounds, const lower_iterate *from, const double *direction);

void clip_to_bounds(const y_bounds *bounds, double *y);

#endif
