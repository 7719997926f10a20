/* When the interior-point method serves, and the adjoint from its last factors. */
#include "solvers/interior/interior_point.h"

#include "core/random.h"
#include "core/vectors.h"
#include "solvers/problem/probe.h"

#include <bilevel/ops.h>

enum {
    MOST_WEIGHTS = 4,
    SMALL_BLOCK = 32 /* elements of y, for which the method of multipliers is quicker */
};

static const double most_flops = 3e8; /* of a factor, where that method would do too */
static const double slight = 1e-3;
static const double preference = 1e-5; /* F's share of the gradient, where it picks a solution */

void interior_free(interior_point *self)
{
    cone_program_free(&self->conic);
    space_free(&self->space);
    *self = (interior_point){0};
}

static bl_status has_large_blocks(model *of, bool *has)
{
    const split *blocks;
    *has = of->lower_set.size > 0 && of->y.size > SMALL_BLOCK && of->graph->real == BL_F64;
    if (*has)
        TRY(blocks_of(of, BL_LOWER_LEVEL, &blocks));
    *has = *has && of->y.size > (int64_t)SMALL_BLOCK * blocks->count;
    return BL_OK;
}

bl_status interior_suits(interior_point *self, lower_level *lower, bool *suits)
{
    model *of = lower->model;
    bool is_large;
    *suits = false;
    TRY(recognise(of));
    const follower_kind kind = of->known.follower;
    if (self->is_set_aside || of->has_own_prox || of->graph->processes.count > 1)
        return BL_OK;
    TRY(has_large_blocks(of, &is_large));
    if (!is_large && !kind.has_kink && !of->has_prices)
        return BL_OK;
    /* The signs of the pivots test the smooth parts. */
    bool is_fit = kind.is_convex || (!kind.has_kink && kind.has_convex_set);
    if (!is_fit)
        TRY(has_convex_kinks(of, &is_fit));
    if (!is_fit)
        return BL_OK;
    self->lower = lower;
    if (!self->conic.form.objective)
        TRY(cone_program_init(&self->conic, of));
    *suits = self->conic.form.is_whole && (is_large || needs_interior(self));
    return BL_OK;
}

/* Solves for the adjoint of a slope in y, and tells whether nothing curves along it. */
static bl_status solve_adjoint(interior_point *self, const double *slope, double *adjoint,
                               bool *is_flat)
{
    const int64_t size = self->lower->space.size;
    TAKE_VECTORS(&self->space, own, *right);
    vector_fill(self->space.size, own.right, 0);
    vector_copy(size, own.right, slope);
    /* The shift may hide a slight curvature. */
    for (bool is_done = true; is_done;) {
        const double left = ldl_solve(&self->conic.kkt, own.right, self->weights, 1e-13, adjoint);
        *is_flat = self->smoothing == 0 && (left > slight || is_flat_along(self, slope, adjoint));
        const double share = self->shift_share;
        if (!*is_flat || share < 2 * LEAST_SHIFT)
            break;
        self->shift_share = fmax(share / 1000, LEAST_SHIFT);
        TRY(interior_factorise(self, &is_done));
        is_done &= self->shift_share < share;
    }
    return BL_OK;
}

static void build_price_slopes(probe_draft *draft)
{
    gradients(draft->graph, draft->subject, &draft->model->prices, draft->parts);
}

/* The matrix acts on the change of w and of -z. */
static bl_status add_price_adjoint(interior_point *self, double *adjoint)
{
    TAKE_VECTORS(&self->space, own, *right, *solution);
    TRY(PROBE(self->lower->model, build_price_slopes, self->lower->F,
              own.right + self->conic.size));
    ldl_solve(&self->conic.kkt, own.right, self->weights, 1e-13, own.solution);
    vector_move(self->space.size, adjoint, adjoint, -1, own.solution);
    return BL_OK;
}

