/* Ends the program with an error where a limit on memory would have OpenBLAS retry for ever. */
#include "program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void check_memory_limit(int argc, char **argv, char **environment)
{
    static const char setting[] = "OMP_NUM_THREADS=";
    static const char message[] =
        "bilevel: the limit on memory is too low: OpenBLAS maps 128 MiB for each core as it loads. "
        "Raise the limit, or set OMP_NUM_THREADS=1\n";
    struct rlimit space;
    struct rlimit data;
    (void)argc, (void)argv;
    if (getrlimit(RLIMIT_AS, &space) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 ||
        (space.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY))
        return;
    long cores = sysconf(_SC_NPROCESSORS_CONF);
    for (; *environment; environment++)
        if (strncmp(*environment, setting, strlen(setting)) == 0) {
            const long threads = strtol(*environment + strlen(setting), NULL, 10);
            cores = threads > 0 && threads < cores ? threads : cores;
        }
    void *volatile trial = malloc((size_t)(cores * 129 + 8) << 20);
    if (!trial && write(STDERR_FILENO, message, strlen(message)) != 0)
        _exit(STATUS_FAILED);
    free(trial);
}

/* OpenBLAS's constructor runs before main, and only this runs before that. */
__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(
    int, char **, char **) = check_memory_limit;
