/* Systems in the reduced Hessian, by CG. Its preconditioner is a lagged, pivoted Cholesky factor,
 * or Ruiz's scaling (2001) with L-BFGS updates. It is renewed once it has cost as much as a new
 * one. */
#include "solvers/lower/reduced_hessian.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "kernels/blas.h"
#include "kernels/dense.h"

#include <float.h>
#include <stdlib.h>

enum {
    MOST_DENSE = 1200,
    SCALING_PASSES = 8,
    SCALING_SAMPLES = 4,
    DIAGONAL_COST = 400 /* more than it takes, since a diagonal may do no good */
};

static const double least_diagonal =
    1e-60; /* of the largest; a smaller one is 0, and its scale would overflow */
static const double largest_usual =
    1e30; /* a curvature beyond it, such as exp(200), is an outlier */
static const int most_cheap_entries =
    250000; /* of a factor that costs little, however cheap products are */
static const int most_refinements =
    20; /* by CG on a fresh factor; more means that it is singular */

bl_status system_init(system_solver *made, lower_level *lower)
{
    const int64_t size = lower->space.size;
    const split *blocks = NULL;
    if (!is_tiny(lower))
        TRY(blocks_of(lower->model, BL_LOWER_LEVEL, &blocks));
    const bool is_diagonal = blocks && blocks->count == size;
    const int64_t dense = size <= MOST_DENSE ? size : 0;
    const int64_t recycled = is_tiny(lower) ? 1 : preconditioner_size(size, lower->model->bulk);
    *made = (system_solver){lower, is_diagonal, .memory_size = 2 + size + dense * dense + recycled};
    made->memory = allocate_zeroed(made->memory_size, sizeof(double));
    made->factor.numbers = allocate_zeroed(dense * (dense + 3), sizeof(double));
    made->factor.elements = allocate_zeroed(2 * dense, sizeof(int));
    if (!made->memory || !made->factor.numbers || !made->factor.elements)
        return fail_memory(lower->space.failure);
    if (!blas_has_room())
        return fail(lower->space.failure, BL_NO_MEMORY,
                    "the limit on memory leaves no room for the 128 MiB that OpenBLAS needs");
    made->is_dense = made->memory;
    made->debt = made->memory + 1;
    made->scale = made->memory + 2;
    made->matrix = dense ? made->scale + size : NULL;
    made->lbfgs = preconditioner_on(size, lower->model->bulk, made->scale + size + dense * dense);
    made->factor.work = made->factor.numbers + dense * dense;
    made->factor.is_free = made->factor.work + 2 * dense;
    made->factor.order = made->factor.elements + dense;
    return BL_OK;
}

void system_free(system_solver *made)
{
    free(made->memory);
    free(made->factor.numbers);
    free(made->factor.elements);
    *made = (system_solver){0};
}

void system_transfer(system_solver *solver, archive *stored)
{
    if (archive_numbers(stored, "preconditioner", solver->memory, solver->memory_size)) {
        archive_expect_count(stored, *solver->debt);
        archive_expect_count(stored, *solver->lbfgs.count);
    }
}

double residual_size(const system_solver *solver, const double *residual)
{
    double sum = 0;
    for (int64_t i = 0; i < solver->lower->space.size; i++)
        sum += (residual[i] * solver->scale[i]) * (residual[i] * solver->scale[i]);
    return sqrt(sum);
}

double move_size(const system_solver *solver, const double *move)
{
    double sum = 0;
    for (int64_t i = 0; i < solver->lower->space.size; i++)
        sum += (move[i] / solver->scale[i]) * (move[i] / solver->scale[i]);
    return sqrt(sum);
}

/* Turns curvatures into scales. An element with none takes the largest, or keeps its scale. */
static void take_scales(system_solver *solver, const double *diagonal, int64_t stride)
{
    const int64_t size = solver->lower->space.size;
    double largest = 0;
    for (int64_t i = 0; i < size; i++)
        largest = fmax(largest, fabs(diagonal[i * stride]));
    const double usual = fmin(largest, largest_usual);
    for (int64_t i = 0; largest > DBL_MIN / DBL_EPSILON && isfinite(largest) && i < size; i++) {
        const double curvature = fabs(diagonal[i * stride]);
        solver->scale[i] = 1 / sqrt(curvature > least_diagonal * usual ? curvature : usual);
    }
}

static bl_status form_matrix(system_solver *solver, const linearised *at)
{
    const int64_t size = solver->lower->space.size;
    TAKE_VECTORS(&solver->lower->space, own, *unit);
    vector_fill(size, own.unit, 0);
    for (int64_t i = 0; i < size; i++) {
        own.unit[i] = 1;
        TRY(hessian(at, own.unit, solver->matrix + i * size));
        own.unit[i] = 0;
    }
    for (int64_t i = 0; i < size * size; i++)
        solver->matrix[i] = isfinite(solver->matrix[i]) ? solver->matrix[i] : 0;
    take_scales(solver, solver->matrix, size + 1);
    solver->products += size;
    solver->factor.is_valid = false;
    return BL_OK;
}

