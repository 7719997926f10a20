/* A row's true class is taken to follow p, a blend of the models' held-out logits, and its label
 * to follow a matrix T of confusions. A doubted label then has the chance (p T)[label], and a
 * trusted one p[label]. The blend and T are those under which a sample's labels are likeliest,
 * with priors that prefer few confusions. */
#include "labels/noise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_ROWS = 20480,
    SAMPLE_NUMBERS = 1 << 20,
    MOST_MIXED_CLASSES = 50,
    STEPS = 100,
    LEAST_GAIN = 5 /* in log-likelihood, over guessing */
};

typedef struct noise_model {
    evidence *from;
    predictor *const *models;
    int count;
    int64_t rows; /* in the sample, and in each chunk after it */
    double *numbers, *shares, *sizes;
    int32_t *given;

    bl_graph *graph;
    bl_solver *solver;
    bl_value logits[MOST_MODELS], labels;
    bl_value blend, level, leanings; /* of x */
    bl_value beliefs, posterior, confusion, loss;
} noise_model;

static bl_status bind_rows(noise_model *self, int64_t first)
{
    const int64_t count = smaller(self->rows, self->from->rows.count - first);
    for (int i = 0; i < self->count; i++) {
        TRY(self->models[i]->score(self->models[i], first, count, self->numbers));
        bl_bind(self->graph, self->logits[i], BL_F64, self->numbers,
                self->rows * self->from->classes);
    }
    evidence_labels(self->from, first, self->rows, self->given);
    bl_bind(self->graph, self->labels, BL_I32, self->given, self->rows);
    return BL_OK;
}

static bl_status read_value(noise_model *self, bl_value value, double *numbers)
{
    return evidence_check(
        self->from, self->solver,
        bl_solver_read(self->solver, value, numbers, bl_size(self->graph, value)));
}

/* A class of one or two doubted rows cannot be learned, and is most often a slip of the keys.
 * Where such classes are common, they are just the data's long tail. */
static bl_value bar_lone_classes(noise_model *self, int32_t *barred)
{
    const evidence *from = self->from;
    double *sizes = self->numbers;
    memset(sizes, 0, (size_t)from->classes * sizeof *sizes);
    for (int64_t row = 0; row < from->labelled; row++)
        sizes[from->labels[row]] += row < from->doubted ? 1 : 3;
    double lone_rows = 0;
    for (int32_t c = 0; c < from->classes; c++)
        lone_rows += sizes[c] < 3 ? sizes[c] : 0;
    const bool are_slips =
        lone_rows <= fmax(0.015 * (double)from->labelled, from->labelled < 30 ? 0 : 3);
    for (int32_t c = 0; c < from->classes; c++) {
        *barred += are_slips && sizes[c] > 0 && sizes[c] < 3;
        sizes[c] = sizes[c] == 0 || (are_slips && sizes[c] < 3) ? -40 : 0;
    }
    return bl_constant(self->graph, 1, (int64_t[]){from->classes}, sizes);
}

static bl_value squares_of(bl_graph *g, double weight, bl_value a)
{
    return bl_scale(g, weight, bl_dot(g, a, a));
}

/* Declares p, and returns the cost of its parameters under their priors. */
static bl_value declare_beliefs(noise_model *self, int32_t *barred)
{
    bl_graph *g = self->graph;
    const int64_t classes = self->from->classes;
    self->blend = bl_upper(g, "blend", bl_full(g, 1, (int64_t[]){self->count}, 2.0 / self->count));
    bl_set_bounds(g, self->blend, bl_scalar(g, 0), BL_NONE);
    /* Held tightly, or a border would drift through a gap between classes, up to a wrong label. */
    const bl_value bias = bl_upper(g, "bias", bl_full(g, 1, &classes, 0));
    bl_value cost = bl_add(g, squares_of(g, 1 / 36.0, self->blend), squares_of(g, 2, bias));
    bl_value logits = bl_scalar(g, 0);
    for (int i = 0; i < self->count; i++) {
        self->logits[i] = bl_data(g, "logits", 2, (int64_t[]){self->rows, classes});
        const bl_value centred =
            bl_sub(g, self->logits[i], upright(g, bl_mean_along(g, self->logits[i], 1)));
        logits = bl_add(g, logits, bl_mul(g, bl_at(g, self->blend, i), centred));
    }
    /* The models learned the confusions too, which mixing their classes can undo. */
    if (classes <= MOST_MIXED_CLASSES) {
        const bl_value mixing =
            bl_upper(g, "mixing", bl_full(g, 2, (int64_t[]){classes, classes}, 0));
        logits = bl_add(g, logits, bl_matmul(g, logits, bl_scale(g, 0.2, mixing)));
        cost = bl_add(g, cost, squares_of(g, 0.5, mixing));
    }
    self->beliefs =
        bl_softmax(g, bl_add(g, logits, bl_add(g, bias, bar_lone_classes(self, barred))));
    return cost;
}

