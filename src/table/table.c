/* The table's API: checks the calls, hands each cell to its column, and words what was done. */
#include "core/memory.h"
#include "table/classes.h"
#include "table/column.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_SOURCES = 31
};

struct bl_table {
    table_column *columns;
    int64_t column_count;
    label_book labels;
    bool is_surveyed, is_settled;
    int64_t width;
    sentences notes;
    fault label_failure; /* which every settling repeats */
    fault failure;
    int64_t failed_cell;
};

bl_table *bl_table_create(int64_t columns, const char *const *names)
{
    bl_table *table = allocate_zeroed(1, sizeof *table);
    if (!table)
        return NULL;
    table->columns = allocate_zeroed(columns, sizeof *table->columns);
    bl_status status = table->columns ? BL_OK : BL_NO_MEMORY;
    for (int64_t j = 0; j < columns && status == BL_OK; table->column_count = ++j)
        status = column_create(table->columns + j, names ? names[j] : NULL, j, &table->failure);
    if (status == BL_OK)
        return table;
    bl_table_destroy(table);
    return NULL;
}

void bl_table_destroy(bl_table *table)
{
    if (!table)
        return;
    for (int64_t j = 0; j < table->column_count; j++)
        column_release(table->columns + j);
    free(table->columns);
    labels_release(&table->labels);
    free(table);
}

const char *bl_table_error(const bl_table *table)
{
    return table ? table->failure.message : "the table is null";
}

int64_t bl_table_error_cell(const bl_table *table)
{
    return table ? table->failed_cell : -1;
}

static bl_status check_columns(bl_table *table, int64_t first, int64_t count)
{
    if (!table)
        return BL_BAD_ARGUMENT;
    table->failed_cell = -1;
    if (first < 0 || count < 0 || count > table->column_count - first)
        return fail(&table->failure, BL_BAD_SHAPE,
                    "a table of %" PRId64 " columns has no %" PRId64 " from column %" PRId64 " on",
                    table->column_count, count, first);
    return BL_OK;
}

static bl_status check_surveying(bl_table *table)
{
    return table->is_surveyed ? fail(&table->failure, BL_BAD_ARGUMENT, "the survey has ended")
                              : BL_OK;
}

bl_status bl_table_set_role(bl_table *table, int64_t column, bl_column_role role)
{
    TRY(check_columns(table, column, 1));
    if (role != BL_COLUMN_IGNORED && role != BL_COLUMN_CATEGORIES)
        return fail(&table->failure, BL_BAD_ARGUMENT,
                    "a column can only be declared as ignored or as categories");
    if (role == BL_COLUMN_CATEGORIES)
        TRY(check_surveying(table));
    if (role == BL_COLUMN_IGNORED || column_gives_features(table->columns + column))
        table->columns[column].role = role;
    table->is_settled = false;
    return BL_OK;
}

bl_column_role bl_table_role(const bl_table *table, int64_t column)
{
    return table && column >= 0 && column < table->column_count ? table->columns[column].role
                                                                : BL_COLUMN_IGNORED;
}

/* Encodes the cells if there is room for `features`, and else surveys them. */
static bl_status visit_cells(bl_table *table, int64_t rows, int64_t first, int64_t count,
                             const double *numbers, const char *const *texts, float *features)
{
    for (int64_t row = 0, at = 0; row < rows; row++)
        for (table_column *one = table->columns + first; one < table->columns + first + count;
             one++, at++) {
            if (!column_gives_features(one))
                continue;
            const double number = numbers ? numbers[at] : NAN;
            const char *text = texts ? texts[at] : NULL;
            table->failed_cell = at;
            TRY(features ? column_encode(one, number, text, features + row * table->width,
                                         &table->failure)
                         : column_survey(one, number, text, &table->failure));
        }
    return BL_OK;
}

bl_status bl_table_survey(bl_table *table, int64_t rows, int64_t first, int64_t count,
                          const double *numbers, const char *const *texts)
{
    TRY(check_columns(table, first, count));
    TRY(check_surveying(table));
    return visit_cells(table, rows, first, count, numbers, texts, NULL);
}

bl_status bl_table_encode(bl_table *table, int64_t rows, int64_t first, int64_t count,
                          const double *numbers, const char *const *texts, float *features)
{
    TRY(check_columns(table, first, count));
    if (!table->is_settled || !features)
        return fail(&table->failure, BL_BAD_ARGUMENT,
                    "encoding needs a settled table, and room for the features");
    return visit_cells(table, rows, first, count, numbers, texts, features);
}