/* Ruiz's scaling to rows of equal length, which are measured by products with random vectors. */
static bl_status ruiz_scaling(system_solver *solver, const linearised *at)
{
    const int64_t size = solver->lower->space.size;
    TAKE_VECTORS(&solver->lower->space, own, *v, *product, *lengths);
    uint64_t random = 0;
    for (int pass = 0; pass < SCALING_PASSES; pass++) {
        vector_fill(size, own.lengths, 0);
        for (int sample = 0; sample < SCALING_SAMPLES; sample++, solver->products++) {
            for (int64_t i = 0; i < size; i++)
                own.v[i] = copysign(solver->scale[i], random_signed(&random));
            TRY(hessian(at, own.v, own.product));
            for (int64_t i = 0; i < size; i++)
                own.lengths[i] += own.product[i] * own.product[i] / SCALING_SAMPLES;
        }
        for (int64_t i = 0; i < size; i++)
            own.lengths[i] = sqrt(own.lengths[i]) / solver->scale[i];
        take_scales(solver, own.lengths, 1);
    }
    return BL_OK;
}

static bl_status scale_by_diagonal(system_solver *solver, const linearised *at)
{
    TAKE_VECTORS(&solver->lower->space, own, *ones, *diagonal);
    vector_fill(solver->lower->space.size, own.ones, 1);
    TRY(hessian(at, own.ones, own.diagonal));
    take_scales(solver, own.diagonal, 1);
    solver->products++;
    return BL_OK;
}

static bool is_fresh(const system_solver *solver, const linearised *at)
{
    model *of = solver->lower->model;
    variables_store(&of->y, at->y);
    return solver->formed_for == at->objective &&
           memcmp(solver->formed_at, of->changes, sizeof solver->formed_at) == 0;
}

static bool is_factored(const system_solver *solver)
{
    return solver->matrix && *solver->is_dense != 0;
}

static bool suits_cholesky(const system_solver *solver)
{
    const int64_t size = solver->lower->space.size;
    return is_factored(solver) ||
           (solver->matrix && !solver->is_diagonal &&
            size * size <= 8 * solver->lower->model->bulk + most_cheap_entries);
}

static bl_status renew(system_solver *solver, const linearised *at)
{
    *solver->is_dense = suits_cholesky(solver);
    TRY(is_factored(solver) ? form_matrix(solver, at)
        : solver->is_diagonal && at->objective == solver->lower->model->curved
            ? scale_by_diagonal(solver, at)
            : ruiz_scaling(solver, at));
    *solver->debt = *solver->lbfgs.count = 0;
    solver->formed_for = at->objective;
    memcpy(solver->formed_at, solver->lower->model->changes, sizeof solver->formed_at);
    return BL_OK;
}

bl_status system_prepare(system_solver *solver, const linearised *at, const double *gradient)
{
    const int64_t size = solver->lower->space.size;
    if (solver->scale[0] == 0) {
        const linear_operator matrix = operator_at(at, hessian);
        double curvature;
        TRY(guess_spectral_radius(&matrix, &(uint64_t){0}, &curvature));
        if (!(curvature > 0 && isfinite(curvature)))
            curvature = vector_largest(size, gradient) / fmax(1, vector_largest(size, at->y));
        vector_fill(size, solver->scale,
                    curvature > 0 && isfinite(curvature) ? 1 / sqrt(curvature) : 1);
    }
    const bool is_cheap = is_tiny(solver->lower) || (solver->is_diagonal && !is_factored(solver) &&
                                                     at->objective == solver->lower->model->curved);
    return is_cheap && !is_fresh(solver, at) ? renew(solver, at) : BL_OK;
}

/* A system with its rows and columns scaled, so that its diagonal is near 1. */
typedef struct scaled_system {
    system_solver *solver;
    const face_system *system;
    double *unscaled;
    bool is_dense;
} scaled_system;

static void factorise(system_solver *solver, const face_system *system)
{
    const int64_t size = solver->lower->space.size;
    if (solver->factor.is_valid && solver->factor.damping == system->damping &&
        vector_distance(size, solver->factor.is_free, system->is_free) == 0)
        return;
    int *elements = solver->factor.elements;
    int count = 0;
    for (int i = 0; i < size; i++)
        if (system->is_free[i] != 0)
            elements[count++] = i;
    for (int64_t column = 0; column < count; column++)
        for (int64_t row = column; row < count; row++)
            solver->factor.numbers[column * count + row] =
                solver->matrix[elements[column] * size + elements[row]] *
                    solver->scale[elements[column]] * solver->scale[elements[row]] +
                (row == column ? system->damping : 0);
    solver->factor.size = count;
    solver->factor.rank =
        dense_cholesky(count, solver->factor.numbers, solver->factor.order,
                       least_curvature(solver->lower) * sqrt(count), solver->factor.work);
    solver->factor.damping = system->damping;
    solver->factor.is_valid = true;
    vector_copy(size, solver->factor.is_free, system->is_free);
    solver->products += count / 16;
    solver->lower->model->work += pow(count, 3) / 50;
}

