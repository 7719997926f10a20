/* Turns the runs' histories into charts, in which each run keeps one look. */
#include "report/gallery.h"

#include <inttypes.h>
#include <stdlib.h>

/* The colour tells the method, and the dashes the problem and K. */
static curve *style_curves(const run *runs, int count)
{
    curve *curves = allocate((size_t)count, sizeof *curves);
    text_list methods = {0};
    text_list variants = {0};
    for (int i = 0; i < count; i++) {
        char *variant = format_text("%s %s", runs[i].steps, runs[i].problem);
        curves[i] = (curve){
            .label = runs[i].label,
            .history = &runs[i].history,
            .colour = text_list_intern(&methods, runs[i].method),
            .dashes = text_list_intern(&variants, variant),
        };
        free(variant);
    }
    text_list_release(&methods);
    text_list_release(&variants);
    return curves;
}

/* A tracked figure is found by its name, and only some of the runs may have it. */
static void add_chart(gallery *self, char *file, chart made, history_column column,
                      const curve *styled, int count)
{
    made.curves = allocate((size_t)count, sizeof *made.curves);
    for (int i = 0; i < count; i++) {
        const text_list *names = &styled[i].history->tracked->names;
        int offset = column == HISTORY_TRACKED ? text_list_find(names, made.quantity) : 0;
        if (offset < 0)
            continue;
        made.curves[made.count] = styled[i];
        made.curves[made.count++].column = (int)column + offset;
    }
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
        {"lower", {.quantity = "lower objective f"}, HISTORY_LOWER},
        {"hypergradient",
         {.quantity = "norm of the hypergradient", .logarithmic = true},
         HISTORY_GRADIENT_NORM},
    };
    gallery self = {0};
    for (int i = 0; i < count; i++) {
        const text_list *names = &runs[i].history.tracked->names;
        for (int j = 0; j < names->count; j++)
            text_list_intern(&self.tracked, names->items[j]);
    }

    curve *styled = style_curves(runs, count);
    /* Files are numbered, because users' names need not suit a file system. */
    for (int i = 0; i < self.tracked.count; i++)
        add_chart(&self, format_text("value%d.svg", i), (chart){.quantity = self.tracked.items[i]},
                  HISTORY_TRACKED, styled, count);
    for (size_t i = 0; i < COUNT_OF(common); i++)
        add_chart(&self, format_text("%s.svg", common[i].file), common[i].chart, common[i].column,
                  styled, count);
    free(styled);
    return self;
}

void gallery_release(gallery *self)
{
    for (int i = 0; i < self->files.count; i++)
        free(self->charts[i].curves);
    free(self->charts);
    text_list_release(&self->files);
    text_list_release(&self->tracked);
}
