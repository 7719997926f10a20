/* What --resume takes from the checkpoints in --out: all that the command line leaves unsaid. */
#ifndef CLI_RUN_RESUME_H
#define CLI_RUN_RESUME_H

#include "command.h"

/* Sets the methods, K, and each flag that all their checkpoints agree on and that is no default of
 * theirs. Returns how many there are. `problem_number` is that of a run_request. */
int resume_fill_in(arguments *given, int problem_number);

/* A copy of the flags for one method: with its own defaults, and then its own checkpoints' flags.
 */
arguments *flags_for_method(const arguments *given, const char *method, int problem_number);

#endif
