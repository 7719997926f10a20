/* Packs and unpacks .npz files with libzip. */
#include "files/npz.h"

#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

enum {
    MOST_AT_ONCE = 1 << 20 /* libzip misplaces the bytes of one read past 4 GiB */
};

struct npz_reader {
    zip_t *archive;
    size_t most_bytes;
    void *bytes; /* of the last array */
    char *fault;
};

/* An archive in memory fails only for want of more. */
static void need_memory(bool succeeded)
{
    static char something;
    or_exit(succeeded ? &something : NULL);
}

static void add_member(zip_t *archive, const npz_member *member)
{
    size_t size;
    void *bytes = npy_encode(&member->array, &size);
    char *file = format_text("%s.npy", member->name);
    zip_source_t *source = or_exit(zip_source_buffer(archive, bytes, size, true));
    const zip_int64_t index = zip_file_add(archive, file, source, 0);
    need_memory(index >= 0 &&
                zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0);
    free(file);
}

void *npz_encode(const npz_member *members, size_t count, size_t *size)
{
    zip_source_t *buffer = or_exit(zip_source_buffer_create(NULL, 0, false, NULL));
    zip_t *archive = or_exit(zip_open_from_source(buffer, ZIP_TRUNCATE, NULL));
    zip_source_keep(buffer);
    for (size_t i = 0; i < count; i++)
        add_member(archive, &members[i]);
    zip_stat_t packed = {0};
    need_memory(zip_close(archive) == 0 && zip_source_stat(buffer, &packed) == 0 &&
                zip_source_open(buffer) == 0);
    *size = packed.size;
    void *bytes = allocate(*size, 1);
    need_memory(zip_source_read(buffer, bytes, *size) == (zip_int64_t)*size);
    zip_source_close(buffer);
    zip_source_free(buffer);
    return bytes;
}

npz_reader *npz_open(const char *path, size_t most_bytes)
{
    npz_reader *self = allocate(1, sizeof *self);
    /* By descriptor, since a running program may replace the file. A named pipe must not block. */
    const int file = open(path, O_RDONLY | O_NONBLOCK);
    struct stat info;
    if (file < 0 || fstat(file, &info) != 0)
        npz_fail(self, format_text("%s", strerror(errno)));
    else if (S_ISREG(info.st_mode) && (self->archive = zip_fdopen(file, 0, NULL)))
        self->most_bytes = (size_t)info.st_size > most_bytes ? (size_t)info.st_size : most_bytes;
    else
        npz_fail(self, format_text("it is not an .npz archive, or it is cut short"));
    if (file >= 0 && !self->archive)
        close(file);
    return self;
}

void npz_close(npz_reader *self)
{
    if (self->archive)
        zip_discard(self->archive);
    free(self->bytes);
    free(self->fault);
    free(self);
}

static int larger_first(const void *a, const void *b)
{
    const zip_stat_t *first = a;
    const zip_stat_t *second = b;
    if (first->size != second->size)
        return first->size > second->size ? -1 : 1;
    return first->index < second->index ? -1 : 1;
}

text_list npz_names(const npz_reader *self)
{
    const size_t total = self->archive ? (size_t)zip_get_num_entries(self->archive, 0) : 0;
    zip_stat_t *entries = allocate(total, sizeof *entries);
    size_t count = 0;
    for (size_t i = 0; i < total; i++)
        count += zip_stat_index(self->archive, i, 0, &entries[count]) == 0;
    qsort(entries, count, sizeof *entries, larger_first);
    text_list names = {0};
    for (size_t i = 0; i < count; i++) {
        const char *ending = strrchr(entries[i].name, '.');
        if (ending && strcmp(ending, ".npy") == 0)
            text_list_add(&names,
                          format_text("%.*s", (int)(ending - entries[i].name), entries[i].name));
    }
    free(entries);
    return names;
}

static bool read_exactly(zip_file_t *file, char *bytes, size_t size)
{
    for (zip_int64_t got; size > 0; bytes += got, size -= (size_t)got) {
        got = zip_fread(file, bytes, size < MOST_AT_ONCE ? size : MOST_AT_ONCE);
        if (got <= 0)
            return false;
    }
    return true;
}

/* The header comes first, so that a false one costs neither time nor memory. */
static const char *read_member(npz_reader *self, zip_file_t *file, size_t size, npy_array *array)
{
    static const char damaged[] = "it is damaged";
    const size_t start = size < NPY_START ? size : NPY_START;
    free(self->bytes);
    self->bytes = allocate(start, 1);
    if (!read_exactly(file, self->bytes, start))
        return damaged;
    if (start < size) {
        const char *fault = npy_check(self->bytes, start, size);
        if (fault)
            return fault;
        self->bytes = or_exit(realloc(self->bytes, size));
    }
    /* libzip compares the CRC only on a read past the end. */
    char beyond;
    const bool is_intact = read_exactly(file, (char *)self->bytes + start, size - start) &&
                           zip_fread(file, &beyond, 1) == 0;
    return is_intact ? npy_decode(self->bytes, size, array) : damaged;
}

static void unpack(npz_reader *self, const zip_stat_t *entry, const char *name, npy_array *array)
{
    zip_file_t *file = zip_fopen_index(self->archive, entry->index, 0);
    const char *fault =
        file ? read_member(self, file, entry->size, array) : zip_strerror(self->archive);
    if (fault)
        npz_fail(self, format_text("the array \"%s\" is unreadable: %s", name, fault));
    if (file)
        zip_fclose(file);
}

bool npz_read(npz_reader *self, const char *name, npy_array *array)
{
    if (self->fault)
        return false;
    char *file = format_text("%s.npy", name);
    zip_stat_t entry;
    if (zip_stat(self->archive, file, 0, &entry) != 0)
        npz_fail(self, format_text("it has no array \"%s\"", name));
    else if (entry.size > self->most_bytes)
        npz_fail(self, format_text("the array \"%s\" claims %" PRIu64 " bytes, which is too large",
                                   name, entry.size));
    else
        unpack(self, &entry, name, array);
    free(file);
    return !self->fault;
}

void npz_fail(npz_reader *self, char *phrase)
{
    if (self->fault)
        free(phrase);
    else
        self->fault = phrase;
}

const char *npz_fault(const npz_reader *self)
{
    return self->fault;
}

size_t npz_most_unpacked(const char *path)
{
    const size_t best_deflation = 1100;
    struct stat info = {0};
    stat(path, &info);
    const size_t unpacked = best_deflation * (size_t)info.st_size;
    return unpacked < NPY_MOST_BYTES ? unpacked : NPY_MOST_BYTES;
}