/* Returns the chance of each row's label under each true class, and adds T's cost. */
static bl_value declare_confusion(noise_model *self, bl_value is_label, bl_value *cost)
{
    bl_graph *g = self->graph;
    const int64_t classes = self->from->classes;
    const double others = (double)classes - 1;
    self->level = bl_upper(g, "level", bl_scalar(g, -2));
    *cost = bl_add(g, *cost, bl_scale(g, 0.25, bl_softplus(g, plus(g, 3, self->level))));
    if (classes > MOST_CONFUSED_CLASSES) {
        self->confusion = bl_sigmoid(g, self->level);
        return bl_where(g, is_label, bl_sigmoid(g, bl_neg(g, self->level)),
                        bl_scale(g, 1 / others, self->confusion));
    }
    self->leanings = bl_upper(g, "leanings", bl_full(g, 2, (int64_t[]){classes, classes}, 0));
    const bl_value sizes = bl_sqrt(g, plus(g, 1, bl_scale(g, 4, bl_square(g, self->leanings))));
    *cost = bl_add(g, *cost, bl_scale(g, 1 / 3.0, bl_sum(g, plus(g, -1, sizes))));
    /* No wrong label may be likelier than the right one, or the classes could trade names. */
    const bl_value odds =
        bl_sigmoid(g, bl_add(g, plus(g, -log(others), self->level), self->leanings));
    const bl_value all = bl_maximum(g, odds, bl_diag(g, bl_full(g, 1, &classes, 1)));
    self->confusion = bl_div(g, all, upright(g, bl_sum_along(g, all, 1)));
    return bl_gather(g, bl_transpose(g, self->confusion), self->labels);
}

static void declare(noise_model *self, int32_t *barred)
{
    bl_graph *g = self->graph;
    const evidence *from = self->from;
    self->labels = bl_labels(g, "labels", 1, &self->rows, from->classes);
    const bl_value is_label = one_hot(g, self->labels, from->classes);
    bl_value cost = declare_beliefs(self, barred);
    const bl_value joint = bl_mul(g, self->beliefs, declare_confusion(self, is_label, &cost));
    const bl_value doubted = plus(g, 1e-200, bl_sum_along(g, joint, 1));
    const bl_value trusted = plus(g, 1e-9, bl_sum_along(g, bl_mul(g, self->beliefs, is_label), 1));
    self->posterior = bl_div(g, joint, upright(g, doubted));

    for (int64_t at = 0; at < self->rows; at++)
        self->numbers[at] = from->order[at] < from->doubted;
    const bl_value chances =
        bl_where(g, bl_constant(g, 1, &self->rows, self->numbers), doubted, trusted);
    self->loss =
        bl_neg(g, bl_dot(g, bl_constant(g, 1, &self->rows, self->shares), bl_log(g, chances)));
    /* There is no lower level, so an idle y stands in for it. */
    bl_set_objectives(g, bl_add(g, self->loss, cost),
                      bl_square(g, bl_lower(g, "y", bl_scalar(g, 0))));
}

static int32_t likeliest(const double *chances, int32_t classes, int32_t apart_from)
{
    int32_t best = apart_from == 0;
    for (int32_t c = 0; c < classes; c++)
        best = c != apart_from && chances[c] > chances[best] ? c : best;
    return best;
}

/* T starts from how often the likeliest class meets each label. */
static bl_status start_confusion(noise_model *self, double *counts)
{
    const int32_t classes = self->from->classes;
    TRY(read_value(self, self->beliefs, self->numbers));
    double agreeing[2] = {1, 1};
    for (int64_t at = 0; at < self->rows; at++) {
        const int32_t best = likeliest(self->numbers + at * classes, classes, -1);
        counts[best * classes + self->given[at]] += self->shares[at];
        agreeing[best == self->given[at]] += self->shares[at];
    }
    const double level = log(agreeing[0] / agreeing[1]);
    const double usual = exp(level) / (classes - 1);
    for (double *row = counts; row < counts + (int64_t)classes * classes; row += classes) {
        const int64_t truth = (row - counts) / classes;
        const double right = row[truth];
        for (int32_t c = 0; c < classes; c++) {
            const double odds = fmin((row[c] + 0.5) / (right + 0.5 / usual), 0.8);
            row[c] = c == truth ? 0 : log(odds / (1 - odds) / usual);
        }
    }
    TRY(evidence_check(self->from, self->solver,
                       bl_solver_write(self->solver, self->level, &level, 1)));
    return evidence_check(
        self->from, self->solver,
        bl_solver_write(self->solver, self->leanings, counts, (int64_t)classes * classes));
}

