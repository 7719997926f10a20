/* Finds a set's features and labels, and matches its columns to the training set's. */
#include "data/source.h"

#include "data/open_sheet.h"
#include "data/spelling.h"
#include "program.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char *const label_columns[] = {"label",   "labels", "class",   "target", "#label",
                                            "#labels", "#class", "#target", NULL};
static const char *const label_arrays[] = {"y", "labels", "label", "target", "targets", NULL};
static const char *const feature_arrays[] = {"x", "features", "embeddings", "images", "data", NULL};

/* The first item that is `name` after its first `skip` bytes, or -1. An exact match comes first. */
static int find_name(const text_list *list, size_t skip, const char *name)
{
    char *wanted = fold_name(name);
    int found = -1;
    for (int i = list->count - 1; i >= 0; i--) {
        char *folded = fold_name(list->items[i] + skip);
        if (strcmp(folded, wanted) == 0 &&
            (found < 0 || strcmp(list->items[found] + skip, name) != 0))
            found = i;
        free(folded);
    }
    free(wanted);
    return found;
}

static int find_any(const text_list *list, size_t skip, const char *const *names)
{
    int found = -1;
    for (; *names && found < 0; names++)
        found = find_name(list, skip, *names);
    return found;
}

int find_column(const sheet *table, const char *name, const char *flag)
{
    const int found = find_name(&table->names, 0, name);
    char *end;
    const long number = strtol(name, &end, 10);
    if (found >= 0 || (!*end && number >= 1 && number <= table->width))
        return found >= 0 ? found : (int)number - 1;
    char *names = text_list_join(&table->names);
    if (table->names.count)
        complain("%s has no column \"%s\" for --%s; its columns are %s", table->path, name, flag,
                 names);
    else
        complain("%s has no header, so --%s takes a column's number from 1 to %d, not \"%s\"",
                 table->path, flag, table->width, name);
    free(names);
    return -1;
}

/* Arrays go by their usual names; of two with other names, the larger holds the features. */
static bool open_archive(source *self, const source_request *request, const text_list *members)
{
    const size_t skip = strlen(request->path) + 1;
    int features = find_any(members, skip, feature_arrays);
    int labels = request->label ? find_name(members, skip, request->label)
                                : find_any(members, skip, label_arrays);
    if (members->count == 2 && features < 0)
        features = labels == 0;
    if (members->count == 2 && labels < 0 && !request->label)
        labels = 1 - features;
    if (features < 0 || features == labels || (labels < 0 && !request->labels_path)) {
        char *all = text_list_join(members);
        complain("cannot tell the features and the labels among %s; give the features as "
                 "FILE:NAME, and the labels with --%s FILE:NAME",
                 all, request->labels_flag);
        free(all);
        return false;
    }
    self->features = sheet_open(members->items[features], request->encoding, request->header);
    if (self->features && !request->labels_path)
        self->labels = sheet_open(members->items[labels], request->encoding, request->header);
    return self->features && (self->labels || request->labels_path);
}

static bool open_sheets(source *self, const source_request *request)
{
    text_list members = sheet_members(request->path);
    bool is_open;
    if (members.count > 1) {
        is_open = open_archive(self, request, &members);
    } else {
        self->labels = self->features =
            sheet_open(request->path, request->encoding, request->header);
        is_open = self->features != NULL;
    }
    text_list_release(&members);
    if (is_open && request->labels_path)
        self->labels = sheet_open(request->labels_path, request->encoding, request->header);
    return is_open && self->labels;
}

/* The index of each column by its folded name. A name that comes twice has null. */
static json_t *index_names(const sheet *table)
{
    json_t *index = or_exit(json_object());
    for (int column = 0; column < table->names.count; column++) {
        const char *name = table->names.items[column];
        char *folded = fold_name(name);
        const json_t *earlier = json_object_get(index, folded);
        json_object_set_new(index, folded, earlier ? json_null() : json_integer(column));
        free(folded);
    }
    return index;
}

static bool have_equal_names(const sheet *a, const sheet *b)
{
    bool are_equal = a->names.count == b->names.count;
    for (int i = 0; i < a->names.count && are_equal; i++) {
        char *first = fold_name(a->names.items[i]);
        char *second = fold_name(b->names.items[i]);
        are_equal = strcmp(first, second) == 0;
        free(first);
        free(second);
    }
    return are_equal;
}

