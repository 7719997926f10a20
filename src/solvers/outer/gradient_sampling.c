/* Gradient sampling (Burke, Lewis and Overton, 2005), as a test of Clarke stationarity. Unlike
 * there, samples are not random: each lies against the least-norm point of the hull of the
 * gradients so far, where the function has risen by about the slack. So they follow any kink or
 * narrow valley. */
#include "solvers/outer/gradient_sampling.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/outer/least_norm.h"

enum {
    MOST_TRIALS = 24,
    FARTHEST = 30, /* times the size of x, unless the function goes on falling as steeply */
    MOST_NUMBERS = 1 << 21
};

static const double band = 100; /* around the slack, within which a rise suits a sample */
static const double longest_first_trial = 0.01; /* of x's size: a sample is local */
static const double at_bound = 1e-8;            /* of an element: so near a bound, it is held */
static const double spent = 1e-9;               /* of the slack: the hull holds 0, to rounding */
static const double least_scale = 1e-3;         /* of the largest element, for one near 0 */
static const int most_passes = 6;               /* for the held elements to settle */

typedef struct sampler {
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
} sampler;

static void add_generator(sampler *self, const double *generator, bool is_ray)
{
    hull *gradients = &self->gradients;
    if (gradients->count == self->room)
        return;
    vector_copy(self->size, gradients->generators[gradients->count], generator);
    gradients->is_ray[gradients->count++] = is_ray;
}

/* Returns the fall that the shortest vector promises over a move of the size of x. */
static double aim(sampler *self)
{
    const feasible_set *set = self->function->set;
    hull *gradients = &self->gradients;
    bool has_changed = true;
    for (int pass = 0; pass < most_passes && has_changed; pass++) {
        least_norm_point(gradients, self->counted);
        vector_fill(self->size, self->shortest, 0);
        for (int i = 0; i < gradients->count; i++)
            vector_move(self->size, self->shortest, self->shortest, gradients->weights[i],
                        gradients->generators[i]);
        has_changed = false;
        for (int64_t i = 0; i < self->size; i++) {
            const double slope = self->shortest[i];
            const double room = slope > 0 ? self->x[i] - set->low[i] : set->high[i] - self->x[i];
            const bool is_held =
                room <= at_bound * self->scale[i] && room * fabs(slope) <= self->slack;
            has_changed |= is_held != (self->counted[i] == 0);
            self->counted[i] = is_held ? 0 : self->scale[i];
        }
    }
    double promise = 0;
    for (int64_t i = 0; i < self->size; i++) {
        self->direction[i] = -self->shortest[i] * self->counted[i];
        promise += fabs(self->direction[i]);
    }
    return promise;
}

typedef struct sample {
    bool is_ruled_out;
    double change, slope,
        curvature; /* over the move: of the value, at its end, and the slope's rise */
} sample;

static bl_status take_sample(sampler *self, double distance, sample *seen)
{
    const objective *function = self->function;
    move_to(function, self->x, distance, self->direction);
    const bl_status status = function->evaluate(function->context);
    *seen = (sample){.is_ruled_out = status < 0};
    if (status < 0)
        return rules_out_x(status) ? BL_OK : status;
    seen->change = *function->value - self->value;
    self->has_varied |= fabs(seen->change) > self->slack / band;
    for (int64_t i = 0; i < self->size; i++) {
        const double move = function->x[i] - self->x[i];
        seen->slope += move * function->gradient[i];
        seen->curvature += move * (function->gradient[i] - self->gradients.generators[0][i]);
    }
    if (*function->value < self->least) {
        self->least = *function->value;
        vector_copy(self->size, self->best, function->x);
    }
    return BL_OK;
}

/* What a projection onto a ball, a simplex or the user's set took off is normal to that set. */
static void add_sample(sampler *self, double distance)
{
    const objective *function = self->function;
    add_generator(self, function->gradient, false);
    for (int64_t i = 0; i < self->size; i++)
        self->shortest[i] = self->x[i] + distance * self->direction[i] - function->x[i];
    if (function->set->part_count > 0 && vector_largest(self->size, self->shortest) > 0)
        add_generator(self, self->shortest, true);
}