static bl_status measure(noise_model *self, verdicts *found)
{
    const int32_t classes = self->from->classes;
    const double rows = (double)self->rows;
    double *figures = found->figures;
    const double cost = bl_solver_stat(self->solver, BL_STAT_UPPER);
    TRY(read_value(self, self->loss, &figures[BL_AUDIT_LOSS]));
    figures[BL_AUDIT_LOSS] /= rows;
    TRY(read_value(self, self->beliefs, self->numbers));
    for (int64_t at = 0; at < self->rows; at++) {
        self->sizes[self->given[at]] += self->shares[at] / rows;
        if (likeliest(self->numbers + at * classes, classes, -1) == self->given[at])
            figures[BL_AUDIT_ACCURACY] += self->shares[at] / rows;
    }
    for (const double *size = self->sizes; size < self->sizes + classes; size++) {
        figures[BL_AUDIT_GUESS_ACCURACY] = fmax(figures[BL_AUDIT_GUESS_ACCURACY], *size);
        figures[BL_AUDIT_GUESS_LOSS] -= *size > 0 ? *size * log(*size) : 0;
    }
    found->beats_guessing = figures[BL_AUDIT_GUESS_LOSS] * rows - cost > LEAST_GAIN;

    TRY(read_value(self, self->blend, found->say));
    double total = 1e-30;
    for (int i = 0; i < self->count; i++)
        total += found->say[i];
    for (int i = 0; i < self->count; i++)
        found->say[i] /= total;
    return read_value(self, self->confusion, found->confusion ? found->confusion : &found->noise);
}

/* Judges the rows that are bound. */
static bl_status judge_rows(noise_model *self, int64_t first, verdicts *found)
{
    const evidence *from = self->from;
    const int64_t end = smaller(first + self->rows, from->rows.count);
    TRY(read_value(self, self->posterior, self->numbers));
    for (int64_t at = first; at < smaller(end, from->labelled); at++) {
        const double *chances = self->numbers + (at - first) * from->classes;
        const int32_t row = from->order[at];
        const int32_t label = from->labels[row];
        found->weights[row] = row < from->doubted && found->beats_guessing ? chances[label] : 1;
        found->suggestions[row] =
            found->weights[row] < 0.5 ? likeliest(chances, from->classes, label) : label;
    }
    if (end > from->labelled)
        TRY(read_value(self, self->beliefs, self->numbers));
    for (int64_t at = larger(first, from->labelled); at < end; at++) {
        found->weights[at] = 1;
        found->suggestions[at] =
            likeliest(self->numbers + (at - first) * from->classes, from->classes, -1);
    }
    return BL_OK;
}

static bl_status fit_and_judge(noise_model *self, verdicts *found)
{
    evidence *from = self->from;
    TRY(evidence_weights(from, self->rows, self->shares));
    declare(self, &found->lone_classes);
    TRY(bind_rows(self, 0));
    self->solver = evidence_solver(from, self->graph);
    TRY(evidence_check(from, self->solver, bl_solver_set_number(self->solver, "iters", STEPS)));
    bl_solver_set(self->solver, "tol", "0.01");
    if (found->confusion)
        TRY(start_confusion(self, found->confusion));
    TRY(evidence_check(from, self->solver, bl_solver_solve(self->solver, NULL, NULL)));
    TRY(measure(self, found));
    for (int64_t first = 0; first < from->rows.count; first += self->rows) {
        if (first > 0)
            TRY(bind_rows(self, first));
        TRY(judge_rows(self, first, found));
    }
    return BL_OK;
}

bl_status noise_judge(evidence *from, predictor *const *models, int count, verdicts *found)
{
    const int64_t classes = from->classes;
    const bool has_matrix = classes <= MOST_CONFUSED_CLASSES;
    const int64_t rows =
        smaller(smaller(from->labelled, SAMPLE_ROWS), larger(SAMPLE_NUMBERS / classes, 1024));
    noise_model self = {from,
                        models,
                        count,
                        rows,
                        allocate_zeroed(rows * classes, sizeof(double)),
                        allocate_zeroed(rows, sizeof(double)),
                        allocate_zeroed(classes, sizeof(double)),
                        allocate_zeroed(rows, sizeof(int32_t)),
                        .graph = bl_graph_create(BL_F64)};
    found->weights = allocate_zeroed(from->rows.count, sizeof *found->weights);
    found->suggestions = allocate_zeroed(from->rows.count, sizeof *found->suggestions);
    found->confusion = has_matrix ? allocate_zeroed(classes * classes, sizeof(double)) : NULL;
    const bool has_room = self.numbers && self.shares && self.sizes && self.given && self.graph &&
                          found->weights && found->suggestions && (found->confusion || !has_matrix);
    const bl_status status = has_room ? fit_and_judge(&self, found) : fail_memory(&from->failure);
    bl_solver_destroy(self.solver);
    bl_graph_destroy(self.graph);
    free(self.given);
    free(self.sizes);
    free(self.shares);
    free(self.numbers);
    return status;
}
