/* report.html: one page that needs no other file. */
#ifndef CLI_REPORT_PAGE_H
#define CLI_REPORT_PAGE_H

#include "report/gallery.h"

typedef struct page {
    const char *title;
    const char *results_html;
    const char *settings_html;
    const gallery *charts;
    const run *runs;
    int run_count;
    bool is_diagnosed;
} page;

void page_write(const page *self, FILE *file);

#endif
