/* Mehrotra's predictor and corrector (1992), from an infeasible start and with Nesterov and Todd's
 * scaling (1998). Unlike there, it ends with each cone centred: only then is the KKT matrix the
 * derivative of the conditions. */
#include "core/vectors.h"
#include "solvers/interior/interior_point.h"

enum {
    MOST_ITERATIONS = 200,
    MOST_HALVINGS = 30,
    MOST_SHIFTS = 10,
    PATIENCE = 6 /* iterations without progress */
};

static const double first_shift = 1e-9; /* of the diagonal, which refinement takes out again */
static const double largest_shift = 1e-3;
static const double deep = 1e-8, nearly_decided = 1e-3;
static const double to_boundary = 0.99;
static const double off_centre = 0.05; /* of mu, at the end */
static const double on_centre =
    1e-5;                          /* is worth two more steps, as the adjoint is off by as much */
static const double run_off = 1e9; /* times the first size, of w or of z */

typedef struct direction {
    double *whole; /* the move of w, and then that of -z */
    double *z, *s;
} direction;

typedef struct path {
    interior_point *self;
    const cone_program *conic;
    int present; /* cones */
    double first_primal, first_dual;
    double goal, acceptable; /* for the residuals and mu, relative */
    double last_mu;
    double indecision; /* at the last test for an end */
    double infeasibility, dual_error, spread;
} path;

static double complementarity(const path *run, const direction *move, double share)
{
    const primal_dual *at = &run->self->now;
    double sum = 0;
    FOR_CONES (run->self)
        for (int i = one->first, end = is_at_floor(run->self, *one) ? i : i + one->size; i < end;
             i++)
            sum += move ? (at->s[i] + share * move->s[i]) * (at->z[i] + share * move->z[i])
                        : at->s[i] * at->z[i];
    return run->present ? sum / run->present : 0;
}

static void measure_residuals(const path *run, const primal_dual *at, double *primal, double *dual)
{
    const interior_point *self = run->self;
    *dual = vector_largest(run->conic->size, at->gradient) / self->dual;
    *primal = 0;
    for (int row = 0; row < run->conic->rows; row++)
        if (self->absent[row] == 0)
            *primal = fmax(*primal, fabs(at->rows[row] - at->s[row]) /
                                        (self->row_sizes[row] * self->primal));
}

static bool is_fixed_mu(const interior_point *self)
{
    return self->smoothing > 0 && self->mu_unit > 0;
}

/* The sizes follow the point, so that a far start does not loosen the end. */
static void measure(path *run)
{
    interior_point *self = run->self;
    const primal_dual *at = &self->now;
    double largest = 0;
    for (int row = 0; row < run->conic->rows; row++)
        largest = fmax(largest, fabs(at->z[row]) * self->row_sizes[row]);
    self->primal =
        fmax(vector_largest(self->lower->space.size, at->w), LEAST_SIZE * run->first_primal);
    self->dual =
        fmax(largest, fmax(LEAST_SIZE * fmin(self->curvature * self->primal, run->first_dual),
                           LEAST_SIZE * LEAST_SIZE * run->first_dual));
    self->mu = complementarity(run, NULL, 0);
    measure_residuals(run, at, &run->infeasibility, &run->dual_error);
    /* While it smooths, it must be the same at every x. */
    if (run->last_mu == 0 || (self->mu > 10 * run->last_mu && !is_fixed_mu(self)))
        run->last_mu = run->goal * self->primal * self->dual;
    run->spread = 0;
    FOR_CONES (self) {
        const double *lambda = self->scaled.lambda + one->first;
        cone_scale(*one, at->s, at->z, &self->scaled);
        const double tail = vector_norm(one->size - 1, lambda + 1);
        const double target = self->smoothing > 0 ? run->last_mu : lambda[0] * lambda[0];
        run->spread = fmax(run->spread, fabs((lambda[0] + tail) * (lambda[0] + tail) / target - 1));
    }
}

bl_status interior_factorise(interior_point *self, bool *is_done)
{
    TAKE_VECTORS(&self->space, own, *shift);
    self->shift_share = fmin(self->shift_share, first_shift);
    kkt_assemble(&self->conic, &self->scaled, self->absent);
    *is_done = false;
    for (int attempt = 0; attempt < MOST_SHIFTS && !*is_done; attempt++) {
        vector_copy(self->space.size, own.shift, self->shift);
        self->shift_share *= attempt > 0 ? 30 : 1;
        vector_scale(self->space.size, own.shift, self->shift_share);
        self->lower->model->work += step_work(self);
        *is_done = self->shift_share < largest_shift && ldl_factorise(&self->conic.kkt, own.shift);
    }
    return BL_OK;
}

