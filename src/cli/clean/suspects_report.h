/* Shows a run's suspect rows, on the terminal and in the report. */
#ifndef CLI_CLEAN_SUSPECTS_REPORT_H
#define CLI_CLEAN_SUSPECTS_REPORT_H

#include "clean/suspects.h"
#include "report/report.h"

/* Shows the first `shown` rows, and adds the histogram, confusions and images to the page. */
void findings_show(const findings *self, report *results, const char *run_label, int64_t shown);

#endif
