/* The outer optimisers without a line search: projected gradient descent, Reptile's, and Adam. */
#include "solvers/solver.h"

#include <math.h>

static double rate(const bl_solver *solver, double automatic)
{
    return isnan(solver->options.lr) ? automatic : solver->options.lr;
}

static int64_t no_memory(int64_t size)
{
    (void)size;
    return 0;
}

static bl_status gd_step(bl_solver *solver,
                         double *memory) // NOLINT(readability-non-const-parameter)
{
    (void)memory;
    return solver_try(solver, solver->x, -rate(solver, 0.05), solver->gradient);
}

const optimizer optimizer_gd = {.memory_size = no_memory, .step = gd_step};

/* x moves toward the mean of the tasks' y_K, by a share that falls to 0 over the iterations. */
static bl_status reptile_step(bl_solver *solver,
                              double *memory) // NOLINT(readability-non-const-parameter)
{
    (void)memory;
    double left = fmax(0, 1 - (double)(solver->iterations - 1) / (double)solver->options.iters);
    return solver_try(solver, solver->x, -rate(solver, 1) * left / (double)task_count(solver),
                      solver->gradient);
}

const optimizer optimizer_reptile = {.memory_size = no_memory, .step = reptile_step};

static int64_t adam_memory(int64_t size)
{
    return 1 + 3 * size;
}

static bl_status adam_step(bl_solver *solver, double *memory)
{
    const double mean_decay = 0.9;

    double steps = ++memory[0];
    double *mean = memory + 1;
    double *square = mean + solver->size;
    double *direction = square + solver->size;
    double mean_factor = 1 / (1 - pow(mean_decay, steps));
    double square_factor = 1 / (1 - pow(ADAM_SQUARE_DECAY, steps));
    for (int64_t i = 0; i < solver->size; i++) {
        double gradient = solver->gradient[i];
        mean[i] += (1 - mean_decay) * (gradient - mean[i]);
        square[i] += (1 - ADAM_SQUARE_DECAY) * (gradient * gradient - square[i]);
        direction[i] = mean[i] * mean_factor / (sqrt(square[i] * square_factor) + ADAM_EPSILON);
    }
    return solver_try(solver, solver->x, -rate(solver, 0.05), direction);
}

const optimizer optimizer_adam = {.memory_size = adam_memory, .step = adam_step};