/* Goes out until the function turns upward, by neither much more nor much less than the slack. */
static bl_status follow(sampler *self, bool *meets_wall)
{
    const double largest = vector_largest(self->size, self->direction);
    for (int64_t i = 0; i < self->size; i++)
        self->direction[i] *= self->scale[i] / largest;
    double near = 0;
    double far = INFINITY;
    double distance = self->distance;
    bool is_falling = true;
    *meets_wall = false;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        sample seen;
        TRY(take_sample(self, distance, &seen));
        /* Between equal slopes, a rise in the value is noise or a jump, and no reason to turn back.
         */
        const bool is_straight = seen.slope < 0 && fabs(seen.curvature) < -seen.slope;
        const double rise = fmax(is_straight ? 0 : seen.change, seen.curvature) / self->slack;
        if (!seen.is_ruled_out && distance <= cbrt(self->function->epsilon) * 10)
            self->noise = fmax(self->noise, fabs(seen.change - seen.slope) - fabs(seen.curvature));
        const bool has_gained = self->least < self->value - self->slack;
        const bool has_ended = distance >= (is_straight ? 1 / self->function->epsilon : FARTHEST);
        if (has_gained && (seen.is_ruled_out || seen.slope >= 0 || has_ended))
            return BL_OK;
        const bool is_far = seen.is_ruled_out || (rise > band && !has_gained);
        const bool is_last =
            trial == MOST_TRIALS - 1 || far < 1.5 * near || distance < self->function->epsilon;
        *meets_wall = is_far ? seen.is_ruled_out : *meets_wall;
        is_falling = is_far ? is_falling : seen.slope <= 0;
        if (is_last || (!is_far && (has_ended || (seen.slope >= 0 && rise >= 1 / band)))) {
            *meets_wall &= is_falling;
            self->distance = fmin(distance, longest_first_trial);
            if (!seen.is_ruled_out)
                add_sample(self, distance);
            return BL_OK;
        }
        *(is_far ? &far : &near) = distance;
        if (near > 0 && isfinite(far))
            distance = sqrt(near * far);
        else if (is_far)
            distance *= seen.is_ruled_out ? 1 / band : fmax(sqrt(3 / rise), 1e-3);
        else
            distance = fmin(distance * (rise > 1 / (band * band) ? 10 : band),
                            distance < FARTHEST ? FARTHEST : INFINITY);
    }
    return BL_OK;
}

static bl_status sample_gradients(sampler *self, certificate *found)
{
    uint64_t random = 0;
    *found = (certificate){.finding = FOUND_STATIONARY};
    for (int round = 0; round < 2 * self->size + 2 && self->gradients.count < self->room; round++) {
        const double promise = aim(self);
        /* A plateau or a maximum promises nothing either, so there are always two looks. */
        const bool is_spent =
            promise <= self->slack * (self->size < MOST_GENERATORS / 2 ? spent : 1);
        if (is_spent && round >= 2)
            break;
        for (int64_t i = 0; is_spent && i < self->size; i++) {
            const bool may_move = self->counted[i] > 0 || self->gradients.generators[0][i] == 0;
            if (round > 0)
                self->direction[i] = (self->x[i] - self->function->x[i]) / self->scale[i];
            else if (promise == 0)
                self->direction[i] = may_move ? random_signed(&random) : 0;
        }
        bool meets_wall = false;
        if (vector_largest(self->size, self->direction) > 0)
            TRY(follow(self, &meets_wall));
        if (self->least < self->value - self->slack)
            found->finding = FOUND_LOWER;
        else if (meets_wall && promise > band * band * self->slack)
            found->finding = FOUND_WALL;
        if (found->finding != FOUND_STATIONARY)
            break;
    }
    return BL_OK;
}

bl_status gradient_sampling(const objective *function, vector_space *space, double slack,
                            certificate *found)
{
    const int64_t size = space->size;
    TAKE_VECTORS(space, own, *x, *scale, *counted, *shortest, *direction, *best);
    sampler self = {function,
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
                    fmax(cbrt(function->epsilon),
                         fmin(sqrt(slack / fabs(*function->value)), longest_first_trial) / 3),
                    .gradients.size = size,
                    .room = (int)larger(4, smaller(MOST_GENERATORS, MOST_NUMBERS / size))};
    TAKE_SOME_VECTORS(space, self.gradients.generators, self.room);
    TAKE_BLOCK(space, self.gradients.work, (size + MOST_GENERATORS) * (self.room + 1));
    const double largest = vector_largest(size, function->x);
    for (int64_t i = 0; i < size; i++)
        own.scale[i] = own.counted[i] =
            fabs(function->x[i]) + (function->units   ? least_scale * function->units[i]
                                    : largest > 1e-12 ? least_scale * largest
                                                      : 1);
    vector_copy(size, own.x, function->x);
    add_generator(&self, function->gradient, false);
    TRY(sample_gradients(&self, found));
    found->is_level = !self.has_varied;
    found->error = fmax(fmax(self.value - self.least, self.noise), slack);
    vector_copy(size, function->x, found->finding == FOUND_LOWER ? own.best : own.x);
    return found->finding == FOUND_LOWER ? function->evaluate(function->context) : BL_OK;
}