bl_status bl_table_add_labels(bl_table *table, int64_t rows, const double *numbers,
                              const char *const *texts, int source, int are_trusted)
{
    TRY(check_columns(table, 0, 0));
    TRY(check_surveying(table));
    if (source < 0 || source >= MOST_SOURCES)
        return fail(&table->failure, BL_BAD_ARGUMENT, "a source is from 0 to 30, not %d", source);
    for (int64_t row = 0; row < rows; row++) {
        table->failed_cell = row;
        TRY(labels_add(&table->labels, numbers ? numbers[row] : NAN, texts ? texts[row] : NULL,
                       source, are_trusted, &table->failure));
    }
    return BL_OK;
}

static char usual_mark(const bl_table *table)
{
    bool has_point = false;
    bool has_comma = false;
    for (int64_t j = 0; j < table->column_count; j++) {
        has_point |= table->columns[j].mark == '.';
        has_comma |= table->columns[j].mark == ',';
    }
    return (char)(has_point == has_comma ? 0 : has_point ? '.' : ',');
}

static void describe(bl_table *table)
{
    static const char *const phrases[] = {
        [BL_COLUMN_NUMBERS] = "empty cells filled with the mean",
        [BL_COLUMN_CATEGORIES] = "read as categories",
        [BL_COLUMN_INDEX] = "left out as an index",
        [BL_COLUMN_IDENTIFIERS] = "left out as identifiers",
        [BL_COLUMN_FREE_TEXT] = "left out as identifiers or free text",
        [BL_COLUMN_MIXED] = "left out for mixing numbers with text",
        [BL_COLUMN_VERDICTS] = "left out as earlier verdicts",
        [BL_COLUMN_EMPTY] = "left out as empty",
    };
    table->notes = table->labels.notes;
    for (bl_column_role role = 0; role <= BL_COLUMN_EMPTY; role++) {
        word_list names = {0};
        for (const table_column *one = table->columns; one < table->columns + table->column_count;
             one++)
            if (one->role == role && phrases[role] && (role != BL_COLUMN_NUMBERS || one->missing))
                word_list_add(&names, "%s", one->name);
        say_list(&table->notes, phrases[role], &names);
    }
}

bl_status bl_table_settle(bl_table *table)
{
    TRY(check_columns(table, 0, 0));
    if (!table->is_surveyed && table->labels.row_count > 0)
        labels_settle(&table->labels, &table->label_failure);
    table->is_surveyed = true;
    if (table->label_failure.status < 0) {
        table->failure = table->label_failure;
        return table->failure.status;
    }
    const char mark = usual_mark(table);
    table->width = 0;
    for (table_column *one = table->columns; one < table->columns + table->column_count; one++) {
        column_settle(one, mark);
        one->first_feature = table->width;
        table->width += column_width(one);
    }
    describe(table);
    table->is_settled = true;
    return BL_OK;
}

static bool is_settled(const bl_table *table)
{
    return table && table->is_settled;
}

int64_t bl_table_width(const bl_table *table)
{
    return is_settled(table) ? table->width : 0;
}

/* The last column that starts at or before the feature, or NULL. */
static const table_column *column_of(const bl_table *table, int64_t feature)
{
    if (feature < 0 || feature >= bl_table_width(table))
        return NULL;
    int64_t low = 0;
    for (int64_t high = table->column_count; high - low > 1;) {
        const int64_t middle = low + (high - low) / 2;
        *(table->columns[middle].first_feature <= feature ? &low : &high) = middle;
    }
    return table->columns + low;
}

const char *bl_table_feature_name(const bl_table *table, int64_t feature)
{
    const table_column *found = column_of(table, feature);
    return found ? found->name : NULL;
}

double bl_table_feature_origin(const bl_table *table, int64_t feature)
{
    const table_column *found = column_of(table, feature);
    return found ? found->origin : NAN;
}

int32_t bl_table_classes(const bl_table *table)
{
    return is_settled(table) ? table->labels.class_count : 0;
}

const char *bl_table_class_name(const bl_table *table, int32_t index)
{
    return index >= 0 && index < bl_table_classes(table) ? table->labels.classes[index] : NULL;
}

const int32_t *bl_table_labels(const bl_table *table)
{
    return is_settled(table) ? table->labels.rows : NULL;
}

const char *bl_table_note(const bl_table *table, int index)
{
    return is_settled(table) ? sentence_at(&table->notes, index) : NULL;
}
