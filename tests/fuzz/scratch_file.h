/* Hands a fuzzer's bytes to a reader of files. */
#ifndef BILEVEL_TESTS_FUZZ_SCRATCH_FILE_H
#define BILEVEL_TESTS_FUZZ_SCRATCH_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Aborts unless `read` either returns true, or complains and returns false. */
void read_as_file(const uint8_t *bytes, size_t size, bool (*read)(const char *path));

#endif
