/* Gathers gradients from points around x at which the function has risen by about the slack. Each
 * new point lies against the shortest vector in the hull of those so far: downhill for all of them,
 * and so along any kink or narrow valley. Once that hull holds 0, x is stationary. */
#include "solvers/outer/certify.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/outer/hull.h"

enum {
    MOST_TRIALS = 24,
    FARTHEST = 30, /* times the size of x, unless the function goes on falling as steeply */
    MOST_NUMBERS = 1 << 21
};

typedef struct inquiry {
    const objective *function;
    int64_t size;
    double slack, value;
    double *x, *scale, *counted, *shortest, *direction, *best;
    double least; /* the lowest value met, which is at `best` */
    double distance;
    hull gradients;
    int room;
    bool has_varied;
    double noise; /* the most that a value nearby has differed from what the slopes allow */
} inquiry;

static void add_corner(inquiry *asked, const double *corner, bool is_ray)
{
    hull *gradients = &asked->gradients;
    if (gradients->count == asked->room)
        return;
    vector_copy(asked->size, gradients->corners[gradients->count], corner);
    gradients->is_ray[gradients->count++] = is_ray;
}

/* Returns the fall that the shortest vector promises over a move of the size of x. */
static double aim(inquiry *asked)
{
    const feasible_set *set = asked->function->set;
    hull *gradients = &asked->gradients;
    bool has_changed = true;
    for (int pass = 0; pass < 6 && has_changed; pass++) {
        find_shortest(gradients, asked->counted);
        vector_fill(asked->size, asked->shortest, 0);
        for (int i = 0; i < gradients->count; i++)
            vector_move(asked->size, asked->shortest, asked->shortest, gradients->weights[i],
                        gradients->corners[i]);
        has_changed = false;
        for (int64_t i = 0; i < asked->size; i++) {
            const double slope = asked->shortest[i];
            const double room = slope > 0 ? asked->x[i] - set->low[i] : set->high[i] - asked->x[i];
            const bool is_held =
                room <= 1e-8 * asked->scale[i] && room * fabs(slope) <= asked->slack;
            has_changed |= is_held != (asked->counted[i] == 0);
            asked->counted[i] = is_held ? 0 : asked->scale[i];
        }
    }
    double promise = 0;
    for (int64_t i = 0; i < asked->size; i++) {
        asked->direction[i] = -asked->shortest[i] * asked->counted[i];
        promise += fabs(asked->direction[i]);
    }
    return promise;
}

typedef struct sample {
    bool is_ruled_out;
    double change, slope, bend; /* over the move: of the value, at its end, and the slope's rise */
} sample;

static bl_status take_sample(inquiry *asked, double distance, sample *seen)
{
    const objective *function = asked->function;
    move_to(function, asked->x, distance, asked->direction);
    const bl_status status = function->evaluate(function->context);
    *seen = (sample){.is_ruled_out = status < 0};
    if (status < 0)
        return rules_out_x(status) ? BL_OK : status;
    seen->change = *function->value - asked->value;
    asked->has_varied |= fabs(seen->change) > 0.01 * asked->slack;
    for (int64_t i = 0; i < asked->size; i++) {
        const double move = function->x[i] - asked->x[i];
        seen->slope += move * function->gradient[i];
        seen->bend += move * (function->gradient[i] - asked->gradients.corners[0][i]);
    }
    if (*function->value < asked->least) {
        asked->least = *function->value;
        vector_copy(asked->size, asked->best, function->x);
    }
    return BL_OK;
}

/* What a projection onto a ball, a simplex or the user's set took off is normal to that set. */
static void add_sample(inquiry *asked, double distance)
{
    const objective *function = asked->function;
    add_corner(asked, function->gradient, false);
    for (int64_t i = 0; i < asked->size; i++)
        asked->shortest[i] = asked->x[i] + distance * asked->direction[i] - function->x[i];
    if (function->set->part_count > 0 && vector_largest(asked->size, asked->shortest) > 0)
        add_corner(asked, asked->shortest, true);
}

