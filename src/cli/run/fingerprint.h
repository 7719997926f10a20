/* Tells one data set from another by its content, wherever it is kept. */
#ifndef CLI_RUN_FINGERPRINT_H
#define CLI_RUN_FINGERPRINT_H

#include <stddef.h>
#include <stdint.h>

/* A CRC-32, which starts at 0. */
typedef uint32_t fingerprint;

fingerprint fingerprint_add(fingerprint so_far, const void *bytes, size_t size);

/* 0 for what cannot be read a second time, such as a pipe. */
fingerprint fingerprint_of_file(const char *path);

#endif
