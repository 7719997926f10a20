/* BFGS for a sum of independent blocks (Griewank and Toint, 1982). One evaluation serves all of
 * them, and each keeps or refuses its own trial, so a kink in one does not hold the others back.
 * There is no line search: a refused trial only teaches curvature (Guo and Lewis, 2018). */
#include "core/vectors.h"
#include "solvers/outer/list.h"

enum {
    TRIALS = 24 /* in a step */
};

static const double most_growth = 8; /* of a block's move, from one trial to the next */
static const double roundings = 16;  /* in a block's value */

/* Views of the optimiser's memory. A row of `inverse` belongs to an element of x. */
typedef struct state {
    const objective *function;
    double *inverse, *x, *gradient;
    double *values, *reach; /* by block: at x, and the longest move that it may make */
} state;

typedef struct block {
    int32_t index, size;
    const int32_t *elements;
} block;

static int64_t memory_for(int64_t size)
{
    return 1 + (LARGEST_BLOCK + 4) * size;
}

static block block_at(const state *self, int32_t index)
{
    const partition *all = self->function->blocks;
    return (block){index, all->first[index + 1] - all->first[index],
                   all->elements + all->first[index]};
}

static double *row_of(const state *self, block one, int i)
{
    return self->inverse + (int64_t)LARGEST_BLOCK * one.elements[i];
}

static void scale_inverse(const state *self, block one, double factor)
{
    for (int i = 0; i < one.size; i++)
        vector_scale(one.size, row_of(self, one, i), factor);
}

static bool is_free(const state *self, int32_t element)
{
    const feasible_set *set = self->function->set;
    return self->gradient[element] > 0 ? self->x[element] > set->low[element]
                                       : self->x[element] < set->high[element];
}

/* Sets the block's trial, and returns the fall that it promises. */
static double propose(const state *self, block one)
{
    const objective *function = self->function;
    double slope[LARGEST_BLOCK];
    double move[LARGEST_BLOCK];
    double promise = 0;
    double size = 0;
    for (int i = 0; i < one.size; i++) {
        slope[i] = is_free(self, one.elements[i]) ? self->gradient[one.elements[i]] : 0;
        size = fmax(size, fabs(self->x[one.elements[i]]));
    }
    const double steepest = vector_largest(one.size, slope);
    if (!(row_of(self, one, 0)[0] > 0) && steepest > 0) {
        self->reach[one.index] = fmax(size / 10, 1);
        for (int i = 0; i < one.size; i++) {
            vector_fill(one.size, row_of(self, one, i), 0);
            row_of(self, one, i)[i] = self->reach[one.index] / steepest;
        }
    }
    for (int i = 0; i < one.size; i++)
        move[i] =
            is_free(self, one.elements[i]) ? -vector_dot(one.size, row_of(self, one, i), slope) : 0;
    const double length = vector_largest(one.size, move);
    const double share = length > self->reach[one.index] ? self->reach[one.index] / length : 1;
    for (int i = 0; i < one.size; i++)
        promise -= share * move[i] * slope[i];
    const bool is_done =
        !(promise > function->epsilon * function->epsilon * fabs(self->values[one.index])) ||
        share * length <= roundings * function->epsilon * size;
    for (int i = 0; i < one.size; i++)
        function->x[one.elements[i]] = self->x[one.elements[i]] + (is_done ? 0 : share * move[i]);
    return is_done ? 0 : promise;
}

static void update_inverse(const state *self, block one, const double *move, const double *change)
{
    double product[LARGEST_BLOCK];
    const double curvature = vector_dot(one.size, move, change);
    for (int i = 0; i < one.size; i++)
        product[i] = vector_dot(one.size, row_of(self, one, i), change) / curvature;
    const double weight = (1 + vector_dot(one.size, change, product)) / curvature;
    for (int i = 0; i < one.size; i++)
        for (int j = 0; j < one.size; j++)
            row_of(self, one, i)[j] +=
                weight * move[i] * move[j] - move[i] * product[j] - product[i] * move[j];
}

/* `value` is NaN for a trial that could not be evaluated. */
static void learn(const state *self, block one, double value)
{
    const objective *function = self->function;
    double move[LARGEST_BLOCK];
    double change[LARGEST_BLOCK];
    double before = 0;
    for (int i = 0; i < one.size; i++) {
        const int32_t element = one.elements[i];
        move[i] = function->x[element] - self->x[element];
        change[i] = move[i] != 0 ? function->gradient[element] - self->gradient[element] : 0;
        before += move[i] * self->gradient[element];
    }
    const double length = vector_largest(one.size, move);
    const double curvature = isnan(value) ? 0 : vector_dot(one.size, move, change);
    const double rise = value - self->values[one.index];
    const bool is_hidden = fabs(rise) <= roundings * function->epsilon * fabs(value);
    const bool is_kept = is_hidden ? fabs(before + curvature) < -before / 2 : rise < 0;
    if (length == 0)
        return;
    if (curvature > -before / most_growth)
        update_inverse(self, one, move, change);
    else if (is_kept)
        scale_inverse(self, one, most_growth);
    self->reach[one.index] = length * (is_kept ? most_growth : 0.5);
    for (int i = 0; is_kept && i < one.size; i++) {
        self->x[one.elements[i]] = function->x[one.elements[i]];
        self->gradient[one.elements[i]] = function->gradient[one.elements[i]];
    }
    self->values[one.index] = is_kept ? value : self->values[one.index];
}

static bl_status step(const objective *function, const outer_step *now, double *memory)
{
    const int64_t size = function->set->size;
    const int32_t count = function->blocks->count;
    double *x = memory + 1 + LARGEST_BLOCK * size;
    const state self = {function, memory + 1, x, x + size, x + 2 * size, x + 3 * size};
    const double first = *function->value;
    const double least =
        fmax(function->negligible, roundings * function->epsilon * fabs(first) / 1e4);
    (void)now;
    vector_copy(size, self.x, function->x);
    vector_copy(size, self.gradient, function->gradient);
    TRY(function->split(function->context, self.values));
    for (int trial = 0; trial < TRIALS; trial++) {
        double promise = 0;
        for (int32_t i = 0; i < count; i++)
            promise += propose(&self, block_at(&self, i));
        if (promise <= least)
            break;
        project(function->set, function->x);
        bl_status status = function->evaluate(function->context);
        status = status < 0 ? status : function->split(function->context, function->block_values);
        TRY(rules_out_x(status) ? BL_OK : status);
        for (int32_t i = 0; i < count; i++)
            learn(&self, block_at(&self, i), status < 0 ? NAN : function->block_values[i]);
    }
    vector_copy(size, function->x, self.x);
    const bl_status status = function->evaluate(function->context);
    if (status == BL_OK && *function->value < first)
        return BL_OK;
    vector_fill(memory_for(size), memory, 0);
    return status < 0 && !rules_out_x(status) ? status : BL_STALLED;
}

const optimizer_rules optimizer_partitioned = {
    .memory_size = memory_for, .step = step, .searches = true};
