/* L-BFGS with bounds. Elements that the gradient presses against a bound stay there, the others
 * take the quasi-Newton direction, and the line search projects. In any other set, only a multiple
 * of the gradient is sure to descend once projected, so the history sets just its length. */
#include "core/vectors.h"
#include "solvers/outer/search.h"

enum {
    PAIRS = 10
};

/* Views of the optimiser's memory. */
typedef struct history {
    int64_t size;
    double *count;           /* of the pairs ever stored */
    double *moves, *changes; /* of x and of the gradient, in a ring */
    double *x, *gradient, *direction, *is_free;
} history;

static int64_t lbfgs_memory(int64_t size)
{
    return 1 + (2 * PAIRS + 4) * size;
}

static history view_history(int64_t size, double *memory)
{
    double *moves = memory + 1;
    double *changes = moves + PAIRS * size;
    double *x = changes + PAIRS * size;
    return (history){size, memory, moves, changes, x, x + size, x + 2 * size, x + 3 * size};
}

static double free_dot(const history *past, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t i = 0; i < past->size; i++)
        sum += past->is_free[i] * a[i] * b[i];
    return sum;
}

/* The two-loop recursion, within the free elements. Returns how many pairs it could use. */
static int find_direction(const history *past)
{
    const int64_t size = past->size;
    const int64_t stored = (int64_t)*past->count;
    double *direction = past->direction;
    struct {
        const double *move, *change;
        double curvature, weight;
    } used[PAIRS];
    int count = 0;
    for (int64_t i = 0; i < size; i++)
        direction[i] = -past->gradient[i];
    for (int64_t pair = stored - 1; pair >= 0 && pair >= stored - PAIRS; pair--) {
        const double *move = past->moves + pair % PAIRS * size;
        const double *change = past->changes + pair % PAIRS * size;
        double curvature = free_dot(past, move, change);
        if (!(curvature >
              1e-10 * sqrt(free_dot(past, move, move) * free_dot(past, change, change))))
            continue;
        used[count].move = move;
        used[count].change = change;
        used[count].curvature = curvature;
        used[count].weight = free_dot(past, move, direction) / curvature;
        vector_move(size, direction, direction, -used[count++].weight, change);
    }
    if (count > 0)
        vector_scale(size, direction,
                     used[0].curvature / free_dot(past, used[0].change, used[0].change));
    for (int i = count - 1; i >= 0; i--) {
        double weight = free_dot(past, used[i].change, direction) / used[i].curvature;
        vector_move(size, direction, direction, used[i].weight - weight, used[i].move);
    }
    for (int64_t i = 0; i < size; i++)
        direction[i] *= past->is_free[i];
    return count;
}

/* The Barzilai-Borwein length, from the last pair. Returns whether it could be used. */
static bool find_scaled_gradient(const history *past)
{
    int64_t slot = ((int64_t)*past->count + PAIRS - 1) % PAIRS * past->size;
    const double *move = past->moves + slot;
    double length =
        vector_dot(past->size, move, move) / vector_dot(past->size, move, past->changes + slot);
    for (int64_t i = 0; i < past->size; i++)
        past->direction[i] = -length * past->gradient[i];
    return *past->count > 0 && length > 0 && isfinite(length);
}

static bl_status lbfgs_step(const objective *function, const pace *now, double *memory)
{
    (void)now;
    const int64_t size = function->set->size;
    const history past = view_history(size, memory);
    const search_start from = {past.x, past.gradient, *function->value};
    vector_copy(size, past.x, function->x);
    vector_copy(size, past.gradient, function->gradient);
    for (int64_t i = 0; i < size; i++)
        past.is_free[i] = past.gradient[i] > 0 ? past.x[i] > function->set->low[i]
                                               : past.x[i] < function->set->high[i];

    bl_status status = BL_STALLED;
    if (function->set->part_count == 0 ? find_direction(&past) > 0 : find_scaled_gradient(&past))
        status = line_search(function, &from, past.direction, 1);
    if (status == BL_STALLED) {
        *past.count = 0;
        find_direction(&past);
        status = line_search(function, &from, past.direction,
                             fmin(1, 1 / vector_norm(size, past.direction)));
    }
    if (status == BL_OK) {
        int64_t slot = (int64_t)(*past.count)++ % PAIRS * size;
        vector_move(size, past.moves + slot, function->x, -1, past.x);
        vector_move(size, past.changes + slot, function->gradient, -1, past.gradient);
    }
    return status;
}

const optimizer_rules optimizer_lbfgs = {
    .memory_size = lbfgs_memory, .step = lbfgs_step, .searches = true};
