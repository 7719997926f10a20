/* Adam (Kingma and Ba, 2015), with its authors' decays, and projected. */
#include "solvers/outer/optimizer.h"

#include <math.h>

static int64_t adam_memory(int64_t size)
{
    return 1 + 3 * size;
}

static bl_status adam_step(const objective *function, const outer_step *now, double *memory)
{
    const double mean_decay = 0.9;
    const int64_t size = function->set->size;
    double steps = ++memory[0];
    double *mean = memory + 1;
    double *square = mean + size;
    double *direction = square + size;
    double mean_factor = 1 / (1 - pow(mean_decay, steps));
    double square_factor = 1 / (1 - pow(ADAM_SQUARE_DECAY, steps));
    for (int64_t i = 0; i < size; i++) {
        double gradient = function->gradient[i];
        mean[i] += (1 - mean_decay) * (gradient - mean[i]);
        square[i] += (1 - ADAM_SQUARE_DECAY) * (gradient * gradient - square[i]);
        direction[i] = mean[i] * mean_factor / (sqrt(square[i] * square_factor) + ADAM_EPSILON);
    }
    move_to(function, function->x, -rate_or(now, USUAL_RATE), direction);
    return BL_OK;
}

const optimizer_rules optimizer_adam = {.memory_size = adam_memory, .step = adam_step};
