/* Replaces a file so that a crash or a full disk leaves either the old one or the new one. */
#ifndef CLI_FILES_ATOMIC_FILE_H
#define CLI_FILES_ATOMIC_FILE_H

#include <stddef.h>

/* Returns 0, or the errno of the failure. */
int replace_file(const char *path, const void *bytes, size_t size);

#endif
