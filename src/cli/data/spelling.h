/* What the text of a cell or a name means, however it is spelled. */
#ifndef CLI_DATA_SPELLING_H
#define CLI_DATA_SPELLING_H

#include <stdbool.h>

/* A missing cell is neither. */
bool is_number(const char *text);
bool is_text(const char *text);

/* The text in lower case and in one Unicode form, for free(). */
char *fold_case(const char *text);

/* The same with spaces, dots and hyphens as underscores, so that spellings of a name agree. */
char *fold_name(const char *name);

/* The names of the columns that `bilevel clean` adds to a table, and a test for them. */
extern const char *const verdict_columns[3];
bool names_a_verdict(const char *name);

#endif