static bool match_by_name(source *self, const sheet *train)
{
    json_t *here = index_names(self->features);
    json_t *there = index_names(train);
    bool is_clear = true;
    for (int column = 0; column < train->width && is_clear; column++) {
        char *name = fold_name(train->names.items[column]);
        const json_t *found = *name ? json_object_get(here, name) : NULL;
        self->columns[column] = found ? (int)json_integer_value(found) : -1;
        is_clear = !found || !(json_is_null(found) || json_is_null(json_object_get(there, name)));
        if (!is_clear)
            complain("%s: the header has \"%s\" more than once, so the columns cannot be matched",
                     json_is_null(found) ? self->features->path : train->path,
                     train->names.items[column]);
        free(name);
    }
    json_decref(here);
    json_decref(there);
    return is_clear;
}

static bool find_labels(source *self, const source_request *request)
{
    const sheet *table = self->labels;
    if (table != self->features && (table->is_array || table->width == 1)) {
        self->label_column = table->width == 1 ? 0 : -1;
        return true;
    }
    if (table->width == 1 || table->rank > 2) {
        complain("%s has %s, so it cannot hold both features and labels; give the labels with --%s",
                 table->path, table->width == 1 ? "one column" : "images", request->labels_flag);
        return false;
    }
    if (request->label) {
        self->label_column = find_column(table, request->label, "label");
        return self->label_column >= 0;
    }
    self->label_column = find_any(&table->names, 0, label_columns);
    self->is_guess = self->label_column < 0;
    if (!self->is_guess)
        return true;
    self->label_column = table->width - 1;
    while (table->names.count && self->label_column > 0 &&
           names_a_verdict(table->names.items[self->label_column]))
        self->label_column--;
    return true;
}

/* Only one of the two holds its labels among its features. */
static bool match_around_labels(source *self, const source *train)
{
    const int own = self->labels == self->features;
    const int other = train->labels == train->features;
    if (self->features->width - own != train->features->width - other) {
        complain("%s has %d columns beside its labels, and %s has %d", train->features->path,
                 train->features->width - other, self->features->path, self->features->width - own);
        return false;
    }
    for (int column = 0, next = 0; column < train->features->width; column++) {
        next += own && next == self->label_column;
        self->columns[column] = other && column == train->label_column ? -1 : next++;
    }
    return true;
}

static bool match_columns(source *self, const source *train)
{
    const sheet *here = self->features;
    const sheet *there = train->features;
    self->columns = allocate((size_t)there->width, sizeof *self->columns);
    if (here->names.count && there->names.count && !have_equal_names(here, there))
        return match_by_name(self, there);
    if ((self->labels == here) != (train->labels == there))
        return match_around_labels(self, train);
    for (int column = 0; column < there->width; column++)
        self->columns[column] = column;
    if (here->width != there->width)
        complain("%s has %d columns and %s has %d; without a header in both, they must be the same",
                 there->path, there->width, here->path, here->width);
    return here->width == there->width;
}

/* The training set's last column may be remarks. If the columns of a later set are just the others,
 * the labels come before those. */
static void guess_again(const source *self, source *train)
{
    int last = train->label_column;
    while (last > 0 && self->columns[last] < 0)
        last--;
    const bool is_spelled_otherwise = self->columns[last] != self->features->width - 1;
    if (train->is_guess && !train->is_confirmed && !is_spelled_otherwise)
        train->label_column = last;
    train->is_confirmed = true;
}

bool source_open(source *self, const source_request *request, source *train)
{
    *self = (source){0};
    if (!open_sheets(self, request))
        return false;
    const bool follows =
        train && self->labels == self->features && train->labels == train->features;
    if ((!follows && !find_labels(self, request)) || !match_columns(self, train ? train : self))
        return false;
    if (!follows)
        return true;
    guess_again(self, train);
    self->label_column = self->columns[train->label_column];
    if (self->label_column < 0)
        complain("%s has no column \"%s\", which holds the labels in %s", request->path,
                 train->features->names.items[train->label_column], train->features->path);
    return self->label_column >= 0;
}

void source_release(source *self)
{
    if (self->labels != self->features)
        sheet_close(self->labels);
    sheet_close(self->features);
    free(self->columns);
}

sheet *source_take_features(source *self)
{
    sheet *taken = self->features;
    self->labels = self->labels == taken ? NULL : self->labels;
    self->features = NULL;
    return taken;
}
