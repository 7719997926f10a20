/* Tunes the kernel as a bi-level problem on a sample. x is the scales and the ridge, y the weights
 * of a ridge regression, which one Newton step solves, and F its leave-one-out loss.
 *
 * With many columns x can overfit F, so a quarter of the sample stays out to check it. */
#include "labels/kernel.h"

#include "labels/relevance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_ROWS = 2000,
    SAMPLE_NUMBERS = 1 << 22,
    FEWEST_ROWS = 8,
    STEPS = 12
};

typedef struct tuning {
    evidence *from;
    int64_t width, fitted, checked;
    double *rows; /* those to fit, and then those to check */
    int32_t *labels;

    bl_graph *graph;
    bl_solver *solver;
    bl_value x; /* logarithms: of the ridge, of a common scale, and of each column's own */
    bl_value check_losses, guess_losses;
    double *point, *best, *start; /* values of x */
    double *losses, *plain,
        *guess; /* of the checked rows: now, with equal scales, and by a guess */
    double best_gain, start_loss;
} tuning;

bl_value squared_distances(bl_graph *g, bl_value rows, bl_value centres, bl_value scales)
{
    const bl_value squares = bl_square(g, scales);
    const bl_value products = bl_matmul(g, rows, bl_transpose(g, bl_mul(g, centres, squares)));
    const bl_value lengths = bl_add(g, upright(g, bl_matmul(g, bl_square(g, rows), squares)),
                                    bl_matmul(g, bl_square(g, centres), squares));
    return plus(g, 1e-6, bl_relu(g, bl_sub(g, lengths, bl_scale(g, 2, products))));
}

bl_value kernel_features(bl_graph *g, bl_value rows, bl_value centres, bl_value scales)
{
    const bl_value distances =
        bl_scale(g, sqrt(3), bl_sqrt(g, squared_distances(g, rows, centres, scales)));
    return bl_mul(g, plus(g, 1, distances), bl_exp(g, bl_neg(g, distances)));
}

static bl_value row_squares(bl_graph *g, bl_value matrix)
{
    return bl_sum_along(g, bl_square(g, matrix), 1);
}

/* Some rows of the sample: their kernel features and their one-hot labels. */
typedef struct sample_part {
    bl_value inputs, targets;
} sample_part;

static sample_part part_of(const tuning *self, int64_t first, int64_t count, bl_value scales)
{
    bl_graph *g = self->graph;
    const int64_t wanted = smaller(larger(150, 4 * (int64_t)self->from->classes), 400);
    const int64_t centres = smaller(wanted, self->fitted * 2 / 3);
    const bl_value rows = bl_data(g, "rows", 2, (int64_t[]){count, self->width});
    const bl_value labels = bl_labels(g, "labels", 1, &count, self->from->classes);
    bl_lend(g, rows, BL_F64, self->rows + first * self->width, count * self->width);
    bl_bind(g, labels, BL_I32, self->labels + first, count);
    const bl_value chosen = bl_constant(g, 2, (int64_t[]){centres, self->width}, self->rows);
    return (sample_part){kernel_features(g, rows, chosen, scales),
                         one_hot(g, labels, self->from->classes)};
}

