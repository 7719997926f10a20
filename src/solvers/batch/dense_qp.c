/* The dual is a quadratic in a box, which gives the active rows. The KKT equations on those are
 * then solved by the range-space method (Nocedal and Wright, 2006, 16.2), for y and for the
 * adjoint. */
#include "solvers/batch/dense_qp.h"

#include "core/vectors.h"
#include "solvers/problem/probe.h"

#include <bilevel/ops.h>

enum {
    MOST_REFINEMENTS = 3,
    ROUNDINGS = 100 /* that a sum of the KKT equations may suffer */
};

static void build_residuals(probe_draft *draft)
{
    const dense_qp *self = draft->owner;
    lagrangian_slope(self, &draft->parts[0]);
    values_append(draft->graph, &draft->parts[1], list_of(&self->rows));
}

static void build_upper(probe_draft *draft)
{
    const model *of = draft->model;
    values_push(draft->graph, &draft->parts[0], of->bare_upper);
    gradients(draft->graph, of->bare_upper, &of->y, &draft->parts[1]);
    gradients(draft->graph, of->bare_upper, &of->prices, &draft->parts[2]);
}

/* The slope in x of F - v . (the Lagrangian's slope) + w . c, with v the direction. */
static void build_hypergradient(probe_draft *draft)
{
    const dense_qp *self = draft->owner;
    const model *of = draft->model;
    bl_graph *graph = draft->graph;
    value_array terms = {0};
    value_array seeds = {0};
    lagrangian_slope(self, &terms);
    for (int32_t i = 0; i < terms.count; i++)
        values_push(graph, &seeds, bl_neg(graph, of->direction.values.at[i]));
    values_append(graph, &terms, list_of(&self->rows));
    values_append(graph, &seeds, list_of(&self->w.values));
    values_push(graph, &terms, of->bare_upper);
    values_push(graph, &seeds, bl_scalar(graph, 1));
    pull(graph, list_of(&terms), seeds.at, list_of(&of->x.values), draft->parts);
    values_free(&terms);
    values_free(&seeds);
}

static bool is_equality(const dense_qp *self, int64_t row)
{
    const constraint_set *set = &self->model->lower_set;
    return row < set->size && set->is_equality[row];
}

static double row_times(const dense_qp *self, int64_t row, const double *vector)
{
    return quick_dot(self->size, self->jacobian + row * self->size, vector);
}

/* The most that a row changes by over a move of length 1. Lengths are in the norm of H. */
static double steepness(const dense_qp *self, int64_t row)
{
    return sqrt(fmax(self->dual_hessian[row * (self->row_count + 1)], 0));
}

static bl_status measure_residuals(dense_qp *self)
{
    variables_store(&self->model->y, self->primal.y);
    variables_store(&self->u, self->dual.u);
    return PROBE_FOR(self, self->model, build_residuals, BL_NONE, self->primal.slope,
                     self->dual.slack);
}

/* Makes the steps the solution of H p - J'd = slope and J p = -slack, on the active rows. Returns
 * the square of the length of H^-1 slope. */
static double solve_kkt(dense_qp *self)
{
    double *step = self->primal.step;
    double *on_face = self->dual.work;
    vector_copy(self->size, step, self->primal.slope);
    solve_scaled(&self->hessian, step);
    const double square = vector_dot(self->size, step, self->primal.slope);
    for (int k = 0; k < self->face.size; k++)
        on_face[k] = -self->dual.slack[self->active[k]] - row_times(self, self->active[k], step);
    solve_scaled(&self->face, on_face);
    vector_fill(self->row_count, self->dual.step, 0);
    for (int k = 0; k < self->face.size; k++) {
        const int64_t row = self->active[k];
        self->dual.step[row] = on_face[k];
        vector_move(self->size, step, step, on_face[k], self->moves + row * self->size);
    }
    return square;
}

