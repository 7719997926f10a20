/* Writes the bytes to a file without a name, which a crash cannot leave behind. */
#include "scratch_file.h"

#include "program.h"

#include <stdio.h>
#include <stdlib.h>

void read_as_file(const uint8_t *bytes, size_t size, bool (*read)(const char *path))
{
    FILE *file = or_exit(tmpfile());
    if (fwrite(bytes, 1, size, file) != size || fflush(file) != 0)
        abort();
    char *path = format_text("/proc/self/fd/%d", fileno(file));
    hold_complaints();
    complain("%s", "");
    if (read(path) != (*held_complaint() == '\0'))
        abort();
    free(path);
    fclose(file);
}
