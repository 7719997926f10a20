/* A row's true class is taken to follow p, a blend of the models' held-out logits, and its label
 * to follow a matrix T of confusions. A doubted label then has the chance (p T)[label], and a
 * trusted one p[label]. The blend and T are those under which a sample's labels are likeliest,
 * under either of two hypotheses.
 *
 * Labels that surprise the models may be wrong, or the classes may overlap, and a small table fits
 * both about equally. So p is fitted once as it likes, at a price for each confusion, and once as
 * sharp. The second needs less evidence where the models are equally sure of most rows, as they are
 * between classes with a gap. The figures were tuned on seeded tables of both kinds. */
#include "labels/noise.h"

#include "labels/plateau.h"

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

typedef struct hypothesis {
    double least_blend, start_blend;
    double blend_price; /* of its square, in log-likelihood */
    double noise_price; /* of the mean share of wrong labels */
} hypothesis;

static const hypothesis overlapping = {0, 1, 1 / 36.0, 30};
static const hypothesis separate = {1.5, 2, 0.01, 18};

static const double plateau_credit = 6; /* for `separate`, in log-likelihood */

typedef struct noise_model {
    evidence *from;
    predictor *const *models;
    int count;
    int64_t rows;   /* in the sample, and in each chunk after it */
    double *scores; /* by model, row and class */
    double *numbers, *shares, *sizes;
    double *overlaps, *doubts; /* of each two classes, if they are more than two */
    double most_doubt;
    int32_t *given;
    const hypothesis *assumed;

    bl_graph *graph;
    bl_solver *solver;
    bl_value logits[MOST_MODELS], labels;
    bl_value blend, level, leanings; /* of x */
    bl_value beliefs, confusion, loss;
    bl_value noise, misfit; /* the share of wrong labels; the loss with all other costs */
} noise_model;

static bl_status score_rows(noise_model *self, int64_t first)
{
    const int64_t count = smaller(self->rows, self->from->positions - first);
    const int64_t size = self->rows * self->from->classes;
    for (int i = 0; i < self->count; i++)
        TRY(self->models[i]->score(self->models[i], first, count, self->scores + i * size));
    evidence_labels(self->from, first, self->rows, self->given);
    return BL_OK;
}

