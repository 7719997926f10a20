/* The leader's convex kinks, such as those of a sum of absolute values, as variables above them. */
#ifndef BILEVEL_SOLVERS_COMPLEMENTARITY_UPPER_KINKS_H
#define BILEVEL_SOLVERS_COMPLEMENTARITY_UPPER_KINKS_H

#include "solvers/problem/model.h"

enum {
    ROLES_OF_LEADER = ROLE_UPPER | ROLE_LOWER | ROLE_MULTIPLIER | ROLE_STATE
};

/* It starts as zeros. */
typedef struct upper_form {
    bl_value objective;
    value_array slacks; /* of the upper constraints, and then of the kinks' branches */
    variables heights;  /* of the kinks */
} upper_form;

/* Kinks stay where F is not convex, or a constraint not concave. Free it even when this fails. */
bl_status upper_form_build(upper_form *made, model *of);
void upper_form_free(upper_form *made);

#endif
