/* Simplicial decomposition (von Hohenbalken, 1977): the simplex method gives the vertex that the
 * gradient points to, and Newton's method the best mix of the vertices so far. For a quadratic it
 * ends after finitely many, and what holds in all of them holds exactly in the mix. */
#include "solvers/complementarity/decomposition.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/linear/box_qp.h"

#include <stdlib.h>

enum {
    MOST_VERTICES = 256,
    MOST_ROUNDS = 4 * MOST_VERTICES,
    NEWTON_STEPS = 8,
    HALVINGS = 40,
    DOMAIN_TRIES = 12
};

static const double accuracy = 1e-11; /* relative */
static const double far = 1e9;

void hull_free(hull *self)
{
    space_free(&self->space);
    free(self->vertices);
    free(self->numbers);
    *self = (hull){0};
}

typedef struct mixture {
    hull *room;
    linear_program *lp;
    const goal *wanted;
    int size, count;
    double weights[MOST_VERTICES];
    double *w, *gradient;
    double value;
} mixture;

static bl_status add_curved(const mixture *self, const double *w, double *value, double *gradient)
{
    const lpcc *of = self->wanted->of;
    double upper;
    TAKE_VECTORS(&self->room->space, own, *z, *slopes);
    for (int i = 0; i < of->column_count; i++)
        own.z[i] = w[i] * of->columns[i].unit;
    TRY(of->curved.evaluate(of->curved.context, own.z, &upper, own.slopes));
    *value += upper / of->unit;
    for (int i = 0; i < of->column_count && of->columns[i].place != NOWHERE; i++)
        gradient[i] += own.slopes[i] * of->columns[i].unit / of->unit;
    self->lp->work += of->curved.work;
    return BL_OK;
}

/* The value is infinite outside the domain. */
static bl_status evaluate(const mixture *self, const double *w, double *value, double *gradient)
{
    *value = vector_dot(self->size, self->wanted->cost, w);
    vector_copy(self->size, gradient, self->wanted->cost);
    FOR_ENTRIES (one, &self->wanted->terms) {
        *value += one->value * w[one->row] * w[one->column];
        gradient[one->row] += one->value * w[one->column];
        gradient[one->column] += one->value * w[one->row];
    }
    self->lp->work += 2.0 * (self->size + self->wanted->terms.count);
    if (self->wanted->is_curved)
        TRY(add_curved(self, w, value, gradient));
    *value = isfinite(*value + vector_largest(self->size, gradient)) ? *value : INFINITY;
    return BL_OK;
}

/* Each is followed by the Hessian's product with the way to it. */
static double *vertex_at(const mixture *self, int index)
{
    return self->room->vertices + 2 * (int64_t)index * self->size;
}

static bl_status add_vertex(mixture *self, const double *vertex, double weight)
{
    hull *room = self->room;
    double *all = grow(room->vertices, &room->vertex_room, self->count + 1,
                       2 * (size_t)room->space.size * sizeof(double));
    if (!all)
        return fail_memory(room->space.failure);
    room->vertices = all;
    vector_copy(self->size, vertex_at(self, self->count), vertex);
    self->weights[self->count++] = weight;
    return BL_OK;
}

/* By differences from the first, so that an element which all share stays exact. */
static void mix(const mixture *self, const double *weights, double *w)
{
    const double *first = vertex_at(self, 0);
    vector_copy(self->size, w, first);
    for (int k = 1; k < self->count; k++) {
        const double *vertex = vertex_at(self, k);
        for (int i = 0; i < self->size; i++)
            w[i] += weights[k] * (vertex[i] - first[i]);
    }
}

/* Puts the heaviest first, and drops those of no weight, but for the newest if it is to stay. */
static void tidy(mixture *self, bool keeps_newest)
{
    int kept = 0;
    int heaviest = 0;
    for (int k = 0; k < self->count; k++)
        if (self->weights[k] > 1e-15 || (keeps_newest && k == self->count - 1)) {
            memmove(vertex_at(self, kept), vertex_at(self, k), (size_t)self->size * sizeof(double));
            self->weights[kept] = self->weights[k];
            heaviest = self->weights[kept] > self->weights[heaviest] ? kept : heaviest;
            kept++;
        }
    self->count = kept;
    for (int i = -1; i < self->size; i++) {
        double *a = i < 0 ? &self->weights[0] : vertex_at(self, 0) + i;
        double *b = i < 0 ? &self->weights[heaviest] : vertex_at(self, heaviest) + i;
        const double held = *a;
        *a = *b;
        *b = held;
    }
}

/* By a difference of gradients toward each vertex, which stays feasible. */
static bl_status take_products(const mixture *self)
{
    const double step = !self->wanted->is_curved ? 1 : sqrt(self->wanted->of->rounding) / 10;
    TAKE_VECTORS(&self->room->space, own, *trial);
    for (int k = 0; k < self->count; k++) {
        double *product = vertex_at(self, k) + self->size;
        double value;
        vector_move(self->size, own.trial, vertex_at(self, k), -1, self->w);
        vector_move(self->size, own.trial, self->w, step, own.trial);
        TRY(evaluate(self, own.trial, &value, product));
        for (int i = 0; i < self->size; i++)
            product[i] = isfinite(value) ? (product[i] - self->gradient[i]) / step : 0;
    }
    return BL_OK;
}

