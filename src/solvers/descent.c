/* The outer optimisers without a line search: projected gradient descent, and Adam. */
#include "solvers/solver.h"

#include <math.h>

static int64_t no_memory(int64_t size)
{
    (void)size;
    return 0;
}

static bl_status gd_step(bl_solver *solver,
                         double *memory) // NOLINT(readability-non-const-parameter)
{
    (void)memory;
    return solver_try(solver, solver->x, -solver->options.lr, solver->gradient);
}

const optimizer optimizer_gd = {.memory_size = no_memory, .step = gd_step};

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
    double mean_weight = 1 - pow(mean_decay, steps);
    double square_weight = 1 - pow(ADAM_SQUARE_DECAY, steps);
    for (int64_t i = 0; i < solver->size; i++) {
        double gradient = solver->gradient[i];
        mean[i] += (1 - mean_decay) * (gradient - mean[i]);
        square[i] += (1 - ADAM_SQUARE_DECAY) * (gradient * gradient - square[i]);
        direction[i] = mean[i] / mean_weight / (sqrt(square[i] / square_weight) + ADAM_EPSILON);
    }
    return solver_try(solver, solver->x, -solver->options.lr, direction);
}

const optimizer optimizer_adam = {.memory_size = adam_memory, .step = adam_step};
