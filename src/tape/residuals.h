/* What a frame holds, for the tape and for scans. */
#ifndef BILEVEL_TAPE_RESIDUALS_H
#define BILEVEL_TAPE_RESIDUALS_H

#include "graph/values.h"

/* `is_given` marks what an adjoint could read: all that its step computes, and what `is_free` marks
 * as being there anyway. This unmarks what the adjoint's `outputs` had better compute again. */
bl_status choose_residuals(bl_graph *graph, value_list outputs, const bool *is_free,
                           bool *is_given);

#endif
