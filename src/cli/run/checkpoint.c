/* Writes and reads checkpoint files. */
#include "run/checkpoint.h"

#include "files/atomic_file.h"
#include "files/npz.h"
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Users keep these files, so a change to the arrays or their meaning needs a new version. */
static const int64_t format_version = 3;

enum {
    MOST_UNPACKED_BYTES = 64 << 20, /* matters only for a file that a user has compressed */
    LONGEST_TEXT = 1 << 16
};

static const char *const ending_names[] = {
    [BL_OK] = "unfinished",
    [BL_CONVERGED] = "converged",
    [BL_OUT_OF_ITERATIONS] = "out_of_iterations",
    [BL_STALLED] = "stalled",
    [BL_STOPPED] = "out_of_time",
    [BL_OUT_OF_TIME] = "unfinished", /* time-limit is for each call */
    [BL_LOWER_UNSOLVED] = "lower_unsolved",
    [BL_TRAINED] = "trained",
};

int checkpoint_write(const checkpoint *self, const char *path)
{
    char *settings = or_exit(json_dumps(self->settings, JSON_ENSURE_ASCII));
    const npz_member members[] = {
        {"version", npy_integer(&format_version)},
        {"settings", npy_text(settings)},
        {"status", npy_text(ending_names[self->ending])},
        {"seconds", npy_doubles(&self->seconds, 0, NULL)},
        {"x", npy_doubles(self->x.numbers, 1, self->x.shape)},
        {"progress", npy_doubles(self->progress.numbers, 1, self->progress.shape)},
        {"history", npy_doubles(self->history.numbers, 2, self->history.shape)},
    };
    size_t size;
    void *bytes = npz_encode(members, COUNT_OF(members), &size);
    const int error = replace_file(path, bytes, size);
    free(bytes);
    free(settings);
    return error;
}

/* `type` may be just the start of the name. */
static bool read_array(npz_reader *file, const char *name, const char *type, int rank,
                       npy_array *array)
{
    if (npz_read(file, name, array) && (strncmp(array->type, type, strlen(type)) != 0 ||
                                        array->rank != rank || array->is_fortran_order))
        npz_fail(file, format_text("the array \"%s\" has the wrong type or shape", name));
    return !npz_fault(file);
}

static void read_scalar(npz_reader *file, const char *name, const char *type, void *scalar,
                        size_t size)
{
    npy_array array;
    if (read_array(file, name, type, 0, &array))
        memcpy(scalar, array.data, size);
}

static number_array read_numbers(npz_reader *file, const char *name, int rank)
{
    npy_array array;
    if (!read_array(file, name, NPY_DOUBLE, rank, &array))
        return (number_array){0};
    return (number_array){memcpy(allocate(array.size, 1), array.data, array.size),
                          {array.shape[0], array.shape[1]}};
}

/* For free(), and empty after a fault. */
static char *read_text(npz_reader *file, const char *name)
{
    npy_array array;
    if (!read_array(file, name, "|S", 0, &array) || array.size > LONGEST_TEXT)
        return allocate(1, 1);
    return memcpy(allocate(array.size + 1, 1), array.data, array.size);
}

static int64_t read_version(npz_reader *file)
{
    int64_t version = 0;
    read_scalar(file, "version", NPY_INT64, &version, sizeof version);
    if (version < 1 || version > format_version)
        npz_fail(file, format_text("it has format version %" PRId64
                                   ", and this program reads versions 1 to %" PRId64 "%s",
                                   version, format_version,
                                   version > format_version ? "; use a newer bilevel" : ""));
    return version;
}

static json_t *read_settings(npz_reader *file)
{
    char *text = read_text(file, "settings");
    json_t *settings = json_loads(text, 0, NULL);
    if (!json_is_string(json_object_get(settings, "command")))
        npz_fail(file, format_text("its settings are malformed"));
    free(text);
    return settings;
}

static bl_status read_ending(npz_reader *file)
{
    char *text = read_text(file, "status");
    size_t ending = 0;
    while (ending < COUNT_OF(ending_names) && strcmp(text, ending_names[ending]) != 0)
        ending++;
    free(text);
    if (ending < COUNT_OF(ending_names))
        return (bl_status)ending;
    npz_fail(file, format_text("its status is unknown"));
    return BL_OK;
}

char *checkpoint_read(checkpoint *self, const char *path)
{
    npz_reader *file = npz_open(path, MOST_UNPACKED_BYTES);
    *self = (checkpoint){.version = read_version(file)};
    self->settings = read_settings(file);
    /* Version 1 knew one few-shot network, and did not name it. */
    if (checkpoint_setting(self, "shots") && !checkpoint_setting(self, "recipe"))
        json_object_set_new(self->settings, "recipe", json_string("1"));
    self->ending = read_ending(file);
    read_scalar(file, "seconds", NPY_DOUBLE, &self->seconds, sizeof self->seconds);
    if (!isfinite(self->seconds) || self->seconds < 0)
        npz_fail(file, format_text("its time used is %g seconds", self->seconds));
    self->x = read_numbers(file, "x", 1);
    self->progress = read_numbers(file, "progress", 1);
    self->history = read_numbers(file, "history", 2);
    char *fault = npz_fault(file) ? format_text("%s", npz_fault(file)) : NULL;
    npz_close(file);
    return fault;
}

void checkpoint_release(checkpoint *self)
{
    json_decref(self->settings);
    free(self->x.numbers);
    free(self->progress.numbers);
    free(self->history.numbers);
}

const char *checkpoint_setting(const checkpoint *self, const char *name)
{
    return json_string_value(json_object_get(self->settings, name));
}
