/* Shows a run's suspect rows: on the terminal, in the report and as weights.csv. */
#ifndef CLI_CLEAN_SUSPECTS_REPORT_H
#define CLI_CLEAN_SUSPECTS_REPORT_H

#include "clean/suspects.h"
#include "data/dataset.h"
#include "report/report.h"

typedef struct findings {
    const dataset *data;
    suspect_list list;
} findings;

/* Shows the first `shown` rows, and adds the histogram, confusions and images to the page. */
void findings_show(const findings *self, report *results, const char *run_label, int64_t shown);

/* A file_writer, whose content is the findings. */
void findings_write_csv(FILE *file, const void *content);

#endif
