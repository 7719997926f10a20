/* Setting a solver's options by name. */
#ifndef BILEVEL_SOLVERS_API_OPTION_TABLE_H
#define BILEVEL_SOLVERS_API_OPTION_TABLE_H

#include "solvers/methods/list.h"

/* What a change to an option puts out of date; each includes those before it. */
typedef enum option_reach {
    REACH_NOTHING,
    REACH_WORKSPACES,
    REACH_OPTIMIZER,
    REACH_RESULTS,
    REACH_PROGRAMS
} option_reach;

options options_default(void);

/* Sets `reach` to REACH_NOTHING when the value is refused or unchanged. */
bl_status options_set(options *all, const char *name, const char *text, option_reach *reach,
                      fault *failure);

#endif
