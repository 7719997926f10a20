/* An attribute that tells the labels may leak them, or be a good feature. The rows that the other
 * columns flag decide: there an honest one sides with the suggestion, and a leak with the label.
 * What an attribute says of a row is the labels of its neighbours in that attribute alone. */
#include "labels/leaks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_ROWS = 8192,
    SAMPLE_NUMBERS = 1 << 24,
    GLANCED_ROWS = 512,
    MOST_SPARSE_ATTRIBUTES = 2048,
    FEWEST_TIES = 3,      /* that are a row's neighbours by themselves */
    FEWEST_CLASS_ROWS = 8 /* for an attribute to be suspect by that class alone */
};

/* A weaker attribute cannot outweigh what the others say of a wrong label. */
static const double least_strength = 0.4;
static const double least_class_strength = 0.9;
static const double sure_weight = 0.02;

typedef struct ranked_row {
    float value;
    int32_t index; /* in the sample */
} ranked_row;

typedef struct testimony {
    double strength;
    int64_t contradicted;              /* rows whose label is rare among their neighbours */
    int64_t for_label, for_suggestion; /* among the flagged rows */
    int64_t for_surely_wrong_label;
} testimony;

static int by_value(const void *a, const void *b)
{
    const ranked_row *first = a;
    const ranked_row *second = b;
    return first->value != second->value ? (first->value > second->value ? 1 : -1)
                                         : first->index - second->index;
}

static int32_t label_at(const leak_screen *self, int64_t rank)
{
    return self->from->labels[self->sample[self->ranked[rank].index]];
}

/* The share of the way from chance to certainty that neighbours go in telling a row's label: over
 * all classes, or for the one class that the attribute marks. */
static double strength_of(const leak_screen *self, int64_t count, const double *sizes,
                          const double *agreements)
{
    double gained = 0;
    double possible = 1e-30;
    double best = 0;
    for (int32_t c = 0; c < self->from->classes; c++) {
        const double chance = sizes[c] * (sizes[c] - 1) / (double)(count - 1);
        gained += agreements[c] - chance;
        possible += sizes[c] > 1 ? sizes[c] - chance : 0;
        if (sizes[c] >= FEWEST_CLASS_ROWS && sizes[c] < (double)count)
            best = fmax(best, (agreements[c] - chance) / (sizes[c] - chance));
    }
    return fmax(gained / possible, best >= least_class_strength ? best : 0);
}

static testimony hear(const leak_screen *self, int32_t part, int64_t count, const verdicts *without)
{
    const int32_t classes = self->from->classes;
    double *sizes = memset(self->numbers, 0, 3 * (size_t)classes * sizeof *sizes);
    double *agreements = sizes + classes;
    double *votes = agreements + classes;
    for (int32_t i = 0; i < count; i++) {
        self->ranked[i] = (ranked_row){self->values[part * self->count + i], i};
        sizes[label_at(self, i)]++;
    }
    qsort(self->ranked, (size_t)count, sizeof *self->ranked, by_value);
    testimony found = {0};
    for (int64_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && self->ranked[end].value == self->ranked[first].value)
            end++;
        const bool has_ties = end - first >= FEWEST_TIES;
        const int64_t low = has_ties ? first : larger(first - 1, 0);
        const int64_t high = has_ties ? end : smaller(end + 1, count);
        for (int64_t rank = low; rank < high; rank++)
            votes[label_at(self, rank)] += 1 / (double)(high - low - 1);
        for (int64_t rank = first; rank < end; rank++) {
            const int32_t row = self->sample[self->ranked[rank].index];
            const int32_t label = label_at(self, rank);
            const double support = votes[label] - 1 / (double)(high - low - 1);
            const double lift = support * (double)count / sizes[label];
            agreements[label] += support;
            found.contradicted += lift < 0.5 && sizes[label] > 1;
            const int32_t other = without ? without->suggestions[row] : label;
            const double other_lift = votes[other] * (double)count / fmax(sizes[other], 1);
            const bool backs_label = other != label && lift > 2 * other_lift + 1e-9;
            found.for_label += backs_label;
            found.for_surely_wrong_label += backs_label && without->weights[row] < sure_weight;
            found.for_suggestion += other != label && other_lift > 2 * lift + 1e-9;
        }
        for (int64_t rank = low; rank < high; rank++)
            votes[label_at(self, rank)] = 0;
    }
    found.strength = strength_of(self, count, sizes, agreements);
    return found;
}

