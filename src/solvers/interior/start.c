/* The first point of the interior-point method, and the sizes that it measures all by. */
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/interior/interior_point.h"

static const double first_margin = 0.01; /* of y, inside its bounds, to see how large all is */
static const double no_bound = 1e100;
static const double margin = 0.1;
static const double warm_share = 0.1;

static bl_status take_vectors(interior_point *self)
{
    self->space.size = self->conic.size + self->conic.rows;
    self->space.failure = self->lower->model->failure;
    TAKE_SOME_VECTORS(&self->space, &self->now, sizeof self->now / sizeof(double *));
    TAKE_SOME_VECTORS(&self->space, &self->scaled, sizeof self->scaled / sizeof(double *));
    TAKE_VECTORS(&self->space, own, *row_sizes, *absent, *is_loose, *shift, *weights);
    self->is_loose = own.is_loose;
    self->row_sizes = own.row_sizes;
    self->absent = own.absent;
    self->shift = own.shift;
    self->weights = own.weights;
    return BL_OK;
}

bl_status interior_evaluate(interior_point *self, const primal_dual *at, bool *is_finite)
{
    cone_program *conic = &self->conic;
    double value;
    TRY(cone_program_at(conic, at->w, at->z, &value, at->rows, at->gradient));
    for (int row = 0; row < conic->rows; row++) {
        self->absent[row] = at->rows[row] > no_bound;
        at->rows[row] = self->absent[row] != 0 ? 0 : at->rows[row];
    }
    *is_finite = isfinite(value + vector_largest(conic->rows, at->rows) +
                          vector_largest(conic->size, at->gradient));
    return BL_OK;
}

/* The start of y, moved inside its bounds. With `random`, it is a point where nothing is 0 by
 * chance. */
static bl_status place_y(interior_point *self, double distance, uint64_t *random, bool *is_finite)
{
    lower_level *lower = self->lower;
    const primal_dual *at = &self->now;
    y_bounds bounds;
    TRY(y_bounds_read(&bounds, lower));
    TRY(lower_start(lower->model, at->w));
    const double size = vector_largest(lower->space.size, at->w);
    distance = distance > 0 ? distance : first_margin * (size > 0 ? size : 1);
    for (int64_t i = 0; i < lower->space.size; i++) {
        const double inside = fmin(distance, (bounds.high[i] - bounds.low[i]) / 4);
        at->w[i] = fmin(fmax(at->w[i], bounds.low[i] + inside), bounds.high[i] - inside) +
                   (random ? inside * random_signed(random) / 2 : 0);
    }
    TRY(complete_point(&self->conic, at->w));
    for (int row = 0; row < self->conic.rows; row++)
        at->z[row] = random ? 2 + random_signed(random) : 0;
    return interior_evaluate(self, at, is_finite);
}

/* Around the start of x, so that the order does not depend on where a run was resumed. */
static bl_status analyse_anywhere(interior_point *self)
{
    model *of = self->lower->model;
    uint64_t random = 0;
    bool is_finite = false;
    TAKE_VECTORS(&self->lower->x_space, own, *kept, *x);
    vector_copy(of->x.size, own.kept, of->x.numbers);
    TRY(upper_start(of, own.x));
    for (int64_t i = 0; i < of->x.size; i++)
        own.x[i] += 1e-3 * (2 + random_signed(&random)) * (own.x[i] != 0 ? fabs(own.x[i]) : 1);
    variables_store(&of->x, own.x);
    bl_status status = place_y(self, 0, &random, &is_finite);
    status = status == BL_OK && is_finite ? kkt_analyse(&self->conic) : status;
    variables_store(&of->x, own.kept);
    return status == BL_INFEASIBLE ? BL_OK : status;
}

/* A zero in x or in the data may have hidden entries from an earlier analysis. */
static bl_status analyse(interior_point *self, bool *is_finite)
{
    cone_program *conic = &self->conic;
    bool is_complete = false;
    double *work;
    TAKE_BLOCK(&self->space, work, 2 * self->space.size);
    if (!conic->kkt.size)
        TRY(analyse_anywhere(self));
    TRY(place_y(self, 0, &(uint64_t){0}, is_finite));
    if (!*is_finite)
        return BL_OK;
    if (conic->kkt.size) {
        TRY(kkt_differentiate(conic, true));
        TRY(kkt_is_complete(conic, work, &is_complete));
    }
    if (!is_complete)
        TRY(kkt_analyse(conic));
    return is_complete ? BL_OK : kkt_differentiate(conic, true);
}

