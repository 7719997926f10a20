/* Opens and reads files through zlib. */
#include "files/gzip.h"

#include "program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_READ = 1 << 16
};

gzFile gzip_open(const char *path)
{
    gzFile file = gzopen(path, "rb");
    if (!file)
        complain("%s: %s", path, strerror(errno));
    return file;
}

char *gzip_fault(gzFile file)
{
    int code;
    const char *message = gzerror(file, &code); /* begins with the path */
    return code == Z_OK ? NULL : format_text("%s; the file is damaged or incomplete", message);
}

bool gzip_is_sound(gzFile file)
{
    return accept_unless(gzip_fault(file));
}

void *gzip_read(gzFile file, size_t most, size_t *size)
{
    char *bytes = NULL;
    size_t room = 0;
    *size = 0;
    do {
        room = 2 * room + FIRST_READ < most ? 2 * room + FIRST_READ : most;
        bytes = or_exit(realloc(bytes, room + 1));
        *size += gzfread(bytes + *size, 1, room - *size, file);
    } while (*size == room && room < most);
    return bytes;
}
