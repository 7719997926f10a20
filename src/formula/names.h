/* The names that a text defines, in a hash table. */
#ifndef BILEVEL_FORMULA_NAMES_H
#define BILEVEL_FORMULA_NAMES_H

#include "formula/operand.h"
#include "formula/source.h"

typedef struct definition {
    char *name; /* NULL in an empty slot */
    operand meaning;
} definition;

/* All zeros is an empty table. */
typedef struct name_table {
    definition *slots;
    int32_t slot_count, count;
} name_table;

void names_release(name_table *names);

/* NULL when the name is not defined. The result lives until the next names_add. */
const operand *names_find(const name_table *names, span name);

/* Defines a new name. False when memory runs out. */
bool names_add(name_table *names, span name, const operand *meaning);

#endif
