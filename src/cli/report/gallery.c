/* Turns the runs' histories into charts, in which each run keeps one look. */
#include "report/gallery.h"

#include <math.h>
#include <stdlib.h>

/* The runs that repeat the first with other seeds follow it. */
static int count_repeats(const run *first, const run *end)
{
    int count = 1;
    while (first + count < end && first[count].repeat > 0)
        count++;
    return count;
}

/* A run that ended sooner stays at its last row. */
static spread spread_at(const run *repeats, int count, int64_t row, int column)
{
    double *numbers = allocate((size_t)count, sizeof *numbers);
    for (int i = 0; i < count; i++) {
        const history *figures = &repeats[i].history;
        const int64_t last = figures->count - 1;
        numbers[i] = last < 0 ? NAN : history_at(figures, row < last ? row : last, column);
    }
    const spread found = spread_of(numbers, count);
    free(numbers);
    return found;
}

static void trace(curve *line, const run *repeats, int count, int column, bool is_over_time)
{
    for (int i = 0; i < count; i++)
        line->count =
            repeats[i].history.count > line->count ? repeats[i].history.count : line->count;
    line->points = allocate((size_t)line->count, sizeof *line->points);
    for (int64_t row = 0; row < line->count; row++)
        line->points[row] =
            (chart_point){is_over_time ? spread_at(repeats, count, row, HISTORY_SECONDS).median
                                       : spread_at(repeats, count, row, HISTORY_ITERATION).most,
                          spread_at(repeats, count, row, column)};
}

/* The colour tells the method, and the dashes the problem and K. A tracked figure is found by its
 * name, and only some of the runs may have it. */
static void add_chart(gallery *self, char *file, chart made, history_column column, const run *runs,
                      int count)
{
    text_list methods = {0};
    text_list variants = {0};
    made.curves = allocate((size_t)count, sizeof *made.curves);
    for (const run *one = runs; one < runs + count; one += count_repeats(one, runs + count)) {
        char *variant = format_text("%s %s", one->steps, one->problem);
        curve line = {.label = one->label,
                      .colour = text_list_intern(&methods, one->method),
                      .dashes = text_list_intern(&variants, variant)};
        free(variant);
        const text_list *names = &one->history.tracked->names;
        const int offset = column == HISTORY_TRACKED ? text_list_find(names, made.quantity) : 0;
        if (offset < 0)
            continue;
        trace(&line, one, count_repeats(one, runs + count), (int)column + offset,
              made.is_over_time);
        made.curves[made.count++] = line;
    }
    text_list_release(&methods);
    text_list_release(&variants);
    self->charts = grow_by_one(self->charts, (size_t)self->files.count, sizeof *self->charts);
    self->charts[self->files.count] = made;
    text_list_add(&self->files, file);
}

gallery gallery_create(const run *runs, int count)
{
    static const struct {
        const char *file;
        chart chart;
        history_column column;
    } common[] = {
        {"upper", {.quantity = "upper objective F"}, HISTORY_UPPER},
        {"upper-time", {.quantity = "upper objective F", .is_over_time = true}, HISTORY_UPPER},
        {"lower", {.quantity = "lower objective f"}, HISTORY_LOWER},
        {"hypergradient",
         {.quantity = "norm of the hypergradient", .logarithmic = true},
         HISTORY_GRADIENT_NORM},
    };
    gallery self = {0};
    for (const run *one = runs; one < runs + count; one++)
        for (int j = 0; j < one->history.tracked->names.count; j++)
            text_list_intern(&self.tracked, one->history.tracked->names.items[j]);

    /* Files are numbered, because users' names need not suit a file system. */
    const char *timed = count > 0 ? runs->history.tracked->timed_file : NULL;
    for (int i = 0; i < self.tracked.count; i++)
        add_chart(&self, timed ? format_text("%s", timed) : format_text("value%d.svg", i),
                  (chart){.quantity = self.tracked.items[i], .is_over_time = timed != NULL},
                  HISTORY_TRACKED, runs, count);
    for (size_t i = 0; i < COUNT_OF(common); i++)
        add_chart(&self, format_text("%s.svg", common[i].file), common[i].chart, common[i].column,
                  runs, count);
    return self;
}

void gallery_release(gallery *self)
{
    for (int i = 0; i < self->files.count; i++) {
        for (int j = 0; j < self->charts[i].count; j++)
            free(self->charts[i].curves[j].points);
        free(self->charts[i].curves);
    }
    free(self->charts);
    text_list_release(&self->files);
    text_list_release(&self->tracked);
}
