/* Compares each cell of a table's first row with the column below it. */
#include "data/first_row.h"

#include "data/spelling.h"
#include "program.h"
#include "text_list.h"

#include <bilevel/table.h>

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    TELLING_ROWS = 10, /* fewer say little of what a column's numbers are like */
    TELLING_RUN = 5,   /* numbers that are seldom in order by chance */
    FIRST_YEAR = 1900,
    LAST_YEAR = 2100
};

/* Of one column, below the first row. */
typedef struct column_tally {
    int numbers, texts;
    int decimals; /* numbers that are written with a decimal mark */
    double least, most;
    bool repeats_first;
} column_tally;

/* Of the first row's cells. */
typedef struct row_tally {
    int rows_below;
    int texts;
    int strays;    /* texts above numbers */
    int words;     /* strays that open with two letters, as no slip of a finger does */
    int typos;     /* strays that are numbers but for one character */
    int recurring; /* the other texts that come again in their column */
    int numbers;
    int in_place;     /* numbers that are their column's index, as pandas names it */
    int rises, falls; /* from each number to the next */
    int decimals;
    int outliers; /* numbers unlike those below them */

    /* The columns below its numbers, by whether they are text, and where they have a decimal mark:
     * in every number, in most, or in some but not all. */
    int text_columns, decimal_columns, mostly_decimal_columns, mixed_columns;
} row_tally;

static double number_in(const char *text)
{
    double number = NAN;
    bl_read_cell(text, &(char){0}, &number);
    return number;
}

static bool has_decimal_mark(const char *number)
{
    return strpbrk(number, ".,") != NULL;
}

static column_tally tally_column(const sample *rows, int index, int column)
{
    column_tally found = {.least = INFINITY, .most = -INFINITY};
    for (const record *row = rows->rows + index + 1; row < rows->rows + rows->count; row++) {
        const char *field = field_at(row, column);
        const double number = number_in(field);
        found.repeats_first |= strcasecmp(field, rows->rows[index].fields[column]) == 0;
        if (isnan(number)) {
            found.texts += is_text(field);
            continue;
        }
        found.numbers++;
        found.decimals += has_decimal_mark(field);
        found.least = fmin(found.least, number);
        found.most = fmax(found.most, number);
    }
    return found;
}

/* "1.5x" and "O.2" are, but not a name such as "x1". */
static bool is_mistyped_number(const char *text)
{
    static const char spelling[] = "0123456789.,+- ";
    const size_t start = strspn(text, spelling);
    const char *rest = text + start + (text[start] != '\0');
    return strpbrk(text, "0123456789") && !rest[strspn(rest, spelling)] &&
           (start > 0 || has_decimal_mark(text));
}

static bool is_outlier(const char *text, double number, const column_tally *below)
{
    const double distance = fmax(below->least - number, number - below->most);
    const bool is_whole = !has_decimal_mark(text);
    const bool is_far = distance > below->most - below->least;
    if (below->numbers == 0)
        return below->texts > 0;
    if (below->numbers < TELLING_ROWS)
        return is_whole && number >= FIRST_YEAR && number <= LAST_YEAR && is_far &&
               (below->most < FIRST_YEAR || below->least > LAST_YEAR);
    return is_far || (is_whole && below->decimals == below->numbers);
}

static void tally_text(row_tally *row, const char *text, const column_tally *below)
{
    const bool is_stray = below->numbers > below->texts;
    row->texts++;
    row->strays += is_stray;
    row->words += is_stray && isalpha((unsigned char)text[0]) && isalpha((unsigned char)text[1]);
    row->typos += is_stray && is_mistyped_number(text);
    row->recurring += !is_stray && below->repeats_first;
}

static void tally_number(row_tally *row, const char *text, double number, const column_tally *below)
{
    row->numbers++;
    row->decimals += has_decimal_mark(text);
    row->outliers += is_outlier(text, number, below);
    row->text_columns += below->numbers == 0 && below->texts > 0;
    row->decimal_columns += below->numbers > 0 && below->decimals == below->numbers;
    row->mostly_decimal_columns += 2 * below->decimals > below->numbers;
    row->mixed_columns += below->decimals > 0 && below->decimals < below->numbers;
}

static row_tally tally_row(const sample *rows, int index)
{
    const record *row = &rows->rows[index];
    row_tally found = {.rows_below = rows->count - index - 1};
    double previous = NAN;
    for (int column = 0; column < row->used; column++) {
        const char *text = row->fields[column];
        const column_tally below = tally_column(rows, index, column);
        const double number = number_in(text);
        if (!isnan(number)) {
            found.in_place += number == found.numbers && !text[strspn(text, "0123456789")];
            found.rises += number > previous;
            found.falls += number < previous;
            previous = number;
            tally_number(&found, text, number, &below);
        } else if (is_text(text)) {
            tally_text(&found, text, &below);
        }
    }
    return found;
}

