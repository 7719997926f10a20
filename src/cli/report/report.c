/* Gathers a command's results, and writes history.csv, the charts and report.html. */
#include "report/report.h"

#include "files/folder.h"
#include "files/output.h"
#include "processes/processes.h"
#include "report/markup.h"
#include "report/page.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>

/* HTML that grows in memory. */
typedef struct section {
    FILE *stream;
    char *html;
    size_t size;
} section;

struct report {
    const plan *settings;
    section results;
    section flags;
    run *runs;
    int count, warned_count;
    bool has_shown;
};

static void open_section(section *part)
{
    part->stream = or_exit(open_memstream(&part->html, &part->size));
}

report *report_create(const plan *settings)
{
    if (settings->out && !folder_create(settings->out))
        return NULL;
    static const char *const names[] = {"history.csv", "report.html"};
    for (size_t i = 0; settings->out && i < COUNT_OF(names); i++) {
        char *path = format_text("%s/%s", settings->out, names[i]);
        output_protect_inputs(path);
        free(path);
    }
    if (settings->out)
        signal(SIGPIPE, SIG_IGN); /* the files are still wanted when standard output is not */
    report *self = allocate(1, sizeof *self);
    self->settings = settings;
    open_section(&self->results);
    open_section(&self->flags);
    return self;
}

static void start_paragraph(report *self)
{
    if (self->has_shown)
        putchar('\n');
    self->has_shown = true;
}

void report_show_text(report *self, char *text)
{
    write_markup(self->results.stream, "<p>", text, "</p>\n");
    if (!self->settings->json) {
        start_paragraph(self);
        puts(text);
        fflush(stdout);
    }
    free(text);
}

void report_show_table(report *self, const table *figures)
{
    table_write_html(figures, self->results.stream);
    if (!self->settings->json) {
        start_paragraph(self);
        table_print(figures);
        fflush(stdout);
    }
}

void report_show_note(report *self, const char *text)
{
    write_markup(self->results.stream, "<p class='aside'>", text, "</p>\n");
    complain("note: %s", text);
}

FILE *report_page(report *self)
{
    return self->settings->out ? self->results.stream : NULL;
}

static void write_settings(report *self, const char *problem, const arguments *given,
                           bool with_defaults)
{
    FILE *file = self->flags.stream;
    write_markup(file, "<h3>", problem, "</h3>\n<dl>\n");
    for (int i = 0; flag_at(given, i); i++) {
        const char *name = flag_at(given, i);
        const char *text = argument(given, name);
        if (!text || !(with_defaults || argument_is_given(given, name)))
            continue;
        fputs(argument_is_given(given, name) ? "<div class='given'>" : "<div>", file);
        write_markup(file, "<dt>", name, "</dt>");
        write_markup(file, "<dd>", *text ? text : "true", "</dd></div>\n");
    }
    fputs("</dl>\n", file);
}

void report_add_settings(report *self, const char *problem, const arguments *given)
{
    write_settings(self, problem, given, true);
}

void report_add_given_settings(report *self, const char *problem, const arguments *given)
{
    write_settings(self, problem, given, false);
}

static bool has_warned(const report *self, const char *text)
{
    for (const run *earlier = self->runs; earlier < self->runs + self->warned_count; earlier++)
        if (text_list_find(&earlier->warnings, text) >= 0)
            return true;
    return false;
}

void report_warn(report *self)
{
    for (; self->warned_count < self->count; self->warned_count++) {
        const run *one = &self->runs[self->warned_count];
        for (int i = 0; i < one->warnings.count; i++)
            if (!has_warned(self, one->warnings.items[i]))
                complain("warning: %s: %s", one->label, one->warnings.items[i]);
    }
}

void report_add_run(report *self, const run *one)
{
    self->runs = grow_by_one(self->runs, (size_t)self->count, sizeof *self->runs);
    self->runs[self->count++] = *one;
}

static bool write_history(FILE *file, const void *content)
{
    const report *self = content;
    const bool has_seeds = self->settings->seeds > 1;
    fprintf(file, "problem,method,K,iteration,F,f,hypergradient_norm,seconds%s\n",
            has_seeds ? ",seed" : "");
    for (const run *one = self->runs; one < self->runs + self->count; one++)
        for (int64_t row = 0; row < one->history.count; row++) {
            write_csv_text(file, one->problem);
            fprintf(file, ",%s,%" PRId64, one->method, one->step_count);
            for (int column = 0; column < HISTORY_TRACKED; column++) {
                double number = history_at(&one->history, row, column);
                fputc(',', file);
                if (isfinite(number))
                    fprintf(file, "%.*g", column == HISTORY_SECONDS ? 6 : 17, number);
            }
            if (has_seeds)
                fprintf(file, ",%" PRId64, one->seed);
            fputc('\n', file);
        }
    return true;
}

static bool write_chart(FILE *file, const void *content)
{
    chart_write(content, file);
    return true;
}

static bool write_page(FILE *file, const void *content)
{
    page_write(content, file);
    return true;
}

static bool write_files(const report *self, const char *title)
{
    const char *folder = self->settings->out;
    gallery charts = gallery_create(self->runs, self->count);
    page whole = {title,      self->results.html, self->flags.html,        &charts,
                  self->runs, self->count,        self->settings->diagnose};
    bool written = folder_write(folder, "history.csv", write_history, self) &&
                   folder_write(folder, "report.html", write_page, &whole);
    for (int i = 0; written && i < charts.files.count; i++)
        written = folder_write(folder, charts.files.items[i], write_chart, &charts.charts[i]);
    if (written && !self->settings->quiet)
        complain("the report is in %s/report.html", folder);
    gallery_release(&charts);
    return written;
}

exit_status report_finish(report *self, const char *title)
{
    processes_end(STATUS_RESULT);
    fclose(self->results.stream);
    fclose(self->flags.stream);
    bool written = !self->settings->out || write_files(self, title);
    exit_status status = written ? STATUS_RESULT : STATUS_FAILED;
    for (int i = 0; i < self->count; i++) {
        status = run_exit_status(&self->runs[i], status);
        run_release(&self->runs[i]);
    }
    free(self->results.html);
    free(self->flags.html);
    free(self->runs);
    free(self);
    return status;
}