/* Newton's step for lambda o lambda = target e - correction. `move->s` holds the correction. */
static bl_status find_direction(const path *run, double target, double accuracy,
                                const direction *move)
{
    interior_point *self = run->self;
    const primal_dual *at = &self->now;
    const int size = run->conic->size;
    TAKE_VECTORS(&self->space, own, *right, *scaled);
    FOR_CONES (self) {
        cone_add_product(*one, 1, self->scaled.lambda, self->scaled.lambda, move->s);
        move->s[one->first] -= fmax(target, floor_of(self, *one));
        cone_divide(*one, self->scaled.lambda, move->s);
        cone_apply(*one, &self->scaled, 1, move->s);
    }
    vector_move(size, own.right, at->gradient, -2, at->gradient);
    for (int row = 0; row < run->conic->rows; row++)
        own.right[size + row] =
            self->absent[row] != 0 ? 0 : at->s[row] - at->rows[row] - move->s[row];
    ldl_solve(&self->conic.kkt, own.right, self->weights, accuracy, move->whole);
    vector_move(run->conic->rows, move->z, move->whole + size, -2, move->whole + size);
    vector_copy(run->conic->rows, own.scaled, move->z);
    FOR_CONES (self) {
        cone_apply(*one, &self->scaled, 1, own.scaled);
        cone_apply(*one, &self->scaled, 1, own.scaled);
        for (int i = one->first; i < one->first + one->size; i++)
            move->s[i] = -move->s[i] - own.scaled[i];
    }
    return BL_OK;
}

static double reach_of(const path *run, const direction *move)
{
    const primal_dual *at = &run->self->now;
    double reach = INFINITY;
    FOR_CONES (run->self)
        reach =
            fmin(reach, fmin(cone_reach(*one, at->s, move->s), cone_reach(*one, at->z, move->z)));
    return reach;
}

static bl_status predict_and_correct(const path *run, const direction *move)
{
    interior_point *self = run->self;
    const int rows = run->conic->rows;
    TAKE_VECTORS(&self->space, own, *s, *z);
    vector_fill(rows, move->s, 0);
    if (self->mu <= 2 * run->last_mu)
        return find_direction(run, run->last_mu, 1e-6, move);
    TRY(find_direction(run, 0, 1e-2, move));
    const double reach = fmin(reach_of(run, move), 1);
    const double sigma = pow(complementarity(run, move, reach) / self->mu, 3);
    vector_copy(rows, own.s, move->s);
    vector_copy(rows, own.z, move->z);
    vector_fill(rows, move->s, 0);
    FOR_CONES (self) {
        cone_apply(*one, &self->scaled, -1, own.s);
        cone_apply(*one, &self->scaled, 1, own.z);
        /* After a short prediction, its second-order term is too large to trust. */
        cone_add_product(*one, reach < 0.2 ? reach : 1, own.s, own.z, move->s);
    }
    /* A curved f must be met along the way, or the point jams at the boundary. */
    const double error = fmax(run->dual_error, run->infeasibility);
    const double lag = run->conic->is_quadratic || error < run->acceptable / 10
                           ? 0
                           : 0.01 * error * self->primal * self->dual;
    return find_direction(
        run, fmax(fmax(fmin(sigma, 1) * self->mu, fmin(lag, self->mu)), run->last_mu), 1e-6, move);
}

/* Where f or c curves, the step is halved until the residuals do not grow. */
static bl_status advance(const path *run, const direction *move, double *share)
{
    interior_point *self = run->self;
    const primal_dual *at = &self->now;
    const cone_program *conic = run->conic;
    const double allowed = fmax(fmax(run->infeasibility, run->dual_error),
                                fmax(self->mu / (self->primal * self->dual), run->acceptable));
    primal_dual trial;
    TAKE_SOME_VECTORS(&self->space, &trial, sizeof trial / sizeof(double *));
    const double longest = fmin(to_boundary * reach_of(run, move), 1);
    for (int halvings = 0; halvings < MOST_HALVINGS && longest > 0; halvings++) {
        *share = ldexp(longest, -halvings);
        bool is_finite;
        double primal;
        double dual;
        vector_move(conic->size, trial.w, at->w, *share, move->whole);
        vector_move(conic->rows, trial.z, at->z, *share, move->z);
        vector_move(conic->rows, trial.s, at->s, *share, move->s);
        TRY(interior_evaluate(self, &trial, &is_finite));
        measure_residuals(run, &trial, &primal, &dual);
        if (is_finite && (conic->is_quadratic || fmax(primal, dual) <= 3 * allowed)) {
            vector_copy(conic->size, at->w, trial.w);
            vector_copy(conic->size, at->gradient, trial.gradient);
            vector_copy(conic->rows, at->z, trial.z);
            vector_copy(conic->rows, at->s, trial.s);
            vector_copy(conic->rows, at->rows, trial.rows);
            return BL_OK;
        }
    }
    *share = 0;
    return interior_evaluate(self, at, &(bool){false});
}

static double first_goal(const interior_point *self)
{
    return is_double(self->lower) ? 1e-11 : 1e-7;
}

/* For a large y, the last digits are not worth their steps. */
static bool is_fine(const interior_point *self)
{
    return is_double(self->lower) &&
           final_tolerance(self->lower) == tightest_tolerance(self->lower);
}

