/* Files that may be gzipped. zlib passes plain ones through as they are. */
#ifndef CLI_FILES_GZIP_H
#define CLI_FILES_GZIP_H

#include <stdbool.h>
#include <stddef.h>
#include <zlib.h>

/* Complains and returns NULL on failure. */
gzFile gzip_open(const char *path);

/* NULL, or a message for free() when a read has met damage. */
char *gzip_fault(gzFile file);

/* The same as a complaint. */
bool gzip_is_sound(gzFile file);

/* Up to `most` bytes, for free(). Memory follows the bytes that arrive, whatever a header claims.
 * Ask for a byte more than is due: only a read that passes the end verifies the checksum. */
void *gzip_read(gzFile file, size_t most, size_t *size);

#endif
