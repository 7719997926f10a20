/* A lower level that is a diagonal quadratic plus kinks of affine values, as one in their duals p:
 * w |a| is the largest p a for |p| <= w. Then y and a step of ascent are formulas in x and p. */
#ifndef BILEVEL_SOLVERS_DUAL_DUAL_FORM_H
#define BILEVEL_SOLVERS_DUAL_DUAL_FORM_H

#include "solvers/problem/model.h"

typedef enum kink_kind {
    KINK_ABS,
    KINK_RELU,
    KINK_PAIR, /* a hypot, which has two parts */
    KINK_ROWS  /* the norm of each row */
} kink_kind;

typedef struct kink {
    kink_kind kind;
    int32_t first_part;
    bl_value weight; /* in the shape of a part, or of its column */
} kink;

/* It starts as zeros. */
typedef struct dual_form {
    model *model;
    bool is_whole; /* the lower level has this form, if its Hessian proves diagonal */
    kink *kinks;
    int32_t kink_count, capacity;
    value_array parts;            /* the affine values, in y; p has their shapes */
    value_array slopes;           /* the gradient of the rest of f, in y */
    value_array diagonal, centre; /* of its Hessian, and its minimiser; like y */
} dual_form;

/* Free it even when this fails. */
bl_status dual_form_build(dual_form *made, model *of);
void dual_form_free(dual_form *made);

/* Each of these appends values, which it builds from a list like p. */

/* The y that minimises the Lagrangian. */
void push_response(const dual_form *form, const bl_value *p, value_array *y);

/* The parts at some y: the gradient of the dual. */
void push_parts(const dual_form *form, const value_array *y, value_array *parts);

/* The nearest allowed p. */
void push_projection(const dual_form *form, const bl_value *p, value_array *nearest);

/* The sum of the kinks, with their weights. */
bl_value total_of_kinks(const dual_form *form, const bl_value *parts);

#endif
