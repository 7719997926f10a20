/* Reads a model as a programme with complementarity constraints, with exact coefficients. */
#ifndef BILEVEL_SOLVERS_COMPLEMENTARITY_READER_H
#define BILEVEL_SOLVERS_COMPLEMENTARITY_READER_H

#include "solvers/complementarity/lpcc.h"
#include "solvers/complementarity/upper_kinks.h"

/* What the structure pass tells of a model. */
typedef struct lpcc_form {
    const char *why_not; /* it has no such form, as a clause; or NULL */
    bool is_upper_quadratic, is_upper_convex;
} lpcc_form;

/* The follower is still to be shown convex. */
bl_status find_lpcc_form(model *of, lpcc_form *form);

/* It starts as zeros, and must last as long as the model's probes and the programme. */
typedef struct lpcc_reader {
    model *model;
    upper_form upper;
    variables x_direction, price_direction, height_direction;
    bl_value quadratic; /* F, if it is one */
    double constant;    /* of that, which the programme leaves out */
} lpcc_reader;

void reader_free(lpcc_reader *self);

/* x lies within these bounds. It moves the model's x. Free the programme even when this fails. */
bl_status read_lpcc(lpcc_reader *self, model *of, const double *low, const double *high,
                    lpcc *made);

#endif