/* In the weights of all but the first. A diagonal makes it convex. */
static bl_status build_model(const mixture *self, double *matrix, const box_qp *model)
{
    const int n = model->size;
    TAKE_VECTORS(&self->room->space, own, *way, *bend);
    for (int a = 0; a < n; a++) {
        vector_move(self->size, own.way, vertex_at(self, a + 1), -1, vertex_at(self, 0));
        model->slope[a] = vector_dot(self->size, self->gradient, own.way);
        const double first = quick_dot(self->size, own.way, vertex_at(self, 0) + self->size);
        for (int b = 0; b <= a; b++)
            matrix[a * n + b] = matrix[b * n + a] =
                quick_dot(self->size, own.way, vertex_at(self, b + 1) + self->size) - first;
    }
    self->lp->work += (double)n * n * (self->size + n) / 4;
    const double least = 1e-13 * vector_largest((int64_t)n * n, matrix) +
                         1e-6 * vector_largest(n, model->slope) + 1e-100;
    scaled_factor factor = model->factor;
    factor.size = n;
    factor.rank = 0;
    for (int power = 0; factor.rank < n && power < 12; power++) {
        bool has_diagonal = true;
        for (int a = 0; a < n; a++)
            has_diagonal &= (matrix[a * n + a] += least * pow(30, power)) > 0;
        vector_copy((int64_t)n * n, factor.numbers, matrix);
        if (has_diagonal)
            factorise_scaled(&factor, model->least_pivot);
    }
    return BL_OK;
}

static bl_status search_line(mixture *self, const double *move, bool *is_whole, bool *has_moved)
{
    double weights[MOST_VERTICES];
    double taken = 0;
    TAKE_VECTORS(&self->room->space, own, *trial, *gradient);
    for (int k = 1; k < self->count; k++)
        taken += move[k - 1];
    const double longest = taken > self->weights[0] ? self->weights[0] / taken : 1;
    *has_moved = false;
    for (int halving = 0; halving < HALVINGS && !*has_moved; halving++) {
        const double step = ldexp(longest, -halving);
        double value;
        for (int k = 0; k < self->count; k++)
            weights[k] = fmax(self->weights[k] + step * (k ? move[k - 1] : -taken), 0);
        mix(self, weights, own.trial);
        TRY(evaluate(self, own.trial, &value, own.gradient));
        /* Near the minimum a gain is below rounding, and the step is still right. */
        *has_moved = value < self->value + (halving ? 0 : 1e-14 * (1 + fabs(self->value)));
        *is_whole =
            step == 1 && self->value - value <=
                             (self->wanted->is_curved ? accuracy * (1 + fabs(value)) : INFINITY);
        self->value = *has_moved ? value : self->value;
    }
    if (*has_moved) {
        vector_copy(self->count, self->weights, weights);
        vector_copy(self->size, self->w, own.trial);
        vector_copy(self->size, self->gradient, own.gradient);
    }
    return BL_OK;
}

static bl_status find_best_mix(mixture *self)
{
    hull *room = self->room;
    int order[MOST_VERTICES];
    bool is_done = false;
    bool has_moved = true;
    tidy(self, true);
    for (int step = 0; step < NEWTON_STEPS && self->count > 1 && has_moved && !is_done; step++) {
        const int64_t n = self->count - 1;
        double *matrix = grow(room->numbers, &room->number_room,
                              (int32_t)(n * (n + 5) + factor_room(n)), sizeof(double));
        if (!matrix)
            return fail_memory(room->space.failure);
        room->numbers = matrix;
        double *low = matrix + n * n;
        const box_qp model = {
            (int)n,      matrix,      low,         low + n,
            low + 2 * n, low + 3 * n, low + 4 * n, {.numbers = low + 5 * n, order},
            1e-15};
        for (int k = 0; k < n; k++) {
            low[k] = -self->weights[k + 1];
            low[n + k] = 1;
        }
        TRY(take_products(self));
        TRY(build_model(self, matrix, &model));
        solve_box_qp(&model);
        TRY(search_line(self, model.move, &is_done, &has_moved));
        tidy(self, false);
    }
    return BL_OK;
}

/* For an unbounded programme: its solution within some distance of a point. */
static bl_status solve_nearby(const mixture *self, double distance, lp_ending *ending)
{
    linear_program *lp = self->lp;
    TAKE_VECTORS(&self->room->space, own, *low, *high);
    vector_copy(self->size, own.low, lp->low);
    vector_copy(self->size, own.high, lp->high);
    for (int i = 0; i < self->size; i++) {
        lp->low[i] = lp->cost[i] > 0 && isinf(lp->low[i]) ? self->w[i] - distance : lp->low[i];
        lp->high[i] = lp->cost[i] < 0 && isinf(lp->high[i]) ? self->w[i] + distance : lp->high[i];
    }
    *ending = lp_solve(lp);
    vector_copy(self->size, lp->low, own.low);
    vector_copy(self->size, lp->high, own.high);
    return BL_OK;
}

