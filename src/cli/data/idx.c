/* Reads IDX files. */
#include "data/idx.h"

#include "files/gzip.h"
#include "program.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum {
    UNSIGNED_BYTES = 0x08 /* the one element type that image sets use */
};

static bool is_whole(gzFile file, const char *path, const char *part, size_t got, size_t size)
{
    if (!gzip_is_sound(file))
        return false;
    if (got < size)
        complain("%s: the file ends after %zu of the %zu bytes of its %s", path, got, size, part);
    else if (got > size)
        complain("%s: the file is longer than its header says", path);
    return got == size;
}

static bool read_part(gzFile file, const char *path, const char *part, uint8_t *bytes, size_t size)
{
    return is_whole(file, path, part, gzfread(bytes, 1, size, file), size);
}

static bool read_rank(gzFile file, const char *path, int *rank)
{
    uint8_t magic[4];
    if (!read_part(file, path, "header", magic, sizeof magic))
        return false;
    if (magic[0] != 0 || magic[1] != 0 || magic[3] == 0) {
        complain("%s: not an IDX file: it begins with the bytes %02x %02x %02x %02x", path,
                 magic[0], magic[1], magic[2], magic[3]);
        return false;
    }
    if (magic[2] != UNSIGNED_BYTES) {
        complain("%s: its elements have type 0x%02x, and only unsigned bytes (0x%02x) are read",
                 path, magic[2], UNSIGNED_BYTES);
        return false;
    }
    *rank = magic[3];
    return true;
}

static bool read_shape(gzFile file, const char *path, idx_array *array)
{
    int rank;
    if (!read_rank(file, path, &rank))
        return false;
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++) {
        uint8_t big_endian[4];
        if (!read_part(file, path, "shape", big_endian, sizeof big_endian))
            return false;
        int64_t length = 0;
        for (size_t i = 0; i < sizeof big_endian; i++)
            length = 256 * length + big_endian[i];
        if (length == 0 || length > INT_MAX / size) {
            complain("%s: axis %d has length %" PRId64 ", so the array is %s", path, axis, length,
                     length ? "past the limit of 2 GiB" : "empty");
            return false;
        }
        if (axis == 0)
            array->rows = length;
        size *= length;
        array->width = size / array->rows;
    }
    return true;
}

bool idx_read(const char *path, idx_array *array)
{
    *array = (idx_array){0};
    gzFile file = gzip_open(path);
    if (!file)
        return false;
    bool ok = read_shape(file, path, array);
    if (ok) {
        const size_t size = (size_t)(array->rows * array->width);
        size_t got;
        array->bytes = gzip_read(file, size + 1, &got);
        ok = is_whole(file, path, "elements", got, size);
    }
    gzclose(file);
    if (!ok) {
        free(array->bytes);
        *array = (idx_array){0};
    }
    return ok;
}
