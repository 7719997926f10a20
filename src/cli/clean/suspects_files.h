/* Writes a run's verdicts: as weights.csv, and beside the user's own columns as verdicts.csv. */
#ifndef CLI_CLEAN_SUSPECTS_FILES_H
#define CLI_CLEAN_SUSPECTS_FILES_H

#include "clean/suspects.h"

/* Should a run fail, an earlier one's files must not pass for its own. */
void findings_set_aside(const char *folder);

/* Complains and returns false at a failure. */
bool findings_write(const findings *self, const char *folder);

#endif