static void bind_rows(noise_model *self)
{
    const int64_t size = self->rows * self->from->classes;
    for (int i = 0; i < self->count; i++)
        bl_lend(self->graph, self->logits[i], BL_F64, self->scores + i * size, size);
    bl_bind(self->graph, self->labels, BL_I32, self->given, self->rows);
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
    for (const int32_t *row = from->order; row < from->order + from->learned; row++)
        sizes[from->labels[*row]] += *row < from->doubted ? 1 : 3;
    double lone_rows = 0;
    *barred = 0;
    for (int32_t c = 0; c < from->classes; c++)
        lone_rows += sizes[c] < 3 ? sizes[c] : 0;
    const bool are_slips =
        lone_rows <= fmax(0.015 * (double)from->learned, from->learned < 30 ? 0 : 3);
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

/* The models learned the confusions too, which mixing their classes can undo. No class may count
 * more for another than for itself: holding a row out lowers its own label's logit a little, and a
 * mixture that turned the logits over would read the label from that. */
static bl_value mix_classes(bl_graph *g, bl_value logits, int64_t classes, bl_value *cost)
{
    const bl_value mixing = bl_upper(g, "mixing", bl_full(g, 2, (int64_t[]){classes, classes}, 0));
    const bl_value is_own = bl_diag(g, bl_full(g, 1, &classes, 1));
    bl_set_bounds(g, mixing, bl_where(g, is_own, bl_scalar(g, -2.5), bl_scalar(g, -INFINITY)),
                  bl_where(g, is_own, bl_scalar(g, INFINITY), bl_scalar(g, 2.5)));
    *cost = bl_add(g, *cost, squares_of(g, 0.5, mixing));
    return bl_add(g, logits, bl_matmul(g, logits, bl_scale(g, 0.2, mixing)));
}

/* One blend cannot be sharp between some classes and soft between others. So two that seem to
 * overlap may pull their logits together, for free, but never past each other. */
static bl_value pull_together(noise_model *self, bl_value logits)
{
    bl_graph *g = self->graph;
    const int64_t square[] = {self->from->classes, self->from->classes};
    const bl_value doubts = bl_constant(g, 2, square, self->doubts);
    const bl_value partners = bl_maximum(g, bl_sum_along(g, doubts, 1), bl_scalar(g, 1));
    const bl_value crowd = plus(g, 1, bl_maximum(g, partners, upright(g, partners)));
    const bl_value most = bl_scale(g, 5, bl_div(g, doubts, crowd));
    const bl_value pulls =
        bl_upper(g, "pulls", bl_mul(g, most, bl_constant(g, 2, square, self->overlaps)));
    bl_set_bounds(g, pulls, bl_scalar(g, 0), most);
    const bl_value both = bl_scale(g, 0.1, bl_add(g, pulls, bl_transpose(g, pulls)));
    const bl_value shifts = bl_sub(g, both, bl_diag(g, bl_sum_along(g, both, 1)));
    return bl_add(g, logits, bl_matmul(g, logits, shifts));
}

/* Declares p, and returns the cost of its parameters under their priors. */
static bl_value declare_beliefs(noise_model *self, int32_t *barred)
{
    bl_graph *g = self->graph;
    const int64_t classes = self->from->classes;
    const hypothesis *assumed = self->assumed;
    const double each = (double)MOST_MODELS / self->count;
    self->blend =
        bl_upper(g, "blend", bl_full(g, 1, (int64_t[]){self->count}, each * assumed->start_blend));
    bl_set_bounds(g, self->blend, bl_scalar(g, each * assumed->least_blend), BL_NONE);
    bl_value cost = squares_of(g, assumed->blend_price / each, self->blend);
    bl_value logits = bl_scalar(g, 0);
    for (int i = 0; i < self->count; i++) {
        self->logits[i] = bl_data(g, "logits", 2, (int64_t[]){self->rows, classes});
        const bl_value centred =
            bl_sub(g, self->logits[i], upright(g, bl_mean_along(g, self->logits[i], 1)));
        logits = bl_add(g, logits, bl_mul(g, bl_at(g, self->blend, i), centred));
    }
    if (classes <= MOST_MIXED_CLASSES)
        logits = mix_classes(g, logits, classes, &cost);
    if (self->most_doubt > 0)
        logits = pull_together(self, logits);
    /* Held tightly, or a border would drift through a gap between classes, up to a wrong label. */
    if (classes <= MOST_CONFUSED_CLASSES) {
        const bl_value bias = bl_upper(g, "bias", bl_full(g, 1, &classes, 0));
        logits = bl_add(g, logits, bias);
        cost = bl_add(g, cost, squares_of(g, 2, bias));
    }
    self->beliefs = bl_softmax(g, bl_add(g, logits, bar_lone_classes(self, barred)));
    return cost;
}

/* Returns the chance of each row's label under each true class, and adds T's cost. */
static bl_value declare_confusion(noise_model *self, bl_value is_label, bl_value *cost)
{
    bl_graph *g = self->graph;
    const int64_t classes = self->from->classes;
    const double others = (double)classes - 1;
    self->level = bl_upper(g, "level", bl_scalar(g, -2));
    if (classes > MOST_CONFUSED_CLASSES) {
        self->noise = self->confusion = bl_sigmoid(g, self->level);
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
    self->noise = plus(g, 1, bl_scale(g, -1 / (double)classes, bl_trace(g, self->confusion)));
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

    for (int64_t at = 0; at < self->rows; at++)
        self->numbers[at] = from->order[at] < from->doubted;
    const bl_value chances =
        bl_where(g, bl_constant(g, 1, &self->rows, self->numbers), doubted, trusted);
    self->loss =
        bl_neg(g, bl_dot(g, bl_constant(g, 1, &self->rows, self->shares), bl_log(g, chances)));
    self->misfit = bl_add(g, self->loss, cost);
    /* There is no lower level, so an idle y stands in for it. */
    bl_set_objectives(g,
                      bl_add(g, self->misfit, bl_scale(g, self->assumed->noise_price, self->noise)),
                      bl_square(g, bl_lower(g, "y", bl_scalar(g, 0))));
}

/* T starts from how often the likeliest class meets each label, but for what overlaps explain. */
static bl_status start_confusion(noise_model *self, double *counts)
{
    const int32_t classes = self->from->classes;
    TRY(read_value(self, self->beliefs, self->numbers));
    memset(counts, 0, (size_t)classes * (size_t)classes * sizeof *counts);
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
            if (self->overlaps && row[c] > 0)
                row[c] *= 1 - self->overlaps[truth * classes + c];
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
    double cost;
    TRY(read_value(self, self->misfit, &cost));
    TRY(read_value(self, self->loss, &figures[BL_AUDIT_LOSS]));
    figures[BL_AUDIT_LOSS] /= rows;
    TRY(read_value(self, self->beliefs, self->numbers));
    memset(self->sizes, 0, (size_t)classes * sizeof *self->sizes);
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

static bl_status fit(noise_model *self, const hypothesis *assumed, verdicts *found)
{
    evidence *from = self->from;
    self->assumed = assumed;
    self->graph = bl_graph_create(BL_F64);
    declare(self, &found->lone_classes);
    bind_rows(self);
    self->solver = evidence_solver(from, self->graph);
    TRY(evidence_check(from, self->solver, bl_solver_set_number(self->solver, "iters", STEPS)));
    bl_solver_set(self->solver, "tol", "0.01");
    if (found->confusion)
        TRY(start_confusion(self, found->confusion));
    return evidence_check(from, self->solver, bl_solver_solve(self->solver, NULL, NULL));
}

static void release_fit(noise_model *self)
{
    bl_solver_destroy(self->solver);
    bl_graph_destroy(self->graph);
}

/* Leaves the fit of the likelier hypothesis. */
static bl_status fit_both(noise_model *self, verdicts *found)
{
    const even_chances even = {self->rows, self->from->classes, self->numbers};
    chances_even_out(&even, self->scores, self->count, self->sizes);
    if (self->overlaps && !overlaps_of(&even, self->given, self->overlaps))
        return fail_memory(&self->from->failure);
    for (int64_t at = 0; self->overlaps && at < (int64_t)even.classes * even.classes; at++) {
        self->doubts[at] = fmin(fmax(5 * (self->overlaps[at] - 0.1), 0), 1);
        self->most_doubt = fmax(self->most_doubt, self->doubts[at]);
    }
    const double plateau = fmin(plateau_of(&even, self->numbers), 1 - self->most_doubt);
    noise_model rival = *self;
    bl_status status = fit(self, &overlapping, found);
    if (status >= 0)
        status = fit(&rival, &separate, found);
    if (status >= 0 && bl_solver_stat(rival.solver, BL_STAT_UPPER) - plateau_credit * plateau <
                           bl_solver_stat(self->solver, BL_STAT_UPPER)) {
        release_fit(self);
        *self = rival;
    } else {
        release_fit(&rival);
    }
    return status;
}

static bl_status fit_and_judge(noise_model *self, verdicts *found)
{
    evidence *from = self->from;
    TRY(evidence_weights(from, self->rows, self->shares));
    TRY(score_rows(self, 0));
    TRY(fit_both(self, found));
    TRY(measure(self, found));
    for (int64_t first = 0; first < from->positions; first += self->rows) {
        if (first > 0) {
            TRY(score_rows(self, first));
            bind_rows(self);
        }
        TRY(read_value(self, self->beliefs, self->numbers));
        for (int64_t at = first; at < smaller(first + self->rows, from->positions); at++)
            verdicts_give(found, from, at, self->numbers + (at - first) * from->classes,
                          self->sizes);
    }
    verdicts_share(found, from);
    return BL_OK;
}

bl_status noise_judge(evidence *from, predictor *const *models, int count, verdicts *found)
{
    const int64_t classes = from->classes;
    const bool has_matrix = classes <= MOST_CONFUSED_CLASSES;
    const int64_t rows =
        smaller(smaller(from->learned, SAMPLE_ROWS), larger(SAMPLE_NUMBERS / classes, 1024));
    noise_model self = {from,
                        models,
                        count,
                        rows,
                        allocate_zeroed(count * rows * classes, sizeof(double)),
                        allocate_zeroed(rows * classes, sizeof(double)),
                        allocate_zeroed(rows, sizeof(double)),
                        allocate_zeroed(classes, sizeof(double)),
                        .given = allocate_zeroed(rows, sizeof(int32_t))};
    const bool has_pairs = has_matrix && classes > 2;
    self.overlaps = has_pairs ? allocate_zeroed(2 * classes * classes, sizeof(double)) : NULL;
    self.doubts = self.overlaps ? self.overlaps + classes * classes : NULL;
    found->weights = allocate_zeroed(from->rows.count, sizeof *found->weights);
    found->suggestions = allocate_zeroed(from->rows.count, sizeof *found->suggestions);
    found->confusion = has_matrix ? allocate_zeroed(classes * classes, sizeof(double)) : NULL;
    const bool has_room = self.numbers && self.shares && self.sizes && self.given && self.scores &&
                          found->weights && found->suggestions &&
                          (found->confusion || !has_matrix) && (self.overlaps || !has_pairs);
    const bl_status status = has_room ? fit_and_judge(&self, found) : fail_memory(&from->failure);
    release_fit(&self);
    free(self.scores);
    free(self.given);
    free(self.overlaps);
    free(self.sizes);
    free(self.shares);
    free(self.numbers);
    return status;
}
