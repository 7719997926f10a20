/* What an expression stands for: a value of the graph, and what the text alone tells of it. */
#ifndef BILEVEL_FORMULA_OPERAND_H
#define BILEVEL_FORMULA_OPERAND_H

#include "core/shape.h"

/* An array of numbers written out in the text. */
typedef struct literal {
    struct literal *older; /* the parser frees them all through this chain */
    shape shape;
    double numbers[];
} literal;

enum {
    USES_X = 1,
    USES_Y = 2
};

/* Numbers and literals stay out of the graph until an op needs them, so that a large matrix costs
 * one node. Their `value` is BL_NONE until then. */
typedef struct operand {
    bl_value value;
    double number;          /* of a scalar that the text fixes, and otherwise NaN */
    const literal *literal; /* of an array that the text fixes, and otherwise NULL */
    const char *at;         /* where the expression starts */
    int32_t term;           /* as a weighted sum of penalties (see penalty.h), and otherwise 0 */
    uint8_t uses;
    bool is_axis;  /* an argument that follows "axis=" */
    bool is_lower; /* a whole lower variable */
} operand;

#endif
