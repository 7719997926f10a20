/* Projected L-BFGS (Nocedal, 1980), without the Cauchy point of L-BFGS-B. Elements that the
 * gradient presses against a bound stay there, the others take the quasi-Newton direction, and the
 * line search projects. In any other set it is the spectral projected gradient (Birgin et al.,
 * 2000). */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/outer/optimizer.h"

enum {
    PAIRS = 10,
    MOST_PAIRS = 100
};

static const double least_cosine = 1e-10; /* of a pair, or it shows no curvature */
static const int most_numbers = 200000;   /* in a long history, which then stays in the cache */
static const double first_step = 1e-3;    /* of a large x, so that it moves */

/* Views of the optimiser's memory. */
typedef struct history {
    int64_t size, pairs;
    bool keeps_flattest; /* of the pairs, as the scale: too long a step mends sooner than too short
                          */
    double *count;       /* of the pairs ever stored */
    double *moves, *changes; /* of x and of the gradient, in a ring */
    double *x, *gradient, *direction, *is_free;
    const double *units; /* or NULL */
} history;

static int64_t memory_for(int64_t size, int64_t pairs)
{
    return 1 + (2 * pairs + 4) * size;
}

static history view_history(int64_t size, int64_t pairs, double *memory, const double *units)
{
    double *moves = memory + 1;
    double *changes = moves + pairs * size;
    double *x = changes + pairs * size;
    return (history){size, pairs,    pairs > 4 * size, memory,       moves, changes,
                     x,    x + size, x + 2 * size,     x + 3 * size, units};
}

static double free_dot(const history *past, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t i = 0; i < past->size; i++)
        sum += past->is_free[i] * a[i] * b[i];
    return sum;
}

/* In the units of x to a power: -1 for a move, and 1 for a gradient. */
static double free_square(const history *past, const double *a, int power)
{
    double sum = 0;
    for (int64_t i = 0; past->units && i < past->size; i++)
        sum += past->is_free[i] * pow(power > 0 ? a[i] * past->units[i] : a[i] / past->units[i], 2);
    return past->units ? sum : free_dot(past, a, a);
}

/* The two-loop recursion, within the free elements. Returns how many pairs it could use. */
static int two_loop_recursion(const history *past)
{
    const int64_t size = past->size;
    const int64_t stored = (int64_t)*past->count;
    double *direction = past->direction;
    struct {
        const double *move, *change;
        double curvature, weight;
    } used[MOST_PAIRS];
    int count = 0;
    for (int64_t i = 0; i < size; i++)
        direction[i] = -past->gradient[i];
    for (int64_t pair = stored - 1; pair >= 0 && pair >= stored - past->pairs; pair--) {
        const double *move = past->moves + pair % past->pairs * size;
        const double *change = past->changes + pair % past->pairs * size;
        double curvature = free_dot(past, move, change);
        if (!(curvature >
              least_cosine * sqrt(free_square(past, move, -1) * free_square(past, change, 1))))
            continue;
        used[count].move = move;
        used[count].change = change;
        used[count].curvature = curvature;
        used[count].weight = free_dot(past, move, direction) / curvature;
        vector_move(size, direction, direction, -used[count++].weight, change);
    }
    double scale = 0;
    for (int i = 0; i < count && (i == 0 || past->keeps_flattest); i++)
        scale = fmax(scale, used[i].curvature / free_square(past, used[i].change, 1));
    if (count > 0)
        vector_scale(size, direction, scale);
    for (int64_t i = 0; past->units && i < size; i++)
        direction[i] *= past->units[i] * past->units[i];
    for (int i = count - 1; i >= 0; i--) {
        double weight = free_dot(past, used[i].change, direction) / used[i].curvature;
        vector_move(size, direction, direction, used[i].weight - weight, used[i].move);
    }
    for (int64_t i = 0; i < size; i++)
        direction[i] *= past->is_free[i];
    return count;
}

/* The Barzilai-Borwein length, from the last pair. Returns whether it could be used. */
static bool barzilai_borwein(const history *past)
{
    int64_t slot = ((int64_t)*past->count + past->pairs - 1) % past->pairs * past->size;
    const double *move = past->moves + slot;
    double length =
        vector_dot(past->size, move, move) / vector_dot(past->size, move, past->changes + slot);
    for (int64_t i = 0; i < past->size; i++)
        past->direction[i] = -length * past->gradient[i];
    return *past->count > 0 && length > 0 && isfinite(length);
}

static bl_status step_with(const objective *function, int64_t pairs, bool is_strict, double *memory)
{
    const int64_t size = function->set->size;
    const history past = view_history(size, pairs, memory, function->units);
    const search_start from = {past.x, past.gradient, *function->value, is_strict};
    vector_copy(size, past.x, function->x);
    vector_copy(size, past.gradient, function->gradient);
    for (int64_t i = 0; i < size; i++)
        past.is_free[i] = past.gradient[i] > 0 ? past.x[i] > function->set->low[i]
                                               : past.x[i] < function->set->high[i];

    bl_status status = BL_STALLED;
    if (function->set->part_count == 0 ? two_loop_recursion(&past) > 0 : barzilai_borwein(&past)) {
        if (fabs(vector_dot(size, past.direction, past.gradient)) < function->negligible)
            return BL_STALLED;
        status = line_search(function, &from, past.direction, 1);
    }
    if (status == BL_STALLED) {
        *past.count = 0;
        two_loop_recursion(&past);
        const double slope = sqrt(free_square(&past, past.direction, -1));
        const double length = past.units  ? first_step
                              : is_strict ? fmax(1, first_step * vector_norm(size, past.x))
                                          : fmin(slope, 1);
        if (slope > 0)
            status = line_search(function, &from, past.direction, length / slope);
    }
    if (status == BL_OK) {
        int64_t slot = (int64_t)(*past.count)++ % pairs * size;
        vector_move(size, past.moves + slot, function->x, -1, past.x);
        vector_move(size, past.changes + slot, function->gradient, -1, past.gradient);
    }
    return status;
}

static int64_t lbfgs_memory(int64_t size)
{
    return memory_for(size, PAIRS);
}

static bl_status lbfgs_step(const objective *function, const outer_step *now, double *memory)
{
    (void)now;
    return step_with(function, PAIRS, false, memory);
}

const optimizer_rules optimizer_lbfgs = {
    .memory_size = lbfgs_memory, .step = lbfgs_step, .searches = true};

static int64_t long_pairs(int64_t size)
{
    return larger(PAIRS, smaller(MOST_PAIRS, most_numbers / size));
}

static int64_t long_memory(int64_t size)
{
    return memory_for(size, long_pairs(size));
}

static bl_status long_step(const objective *function, const outer_step *now, double *memory)
{
    (void)now;
    return step_with(function, long_pairs(function->set->size), true, memory);
}

const optimizer_rules optimizer_long_lbfgs = {
    .memory_size = long_memory, .step = long_step, .searches = true};