/* As years, wavelengths and the like are, when they name columns. */
static bool is_in_order(const row_tally *row)
{
    return row->rises == row->numbers - 1 || row->falls == row->numbers - 1;
}

/* pandas writes a decimal mark in all of a column's numbers or in none. */
static row_verdict judge_count_from_0(const row_tally *row)
{
    const char *doubt = "it counts from 0, as pandas names columns";
    const bool is_wide = row->numbers > 2;
    if (row->text_columns > 0)
        return (row_verdict){ROW_HEADER, NULL};
    if (row->mixed_columns > 0 || row->decimal_columns == 0)
        return (row_verdict){
            is_wide && 2 * row->mostly_decimal_columns > row->numbers ? ROW_UNDECIDED : ROW_DATA,
            doubt};
    const bool stands_out = row->decimal_columns == row->numbers || row->rows_below >= TELLING_ROWS;
    return (row_verdict){is_wide && stands_out ? ROW_HEADER : ROW_UNDECIDED, doubt};
}

static row_verdict judge_numbers(const row_tally *row, const record *fields)
{
    if (row->in_place == row->numbers && row->numbers == fields->used)
        return judge_count_from_0(row);
    if (row->in_place == row->numbers && row->numbers == fields->used - 1 && !*fields->fields[0])
        return (row_verdict){ROW_HEADER, NULL}; /* pandas's index has no name */
    if (row->numbers > 1 && row->outliers == row->numbers && is_in_order(row))
        return (row_verdict){ROW_UNDECIDED, "its numbers are in order, and unlike those below"};
    return (row_verdict){ROW_DATA, NULL};
}

static row_verdict judge_text_and_numbers(const row_tally *row)
{
    const bool may_be_names = row->typos == 0 && row->recurring == 0 && is_in_order(row);
    const char *doubt = row->strays ? "it has both text and numbers above columns of numbers"
                                    : "it has numbers, but its text does not come again";
    const bool is_count = row->in_place == row->numbers;
    if (may_be_names && (row->outliers == row->numbers || (is_count && row->decimal_columns > 0)))
        return (row_verdict){ROW_HEADER, row->numbers > 1 ? NULL : doubt};
    if (may_be_names && (row->numbers >= TELLING_RUN || (row->strays > 0 && is_count) ||
                         (row->words > 0 && row->decimals == 0)))
        return (row_verdict){ROW_HEADER, doubt};
    const bool is_likely_data = row->strays == 0 && (row->decimals > 0 || !is_in_order(row));
    return (row_verdict){is_likely_data ? ROW_DATA : ROW_UNDECIDED, doubt};
}

row_verdict judge_first_row(const sample *rows, int index)
{
    const row_tally row = tally_row(rows, index);
    if (row.texts == 0)
        return judge_numbers(&row, &rows->rows[index]);
    if (row.strays == 0 && row.recurring > 0)
        return (row_verdict){ROW_DATA, NULL};
    if (row.strays > 1 && (row.strays - row.typos > row.numbers || row.numbers == 0))
        return (row_verdict){ROW_HEADER, NULL};
    if (row.numbers > 0)
        return judge_text_and_numbers(&row);
    if (row.strays == 1 && (row.recurring > 0 || (row.typos == 1 && row.texts == 1)))
        return (row_verdict){ROW_UNDECIDED, "its one text above numbers may be a mistyped number"};
    return (row_verdict){ROW_HEADER, NULL};
}

/* By its whole path, or by the last parts of it. */
static bool names_file(const char *name, size_t length, const char *path)
{
    const size_t whole = strlen(path);
    return length <= whole && strncmp(path + whole - length, name, length) == 0 &&
           (length == whole || path[whole - length - 1] == '/');
}

bool stated_role(const char *list, const char *path, row_role *role)
{
    text_list items = list ? text_list_split(list) : (text_list){0};
    row_role of_all = ROW_UNDECIDED;
    row_role of_this = ROW_UNDECIDED;
    bool is_sound = true;
    for (int i = 0; i < items.count && is_sound; i++) {
        const char *item = items.items[i];
        const char *sign = strrchr(item, '=');
        const char *answer = sign ? sign + 1 : item;
        const row_role said = strcasecmp(answer, "yes") == 0 ? ROW_HEADER : ROW_DATA;
        is_sound = said == ROW_HEADER || strcasecmp(answer, "no") == 0;
        if (!is_sound)
            complain("--header takes yes, no, FILE=yes or FILE=no, not \"%s\"", item);
        else if (!sign)
            of_all = said;
        else if (names_file(item, (size_t)(sign - item), path))
            of_this = said;
    }
    text_list_release(&items);
    *role = of_this == ROW_UNDECIDED ? of_all : of_this;
    return is_sound;
}
