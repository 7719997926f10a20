/* Writes a temporary file, syncs it, and renames it. */
#include "files/atomic_file.h"

#include "files/output.h"
#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_and_close(FILE *file, file_writer write, const void *content)
{
    if (!file)
        return errno;
    int error = write(file, content) ? 0 : ECANCELED;
    /* EINVAL is from what cannot be synced, such as a pipe. */
    if (!error &&
        (fflush(file) != 0 || ferror(file) || (fsync(fileno(file)) != 0 && errno != EINVAL)))
        error = errno ? errno : EIO;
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

int replace_file_by(const char *path, file_writer write, const void *content)
{
    struct stat earlier;
    const bool exists = stat(path, &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode)) /* a device or a pipe has nothing to lose */
        return write_and_close(fopen(path, "wb"), write, content);
    /* The name is fixed, so that what a kill leaves behind does not pile up. */
    char *temporary = format_text("%s.tmp", path);
    output_protect_inputs(temporary);
    const int lock = output_await_lock(temporary);
    unlink(temporary);
    FILE *file = fopen(temporary, "wbx");
    if (file && exists) /* what its owner has made private stays so */
        fchmod(fileno(file), earlier.st_mode & 0777);
    int error = write_and_close(file, write, content);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    output_unlock(temporary, lock);
    if (!error)
        sync_folder_of(temporary);
    free(temporary);
    return error;
}

typedef struct block {
    const void *bytes;
    size_t size;
} block;

static bool write_block(FILE *file, const void *content)
{
    const block *whole = content;
    fwrite(whole->bytes, 1, whole->size, file);
    return true;
}

int replace_file(const char *path, const void *bytes, size_t size)
{
    return replace_file_by(path, write_block, &(block){bytes, size});
}