/* Goes out until the function turns upward, by neither much more nor much less than the slack. */
static bl_status follow(inquiry *asked, bool *meets_wall)
{
    const double largest = vector_largest(asked->size, asked->direction);
    for (int64_t i = 0; i < asked->size; i++)
        asked->direction[i] *= asked->scale[i] / largest;
    double near = 0;
    double far = INFINITY;
    double distance = asked->distance;
    bool is_falling = true;
    *meets_wall = false;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        sample seen;
        TRY(take_sample(asked, distance, &seen));
        /* Between equal slopes, a rise in the value is noise or a jump, and no reason to turn back.
         */
        const bool is_straight = seen.slope < 0 && fabs(seen.bend) < -seen.slope;
        const double rise = fmax(is_straight ? 0 : seen.change, seen.bend) / asked->slack;
        if (!seen.is_ruled_out && distance <= cbrt(asked->function->epsilon) * 10)
            asked->noise = fmax(asked->noise, fabs(seen.change - seen.slope) - fabs(seen.bend));
        const bool has_gained = asked->least < asked->value - asked->slack;
        const bool has_ended = distance >= (is_straight ? 1 / asked->function->epsilon : FARTHEST);
        if (has_gained && (seen.is_ruled_out || seen.slope >= 0 || has_ended))
            return BL_OK;
        const bool is_far = seen.is_ruled_out || (rise > 100 && !has_gained);
        const bool is_last =
            trial == MOST_TRIALS - 1 || far < 1.5 * near || distance < asked->function->epsilon;
        *meets_wall = is_far ? seen.is_ruled_out : *meets_wall;
        is_falling = is_far ? is_falling : seen.slope < 0;
        if (is_last || (!is_far && (has_ended || (seen.slope >= 0 && rise >= 0.01)))) {
            *meets_wall &= is_falling;
            asked->distance = fmin(distance, 0.01);
            if (!seen.is_ruled_out)
                add_sample(asked, distance);
            return BL_OK;
        }
        *(is_far ? &far : &near) = distance;
        if (near > 0 && isfinite(far))
            distance = sqrt(near * far);
        else if (is_far)
            distance *= seen.is_ruled_out ? 0.01 : fmax(sqrt(3 / rise), 1e-3);
        else
            distance = fmin(distance * (rise > 1e-4 ? 10 : 100),
                            distance < FARTHEST ? FARTHEST : INFINITY);
    }
    return BL_OK;
}

static bl_status inquire(inquiry *asked, certificate *found)
{
    uint64_t random = 0;
    *found = (certificate){.finding = FOUND_STATIONARY};
    for (int round = 0; round < 2 * asked->size + 2 && asked->gradients.count < asked->room;
         round++) {
        const double promise = aim(asked);
        /* A plateau or a maximum promises nothing either, so there are always two looks. */
        const bool is_spent = promise <= asked->slack * (asked->size < MOST_CORNERS / 2 ? 1e-9 : 1);
        if (is_spent && round >= 2)
            break;
        for (int64_t i = 0; is_spent && i < asked->size; i++) {
            const bool may_move = asked->counted[i] > 0 || asked->gradients.corners[0][i] == 0;
            if (round > 0)
                asked->direction[i] = (asked->x[i] - asked->function->x[i]) / asked->scale[i];
            else if (promise == 0)
                asked->direction[i] = may_move ? random_signed(&random) : 0;
        }
        bool meets_wall = false;
        if (vector_largest(asked->size, asked->direction) > 0)
            TRY(follow(asked, &meets_wall));
        if (asked->least < asked->value - asked->slack)
            found->finding = FOUND_LOWER;
        else if (meets_wall && promise > 1e4 * asked->slack)
            found->finding = FOUND_WALL;
        if (found->finding != FOUND_STATIONARY)
            break;
    }
    return BL_OK;
}

bl_status certify(const objective *function, vector_space *space, double slack, certificate *found)
{
    const int64_t size = space->size;
    struct {
        double *x, *scale, *counted, *shortest, *direction, *best;
    } own;
    TAKE_VECTORS(space, own);
    inquiry asked = {function,
                     size,
                     slack,
                     *function->value,
                     own.x,
                     own.scale,
                     own.counted,
                     own.shortest,
                     own.direction,
                     own.best,
                     *function->value,
                     cbrt(function->epsilon),
                     .gradients.size = size,
                     .room = (int)larger(4, smaller(MOST_CORNERS, MOST_NUMBERS / size))};
    TAKE_SOME_VECTORS(space, asked.gradients.corners, asked.room);
    TAKE_BLOCK(space, asked.gradients.work, (size + MOST_CORNERS) * (asked.room + 1));
    const double largest = vector_largest(size, function->x);
    for (int64_t i = 0; i < size; i++)
        own.scale[i] = own.counted[i] =
            fabs(function->x[i]) + (largest > 1e-12 ? 1e-3 * largest : 1);
    vector_copy(size, own.x, function->x);
    add_corner(&asked, function->gradient, false);
    TRY(inquire(&asked, found));
    found->is_level = !asked.has_varied;
    found->error = fmax(fmax(asked.value - asked.least, asked.noise), slack);
    vector_copy(size, function->x, found->finding == FOUND_LOWER ? own.best : own.x);
    return found->finding == FOUND_LOWER ? function->evaluate(function->context) : BL_OK;
}