static path path_of(interior_point *self)
{
    path run = {self, &self->conic, .first_primal = self->first_primal, self->first_dual};
    FOR_CONES (self) {
        run.present++;
    }
    run.indecision = INFINITY;
    run.goal = first_goal(self);
    run.goal = fmax(run.goal, self->smoothing);
    run.last_mu = is_fixed_mu(self) ? self->smoothing * self->mu_unit : 0;
    run.acceptable = fmax(is_double(self->lower) ? 1e-7 : 1e-4, 2 * run.goal);
    return run;
}

/* Why it got no further. */
static lower_ending failure_of(const path *run)
{
    const interior_point *self = run->self;
    if (!self->lower->model->known.follower.is_strict && self->primal > 1e3 * run->first_primal &&
        run->dual_error > run->acceptable)
        return LOWER_UNBOUNDED;
    return run->infeasibility > fmax(run->acceptable, run->dual_error) ? LOWER_INFEASIBLE
                                                                       : LOWER_UNFINISHED;
}

/* At the mu that was aimed at: whether it is small enough for every cone. If not, it aims lower. */
static bl_status test_for_end(path *run, const direction *move, bool *is_end)
{
    interior_point *self = run->self;
    const double decided = is_fine(self) ? 1e-7 : 1e-3;
    const double least_goal = is_double(self->lower) ? 1e-25 : 1e-13;
    *is_end = self->smoothing > 0;
    if (*is_end)
        return BL_OK;
    vector_fill(run->conic->rows, move->s, 0);
    TRY(find_direction(run, 0, 1e-6, move));
    const double drift = vector_largest(self->lower->space.size, move->whole) / self->primal / 10;
    const double open = run->indecision = fmax(indecision(self, move->s, move->z), drift);
    if (drift > decided)
        self->shift_share = fmax(self->shift_share / 100, LEAST_SHIFT);
    *is_end = open <= decided || run->goal <= least_goal;
    if (!*is_end) {
        const double share = fmax(decided / open / 10, 1e-4);
        run->goal *= share;
        run->last_mu *= share;
    }
    return BL_OK;
}

bl_status follow_central_path(interior_point *self, lower_ending *ending)
{
    path run = path_of(self);
    const double enough = fmax(is_fine(self)            ? 1e-11
                               : is_double(self->lower) ? 2e-9
                                                        : 1e-5,
                               self->smoothing / 100);
    double least = INFINITY;
    double least_mu = INFINITY;
    double last_error = INFINITY;
    double share = 1;
    self->shift_share = first_shift;
    direction move;
    TAKE_SOME_VECTORS(&self->space, &move, sizeof move / sizeof(double *));
    for (int done = 0, idle = 0;; done++, self->iterations++) {
        bool is_factorised;
        bool is_end = false;
        double error;
        TRY(kkt_differentiate(&self->conic, false));
        if (!self->conic.is_quadratic)
            self->curvature = kkt_measure(&self->conic, self->shift);
        measure(&run);
        TRY(weigh_equations(self, &error));
        /* Late on the path, a residual that stays is one that the shift keeps the steps from. */
        if (run.goal < first_goal(self) && error > enough && error > last_error / 10)
            self->shift_share = fmax(self->shift_share / 30, LEAST_SHIFT);
        last_error = error;
        TRY(interior_factorise(self, &is_factorised));
        /* Without a point strictly inside, z grows for ever, and w only creeps. */
        const bool has_no_inside = self->dual > 1e6 * run.first_dual &&
                                   fmax(run.infeasibility, run.dual_error) <= run.acceptable / 100;
        const bool is_near = (error <= run.acceptable || has_no_inside) &&
                             self->mu <= run.acceptable * self->primal * self->dual;
        const bool gains = (error > enough && error < least / 2) || self->mu < least_mu / 2;
        idle = gains || (!is_near && share > 0.01) ? 0 : idle + 1;
        least = fmin(least, error);
        least_mu = fmin(least_mu, self->mu);
        const bool is_centred = run.spread <= (is_fine(self) && idle < 2 ? on_centre : off_centre);
        if (is_factorised && is_near && self->mu <= 2 * run.last_mu && is_centred &&
            (error <= enough || idle > 1))
            TRY(test_for_end(&run, &move, &is_end));
        /* Short of the end, a point will do only if the cones that are still open are degenerate.
         */
        const bool is_deep = self->mu <= deep * first_goal(self) * self->primal * self->dual ||
                             self->smoothing > 0 || !is_double(self->lower);
        *ending =
            is_factorised && is_near && (is_end || is_deep || run.indecision <= nearly_decided)
                ? LOWER_SOLVED
                : failure_of(&run);
        if (is_end || !is_factorised || share == 0 || idle >= PATIENCE || done == MOST_ITERATIONS ||
            self->primal > run_off * run.first_primal || self->dual > run_off * run.first_dual)
            return is_end || *ending != LOWER_SOLVED ? BL_OK : test_for_end(&run, &move, &is_end);
        TRY(predict_and_correct(&run, &move));
        TRY(advance(&run, &move, &share));
    }
}
