/* The two things that `bilevel clean` does. */
#ifndef CLI_CLEAN_MODES_H
#define CLI_CLEAN_MODES_H

#include "run/plan.h"

/* With --data: changes some labels of an IDX folder, and scores how well each method finds them. */
exit_status run_experiment(const plan *settings);

/* With --train and --valid: lists the training rows whose labels seem wrong. */
exit_status clean_own_data(const plan *settings);

#endif
