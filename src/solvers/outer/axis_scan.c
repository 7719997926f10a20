/* A coordinate search outward from a minimum. It goes into each dip whose tangents, as in Kelley's
 * cutting planes, leave room for a lower point. */
#include "solvers/outer/gradient_sampling.h"

#include "core/vectors.h"

enum {
    MOST_REFINEMENTS = 8
};

static const double safeguard = 0.1;       /* of a bracket, which a trial keeps clear of each end */
static const double first_distance = 0.02; /* of the element: nearer dips are within the sampling */
static const double growth = 1.4;          /* of the distance: two stations for each doubling */

typedef struct station {
    double distance, value, slope;
} station;

typedef struct scan {
    const objective *function;
    const double *x, *direction;
    double goal; /* a value below this is a find */
    bool is_lower;
} scan;

/* A point that cannot be used has the value NaN. */
static bl_status visit(scan *way, double distance, station *seen)
{
    const objective *function = way->function;
    move_to(function, way->x, distance, way->direction);
    const bl_status status = function->evaluate(function->context);
    *seen = (station){distance, status < 0 ? NAN : *function->value,
                      vector_dot(function->set->size, function->gradient, way->direction)};
    way->is_lower = seen->value < way->goal;
    return rules_out_x(status) ? BL_OK : status;
}

static bl_status explore_dip(scan *way, station near, station far)
{
    for (int i = 0; i < MOST_REFINEMENTS && !way->is_lower && near.slope < 0 && far.slope > 0;
         i++) {
        const double width = far.distance - near.distance;
        const double crossing =
            (far.value - near.value - far.slope * width) / (near.slope - far.slope);
        const double into = fmin(fmax(crossing, safeguard * width), (1 - safeguard) * width);
        station between;
        if (!(fmin(near.value + near.slope * into, far.value - far.slope * (width - into)) <
              way->goal))
            break;
        TRY(visit(way, near.distance + into, &between));
        *(between.slope < 0 ? &near : &far) = between;
    }
    return BL_OK;
}

static bl_status scan_one_way(scan *way, int64_t axis, double highest)
{
    const double size = fabs(way->x[axis]);
    const double room = way->direction[axis] > 0 ? way->function->set->high[axis] - way->x[axis]
                                                 : way->x[axis] - way->function->set->low[axis];
    station last = {0};
    double distance = first_distance * (size > 1e-8 ? size : 1);
    while (!way->is_lower && last.distance < fmin(room, fmax(size, 1))) {
        station next;
        TRY(visit(way, fmin(distance, room), &next));
        TRY(explore_dip(way, last, next));
        if (!(next.value < highest))
            break;
        last = next;
        distance *= distance < size ? growth : 3;
    }
    return BL_OK;
}

bl_status scan_axes(const objective *function, vector_space *space, double slack, double height,
                    bool *is_lower)
{
    TAKE_VECTORS(space, own, *x, *direction);
    const double value = *function->value;
    scan way = {function, own.x, own.direction, value - slack, false};
    vector_copy(space->size, own.x, function->x);
    for (int64_t ray = 0; ray < 2 * space->size && !way.is_lower; ray++) {
        vector_fill(space->size, own.direction, 0);
        own.direction[ray / 2] = ray % 2 ? -1 : 1;
        TRY(scan_one_way(&way, ray / 2, value + height));
    }
    *is_lower = way.is_lower;
    if (!way.is_lower)
        vector_copy(space->size, function->x, own.x);
    return BL_OK;
}
