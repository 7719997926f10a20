/* Puts rows into a form that is easier to solve, going by their values at seeded points. */
#ifndef BILEVEL_SOLVERS_SEARCH_PRESOLVE_H
#define BILEVEL_SOLVERS_SEARCH_PRESOLVE_H

#include "solvers/search/rows.h"

bl_status presolve(dense_rows *rows);

#endif
