/* Finds each row's label among its cells. */
#include "data/labels.h"

#include "program.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_one_hot(const sheet *table, const cell *cells, cell *label)
{
    int ones = 0;
    int zeros = 0;
    for (int column = 0; column < table->width; column++) {
        zeros += cells[column].number == 0;
        if (cells[column].number == 1) {
            *label = (cell){BL_CELL_NUMBER, column, ""};
            ones++;
        }
    }
    return ones == 1 && zeros == table->width - 1;
}

/* "none" and "-" are missing as numbers, but common as classes. */
static bool is_label(const cell *one)
{
    return one->kind != BL_CELL_MISSING || strcmp(one->text, "-") == 0 ||
           strcasecmp(one->text, "none") == 0;
}

bool labels_add(dataset *data, int set, const sheet *table, const cell *cells, int column,
                const char *hint)
{
    cell label = cells[column < 0 ? 0 : column];
    const bool is_one = column >= 0 || read_one_hot(table, cells, &label);
    if (is_one &&
        bl_table_add_labels(data->encoder, 1, &label.number, is_label(&label) ? &label.text : NULL,
                            set, set == VALID_SET) == BL_OK)
        return true;
    char *place = sheet_place(table, column < 0 ? 0 : column);
    complain("%s: %s%s", place,
             is_one ? bl_table_error(data->encoder)
                    : "a row of labels must be one class, or one 1 among 0s",
             hint);
    free(place);
    return false;
}

bool labels_settle(dataset *data, const char *hint)
{
    return bl_table_settle(data->encoder) == BL_OK ||
           accept_unless(format_text("%s%s", bl_table_error(data->encoder), hint));
}

void labels_take(dataset *data)
{
    const bl_table *encoder = data->encoder;
    data->all.classes = bl_table_classes(encoder);
    memcpy(data->all.labels, bl_table_labels(encoder), (size_t)data->all.count * sizeof(int32_t));
    for (int32_t i = 0; i < data->all.classes; i++)
        text_list_add(&data->classes, format_text("%s", bl_table_class_name(encoder, i)));
    for (int i = 0; bl_table_note(encoder, i); i++)
        text_list_add(&data->notes, format_text("%s", bl_table_note(encoder, i)));
}
