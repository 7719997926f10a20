/* MAML on sine waves: learns where a small network should start, so that a few steps on ten points
 * fit a wave of any amplitude and phase. */
#include <bilevel/bilevel.h>

#include <math.h>
#include <stdio.h>

enum {
    POINTS = 10,
    WIDTH = 40,
    LAYERS = 3,
    NEW_WAVES = 100
};

/* Set 0 is the support set, and set 1 the queries. */
typedef struct wave_data {
    bl_value inputs[2], targets[2];
} wave_data;

static double uniform(uint64_t *state, double low, double high)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t bits = (*state ^ *state >> 29) * 0xbf58476d1ce4e5b9U;
    return low + (high - low) * (double)(bits >> 11) * 0x1p-53;
}

static void sample_wave(uint64_t seed, double inputs[2][POINTS], double targets[2][POINTS])
{
    double amplitude = uniform(&seed, 0.1, 5);
    double phase = uniform(&seed, 0, acos(-1));
    for (int i = 0; i < 2 * POINTS; i++) {
        inputs[i % 2][i / 2] = uniform(&seed, -5, 5);
        targets[i % 2][i / 2] = amplitude * sin(inputs[i % 2][i / 2] + phase);
    }
}

static int load_wave(bl_task *task, int64_t iteration, int64_t index, void *user)
{
    const wave_data *data = user;
    double inputs[2][POINTS];
    double targets[2][POINTS];
    sample_wave((uint64_t)((iteration + 1) * 1000 + index), inputs, targets);
    for (int set = 0; set < 2; set++) {
        bl_task_bind(task, data->inputs[set], BL_F64, inputs[set], POINTS);
        bl_task_bind(task, data->targets[set], BL_F64, targets[set], POINTS);
    }
    return 0;
}

/* A tensor of y whose start, with random values at first, is a tensor of x. */
static bl_value weights(bl_graph *g, int64_t rows, int64_t columns, double scale, uint64_t seed)
{
    double numbers[WIDTH * WIDTH];
    for (int64_t i = 0; i < rows * columns; i++)
        numbers[i] = uniform(&seed, -scale, scale);
    bl_value start = bl_upper(g, "start", bl_constant(g, 2, (int64_t[]){rows, columns}, numbers));
    return bl_lower(g, "weights", start);
}

/* Returns F, the error on the queries. */
static bl_value declare(bl_graph *g, wave_data *data)
{
    const int64_t widths[LAYERS + 1] = {1, WIDTH, WIDTH, 1};
    const int64_t column[] = {POINTS, 1};
    bl_value h[2];
    for (int set = 0; set < 2; set++) {
        h[set] = data->inputs[set] = bl_data(g, "inputs", 2, column);
        data->targets[set] = bl_data(g, "targets", 2, column);
    }
    for (uint64_t i = 0; i < LAYERS; i++) {
        bl_value matrix = weights(g, widths[i], widths[i + 1], 0.2, 2 * i);
        bl_value bias = weights(g, 1, widths[i + 1], 0.2, 2 * i + 1);
        for (int set = 0; set < 2; set++)
            h[set] = bl_add(g, bl_matmul(g, i ? bl_relu(g, h[set]) : h[set], matrix), bias);
    }
    for (int set = 0; set < 2; set++)
        h[set] = bl_mean(g, bl_square(g, bl_sub(g, h[set], data->targets[set])));
    bl_set_objectives(g, h[1], h[0]);
    return h[1];
}

/* The mean error on waves that training never sees, after adapting to each one's support set. */
static double error_on_new_waves(bl_graph *g, bl_solver *solver, const wave_data *data, bl_value F)
{
    double total = 0;
    bl_solver_set(solver, "adapt", "on");
    for (uint64_t wave = 0; wave < NEW_WAVES; wave++) {
        double inputs[2][POINTS];
        double targets[2][POINTS];
        double error = NAN;
        sample_wave(wave, inputs, targets);
        for (int set = 0; set < 2; set++) {
            bl_bind(g, data->inputs[set], BL_F64, inputs[set], POINTS);
            bl_bind(g, data->targets[set], BL_F64, targets[set], POINTS);
        }
        bl_solver_read(solver, F, &error, 1);
        total += error;
    }
    bl_solver_set(solver, "adapt", "off");
    return total / NEW_WAVES;
}

int main(void)
{
    static const char *const options[][2] = {
        {"method", "maml"}, {"K", "2"},      {"lower-step", "0.01"},
        {"tasks", "8"},     {"lr", "0.003"}, {"iters", "1500"},
    };
    wave_data data;
    bl_graph *g = bl_graph_create(BL_F32);
    bl_value F = declare(g, &data);
    bl_solver *solver = bl_solver_create(g);
    bl_solver_set_loader(solver, load_wave, &data);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        if (bl_solver_set(solver, options[i][0], options[i][1]) < 0)
            fprintf(stderr, "%s\n", bl_solver_error(solver));

    double before = error_on_new_waves(g, solver, &data, F);
    if (bl_solver_solve(solver, NULL, NULL) < 0)
        fprintf(stderr, "%s\n", bl_solver_error(solver));
    double after = error_on_new_waves(g, solver, &data, F);
    printf("squared error on new waves: %.3f from a random start, %.3f from MAML's\n", before,
           after);

    bl_solver_destroy(solver);
    bl_graph_destroy(g);
    return after < before / 4 ? 0 : 1;
}