/* From y = 0 to the solution of the dual. `reach` gets the distance to the minimum of f alone. */
static bl_status find_face(dense_qp *self, double *reach, bool *is_found)
{
    const int64_t m = self->row_count;
    double *y = self->primal.y;
    vector_fill(self->size, y, 0);
    vector_fill(m, self->dual.u, 0);
    TRY(measure_residuals(self));
    self->face.size = self->face.rank = 0;
    *reach = sqrt(solve_kkt(self));
    vector_move(self->size, y, y, -1, self->primal.step);
    for (int64_t row = 0; row < m; row++) {
        const bool is_absent = self->dual.slack[row] == INFINITY;
        self->dual.slack[row] = is_absent ? 0 : self->dual.slack[row] + row_times(self, row, y);
        self->dual.low[row] = is_equality(self, row) ? -INFINITY : 0;
        self->dual.high[row] = is_absent ? 0 : INFINITY;
    }
    *is_found = isfinite(*reach + vector_largest(m, self->dual.slack)) &&
                solve_box_qp(&(box_qp){self->row_count, self->dual_hessian, self->dual.low,
                                       self->dual.high, self->dual.slack, self->dual.u,
                                       self->dual.work, self->face, dual_shift(self) / 10});
    for (int row = 0; *is_found && row < m; row++)
        if (self->dual.u[row] > self->dual.low[row]) {
            self->active[self->face.size++] = row;
            vector_move(self->size, y, y, self->dual.u[row],
                        self->moves + (int64_t)row * self->size);
        }
    double *next = self->face.numbers;
    for (int column = 0; column < self->face.size; column++)
        for (int row = 0; row < self->face.size; row++)
            *next++ = self->dual_hessian[self->active[column] * m + self->active[row]] /
                      (row == column ? 1 + dual_shift(self) : 1);
    factorise_scaled(&self->face, negligible(self));
    return BL_OK;
}

/* Strict complementarity, by more than a move of length `error` could change. */
static bool is_complementary(const dense_qp *self, double error)
{
    bool is = true;
    for (int row = 0, k = 0; is && row < self->row_count; row++) {
        const double slack = self->dual.slack[row];
        const double steep = steepness(self, row);
        if (k == self->face.size || self->active[k] != row) {
            is = slack > error * steep;
            continue;
        }
        is = fabs(slack) <= error * steep &&
             (is_equality(self, row) || self->dual.u[row] * steep > error);
        k++;
    }
    return is;
}

/* Newton's steps on the graph's own KKT equations, which also check y. */
static bl_status refine(dense_qp *self, double reach, bool *is_solved)
{
    *is_solved = false;
    for (int round = 0; round <= MOST_REFINEMENTS; round++) {
        TRY(measure_residuals(self));
        vector_scale(self->size, self->primal.slope, -1);
        solve_kkt(self);
        const double size = scaled_length(&self->hessian, self->primal.y);
        const double rounding = ROUNDINGS * self->epsilon * (size + reach);
        const double error = negligible(self) * size + rounding;
        const bool is_near = scaled_length(&self->hessian, self->primal.step) <= error;
        vector_move(self->size, self->primal.y, self->primal.y, 1, self->primal.step);
        vector_move(self->row_count, self->dual.u, self->dual.u, 1, self->dual.step);
        if (is_near) {
            *is_solved = is_complementary(self, error);
            break;
        }
    }
    variables_store(&self->model->y, self->primal.y);
    variables_store(&self->u, self->dual.u);
    return BL_OK;
}

/* The slopes of F in y and in u are where the residuals were. */
static bl_status differentiate(dense_qp *self, double *gradient, bool *is_found)
{
    model *of = self->model;
    const double size = sqrt(solve_kkt(self));
    /* Rows that were dropped as dependent may only nearly be. */
    for (int k = 0; self->face.rank < self->face.size && k < self->face.size; k++) {
        const int row = self->active[k];
        *is_found &= fabs(row_times(self, row, self->primal.step)) <=
                     negligible(self) * size * steepness(self, row);
    }
    variables_store(&of->direction, self->primal.step);
    variables_store(&self->w, self->dual.step);
    TRY(PROBE_FOR(self, of, build_hypergradient, BL_NONE, gradient));
    *is_found &= isfinite(vector_largest(of->x.size, gradient));
    return BL_OK;
}

bl_status dense_qp_solve(dense_qp *self, lower_level *lower, knowledge wanted, outcome *results,
                         bool *is_done)
{
    model *of = lower->model;
    double reach = 0;
    TRY(dense_qp_prepare(self, lower, is_done));
    TRY(*is_done ? find_face(self, &reach, is_done) : BL_OK);
    TRY(*is_done ? refine(self, reach, is_done) : BL_OK);
    /* Of many multipliers, F would have to choose. */
    *is_done &= !of->has_prices || self->face.rank == self->face.size;
    if (!*is_done)
        return BL_OK;
    vector_copy(self->size, results->y, self->primal.y);
    vector_copy(of->lower_set.size, results->multipliers, self->dual.u);
    variables_store(&of->prices, self->dual.u);
    vector_fill(self->row_count, self->dual.slack, 0);
    TRY(PROBE(of, build_upper, BL_NONE, &results->upper, self->primal.slope, self->dual.slack));
    *is_done = isfinite(results->upper);
    return wanted == KNOWS_GRADIENT ? differentiate(self, results->gradient, is_done) : BL_OK;
}
