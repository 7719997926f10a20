/* Lays out the suspect rows. */
#include "clean/suspects_report.h"

#include "clean/thumbnail.h"
#include "report/histogram.h"
#include "report/markup.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CONFUSIONS = 10,
    MOST_MATRIX_CLASSES = 20,
    MOST_THUMBNAILS = 100
};

typedef struct confusion {
    int32_t label, suggested;
    int64_t rows;
} confusion;

static int32_t label_of(const findings *self, const suspect *one)
{
    return self->data->sets[TRAIN_SET].labels[one->row];
}

static const char *class_name(const findings *self, int32_t index)
{
    return self->data->classes.items[index];
}

static void show_rows(const findings *self, report *results, int64_t shown)
{
    table rows = {0};
    table_add_row(&rows, text_cell("row"));
    table_add_cell(&rows, text_cell("label"));
    table_add_cell(&rows, text_cell("weight"));
    table_add_cell(&rows, text_cell("suggested"));
    for (const suspect *one = self->rows; one < self->rows + shown; one++) {
        table_add_row(&rows, format_text("%" PRId32, one->row + 1));
        table_add_cell(&rows, text_cell(class_name(self, label_of(self, one))));
        table_add_cell(&rows, number_cell(one->weight, 2));
        table_add_cell(&rows, text_cell(class_name(self, one->suggested)));
    }
    report_show_table(results, &rows);
    table_release(&rows);
}

/* Lists each copy that has another label than the first of its family. */
static void show_disputes(const findings *self, report *results, int64_t shown)
{
    const int32_t *originals = bl_audit_originals(self->audit);
    const int32_t *labels = self->data->all.labels;
    const int64_t doubted = self->data->sets[TRAIN_SET].count;
    table rows = {0};
    table_add_row(&rows, text_cell("row"));
    table_add_cell(&rows, text_cell("label"));
    table_add_cell(&rows, text_cell("its copy"));
    table_add_cell(&rows, text_cell("the copy's label"));
    int64_t listed = 0;
    for (int64_t row = 0; row < doubted + self->data->sets[VALID_SET].count && listed < shown;
         row++) {
        const int32_t first = originals[row];
        if (labels[row] == labels[first] || first >= doubted)
            continue;
        table_add_row(&rows, format_text("%" PRId32, first + 1));
        table_add_cell(&rows, text_cell(class_name(self, labels[first])));
        table_add_cell(&rows, row < doubted
                                  ? format_text("%" PRId64, row + 1)
                                  : format_text("%" PRId64 " of --valid", row - doubted + 1));
        table_add_cell(&rows, text_cell(class_name(self, labels[row])));
        listed++;
    }
    if (listed) {
        report_show_text(results, format_text("Copies whose labels disagree:"));
        report_show_table(results, &rows);
    }
    table_release(&rows);
}

static void write_weights(const findings *self, FILE *page)
{
    histogram weights = {.quantity = "weight; rows under 0.5 are flagged"};
    for (int64_t i = 0; i < self->data->sets[TRAIN_SET].count; i++)
        histogram_add(&weights, self->rows[i].weight);
    fputs("<h3>Weights</h3>\n", page);
    histogram_write(&weights, page);
}

static int by_classes(const void *a, const void *b)
{
    const confusion *first = a;
    const confusion *second = b;
    return first->label != second->label ? first->label - second->label
                                         : first->suggested - second->suggested;
}

static int by_rows(const void *a, const void *b)
{
    const int64_t gap = ((const confusion *)b)->rows - ((const confusion *)a)->rows;
    return gap ? (gap > 0) - (gap < 0) : by_classes(a, b);
}

/* Returns how many kinds there are; `kinds` has room for one for each flagged row. */
static size_t count_confusions(const findings *self, confusion *kinds)
{
    const size_t flagged = (size_t)self->flagged;
    for (size_t i = 0; i < flagged; i++)
        kinds[i] = (confusion){label_of(self, &self->rows[i]), self->rows[i].suggested, 1};
    qsort(kinds, flagged, sizeof *kinds, by_classes);
    size_t count = 0;
    for (size_t i = 0; i < flagged; i++)
        if (count > 0 && by_classes(&kinds[count - 1], &kinds[i]) == 0)
            kinds[count - 1].rows++;
        else
            kinds[count++] = kinds[i];
    qsort(kinds, count, sizeof *kinds, by_rows);
    return count;
}

