/* The methods: for each, its word in the option "method" and its rules. */
#ifndef BILEVEL_SOLVERS_METHODS_LIST_H
#define BILEVEL_SOLVERS_METHODS_LIST_H

#include "solvers/methods/method.h"

#define METHODS(ROW)                 \
    ROW("rhg", method_rhg)           \
    ROW("trhg", method_trhg)         \
    ROW("bda", method_bda)           \
    ROW("cg", method_cg)             \
    ROW("neumann", method_neumann)   \
    ROW("maml", method_maml)         \
    ROW("fomaml", method_fomaml)     \
    ROW("meta-sgd", method_meta_sgd) \
    ROW("reptile", method_reptile)   \
    ROW("auto", method_auto)         \
    ROW("soba", method_soba)         \
    ROW("saba", method_saba)         \
    ROW("bamm", method_bamm)         \
    ROW("f2sa", method_f2sa)

const named_method *method_of(const options *settings);

/* The option's value for a word, or -1. */
int method_index(const char *name);

/* The options that methods define, each once, by index from 0; NULL past the last. */
const option_def *methods_option(int index);

#endif