static void declare(tuning *self)
{
    bl_graph *g = self->graph;
    const double rows = (double)self->fitted;
    self->x = bl_upper(g, "x", bl_full(g, 1, (int64_t[]){self->width + 2}, 0));
    bl_set_bounds(g, self->x, bl_scalar(g, -12), bl_scalar(g, 8));
    const bl_value ridge = bl_exp(g, bl_at(g, self->x, 0));
    const bl_value own = bl_slice(g, self->x, 0, 2, self->width + 2);
    const bl_value scales = bl_exp(g, bl_add(g, bl_at(g, self->x, 1), own));

    const sample_part fit = part_of(self, 0, self->fitted, scales);
    const bl_value mean_input = bl_mean_along(g, fit.inputs, 0);
    const bl_value mean_target = bl_mean_along(g, fit.targets, 0);
    const bl_value inputs = bl_sub(g, fit.inputs, mean_input);
    const bl_value targets = bl_sub(g, fit.targets, mean_target);
    const int64_t centres = bl_dim(g, inputs, 1);
    const bl_value identity = bl_diag(g, bl_full(g, 1, &centres, 1));
    const bl_value gram = bl_matmul(g, bl_transpose(g, inputs), inputs);
    const bl_value inverse = bl_solve(g, bl_add(g, gram, bl_mul(g, ridge, identity)), identity);

    const bl_value y =
        bl_lower(g, "y", bl_full(g, 2, (int64_t[]){centres, self->from->classes}, 0));
    const bl_value misses = row_squares(g, bl_sub(g, targets, bl_matmul(g, inputs, y)));
    bl_set_step(g, y, bl_matmul(g, inverse, bl_matmul(g, bl_transpose(g, inputs), targets)));
    const bl_value leverages = bl_sum_along(g, bl_mul(g, bl_matmul(g, inputs, inverse), inputs), 1);
    const bl_value held_out = bl_div(g, misses, bl_square(g, plus(g, 1 / rows - 1, leverages)));
    const bl_value unevenness = bl_sum(g, bl_sqrt(g, plus(g, 1, bl_square(g, own))));
    bl_set_objectives(g,
                      bl_add(g, bl_log(g, plus(g, 1e-4, bl_mean(g, held_out))),
                             bl_scale(g, 1 / rows / sqrt(self->from->classes - 1), unevenness)),
                      bl_add(g, bl_sum(g, misses), bl_mul(g, ridge, bl_dot(g, y, y))));

    const sample_part check = part_of(self, self->fitted, self->checked, scales);
    const bl_value guess_misses = bl_sub(g, check.targets, mean_target);
    self->guess_losses = row_squares(g, guess_misses);
    self->check_losses = row_squares(
        g, bl_sub(g, guess_misses, bl_matmul(g, bl_sub(g, check.inputs, mean_input), y)));
}

static bl_status read_value(tuning *self, bl_value value, double *numbers)
{
    return evidence_check(
        self->from, self->solver,
        bl_solver_read(self->solver, value, numbers, bl_size(self->graph, value)));
}

static bl_status move_to(tuning *self, const double *point)
{
    return evidence_check(self->from, self->solver,
                          bl_solver_write(self->solver, self->x, point, self->width + 2));
}

static void keep_point(const tuning *self, double *kept)
{
    memcpy(kept, self->point, (size_t)(self->width + 2) * sizeof *kept);
}

/* How much lower the checked rows' mean loss is than a rival's, less some standard errors. */
static double gain_over(const tuning *self, const double *rival, double errors)
{
    const double count = (double)self->checked;
    double mean = 0;
    double squares = 0;
    for (int64_t i = 0; i < self->checked; i++) {
        const double gain = rival[i] - self->losses[i];
        mean += gain / count;
        squares += gain * gain / count;
    }
    return mean - errors * sqrt(fmax(squares - mean * mean, 0) / count);
}

/* Makes the solver's x the best, if the checked rows show it to be so. */
static bl_status check_point(tuning *self)
{
    TRY(read_value(self, self->x, self->point));
    TRY(read_value(self, self->check_losses, self->losses));
    const double gain = gain_over(self, self->plain, 1);
    if (gain > self->best_gain && gain_over(self, self->guess, 2) > 0) {
        self->best_gain = gain;
        keep_point(self, self->best);
    }
    return BL_OK;
}

/* Tries the columns' scales in `point` at some widths, and keeps the best as the start. Equal ones
 * go by F, which has more rows; those taken from the labels must go by the check. */