static bl_status solve(interior_point *self, bl_value objective, lower_ending *ending)
{
    bool is_near = self->is_warm && objective == self->conic.objective;
    self->is_warm = false;
    *ending = LOWER_UNFINISHED;
    TRY(cone_program_minimise(&self->conic, objective));
    if (is_near)
        TRY(interior_resume(self, &is_near));
    if (is_near)
        TRY(follow_central_path(self, ending));
    if (*ending != LOWER_SOLVED)
        TRY(interior_begin(self, ending));
    if (self->conic.kkt.flops > most_flops && !needs_interior(self))
        return fail(self->lower->model->failure, BL_TOO_LARGE, "the factors are dear");
    if (*ending == LOWER_UNFINISHED)
        TRY(follow_central_path(self, ending));
    self->is_warm = *ending == LOWER_SOLVED;
    return BL_OK;
}

static bl_status solve_and_derive(interior_point *self, bl_value objective, sensitivity *found,
                                  bool *is_flat, lower_ending *ending)
{
    lower_level *lower = self->lower;
    cone_program *conic = &self->conic;
    const primal_dual *at = &self->now;
    TRY(solve(self, objective, ending));
    if (*ending != LOWER_SOLVED)
        return BL_OK;
    TAKE_VECTORS(&self->space, own, *adjoint);
    if (lower->model->has_prices)
        variables_store(&lower->model->prices, at->z);
    TRY(value_and_gradient(lower, lower->F, at->w, &found->upper, found->v));
    TRY(solve_adjoint(self, found->v, own.adjoint, is_flat));
    if (lower->model->has_prices)
        TRY(add_price_adjoint(self, own.adjoint));
    found->shortfall = -vector_dot(conic->size, own.adjoint, at->gradient) -
                       vector_dot(conic->rows, own.adjoint + conic->size, at->rows);
    found->rounding = lower->epsilon * self->primal * vector_norm(lower->space.size, found->v);
    return pull_to_upper(conic, lower->F, own.adjoint, found->gradient);
}

/* Tikhonov's way, with a weight so slight that f pays next to nothing for what F gains. */
static bl_status prefer_upper(interior_point *self, sensitivity *found, lower_ending *ending)
{
    lower_level *lower = self->lower;
    bl_graph *graph = lower->model->graph;
    const double share = is_double(lower) ? preference : 100 * preference;
    const double first_upper = found->upper;
    const bl_value objective = bl_add(graph, self->conic.form.objective,
                                      bl_mul(graph, lower->tikhonov_weight.values.at[0], lower->F));
    double weight =
        share *
        fmin(self->dual, fmax(self->least_force, slight * slight * slight * self->first_dual)) /
        vector_largest(lower->space.size, found->v);
    double values[2];
    TRY(value_and_gradient(lower, lower->model->bare_total, self->now.w, &values[0], NULL));
    for (int attempt = 0; attempt < MOST_WEIGHTS; attempt++) {
        variables_store(&lower->tikhonov_weight, &weight);
        bool is_flat = false;
        TRY(solve_and_derive(self, objective, found, &is_flat, ending));
        TRY(value_and_gradient(lower, lower->model->bare_total, self->now.w, &values[1], NULL));
        const bool is_paid =
            values[1] - values[0] > slight * weight * fabs(first_upper - found->upper) +
                                        100 * rounding_of(lower) * fabs(values[0]);
        if (*ending != LOWER_SOLVED || (!is_paid && !is_flat))
            return BL_OK;
        weight *= is_paid ? slight : 1 / sqrt(slight);
    }
    *ending = LOWER_UNFINISHED;
    return BL_OK;
}

/* The same for multipliers: a slight shift of the constraints along F's slope by them picks the
 * best. It is taken back unless F gains. */
static bl_status prefer_prices(interior_point *self, sensitivity *found, lower_ending *ending)
{
    variables *shifts = &self->conic.form.shifts;
    const double first_upper = found->upper;
    const double share = is_double(self->lower) ? preference / 100 : 10 * preference;
    double largest = 0;
    double extent = fabs(first_upper);
    TAKE_VECTORS(&self->space, own, *slopes);
    TRY(PROBE(self->lower->model, build_price_slopes, self->lower->F, own.slopes));
    for (int64_t i = 0; i < shifts->size; i++) {
        largest = fmax(largest, fabs(own.slopes[i]) * self->weights[self->conic.size + i]);
        extent += fabs(own.slopes[i] * self->now.z[i]);
    }
    if (largest == 0)
        return BL_OK;
    vector_scale(shifts->size, own.slopes, share / largest);
    variables_store(shifts, own.slopes);
    self->is_warm = false;
    TRY(solve_and_derive(self, self->conic.form.objective, found, &self->is_tied, ending));
    if (*ending == LOWER_INFEASIBLE)
        return fail(self->lower->model->failure, BL_UNBOUNDED,
                    "F gets better without end with a multiplier that is not unique at this x");
    if (*ending == LOWER_SOLVED && found->upper < first_upper - 1000 * share * extent)
        return BL_OK;
    variables_clear(shifts);
    self->is_warm = false;
    return solve_and_derive(self, self->conic.form.objective, found, &self->is_tied, ending);
}

