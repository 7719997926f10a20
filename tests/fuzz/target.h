/* The entry point that libFuzzer and the seeded mutator share. */
#ifndef BILEVEL_TESTS_FUZZ_TARGET_H
#define BILEVEL_TESTS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

/* Reads the bytes, and aborts when the reader breaks a promise. Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