static void apply_factor(const void *context, const double *v, double *result)
{
    const system_solver *solver = ((const scaled_system *)context)->solver;
    const int *elements = solver->factor.elements;
    const int *order = solver->factor.order;
    for (int i = 0; i < solver->factor.rank; i++)
        solver->factor.work[i] = v[elements[order[i] - 1]];
    dense_solve(solver->factor.size, solver->factor.rank, solver->factor.numbers,
                solver->factor.work);
    vector_fill(solver->lower->space.size, result, 0);
    for (int i = 0; i < solver->factor.rank; i++)
        result[elements[order[i] - 1]] = solver->factor.work[i];
}

static void apply_recycled(const void *context, const double *v, double *result)
{
    const scaled_system *scaled = context;
    preconditioner_apply(&scaled->solver->lbfgs, v, result);
    for (int64_t i = 0; i < scaled->solver->lower->space.size; i++)
        result[i] *= scaled->system->is_free[i];
}

static void rescale(const scaled_system *scaled, const double *from, double *to)
{
    for (int64_t i = 0; i < scaled->solver->lower->space.size; i++)
        to[i] = scaled->system->is_free[i] != 0 ? scaled->solver->scale[i] * from[i] : 0;
}

static bl_status apply_scaled(const void *context, const double *v, double *product)
{
    const scaled_system *scaled = context;
    rescale(scaled, v, scaled->unscaled);
    TRY(hessian(&scaled->system->at, scaled->unscaled, product));
    rescale(scaled, product, product);
    vector_move(scaled->solver->lower->space.size, product, product, scaled->system->damping, v);
    if (!scaled->is_dense)
        preconditioner_offer(&scaled->solver->lbfgs, v, product);
    return BL_OK;
}

static bl_status solve_as_it_stands(system_solver *solver, const face_system *system,
                                    const double *right, double *solution, linear_solve *solve)
{
    TAKE_VECTORS(&solver->lower->space, own, *right, *unscaled, *flat);
    const bool is_dense = is_factored(solver);
    const scaled_system scaled = {solver, system, own.unscaled, is_dense};
    const linear_operator matrix = {&solver->lower->space, apply_scaled, &scaled,
                                    .precondition = is_dense                    ? apply_factor
                                                    : *solver->lbfgs.count >= 1 ? apply_recycled
                                                                                : NULL};
    if (is_dense)
        factorise(solver, system);
    rescale(&scaled, right, own.right);
    solve->flatness = least_curvature(solver->lower);
    solve->unit = is_dense;
    TRY(conjugate_gradients(&matrix, own.right, solution, solve));
    preconditioner_update(&solver->lbfgs);
    if (!is_dense && solve->outcome == SOLVE_DONE) {
        /* The whole solution holds the flattest directions. */
        vector_move(solver->lower->space.size, own.right, own.right, -1, solve->flat);
        preconditioner_offer(&solver->lbfgs, solution, own.right);
        preconditioner_update(&solver->lbfgs);
    }
    rescale(&scaled, solution, solution);
    rescale(&scaled, solve->flat, own.flat);
    solve->flat = own.flat;
    solver->products += solve->iterations + 1;
    return BL_OK;
}

bl_status system_solve(system_solver *solver, const face_system *system, const double *right,
                       double *solution, linear_solve *solve)
{
    const linear_solve asked = *solve;
    const int64_t cost = suits_cholesky(solver) ? solver->lower->space.size : DIAGONAL_COST;
    TRY(system_prepare(solver, &system->at, right));
    if (*solver->debt > 2 * (double)cost)
        TRY(renew(solver, &system->at));
    if (!is_fresh(solver, &system->at)) {
        /* An old factor may be singular where the Hessian no longer is. */

        solve->iterations =
            smaller(asked.iterations, larger(cost - (int64_t)*solver->debt, cost / 4));
        TRY(solve_as_it_stands(solver, system, right, solution, solve));
        *solver->debt += (double)larger(solve->iterations - 2, 0);
        if (solve->outcome == SOLVE_DONE || solve->iterations == asked.iterations ||
            (solve->outcome == SOLVE_NOT_DEFINITE && !is_factored(solver)))
            return BL_OK;
        TRY(renew(solver, &system->at));
        *solve = asked;
    }
    if (solver->matrix && !is_factored(solver)) {
        solve->iterations = smaller(asked.iterations, 2 * solver->lower->space.size);
        TRY(solve_as_it_stands(solver, system, right, solution, solve));
        if (solve->outcome != SOLVE_UNFINISHED || solve->iterations == asked.iterations)
            return BL_OK;
        *solver->is_dense = true;
        TRY(renew(solver, &system->at));
        *solve = asked;
    }
    if (solver->matrix)
        solve->iterations = smaller(solve->iterations, most_refinements);
    return solve_as_it_stands(solver, system, right, solution, solve);
}
