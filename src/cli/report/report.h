/* A command's results: shown on standard output as they come, and written to --out at the end. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "report/table.h"
#include "run/run.h"

typedef struct report report;

/* Creates the plan's folder, if it has one, so that a slip shows before the runs. Complains and
 * returns NULL on failure. The plan must outlive the report. */
report *report_create(const plan *settings);

/* Add to the page's results, and print unless the plan asks for JSON. The text is taken over. */
void report_show_text(report *self, char *text);
void report_show_table(report *self, const table *figures);

/* Adds to the page's results, and prints on standard error even with JSON. */
void report_show_note(report *self, const char *text);

/* The page's results, for HTML that the terminal cannot show; NULL when there will be no page. */
FILE *report_page(report *self);

/* Adds the flags that apply to one problem to the page's settings, or only those given. */
void report_add_settings(report *self, const char *problem, const arguments *given);
void report_add_given_settings(report *self, const char *problem, const arguments *given);

/* Takes over what the run owns, which stays readable until the report is finished. */
void report_add_run(report *self, const run *one);

/* Ends the work that the processes share, writes the files, destroys the report, and returns the
 * exit status that its runs call for. */
exit_status report_finish(report *self, const char *title);

/* Prints the warnings of the runs added since the last call, but none that was printed before. */
void report_warn(report *self);

#endif
