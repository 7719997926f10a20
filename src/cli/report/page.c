/* Lays out the report's page: results, curves, diagnosis and settings. */
#include "report/page.h"

#include "report/markup.h"
#include "report/table.h"

static const char style[] =
    "body { font: 15px/1.5 system-ui, sans-serif; color: #24292f; background: #f5f6f8;\n"
    "  max-width: 1040px; margin: 0 auto; padding: 24px; overflow-wrap: anywhere }\n"
    "h1 { margin: 0 }\n"
    "h2 { margin: 32px 0 12px; font-size: 20px }\n"
    "h3 { margin: 16px 0 4px; font-size: 15px }\n"
    "section, svg { background: #fff; border: 1px solid #dde1e6; border-radius: 8px }\n"
    "section { padding: 4px 20px; overflow-x: auto }\n"
    "p { white-space: pre-line }\n"
    "table { border-collapse: collapse; margin: 12px 0; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: 3px 0 3px 28px; text-align: right; white-space: pre }\n"
    "th { padding-left: 0; text-align: left; font-weight: normal; color: #57606a }\n"
    "tr + tr { border-top: 1px solid #eceef1 }\n"
    ".header > * { font-weight: 600; color: inherit; border-bottom: 2px solid #c9ced4 }\n"
    ".charts { display: grid; gap: 12px;\n"
    "  grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)) }\n"
    "svg { width: 100%; height: auto; box-sizing: border-box }\n"
    "ul { margin: 4px 0 16px; padding-left: 20px }\n"
    ".alert { margin: 6px 0; padding: 6px 12px; background: #fff4e0;\n"
    "  border-left: 4px solid #d55e00 }\n"
    "dl { columns: 210px; column-gap: 32px; margin: 4px 0 16px; color: #57606a }\n"
    "dl div { display: flex; justify-content: space-between; gap: 12px; break-inside: avoid }\n"
    "dt { white-space: nowrap }\n"
    "dd { margin: 0 }\n"
    ".given { font-weight: 600; color: #24292f }\n"
    ".images { display: flex; flex-wrap: wrap; gap: 12px; margin-bottom: 16px }\n"
    "figure { width: 84px; margin: 0; font-size: 12px; text-align: center }\n"
    "figure img { width: 100%; image-rendering: pixelated }\n"
    ".aside { color: #57606a }\n";

static void write_figures(const page *self, FILE *file)
{
    static const struct {
        const char *title;
        bl_stat stat;
    } columns[] = {
        {"gradient at y_K", BL_STAT_LOWER_RESIDUAL},
        {"y_K to a solution", BL_STAT_LOWER_DISTANCE},
        {"F at 2K − F at K", BL_STAT_UPPER_CHANGE},
        {"BDA's bias, alpha_K", BL_STAT_ALPHA},
    };
    table figures = {0};
    table_add_row(&figures, text_cell("run"));
    table_add_cell(&figures, text_cell("solutions"));
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_cell(&figures, text_cell(columns[i].title));
    for (const run *one = self->runs; one < self->runs + self->run_count; one++) {
        table_add_row(&figures, text_cell(one->label));
        table_add_cell(&figures, text_cell(run_solutions(one)));
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            table_add_cell(&figures, number_cell(one->stats[columns[i].stat], 3));
    }
    fputs("<p class='aside'>Local, numerical tests of the lower level at each run's final x.</p>\n",
          file);
    table_write_html(&figures, file);
    table_release(&figures);
}

static void write_findings(const run *one, FILE *file)
{
    if (!one->failure && one->warnings.count == 0 && one->notes.count == 0)
        return;
    write_markup(file, "<h3>", one->label, "</h3>\n");
    if (one->failure)
        write_markup(file, "<p class='alert'><b>Failed.</b> ", one->failure, "</p>\n");
    for (int i = 0; i < one->warnings.count; i++)
        write_markup(file, "<p class='alert'><b>Warning.</b> ", one->warnings.items[i], "</p>\n");
    fputs("<ul>\n", file);
    for (int i = 0; i < one->notes.count; i++)
        write_markup(file, "<li>", one->notes.items[i], "</li>\n");
    fputs("</ul>\n", file);
}

static void write_curves(const page *self, FILE *file)
{
    fputs("<h2>Curves</h2>\n<div class='charts'>\n", file);
    for (int i = 0; i < self->charts->files.count; i++)
        chart_write(&self->charts->charts[i], file);
    fputs("</div>\n", file);
}

void page_write(const page *self, FILE *file)
{
    fputs("<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
          "<meta name='viewport' content='width=device-width, initial-scale=1'>\n",
          file);
    write_markup(file, "<title>", self->title, "</title>\n");
    fprintf(file, "<style>\n%s</style>\n", style);
    write_markup(file, "<h1>", self->title, "</h1>\n");
    fprintf(file, "<h2>Results</h2>\n<section>\n%s</section>\n", self->results_html);

    bool has_curves = false;
    for (int i = 0; i < self->run_count; i++)
        has_curves |= self->runs[i].history.count > 1;
    if (has_curves)
        write_curves(self, file);

    fputs("<h2>Diagnosis</h2>\n<section>\n", file);
    if (self->is_diagnosed)
        write_figures(self, file);
    else if (has_curves)
        fputs("<p class='aside'>Left out; --diagnose on tests the lower level.</p>\n", file);
    for (int i = 0; i < self->run_count; i++)
        write_findings(&self->runs[i], file);

    fprintf(file,
            "</section>\n<h2>Settings</h2>\n<section>\n"
            "<p class='aside'>libbilevel %s. Settings in bold were given, and the others are "
            "defaults.</p>\n%s</section>\n</html>\n",
            bl_version(), self->settings_html);
}
