/* Reads LIBSVM text: on each line a label, then index:value pairs. */
#include "data/records.h"
#include "data/sparse.h"
#include "files/output.h"
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LINES_TO_TELL = 100
};

typedef struct reader {
    sparse_file *result;
    const char *path;
    int64_t count; /* of pairs */
    bool is_sound;
} reader;

/* The words of a line, up to a comment. Fields are split at spaces, but may still hold tabs. */
typedef struct words {
    const record *line;
    int field;
    const char *rest;
} words;

static const char *next_word(words *self, size_t *length)
{
    self->rest += strspn(self->rest, "\t");
    if (!*self->rest && self->field < self->line->count)
        self->rest = self->line->fields[self->field++];
    const char *word = self->rest;
    *length = strcspn(word, "\t#");
    self->rest += *length;
    return *length > 0 ? word : NULL;
}

static bool read_number(const char *text, size_t length, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return length > 0 && end == text + length && isfinite(*number);
}

static bool is_query(const char *word)
{
    return strncmp(word, "qid:", 4) == 0;
}

static size_t index_length(const char *word)
{
    const size_t digits = strspn(word, "0123456789");
    return word[digits] == ':' ? digits : 0;
}

typedef struct guess {
    bool is_libsvm;
    int lines;
} guess;

/* The first line with more than a label tells. */
static bool look_at_line(void *user, const record *line)
{
    guess *self = user;
    words in = {line, 0, ""};
    size_t length;
    const char *label = next_word(&in, &length);
    const bool is_label = label && strspn(label, "+-.,0123456789eE") >= length;
    const char *word = label ? next_word(&in, &length) : NULL;
    self->is_libsvm = is_label && word && (index_length(word) > 0 || is_query(word));
    return !word && (is_label || !label) && ++self->lines < LINES_TO_TELL;
}

bool is_libsvm(const char *path, const char *encoding)
{
    struct stat info;
    guess found = {0};
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
        free(records_scan(&(text_file){path, encoding, ' ', .has_no_quoting = true}, look_at_line,
                          &found));
    return found.is_libsvm;
}

static bool refuse(reader *self, const record *line, const char *word, size_t length,
                   const char *cause)
{
    complain("%s: line %" PRId64 ": \"%.*s\" %s", self->path, line->line,
             length < 40 ? (int)length : 40, word, cause);
    self->is_sound = false;
    return false;
}

static bool take_pair(reader *self, const record *line, const char *word, size_t length)
{
    sparse_file *result = self->result;
    const size_t digits = index_length(word);
    const double index = strtod(word, NULL);
    double value;
    if (digits == 0 || !read_number(word + digits + 1, length - digits - 1, &value))
        return refuse(self, line, word, length,
                      "is not an index and a finite number, such as 3:0.5");
    if (index >= MOST_SPARSE_LENGTH)
        return refuse(self, line, word, length, "is past the limit of 100 million columns");
    result->columns = grow_by_one(result->columns, (size_t)self->count, sizeof *result->columns);
    result->values = grow_by_one(result->values, (size_t)self->count, sizeof *result->values);
    result->columns[self->count] = (int32_t)index;
    result->values[self->count++] = value;
    result->width = index < (double)result->width ? result->width : (int64_t)index + 1;
    result->names_column_0 |= index == 0;
    return true;
}

static void end_row(reader *self)
{
    sparse_file *result = self->result;
    result->starts = grow_by_one(result->starts, (size_t)result->rows, sizeof *result->starts);
    result->starts[result->rows] = self->count;
}

static bool take_line(void *user, const record *line)
{
    reader *self = user;
    sparse_file *result = self->result;
    words in = {line, 0, ""};
    size_t length;
    double label;
    const char *word = next_word(&in, &length);
    if (!word)
        return true;
    if (!read_number(word, length, &label))
        return refuse(self, line, word, length,
                      "is not a label; each line must open with one number");
    text_list_add(&result->labels, format_text("%.*s", (int)length, word));
    while ((word = next_word(&in, &length)))
        if (!is_query(word) && !take_pair(self, line, word, length))
            return false;
    result->lines = grow_by_one(result->lines, (size_t)result->rows, sizeof *result->lines);
    result->lines[result->rows++] = line->line;
    end_row(self);
    return true;
}

bool libsvm_read(sparse_file *self, const char *path, const char *encoding)
{
    *self = (sparse_file){0};
    reader state = {self, path, 0, true};
    output_note_input(path);
    end_row(&state);
    if (!accept_unless(records_scan(&(text_file){path, encoding, ' ', .has_no_quoting = true},
                                    take_line, &state)) ||
        !state.is_sound)
        return false;
    return state.count > 0 || accept_unless(format_text("%s holds no index:value pair", path));
}

void sparse_survey(const sparse_file *self, sparse_layout *common)
{
    if (!self->lines)
        return;
    common->width = self->width > common->width ? self->width : common->width;
    common->names_column_0 |= self->names_column_0;
}

void sparse_align(sparse_file *self, sparse_layout common)
{
    if (!self->lines)
        return;
    self->width = common.width - !common.names_column_0;
    for (int64_t at = 0; at < self->starts[self->rows] && !common.names_column_0; at++)
        self->columns[at]--;
}

void sparse_release(sparse_file *self)
{
    free(self->starts);
    free(self->columns);
    free(self->values);
    text_list_release(&self->labels);
    free(self->lines);
}