bl_status interior_solve(interior_point *self, bool prefers_upper, double *y, double *multipliers,
                         sensitivity *found, lower_ending *ending)
{
    const model *of = self->lower->model;
    self->iterations = 0;
    self->is_tied = false;
    variables_clear(&self->conic.form.shifts);
    bl_status status =
        solve_and_derive(self, self->conic.form.objective, found, &self->is_tied, ending);
    if (status == BL_OK && *ending == LOWER_SOLVED && of->has_prices && self->smoothing == 0)
        status = prefer_prices(self, found, ending);
    if (status == BL_OK && *ending == LOWER_SOLVED && self->is_tied && prefers_upper)
        status = prefer_upper(self, found, ending);
    self->is_set_aside = status == BL_TOO_LARGE && !needs_interior(self);
    *ending = self->is_set_aside ? LOWER_UNFINISHED : *ending;
    TRY(self->is_set_aside ? BL_OK : status);
    if (!self->is_set_aside) {
        vector_copy(of->y.size, y, self->now.w);
        vector_copy(of->lower_set.size, multipliers, self->now.z);
    }
    return BL_OK;
}

bl_status interior_has_many(interior_point *self, bool *has_many)
{
    uint64_t random = 0;
    TAKE_VECTORS(&self->space, own, *slope, *adjoint);
    for (int64_t i = 0; i < self->lower->space.size; i++)
        own.slope[i] = random_signed(&random);
    TRY(solve_adjoint(self, own.slope, own.adjoint, has_many));
    *has_many |= self->is_tied;
    return BL_OK;
}

/* Makes room for a stored solution, and tells whether it has. */
static bl_status set_up_as_stored(interior_point *self, lower_level *lower, bool *is_set_up)
{
    lower_ending ending;
    TRY(interior_suits(self, lower, is_set_up));
    if (!*is_set_up)
        return BL_OK;
    TRY(cone_program_minimise(&self->conic, self->conic.form.objective));
    const bl_status status = interior_begin(self, &ending);
    *is_set_up = status == BL_OK && ending == LOWER_UNFINISHED;
    return status == BL_INFEASIBLE ? BL_OK : status;
}

bl_status interior_transfer(interior_point *self, lower_level *lower, archive *stored)
{
    self->is_warm &= self->conic.objective == self->conic.form.objective;
    archive_flag(stored, "interior is warm", &self->is_warm);
    if (self->is_warm && stored->is_reading)
        TRY(set_up_as_stored(self, lower, &self->is_warm));
    if (!self->is_warm)
        return BL_OK;
    const int size = self->conic.size;
    const int rows = self->conic.rows;
    const struct {
        const char *name;
        double *numbers;
        int count;
    } parts[] = {{"interior w", self->now.w, size},
                 {"interior z", self->now.z, rows},
                 {"interior s", self->now.s, rows},
                 {"interior row sizes", self->row_sizes, rows},
                 {"interior loose rows", self->is_loose, rows},
                 {"interior primal size", &self->primal, 1},
                 {"interior dual size", &self->dual, 1},
                 {"interior first primal size", &self->first_primal, 1},
                 {"interior first dual size", &self->first_dual, 1},
                 {"interior least force", &self->least_force, 1},
                 {"interior curvature", &self->curvature, 1},
                 {"interior shift", &self->shift_share, 1},
                 {"interior mu", &self->mu, 1}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        self->is_warm &= archive_numbers(stored, parts[i].name, parts[i].numbers, parts[i].count);
    archive_variables(stored, "interior tilt", &self->conic.form.tilt);
    return BL_OK;
}
