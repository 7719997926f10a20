/* Finding the known word that a misspelt one is nearest to. */
#ifndef BILEVEL_FORMULA_SPELLING_H
#define BILEVEL_FORMULA_SPELLING_H

#include "formula/source.h"

/* Start with `typed` alone, and offer every known word. */
typedef struct guess {
    span typed;
    const char *nearest; /* NULL while none is near enough */
    int distance;
} guess;

void guess_offer(guess *so_far, const char *word);

/* Fails with `unknown KIND "typed"`, and the nearest word or else the advice. */
bl_status guess_refuse(const guess *made, source *in, const char *kind, const char *advice);

#endif