/* w must move by what the constraints are missed by, or as far as the gradient pushes it. */
static void measure_sizes(interior_point *self)
{
    const cone_program *conic = &self->conic;
    const primal_dual *at = &self->now;
    double *missed = self->shift;
    self->curvature = kkt_measure(conic, self->row_sizes);
    const double slope = vector_largest(conic->size, at->gradient);
    for (int row = 0; row < conic->rows; row++)
        missed[row] = at->rows[row] / self->row_sizes[row];
    for (const cone *one = conic->cones; one < conic->cones + conic->cone_count; one++) {
        const double depth = cone_depth(*one, missed);
        vector_fill(one->size, missed + one->first, fmin(depth, 0));
    }
    self->primal = fmax(vector_largest(conic->size, at->w), vector_largest(conic->rows, missed));
    for (int column = 0; conic->is_quadratic && column < conic->size; column++)
        for (int entry = conic->hessian.first[column]; entry < conic->hessian.first[column + 1];
             entry++)
            if (conic->hessian.rows[entry] == column && conic->hessian.values[entry] > 0)
                self->primal =
                    fmax(self->primal, fabs(at->gradient[column]) / conic->hessian.values[entry]);
    self->primal = self->primal > 0 ? self->primal : 1;
    self->dual = fmax(slope, conic->is_quadratic ? self->primal * self->curvature : 0);
    self->dual = self->dual > 0 ? self->dual : 1;
}

static void tilt_kinks(interior_point *self)
{
    double least = self->dual;
    for (int i = 0; i < self->conic.size; i++)
        least = self->now.gradient[i] != 0 ? fmin(least, fabs(self->now.gradient[i])) : least;
    self->least_force = least;
    variables_store(&self->conic.form.tilt,
                    &(double){(is_double(self->lower) ? 1e-13 : 1e-7) * least});
}

static void centre(interior_point *self)
{
    const cone_program *conic = &self->conic;
    const primal_dual *at = &self->now;
    vector_fill(conic->rows, at->s, 0);
    self->mu = margin * self->primal * self->dual;
    for (const cone *one = conic->cones; one < conic->cones + conic->cone_count; one++) {
        const int head = one->first;
        const bool is_bound = head >= conic->first_bound && head < conic->end_of_bounds;
        const double least = (is_bound ? 0 : margin) * self->primal * self->row_sizes[head];
        const double depth = cone_depth(*one, at->rows);
        const double wanted = depth > least ? depth : fmax(least, first_margin * self->primal);
        vector_copy(one->size, at->s + head, at->rows + head);
        at->s[head] += wanted - depth;
        at->z[head] = self->absent[head] != 0 ? 0 : self->mu / at->s[head];
    }
}

bl_status interior_begin(interior_point *self, lower_ending *ending)
{
    bool is_finite;
    TRY(take_vectors(self));
    variables_clear(&self->conic.form.tilt);
    /* A resumed run analyses again, and its budgets must not notice. */
    const double work = self->lower->model->work;
    TRY(analyse(self, &is_finite));
    self->lower->model->work = work;
    if (is_finite)
        TRY(place_y(self, 0, NULL, &is_finite));
    if (is_finite) {
        measure_sizes(self);
        TRY(place_y(self, margin * self->primal, NULL, &is_finite));
    }
    if (is_finite) {
        measure_sizes(self);
        tilt_kinks(self);
        centre(self);
        TRY(interior_evaluate(self, &self->now, &is_finite));
    }
    self->first_primal = self->primal;
    self->first_dual = self->dual;
    *ending = is_finite ? LOWER_UNFINISHED : LOWER_UNDEFINED;
    return BL_OK;
}

/* Both s and z move inside by about what the conditions are now missed by. */
bl_status interior_resume(interior_point *self, bool *is_near)
{
    cone_program *conic = &self->conic;
    const primal_dual *at = &self->now;
    double *work;
    TAKE_BLOCK(&self->space, work, 2 * self->space.size);
    TRY(y_bounds_read(&(y_bounds){0}, self->lower));
    TRY(interior_evaluate(self, at, is_near));
    double miss = vector_largest(conic->size, at->gradient) / self->dual;
    for (int row = 0; row < conic->rows; row++)
        if (self->absent[row] == 0)
            miss = fmax(miss,
                        fabs(at->rows[row] - at->s[row]) / (self->row_sizes[row] * self->primal));
    *is_near &= miss < 1;
    if (!*is_near)
        return BL_OK;
    TRY(kkt_differentiate(conic, true));
    TRY(kkt_is_complete(conic, work, is_near));
    for (const cone *one = conic->cones; one < conic->cones + conic->cone_count; one++) {
        const double size = self->row_sizes[one->first];
        at->s[one->first] += warm_share * miss * self->primal * size;
        at->z[one->first] +=
            self->absent[one->first] != 0 ? 0 : warm_share * miss * self->dual / size;
    }
    return *is_near ? interior_evaluate(self, at, is_near) : BL_OK;
}