static void measure(leak_screen *self, float *row)
{
    for (int64_t i = 0; i < self->count; i++) {
        attributes_read(&self->parts, self->sample[i], row);
        for (int32_t part = 0; part < self->parts.count; part++)
            self->values[part * self->count + i] = row[part];
    }
    const int64_t glanced = smaller(
        self->count, larger(GLANCED_ROWS, (int64_t)self->from->classes * 2 * FEWEST_CLASS_ROWS));
    for (int32_t part = 0; part < self->parts.count && self->count > FEWEST_CLASS_ROWS; part++) {
        self->strengths[part] = hear(self, part, glanced, NULL).strength;
        if (glanced < self->count && self->strengths[part] > least_strength / 4)
            self->strengths[part] = hear(self, part, self->count, NULL).strength;
    }
}

bl_status leaks_screen(leak_screen *self, evidence *from)
{
    const lent_rows *rows = &from->rows;
    const int64_t width =
        rows->starts ? smaller(rows->columns, MOST_SPARSE_ATTRIBUTES) : rows->columns;
    const int64_t count =
        smaller(smaller(from->learned, SAMPLE_ROWS), larger(SAMPLE_NUMBERS / width, 64));
    *self = (leak_screen){.from = from,
                          .count = count,
                          .sample = allocate_zeroed(count, sizeof *self->sample),
                          .values = allocate_zeroed((count + 1) * width, sizeof *self->values),
                          .strengths = allocate_zeroed(width, sizeof *self->strengths),
                          .ranked = allocate_zeroed(count, sizeof *self->ranked),
                          .numbers = allocate_zeroed(3 * (int64_t)from->classes, sizeof(double))};
    if (!self->sample || !self->values || !self->strengths || !self->ranked || !self->numbers ||
        !attributes_find(&self->parts, rows, from->order, count, MOST_SPARSE_ATTRIBUTES))
        return fail_memory(&from->failure);
    memcpy(self->sample, from->order, (size_t)count * sizeof *self->sample);
    measure(self, self->values + count * width);
    return BL_OK;
}

void leaks_release(leak_screen *self)
{
    attributes_release(&self->parts);
    free(self->sample);
    free(self->values);
    free(self->strengths);
    free(self->ranked);
    free(self->numbers);
}

static void set_left_out(const leak_screen *self, int32_t part, bool is_out)
{
    const attribute *one = &self->parts.list[part];
    for (int32_t j = one->first; j < one->first + one->count; j++)
        self->from->rows.is_left_out[j] = is_out && self->parts.owners[j] == part;
}

/* Those of about equal strength go together, or one would cover for the other. */
bool leaks_suspect(leak_screen *self)
{
    double strongest = 0;
    for (int32_t part = 0; part < self->parts.count; part++)
        strongest = fmax(strongest, self->strengths[part]);
    self->cut = fmax(strongest - 0.1, least_strength);
    for (int32_t part = 0; part < self->parts.count; part++)
        if (self->strengths[part] >= self->cut)
            set_left_out(self, part, true);
    return strongest >= least_strength;
}

/* The others also flag a few right labels, for which an honest attribute speaks up. So a leak must
 * do that far more often than it errs, or for more rows than are ever flagged wrongly, or for
 * several that the others are sure of and never against one. */
static bool is_leak(const leak_screen *self, testimony heard)
{
    const int64_t many = larger(self->count / 33, FEWEST_CLASS_ROWS);
    if (heard.for_suggestion == 0 && heard.for_surely_wrong_label >= 3)
        return true;
    return heard.for_label > 3 * heard.for_suggestion &&
           heard.for_label > smaller(2 * heard.contradicted, many);
}

leak_verdict leaks_judge(leak_screen *self, const verdicts *without)
{
    bool has_leak = false;
    bool has_honest = false;
    for (int32_t part = 0; part < self->parts.count; part++) {
        if (self->strengths[part] < self->cut)
            continue;
        const bool leaks = is_leak(self, hear(self, part, self->count, without));
        set_left_out(self, part, leaks);
        self->strengths[part] = 0;
        *(leaks ? &has_leak : &has_honest) = true;
    }
    return !has_leak ? NONE_LEAKS : has_honest ? SOME_LEAK : ALL_LEAK;
}
