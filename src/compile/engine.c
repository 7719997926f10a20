/* How many threads a program gets. */
#include "compile/engine.h"

#include "core/memory.h"
#include "kernels/kernels.h"

#include <bilevel/info.h>

#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_PATH = 512
};

/* Empty if there is no such file. */
static void read_start(const char *folder, const char *name, char *text, size_t room)
{
    char path[2 * LONGEST_PATH];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, room - 1, file) : 0] = '\0';
    if (file)
        (void)fclose(file);
}

static int64_t cores_in(const char *quota, const char *period)
{
    const int64_t allowed = strtoll(quota, NULL, 10);
    const int64_t whole = strtoll(period, NULL, 10);
    return allowed > 0 && whole > 0 ? divide_up(allowed, whole) : INT_MAX;
}

int cores_by_quota(const char *root, const char *group)
{
    char folder[LONGEST_PATH];
    char quota[64];
    char period[64];
    read_start(root, "cpu/cpu.cfs_quota_us", quota, sizeof quota);
    read_start(root, "cpu/cpu.cfs_period_us", period, sizeof period);
    int64_t cores = cores_in(quota, period);
    (void)snprintf(folder, sizeof folder, "%s%.*s/", root, (int)strcspn(group, "\n"), group);
    for (char *end; (end = strrchr(folder, '/')) && end >= folder + strlen(root);) {
        *end = '\0';
        read_start(folder, "cpu.max", quota, sizeof quota);
        cores = smaller(cores, cores_in(quota, quota + strcspn(quota, " ")));
    }
    return (int)smaller(cores, INT_MAX);
}

static int64_t ranks_on_machine(void)
{
    const char *count = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    count = count ? count : getenv("MPI_LOCALNRANKS");
    return count ? larger(strtoll(count, NULL, 10), 1) : 1;
}

/* OpenMP's own number heeds the affinity mask, but neither a quota nor the other ranks. */
int bl_default_threads(void)
{
    const int threads = omp_get_max_threads();
    char groups[4096];
    if (threads == 1 || getenv("OMP_NUM_THREADS"))
        return threads;
    read_start("/proc/self", "cgroup", groups, sizeof groups);
    const char *group = strstr(groups, "0::/");
    const int64_t cores = smaller(cores_by_quota("/sys/fs/cgroup", group ? group + 3 : ""),
                                  sysconf(_SC_NPROCESSORS_ONLN));
    return (int)larger(smaller(threads, cores / ranks_on_machine()), 1);
}

int engine_threads(const engine *settings)
{
    if (settings->kernels == KERNELS_PLAIN)
        return 1;
    return settings->threads ? (int)settings->threads : bl_default_threads();
}
