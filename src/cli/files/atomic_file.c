/* Writes a temporary file, syncs it, and renames it. */
#include "files/atomic_file.h"

#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int write_synced(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbx");
    if (!file)
        return errno;
    const bool synced =
        fwrite(bytes, 1, size, file) == size && fflush(file) == 0 && fsync(fileno(file)) == 0;
    const int error = synced ? 0 : errno;
    return fclose(file) == 0 || error ? error : errno;
}

/* Makes a rename outlast a power cut, on the file systems that allow it. */
static void sync_folder_of(char *path)
{
    const int folder = open(dirname(path), O_RDONLY);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

int replace_file(const char *path, const void *bytes, size_t size)
{
    /* A limit on file sizes then fails the write, as a full disk does, and spares the program. */
    signal(SIGXFSZ, SIG_IGN);
    /* The name is fixed, so that what a kill leaves behind does not pile up. */
    char *temporary = format_text("%s.tmp", path);
    unlink(temporary);
    int error = write_synced(temporary, bytes, size);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    else
        sync_folder_of(temporary);
    free(temporary);
    return error;
}
