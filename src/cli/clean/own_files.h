/* The files that --train, --valid and --test name. */
#ifndef CLI_CLEAN_OWN_FILES_H
#define CLI_CLEAN_OWN_FILES_H

#include "command.h"
#include "data/dataset.h"

/* Notes them as inputs. These two complain and return false at a fault. */
bool own_files_request(const arguments *given, dataset_request *request);

/* Release the data set either way. */
bool own_files_read(const dataset_request *request, dataset *data);

/* Their sizes, for free(). */
char *own_files_heading(const dataset *data);

#endif
