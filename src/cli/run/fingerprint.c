/* Takes fingerprints with zlib. */
#include "run/fingerprint.h"

#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

fingerprint fingerprint_add(fingerprint so_far, const void *bytes, size_t size)
{
    return (fingerprint)crc32_z(so_far, bytes, size);
}

fingerprint fingerprint_of_file(const char *path)
{
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return 0;
    fingerprint print = 0;
    char block[BUFSIZ];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        print = fingerprint_add(print, block, size);
    fclose(file);
    return print;
}
