/* Hyper-cleaning: learn a weight for each training row from a trusted validation set, and flag
 * the rows whose weight falls below a half. Every third training label here is wrong.
 *
 *     f = mean of sigmoid(x_i) loss_i(W) in training       F = mean of loss_i(W) in validation */
#include <bilevel/bilevel.h>

#include <stdio.h>

enum {
    ROWS = 300,
    FEATURES = 8,
    CLASSES = 4
};

/* A repeatable draw from [-1, 1). */
static float draw(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (float)(*state >> 40) * 0x1p-23F - 1;
}

static int is_mislabelled(int row)
{
    return row % 3 == 0;
}

/* The loss of W on each of some new rows. Class c is a cloud of points far out on axis c. */
static bl_value losses_on_new_rows(bl_graph *g, bl_value W, int noisy, uint64_t *state)
{
    float points[ROWS][FEATURES];
    int32_t classes[ROWS];
    for (int i = 0; i < ROWS; i++) {
        classes[i] = i % CLASSES;
        for (int j = 0; j < FEATURES; j++)
            points[i][j] = draw(state) + (j == classes[i] ? 2.0F : 0.0F);
        if (noisy && is_mislabelled(i))
            classes[i] = (classes[i] + 1 + i / 3 % (CLASSES - 1)) % CLASSES;
    }
    bl_value features = bl_data(g, "features", 2, (int64_t[]){ROWS, FEATURES});
    bl_value labels = bl_labels(g, "labels", 1, (int64_t[]){ROWS}, CLASSES);
    bl_bind(g, features, BL_F32, points, (int64_t)ROWS * FEATURES);
    bl_bind(g, labels, BL_I32, classes, ROWS);
    return bl_cross_entropy(g, bl_matmul(g, features, W), labels);
}

/* Prints the flags' record, and returns 1 when at least 95% of the rows are judged rightly. */
static int show(const double *weights)
{
    int found = 0;
    int false_alarms = 0;
    for (int i = 0; i < ROWS; i++) {
        found += weights[i] < 0.5 && is_mislabelled(i);
        false_alarms += weights[i] < 0.5 && !is_mislabelled(i);
    }
    printf("flagged %d of the %d wrong labels, and %d right ones\n", found, ROWS / 3, false_alarms);
    return ROWS / 3 - found + false_alarms <= ROWS / 20;
}

int main(void)
{
    uint64_t state = 1;
    bl_graph *g = bl_graph_create(BL_F32);
    bl_value x = bl_upper(g, "x", bl_full(g, 1, (int64_t[]){ROWS}, 0));
    bl_value W = bl_lower(g, "W", bl_full(g, 2, (int64_t[]){FEATURES, CLASSES}, 0));

    bl_value weight = bl_sigmoid(g, x);
    bl_value f = bl_mean(g, bl_mul(g, weight, losses_on_new_rows(g, W, 1, &state)));
    bl_value F = bl_mean(g, losses_on_new_rows(g, W, 0, &state));
    bl_set_objectives(g, F, f);

    double weights[ROWS];
    bl_solver *solver = bl_solver_create(g);
    int ok = bl_solver_set(solver, "method", "bda") == BL_OK &&
             bl_solver_set_number(solver, "K", 50) == BL_OK &&
             bl_solver_set(solver, "optimizer", "adam") == BL_OK &&
             bl_solver_set_number(solver, "lr", 0.3) == BL_OK &&
             bl_solver_set_number(solver, "iters", 30) == BL_OK &&
             bl_solver_solve(solver, NULL, NULL) > 0 &&
             bl_solver_read(solver, weight, weights, ROWS) == BL_OK;
    if (!ok)
        fprintf(stderr, "%s\n", bl_solver_error(solver));
    ok = ok && show(weights);

    bl_solver_destroy(solver);
    bl_graph_destroy(g);
    return ok ? 0 : 1;
}
