/* Independent blocks: of y for the lower level, and of z = (x, y) for the whole problem. */
#ifndef BILEVEL_SOLVERS_PROBLEM_BLOCKS_H
#define BILEVEL_SOLVERS_PROBLEM_BLOCKS_H

#include "structure/structure.h"

#include <bilevel/problem.h>

struct model;

/* Finds them when first asked. */
bl_status blocks_of(struct model *of, bl_level level, const split **blocks);

/* Each block's share of an objective at the model's x and y, up to a constant. */
bl_status block_values(struct model *of, bl_level level, bl_value objective, double *values);

/* Of two points that meet a level's constraints, leaves the better of each block in `best`, and the
 * other in `rival`. They are a y at the model's x for the lower level, and else a z. A block must
 * gain more than `margin`; of two distant responses that are as good, F decides. */
bl_status take_better_blocks(struct model *of, bl_level level, double margin, double *best,
                             double *rival, bool *has_gained);

#endif