static bl_status try_widths(tuning *self, bool are_equal)
{
    static const double widths[] = {-1.5, -0.7, 0.3, 1.3};
    static const double ridges[] = {-2, -2, -1, 0};
    double variance = 1e-3;
    for (int64_t j = 0; j < self->width; j++) {
        double squares = 0;
        for (int64_t i = 0; i < self->fitted; i++)
            squares += self->rows[i * self->width + j] * self->rows[i * self->width + j];
        variance += exp(2 * self->point[2 + j]) * squares / (double)self->fitted;
    }
    for (int i = are_equal ? 0 : 1; i < 4; i++) {
        self->point[0] = ridges[i];
        self->point[1] = widths[i] - log(variance) / 2;
        TRY(move_to(self, self->point));
        TRY(are_equal ? evidence_check(self->from, self->solver, bl_solver_evaluate(self->solver))
                      : check_point(self));
        const double loss = are_equal ? bl_solver_stat(self->solver, BL_STAT_UPPER)
                                      : -gain_over(self, self->plain, 0);
        if (loss < self->start_loss) {
            self->start_loss = loss;
            keep_point(self, self->start);
        }
    }
    return BL_OK;
}

static bl_status search(tuning *self)
{
    self->start_loss = INFINITY;
    TRY(try_widths(self, true));
    memcpy(self->best, self->start, (size_t)(self->width + 2) * sizeof *self->best);
    TRY(move_to(self, self->start));
    TRY(read_value(self, self->check_losses, self->plain));
    TRY(read_value(self, self->guess_losses, self->guess));

    /* From equal scales, descent cannot find a few columns that matter only together. */
    self->start_loss = 0;
    const labelled_sample fit = {self->rows, self->labels, self->fitted, self->width,
                                 self->from->classes};
    if (!relevance_scales(&fit, self->point + 2))
        return fail_memory(&self->from->failure);
    TRY(try_widths(self, false));

    TRY(move_to(self, self->start));
    bl_status status = BL_OK;
    for (int step = 0; step < STEPS && status == BL_OK; step++) {
        status = evidence_check(self->from, self->solver, bl_solver_step(self->solver));
        if (status == BL_OK)
            status = check_point(self);
    }
    return status;
}

static void take_sample(tuning *self, const features *table)
{
    for (int64_t at = 0; at < self->fitted + self->checked; at++) {
        const int64_t row = at % 4 == 3 ? self->fitted + at / 4 : at - at / 4;
        features_read(table, at, 1, self->rows + row * self->width);
        evidence_labels(self->from, at, 1, self->labels + row);
    }
}

bl_status kernel_tune(const features *table, double *scales)
{
    const int64_t width = table->width;
    const int64_t rows =
        smaller(smaller(table->from->learned, SAMPLE_ROWS), larger(SAMPLE_NUMBERS / width, 64));
    for (int64_t j = 0; j < width; j++)
        scales[j] = 0.5 / sqrt((double)width);
    if (rows < FEWEST_ROWS)
        return BL_OK;
    tuning self = {table->from,
                   width,
                   rows - rows / 4,
                   rows / 4,
                   allocate_zeroed(rows * width + 3 * (width + 2 + rows / 4), sizeof(double)),
                   allocate_zeroed(rows, sizeof(int32_t)),
                   .graph = bl_graph_create(BL_F64)};
    bl_status status = BL_OK;
    if (self.rows && self.labels && self.graph) {
        self.point = self.rows + rows * width;
        self.best = self.point + width + 2;
        self.start = self.best + width + 2;
        self.losses = self.start + width + 2;
        self.plain = self.losses + self.checked;
        self.guess = self.plain + self.checked;
        take_sample(&self, table);
        declare(&self);
        self.solver = evidence_solver(self.from, self.graph);
        status = search(&self);
        for (int64_t j = 0; j < width; j++)
            scales[j] = exp(self.best[1] + self.best[2 + j]);
    } else {
        status = fail_memory(&self.from->failure);
    }
    bl_solver_destroy(self.solver);
    bl_graph_destroy(self.graph);
    free(self.labels);
    free(self.rows);
    return status < 0 ? status : BL_OK;
}
