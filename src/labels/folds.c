/* Logistic regression on wide, sparse rows, such as counts of words. Each fifth of the rows is
 * scored by a fit to the others, and the first fifth chooses the ridge. */
#include "labels/predictor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FOLDS = 5,
    MOST_WEIGHTS = 1 << 25 /* beyond which columns share theirs */
};

typedef struct folds_model {
    predictor base;
    evidence *from;
    float *logits; /* by position */
} folds_model;

typedef struct regression {
    evidence *from;
    bl_graph *graph;
    bl_solver *solver;
    bl_value ridge, shares, logits;
    float *numbers; /* room for a logit of each row and class */
} regression;

static int64_t count_entries(const evidence *from)
{
    int64_t count = 0;
    for (const int32_t *row = from->order; row < from->order + from->positions; row++)
        count += from->rows.starts[*row + 1] - from->rows.starts[*row];
    return count;
}

/* By position. Counts are damped and each row gets length 1, so that no word or long text outweighs
 * the rest. */
static bool bind_rows(const evidence *from, bl_graph *g, bl_value matrix)
{
    const lent_rows *rows = &from->rows;
    int64_t *starts = allocate_zeroed(from->positions + 1, sizeof *starts);
    float *values = allocate_zeroed(count_entries(from), sizeof *values);
    int32_t *indices = allocate_zeroed(count_entries(from), sizeof *indices);
    const bool has_room = starts && values && indices;
    const int64_t width = larger(bl_dim(g, matrix, 1), 1);
    for (int64_t i = 0, end = 0; has_room && i < from->positions; starts[++i] = end) {
        const int32_t row = from->order[i];
        double squares = 1e-60;
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++, end++) {
            const bool tells = !isnan(rows->values[at]) && !is_left_out(rows, rows->indices[at]);
            values[end] = tells ? asinhf(rows->values[at]) : 0;
            indices[end] = (int32_t)(rows->indices[at] % width);
            squares += (double)values[end] * values[end];
        }
        for (int64_t at = starts[i]; at < end; at++)
            values[at] = (float)(values[at] / sqrt(squares));
    }
    if (has_room)
        bl_bind_csr(g, matrix, starts, indices, BL_F32, values);
    free(indices);
    free(values);
    free(starts);
    return has_room;
}

static bl_status declare(regression *self)
{
    bl_graph *g = self->graph;
    evidence *from = self->from;
    const int64_t classes = from->classes;
    const int64_t width = smaller(from->rows.columns, MOST_WEIGHTS / classes);
    const bl_value matrix =
        bl_sparse_data(g, "rows", from->positions, width, larger(count_entries(from), 1));
    const bl_value labels = bl_labels(g, "labels", 1, &from->learned, classes);
    for (int64_t at = 0; at < from->learned; at++)
        self->numbers[at] = (float)from->labels[from->order[at]];
    bl_bind(g, labels, BL_F32, self->numbers, from->learned);
    self->shares = bl_data(g, "shares", 1, &from->learned);
    self->ridge = bl_upper(g, "ridge", bl_scalar(g, 0));
    const bl_value weights = bl_lower(g, "weights", bl_full(g, 2, (int64_t[]){width, classes}, 0));
    const bl_value bias = bl_lower(g, "bias", bl_full(g, 1, &classes, 0));
    self->logits = bl_add(g, bl_matmul(g, matrix, weights), bl_scale(g, 0.2, bias));
    const bl_value losses =
        bl_cross_entropy(g, bl_slice(g, self->logits, 0, 0, from->learned), labels);
    const bl_value f = bl_add(g, bl_dot(g, self->shares, losses),
                              bl_mul(g, self->ridge, bl_dot(g, weights, weights)));
    bl_set_objectives(g, bl_dot(g, plus(g, 1, bl_neg(g, self->shares)), losses), f);

    static const char *const options[][2] = {
        {"K", "60"}, {"lower-step", "auto"}, {"inner", "nesterov"}};
    self->solver = evidence_solver(from, g);
    for (int i = 0; i < 3 && self->solver; i++)
        bl_solver_set(self->solver, options[i][0], options[i][1]);
    return bind_rows(from, g, matrix) ? BL_OK : fail_memory(&from->failure);
}

static bl_status fit_without(regression *self, int fold, double ridge)
{
    evidence *from = self->from;
    for (int64_t at = 0; at < from->learned; at++)
        self->numbers[at] = at % FOLDS == fold ? 0 : 1;
    bl_bind(self->graph, self->shares, BL_F32, self->numbers, from->learned);
    TRY(evidence_check(from, self->solver, bl_solver_write(self->solver, self->ridge, &ridge, 1)));
    return evidence_check(from, self->solver, bl_solver_evaluate(self->solver));
}

static bl_status fit_folds(regression *self, float *held_out)
{
    evidence *from = self->from;
    const int64_t classes = from->classes;
    TRY(declare(self));
    double best = 0;
    double least = INFINITY;
    for (int power = 0; power < 4; power++) {
        const double ridge = pow(4, -power);
        TRY(fit_without(self, 0, ridge));
        if (bl_solver_stat(self->solver, BL_STAT_UPPER) >= least)
            break;
        least = bl_solver_stat(self->solver, BL_STAT_UPPER);
        best = ridge;
    }
    for (int fold = 0; fold < FOLDS; fold++) {
        TRY(fit_without(self, fold, best));
        TRY(evidence_check(from, self->solver,
                           bl_solver_read_as(self->solver, self->logits, BL_F32, self->numbers,
                                             from->positions * classes)));
        for (int64_t at = fold; at < from->positions; at += FOLDS)
            memcpy(held_out + at * classes, self->numbers + at * classes,
                   (size_t)classes * sizeof *held_out);
    }
    return BL_OK;
}

static bl_status score(predictor *base, int64_t first, int64_t count, double *logits)
{
    const folds_model *self = (const folds_model *)base;
    for (int64_t i = 0; i < count * self->from->classes; i++)
        logits[i] = self->logits[first * self->from->classes + i];
    return BL_OK;
}

static void destroy(predictor *base)
{
    free(((folds_model *)base)->logits);
    free(base);
}

bl_status folds_predictor(evidence *from, predictor **made)
{
    folds_model *self = allocate_zeroed(1, sizeof *self);
    if (!self)
        return fail_memory(&from->failure);
    const int64_t count = from->positions * from->classes;
    *self = (folds_model){{"linear", score, destroy}, from, allocate_zeroed(count, sizeof(float))};
    *made = &self->base;
    regression fit = {from, bl_graph_create(BL_F32),
                      .numbers = allocate_zeroed(count, sizeof(float))};
    const bl_status status = self->logits && fit.graph && fit.numbers
                                 ? fit_folds(&fit, self->logits)
                                 : fail_memory(&from->failure);
    bl_solver_destroy(fit.solver);
    bl_graph_destroy(fit.graph);
    free(fit.numbers);
    return status;
}
