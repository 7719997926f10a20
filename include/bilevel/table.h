/* Turning a table's cells into features and classes, by the rules of docs/data-files.md. */
#ifndef BILEVEL_TABLE_H
#define BILEVEL_TABLE_H

#include <bilevel/status.h>

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bl_cell_kind {
    BL_CELL_NUMBER = 0,
    BL_CELL_DOUBTFUL = 1, /* such as "1,234", whose mark may also group thousands */
    BL_CELL_TEXT = 2,
    BL_CELL_MISSING = 3 /* empty, "NA", "null", "?" and their like */
} bl_cell_kind;

/* Reads UTF-8 text as a number with either decimal mark, grouped thousands, a currency or a percent
 * sign; other text gives NaN. `*mark` is the column's decimal mark, '.' or ',', which settles a
 * doubtful number. If it is 0, it becomes the mark that the text shows, and a doubtful number is
 * read as if its mark were the decimal one. */
bl_cell_kind bl_read_cell(const char *text, char *mark, double *number);

/* Surveys every row, settles what each column is, and then encodes the rows. It keeps no row, and
 * nothing that it decides depends on their order. One thread at a time may use a table. */
typedef struct bl_table bl_table;

/* The names are copied, and may be NULL. Returns NULL when memory runs out. */
bl_table *bl_table_create(int64_t columns, const char *const *names);
void bl_table_destroy(bl_table *table);

/* The message of the last failure, valid until the next call on the table. It leaves the place to
 * the caller: the cell's index among those of the call, which is -1 if no cell is at fault. */
const char *bl_table_error(const bl_table *table);
int64_t bl_table_error_cell(const bl_table *table);

/* Only the first two give features. */
typedef enum bl_column_role {
    BL_COLUMN_NUMBERS = 0,
    BL_COLUMN_CATEGORIES = 1,
    BL_COLUMN_IGNORED = 2,
    BL_COLUMN_INDEX = 3,
    BL_COLUMN_IDENTIFIERS = 4,
    BL_COLUMN_FREE_TEXT = 5,
    BL_COLUMN_MIXED = 6,
    BL_COLUMN_VERDICTS = 7, /* of an earlier audit */
    BL_COLUMN_EMPTY = 8
} bl_column_role;

/* Declares a column to be BL_COLUMN_IGNORED, or before the survey BL_COLUMN_CATEGORIES. */
bl_status bl_table_set_role(bl_table *table, int64_t column, bl_column_role role);
bl_column_role bl_table_role(const bl_table *table, int64_t column);

/* Cells come as `rows` rows of `count` columns from `first` on. A cell is its number, or where that
 * is NaN its text, or else missing. Either array may be NULL, and so may any text. */
bl_status bl_table_survey(bl_table *table, int64_t rows, int64_t first, int64_t count,
                          const double *numbers, const char *const *texts);

/* Adds the labels of further rows, none of them missing. A number's text tells how it was written.
 * `source` counts the files from 0 to 30, since two of them may spell one class differently. */
bl_status bl_table_add_labels(bl_table *table, int64_t rows, const double *numbers,
                              const char *const *texts, int source, int are_trusted);

/* Ends the survey, and refuses labels that are no classes. Call it again after a new role. */
bl_status bl_table_settle(bl_table *table);

/* Writes those columns' features into zeroed rows of bl_table_width. A missing number is NaN. */
bl_status bl_table_encode(bl_table *table, int64_t rows, int64_t first, int64_t count,
                          const double *numbers, const char *const *texts, float *features);

/* The rest tell of a settled table, and last as long as it does. Else they are 0, NULL or NaN. */

int64_t bl_table_width(const bl_table *table);

/* The name of a feature's column, and what was subtracted so that a float keeps its differences. */
const char *bl_table_feature_name(const bl_table *table, int64_t feature);
double bl_table_feature_origin(const bl_table *table, int64_t feature);

/* Classes are sorted, numbers first, and take the name of their commonest spelling. */
int32_t bl_table_classes(const bl_table *table);
const char *bl_table_class_name(const bl_table *table, int32_t index);
const int32_t *bl_table_labels(const bl_table *table);

/* Phrases on what was done to which column or label, by index from 0, and NULL past the last. */
const char *bl_table_note(const bl_table *table, int index);

#ifdef __cplusplus
}
#endif

#endif
