/* Square brackets in expressions: lists that make arrays, and subscripts that take parts. */
#ifndef BILEVEL_FORMULA_ARRAYS_H
#define BILEVEL_FORMULA_ARRAYS_H

#include "formula/parser.h"

/* Stacks the items along a new first axis, and leaves the result in the first of them. */
bl_status join_list(parser *p, const char *at, int32_t count, operand *items);

/* One subscript: an index, or a range either of whose ends may be NULL. */
typedef struct subscript {
    const operand *begin, *end;
    bool is_range;
    int axis;
    span whole; /* the text of the array, for messages */
    const char *at;
} subscript;

/* Replaces the array by its part. An index removes the axis, and a range keeps it. */
bl_status take_part(parser *p, const subscript *part, operand *array);

bl_status read_axis(parser *p, const operand *written, int *axis);

/* reshape(a, 2, 3) or reshape(a, [2, 3]); and concat(a, b, ...), perhaps with an axis at the end.
 */
bl_status reshape_array(parser *p, int32_t count, operand *arguments, bl_value *result);
bl_status concat_arrays(parser *p, int32_t count, operand *arguments, bl_value *result);

/* pad(a, before, after), perhaps with an axis at the end. */
bl_status pad_array(parser *p, int32_t count, operand *arguments, bl_value *result);

/* conv1d(signals, filters), perhaps with a stride and then a padding. Two vectors give a vector. */
bl_status convolve_arrays(parser *p, int32_t count, operand *arguments, bl_value *result);

#endif
