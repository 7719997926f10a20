/* Forward mode: a recurrence that carries its own derivative along one direction, with no replay.
 */
#ifndef BILEVEL_TAPE_TANGENTS_H
#define BILEVEL_TAPE_TANGENTS_H

#include "tape/stages.h"

/* Builds it from a direction for each parameter. Its state and its reports open with the
 * original's, and its last report is the objective's slope. Free it even when this fails. */
bl_status recurrence_with_tangents(recurrence *made, bl_graph *graph, const recurrence *loop,
                                   value_list directions);

#endif
