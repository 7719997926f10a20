/* Writes weights.csv, and copies the training table with the verdicts added. */
#include "clean/suspects_files.h"

#include "data/spelling.h"
#include "files/folder.h"
#include "files/output.h"
#include "report/markup.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const file_stems[] = {"weights", "verdicts"};

void findings_set_aside(const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(file_stems); i++) {
        char *path = format_text("%s/%s.csv", folder, file_stems[i]);
        char *aside = format_text("%s/%s.old.csv", folder, file_stems[i]);
        output_protect_inputs(path);
        output_protect_inputs(aside);
        if (rename(path, aside) != 0 && errno != ENOENT && errno != ENOTDIR) {
            complain("cannot move %s to %s: %s", path, aside, strerror(errno));
            quit(STATUS_FAILED);
        }
        free(aside);
        free(path);
    }
}

static bool write_weights(FILE *file, const void *content)
{
    const findings *self = content;
    const examples *train = &self->data->sets[TRAIN_SET];
    char *const *names = self->data->classes.items;
    fputs("row,label,weight,flagged,suggested\n", file);
    for (int64_t i = 0; i < train->count; i++) {
        const suspect *one = &self->rows[i];
        fprintf(file, "%" PRId32 ",", one->row + 1);
        write_csv_text(file, names[train->labels[one->row]]);
        fprintf(file, ",%.6g,%d,", one->weight, i < self->flagged);
        write_csv_text(file, names[one->suggested]);
        fputc('\n', file);
    }
    return true;
}

typedef struct copier {
    const findings *found;
    sheet *original;
    char separator;
    FILE *file;
    int64_t row;
    text_list verdicts; /* the names of their columns */
} copier;

/* Only a whole set of earlier verdicts is replaced. Beside a column of the user's own that has such
 * a name, the new ones get a number. */
static text_list name_verdicts(const dataset *data)
{
    for (int number = 1;; number++) {
        text_list names = {0};
        size_t taken = 0;
        size_t earlier = 0;
        for (size_t i = 0; i < COUNT_OF(verdict_columns); i++) {
            text_list_add(&names, number == 1 ? format_text("%s", verdict_columns[i])
                                              : format_text("%s_%d", verdict_columns[i], number));
            for (int column = 0; column < data->table->names.count; column++) {
                const char *name = data->table->names.items[column];
                taken += strcasecmp(name, names.items[i]) == 0;
                earlier += strcmp(name, names.items[i]) == 0 &&
                           bl_table_role(data->encoder, column) == BL_COLUMN_VERDICTS;
            }
        }
        if (taken == 0 || (earlier == taken && earlier == COUNT_OF(verdict_columns)))
            return names;
        text_list_release(&names);
    }
}

static bool is_copied(const copier *self, int index)
{
    const text_list *names = &self->original->names;
    return names->count == 0 || text_list_find(&self->verdicts, names->items[index]) < 0;
}

/* A number stays as it was written. Plain ones, which are most, are not even read. */
static void copy_cell(const copier *self, const char *text)
{
    const char *digits = text + (*text == '-');
    if (!digits[strspn(digits, "0123456789.")])
        fputs(text, self->file);
    else if (!is_text(text))
        fprintf(self->file, strchr(text, self->separator) ? "\"%s\"" : "%s", text);
    else
        write_csv_text(self->file, text);
}

static bool copy_row(void *user, const cell *cells)
{
    copier *self = user;
    const findings *found = self->found;
    if (self->row == found->data->sets[TRAIN_SET].count)
        return false;
    for (int i = 0; i < self->original->width; i++) {
        if (!is_copied(self, i))
            continue;
        copy_cell(self, cells[i].text);
        fputc(self->separator, self->file);
    }
    const double weight = bl_audit_weights(found->audit)[self->row];
    const bool has_comma = self->separator != ',' && !self->original->has_point &&
                           (self->original->has_comma || self->separator == ';');
    const int millionths = (int)(1e6 * weight);
    fprintf(self->file, "%d%c%06d%c%d%c", millionths / 1000000, has_comma ? ',' : '.',
            millionths % 1000000, self->separator, weight < 0.5, self->separator);
    write_csv_text(self->file,
                   found->data->classes.items[bl_audit_suggestions(found->audit)[self->row++]]);
    fputc('\n', self->file);
    return true;
}

static bool copy_table(FILE *file, const void *content)
{
    copier *self = *(copier *const *)content;
    const text_list *names = &self->original->names;
    self->file = file;
    self->original->keeps_text = true;
    flockfile(file); /* once, and not for every cell */
    for (int i = 0; i < names->count; i++)
        if (is_copied(self, i)) {
            write_csv_text(file, names->items[i]);
            fputc(self->separator, file);
        }
    for (int i = 0; names->count && i < self->verdicts.count; i++)
        fprintf(file, "%s%c", self->verdicts.items[i],
                i + 1 < self->verdicts.count ? self->separator : '\n');
    const bool is_whole = self->original->scan(self->original, copy_row, self) &&
                          self->row == self->found->data->sets[TRAIN_SET].count;
    funlockfile(file);
    if (!is_whole)
        complain("%s changed during the run, so the verdicts would not match it",
                 self->original->path);
    return is_whole;
}

static bool write_verdicts(const findings *found, sheet *original, const char *folder)
{
    copier own = {found, original,
                  .separator = (char)(original->separator == ' ' ? ',' : original->separator),
                  .verdicts = name_verdicts(found->data)};
    copier *self = &own;
    const bool is_written = folder_write(folder, "verdicts.csv", copy_table, &self);
    text_list_release(&own.verdicts);
    return is_written;
}

static void remove_from(const char *folder, const char *name)
{
    char *path = format_text("%s/%s", folder, name);
    remove(path);
    free(path);
}

/* A run leaves both files or neither, so that those set aside are always one run's. */
bool findings_write(const findings *self, const char *folder)
{
    sheet *original = self->data->table;
    if (!folder_create(folder) || !folder_write(folder, "weights.csv", write_weights, self))
        return false;
    if (original && !write_verdicts(self, original, folder)) {
        remove_from(folder, "weights.csv");
        return false;
    }
    remove_from(folder, "weights.old.csv");
    if (original)
        remove_from(folder, "verdicts.old.csv");
    return true;
}