static void write_confusions(const findings *self, FILE *page)
{
    confusion *kinds = allocate((size_t)self->flagged, sizeof *kinds);
    const size_t count = count_confusions(self, kinds);
    table rows = {0};
    table_add_row(&rows, text_cell("label"));
    table_add_cell(&rows, text_cell("suggested"));
    table_add_cell(&rows, text_cell("flagged rows"));
    for (size_t i = 0; i < count && i < MOST_CONFUSIONS; i++) {
        table_add_row(&rows, text_cell(class_name(self, kinds[i].label)));
        table_add_cell(&rows, text_cell(class_name(self, kinds[i].suggested)));
        table_add_cell(&rows, format_text("%" PRId64, kinds[i].rows));
    }
    fputs("<h3>The commonest confusions</h3>\n", page);
    table_write_html(&rows, page);
    table_release(&rows);
    free(kinds);
}

static void write_matrix(const findings *self, FILE *page)
{
    const examples *train = &self->data->sets[TRAIN_SET];
    confusion *sizes = allocate((size_t)train->classes, sizeof *sizes);
    for (int32_t c = 0; c < train->classes; c++)
        sizes[c].label = c;
    for (int64_t row = 0; row < train->count; row++)
        sizes[train->labels[row]].rows++;
    const size_t count =
        train->classes < MOST_MATRIX_CLASSES ? (size_t)train->classes : MOST_MATRIX_CLASSES;
    qsort(sizes, (size_t)train->classes, sizeof *sizes, by_rows);
    qsort(sizes, count, sizeof *sizes, by_classes);

    table shares = {0};
    table_add_row(&shares, text_cell("truly \\ labelled"));
    for (size_t j = 0; j < count; j++)
        table_add_cell(&shares, text_cell(class_name(self, sizes[j].label)));
    for (size_t i = 0; i < count; i++) {
        table_add_row(&shares, text_cell(class_name(self, sizes[i].label)));
        for (size_t j = 0; j < count; j++)
            table_add_cell(&shares,
                           format_text("%.1f", 100 * bl_audit_confusion(self->audit, sizes[i].label,
                                                                        sizes[j].label)));
    }
    fprintf(
        page,
        "<h3>Which class is mistaken for which</h3>\n<p class='aside'>The estimated percentage of "
        "each class's rows that get each label%s.</p>\n",
        count < (size_t)train->classes ? ", for the largest classes" : "");
    table_write_html(&shares, page);
    table_release(&shares);
    free(sizes);
}

static void write_images(const findings *self, FILE *page)
{
    fputs("<h3>The most suspect images</h3>\n<div class='images'>\n", page);
    for (int64_t i = 0; i < self->flagged && i < MOST_THUMBNAILS; i++) {
        const suspect *one = &self->rows[i];
        fputs("<figure>", page);
        thumbnail_write(self->data, one->row, page);
        fprintf(page, "<figcaption>row %" PRId32, one->row + 1);
        write_markup(page, "<br>", class_name(self, label_of(self, one)), " → ");
        write_markup(page, "", class_name(self, one->suggested), "</figcaption></figure>\n");
    }
    fputs("</div>\n", page);
}

void findings_show(const findings *self, report *results, const char *run_label, int64_t shown)
{
    const int64_t rows = self->data->sets[TRAIN_SET].count;
    const int64_t flagged = self->flagged;
    const bool has_model = strcmp(bl_audit_model(self->audit), "none") != 0;
    const int64_t ranked = has_model ? rows : flagged;
    const int64_t asked = shown;
    shown = shown < ranked ? shown : ranked;
    for (int i = 0; bl_audit_note(self->audit, i); i++)
        if (i == 0 && has_model)
            report_show_text(results, format_text("%s", bl_audit_note(self->audit, i)));
        else
            report_show_note(results, bl_audit_note(self->audit, i));
    report_show_text(results,
                     format_text("%s flags %" PRId64 " of %" PRId64 " rows (%.1f%%).%s", run_label,
                                 flagged, rows, 100 * (double)flagged / (double)rows,
                                 shown ? " The most suspect:" : ""));
    if (shown)
        show_rows(self, results, shown);
    show_disputes(self, results, asked);

    FILE *page = report_page(results);
    if (page)
        write_weights(self, page);
    if (page && !isnan(bl_audit_confusion(self->audit, 0, 0)))
        write_matrix(self, page);
    if (page && flagged)
        write_confusions(self, page);
    if (page && flagged && self->data->image.height)
        write_images(self, page);
}