static lp_ending find_any_point(const mixture *self)
{
    vector_fill(self->size, self->lp->cost, 0);
    const lp_ending ending = lp_solve(self->lp);
    if (ending == LP_SOLVED)
        vector_copy(self->size, self->w, self->lp->point);
    return ending == LP_UNBOUNDED ? LP_FAILED : ending;
}

static bl_status solve_linear(const mixture *self, minimum *found)
{
    linear_program *lp = self->lp;
    vector_copy(self->size, lp->cost, self->wanted->cost);
    lp_ending ending = lp_solve(lp);
    *found = (minimum){ending, lp->value, lp->bound};
    if (ending == LP_UNBOUNDED) {
        ending = find_any_point(self);
        *found = (minimum){ending == LP_SOLVED ? LP_UNBOUNDED : ending, -INFINITY, -INFINITY};
        vector_copy(self->size, lp->cost, self->wanted->cost);
        if (ending == LP_SOLVED)
            TRY(solve_nearby(self, 100 * (1 + vector_largest(self->size, self->w)), &ending));
    }
    if (ending == LP_SOLVED)
        vector_copy(self->size, self->w, lp->point);
    return BL_OK;
}

/* The vertex for the programme's costs, or a point on the way to infinity. */
static bl_status find_vertex(const mixture *self, lp_ending *ending, bool *is_vertex)
{
    *ending = lp_solve(self->lp);
    *is_vertex = *ending != LP_UNBOUNDED;
    return *is_vertex ? BL_OK
                      : solve_nearby(self, 10 * (1 + vector_largest(self->size, self->w)), ending);
}

/* A vertex may lie outside the domain of F, where the mean of several does not. */
static bl_status find_start(mixture *self, bool is_feasible, lp_ending *ending)
{
    linear_program *lp = self->lp;
    uint64_t random = 0;
    TRY(evaluate(self, self->w, &self->value, lp->cost));
    *ending = is_feasible ? LP_SOLVED : isfinite(self->value) ? lp_solve(lp) : LP_FAILED;
    if (*ending == LP_SOLVED && !is_feasible)
        vector_copy(self->size, self->w, lp->point);
    *ending = *ending >= LP_UNBOUNDED ? find_any_point(self) : *ending;
    if (*ending != LP_SOLVED)
        return BL_OK;
    TRY(add_vertex(self, self->w, 1));
    TRY(evaluate(self, self->w, &self->value, self->gradient));
    while (isinf(self->value) && self->count < DOMAIN_TRIES && *ending == LP_SOLVED) {
        for (int i = 0; i < self->size; i++)
            lp->cost[i] = self->count % 2 ? random_signed(&random) : -lp->cost[i];
        TRY(find_vertex(self, ending, &(bool){false}));
        TRY(add_vertex(self, lp->point, 0));
        vector_fill(self->count, self->weights, 1.0 / self->count);
        mix(self, self->weights, self->w);
        TRY(evaluate(self, self->w, &self->value, self->gradient));
    }
    *ending = isinf(self->value) || *ending != LP_SOLVED ? LP_FAILED : LP_SOLVED;
    return BL_OK;
}

bl_status minimise_on(hull *room, linear_program *lp, const goal *wanted, bool is_feasible,
                      double cutoff, double *w, minimum *found)
{
    TAKE_VECTORS(&room->space, own, *gradient);
    mixture self = {room, lp, wanted, lp->columns, .w = w, own.gradient};
    if (wanted->terms.count == 0 && !wanted->is_curved)
        return solve_linear(&self, found);
    *found = (minimum){.bound = -INFINITY};
    TRY(find_start(&self, is_feasible, &found->ending));
    for (int round = 0, idle = 0; found->ending == LP_SOLVED; round++) {
        const double before = found->value = self.value;
        const double slack = accuracy * (1 + fabs(self.value));
        lp_ending ending;
        bool is_vertex;
        vector_copy(self.size, lp->cost, self.gradient);
        TRY(find_vertex(&self, &ending, &is_vertex));
        const double gap = fmax(vector_dot(self.size, self.gradient, w) - lp->bound, 0);
        const bool is_over = gap <= slack || idle > 2;
        if (ending == LP_SOLVED && (is_vertex || is_over))
            found->bound = fmax(found->bound, self.value - gap);
        if (ending != LP_SOLVED || is_over || found->bound >= cutoff || round == MOST_ROUNDS ||
            self.count == MOST_VERTICES)
            break;
        TRY(add_vertex(&self, lp->point, 0));
        TRY(find_best_mix(&self));
        idle = self.value < before - slack / 100 ? 0 : idle + 1;
        if (!is_vertex && vector_largest(self.size, w) > far)
            *found = (minimum){LP_UNBOUNDED, -INFINITY, -INFINITY};
    }
    return BL_OK;
}
