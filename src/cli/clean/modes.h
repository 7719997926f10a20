/* The things that `bilevel clean` does. */
#ifndef CLI_CLEAN_MODES_H
#define CLI_CLEAN_MODES_H

#include "run/plan.h"

/* With --data: changes some labels of an IDX folder, and scores how well each method finds them. */
exit_status run_experiment(const plan *settings);

/* With --train: each lists the rows whose labels seem wrong, by the library's audit, or by the
 * models that hyper-cleaning trains. */
exit_status audit_own_data(const plan *settings);
exit_status clean_own_data(const plan *settings);

#endif
