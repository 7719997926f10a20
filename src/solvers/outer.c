/* The outer loop: one step, and a whole solve. */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/solver.h"

#include <stdlib.h>

bl_status solver_try(bl_solver *solver, const double *from, double distance,
                     const double *direction)
{
    vector_move(solver->size, solver->x, from, distance, direction);
    project_onto_x(solver, solver->x);
    solver_moved(solver);
    return solver_learn(solver, KNOWS_GRADIENT);
}

void forget_optimizer(bl_solver *solver)
{
    free(solver->optimizer_memory);
    solver->optimizer_memory = NULL;
}

/* A line search needs the hypergradient to be the gradient of the F that it sees. */
const optimizer *pick_optimizer(const bl_solver *solver)
{
    static const optimizer *const optimizers[] = {
        [OPTIMIZER_GD] = &optimizer_gd,
        [OPTIMIZER_ADAM] = &optimizer_adam,
        [OPTIMIZER_LBFGS] = &optimizer_lbfgs,
    };
    const options *settings = &solver->options;
    if (settings->optimizer != OPTIMIZER_AUTO)
        return optimizers[settings->optimizer];
    const method *used = solver->model.method;
    if (used->optimizer)
        return used->optimizer;
    bool exact = used->replayed(settings) >= settings->steps && !used->is_approximate &&
                 !settings->warm_start && !solver->tasks.load && !draws_batches(&solver->model);
    return exact ? &optimizer_lbfgs : &optimizer_adam;
}

bl_status reserve_optimizer(bl_solver *solver)
{
    if (!solver->optimizer_memory)
        solver->optimizer_memory =
            allocate_zeroed(pick_optimizer(solver)->memory_size(solver->size), sizeof(double));
    return solver->optimizer_memory ? BL_OK : fail_memory(&solver->failure);
}

/* BL_CONVERGED when a unit step of projected gradient descent would move no element beyond tol. */
static bl_status test_convergence(bl_solver *solver)
{
    double tolerance = solver->options.tol;
    if (isnan(tolerance))
        tolerance = solver->source->real == BL_F64 ? 1e-8 : 1e-6;
    double *moved = solver->last_good;
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    vector_move(solver->size, moved, solver->x, -1, solver->gradient);
    project_onto_x(solver, moved);
    for (int64_t i = 0; i < solver->size; i++) {
        /* Rounding hides a small gradient beside a large x. */
        bool is_free = moved[i] == solver->x[i] - solver->gradient[i];
        if (fabs(is_free ? solver->gradient[i] : moved[i] - solver->x[i]) > tolerance)
            return BL_OK;
    }
    return BL_CONVERGED;
}

/* A new phi_K makes what a line search has learned of the old one useless. */
static bl_status revisit(bl_solver *solver, bool however_near, bool *changed)
{
    TRY(revisit_steps(solver, however_near, changed));
    const optimizer *used = pick_optimizer(solver);
    if (*changed && used->searches && solver->optimizer_memory)
        vector_fill(used->memory_size(solver->size), solver->optimizer_memory, 0);
    return BL_OK;
}

static bl_status advance(bl_solver *solver)
{
    const optimizer *used = pick_optimizer(solver);
    TRY(reserve_optimizer(solver));
    solver_keep_warm(solver);
    if (solver->options.warm_start && used->searches)
        TRY(bl_solver_hypergradient(solver));

    vector_copy(solver->size, solver->last_good, solver->x);
    solver->iterations++;
    bl_status status = used->step(solver, solver->optimizer_memory);
    bool changed = false;
    if (status == BL_DIVERGED && revisit(solver, true, &changed) == BL_OK && changed)
        status = solver_learn(solver, KNOWS_GRADIENT);
    if (status == BL_OK)
        return BL_OK;
    solver->iterations--;
    vector_copy(solver->size, solver->x, solver->last_good);
    solver_moved(solver);
    return status;
}

static bl_status attempt_step(bl_solver *solver)
{
    bl_status status = test_convergence(solver);
    return status == BL_OK ? advance(solver) : status;
}

bl_status bl_solver_step(bl_solver *solver)
{
    bool changed;
    TRY(solver_ready(solver));
    TRY(revisit(solver, false, &changed));
    bl_status status = attempt_step(solver);
    if (status <= BL_OK)
        return status;
    /* An end counts only with the steps that suit this x. */
    TRY(revisit(solver, true, &changed));
    if (changed)
        status = attempt_step(solver);
    if (status > BL_OK)
        TRY(solver_learn(solver, KNOWS_GRADIENT));
    return status;
}

bl_status bl_solver_solve(bl_solver *solver, bl_callback callback, void *user)
{
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    bl_status status = BL_OK;
    while (status == BL_OK) {
        if (callback && callback(solver, user))
            return BL_STOPPED;
        if (solver->iterations >= solver->options.iters) {
            TRY(solver_ready(solver));
            status = test_convergence(solver);
            return status == BL_OK ? BL_OUT_OF_ITERATIONS : status;
        }
        status = bl_solver_step(solver);
    }
    return status;
}
