/* Feeds any bytes to the IDX reader. */
#include "scratch_file.h"
#include "target.h"

#include "data/idx.h"

#include <stdlib.h>
#include <string.h>

static bool read_idx(const char *path)
{
    idx_array array;
    const bool is_read = idx_read(path, &array);
    /* AddressSanitizer checks that the bytes are as many as the shape says. */
    if (is_read && array.rows * array.width > 0)
        memset(array.bytes, 0, (size_t)(array.rows * array.width));
    free(array.bytes);
    return is_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    read_as_file(bytes, size, read_idx);
    return 0;
}
