/* Reads the quota of a control group, of version 1 or 2, and shares cores among MPI ranks. */
#define _GNU_SOURCE // NOLINT: the C library's switch for sched_getaffinity
#include "compile/cores.h"

#include "core/memory.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_PATH = 4096,
    MOST_CORES = 8192
};

typedef struct control_group {
    int version;             /* 0 when there is none */
    char path[LONGEST_PATH]; /* from the root of its hierarchy */
} control_group;

static bool lists_cpu(char *list)
{
    while (list)
        if (strcmp(strsep(&list, ",\n"), "cpu") == 0)
            return true;
    return false;
}

/* A line is "id:controllers:path". Where both versions are mounted, version 1 has the controller
 * if it lists it. */
static control_group find_group(const char *groups_path)
{
    control_group found = {0};
    char line[LONGEST_PATH];
    FILE *file = fopen(groups_path, "re");
    while (file && found.version != 1 && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest || (*controllers && !lists_cpu(controllers)))
            continue;
        found.version = *controllers ? 1 : 2;
        (void)snprintf(found.path, sizeof found.path, "%s", strsep(&rest, "\n"));
    }
    if (file)
        (void)fclose(file);
    return found;
}

/* The list of mounts writes a space or a backslash in octal, as "\040". */
static char *unescape(char *path)
{
    for (char *at = path; (at = strchr(at, '\\')) && strspn(at + 1, "01234567") >= 3; at++) {
        *at = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return path;
}

/* Empty if there is no such file. */
static void read_start(const char *folder, const char *name, char *text, size_t room)
{
    char path[3 * LONGEST_PATH];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, room - 1, file) : 0] = '\0';
    if (file)
        (void)fclose(file);
}

static int64_t quota_in(const char *folder, int version)
{
    char quota[64];
    char period[64];
    read_start(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", quota, sizeof quota);
    char *rest;
    const int64_t allowed = strtoll(quota, &rest, 10);
    if (allowed <= 0)
        return INT_MAX;
    if (version == 1)
        read_start(folder, "cpu.cfs_period_us", period, sizeof period);
    const int64_t whole = strtoll(version == 1 ? period : rest, NULL, 10);
    return whole > 0 ? divide_up(allowed, whole) : INT_MAX;
}

static int64_t least_quota(const char *mount_point, const char *below, int version)
{
    char folder[2 * LONGEST_PATH + 1];
    int64_t cores = INT_MAX;
    (void)snprintf(folder, sizeof folder, "%s%s/", mount_point, strcmp(below, "/") ? below : "");
    for (char *end; (end = strrchr(folder, '/')) && end >= folder + strlen(mount_point);) {
        *end = '\0';
        cores = smaller(cores, quota_in(folder, version));
    }
    return cores;
}

/* A line is "id parent device root mount-point ... - type source options". A container's root is
 * its own group. Returns 0 unless the mount shows the group. */
static int64_t quota_through(char *mount, const control_group *group)
{
    const char *type = group->version == 1 ? " - cgroup " : " - cgroup2 ";
    if (!strstr(mount, type) || (group->version == 1 && !lists_cpu(strrchr(mount, ' ') + 1)))
        return 0;
    for (int field = 0; field < 3; field++)
        strsep(&mount, " ");
    char *root = strsep(&mount, " ");
    char *mount_point = strsep(&mount, " ");
    if (!mount_point)
        return 0;
    const size_t length = strcmp(unescape(root), "/") ? strlen(root) : 0;
    if (strncmp(group->path, root, length) != 0 ||
        (group->path[length] && group->path[length] != '/'))
        return 0;
    return least_quota(unescape(mount_point), group->path + length, group->version);
}

int cores_by_quota(const char *groups_path, const char *mounts_path)
{
    const control_group group = find_group(groups_path);
    char line[LONGEST_PATH];
    int64_t cores = 0;
    FILE *file = group.version ? fopen(mounts_path, "re") : NULL;
    while (file && cores == 0 && fgets(line, sizeof line, file))
        cores = quota_through(line, &group);
    if (file)
        (void)fclose(file);
    return cores ? (int)cores : INT_MAX;
}

/* A rank's own mask does not tell whether the others have it too, or were bound elsewhere. */
static int64_t cores_of_launcher(void)
{
    cpu_set_t mask[MOST_CORES / CPU_SETSIZE];
    return sched_getaffinity(getppid(), sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask)
                                                                : sysconf(_SC_NPROCESSORS_ONLN);
}

int cores_of_rank(int quota)
{
    const char *count = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    count = count ? count : getenv("MPI_LOCALNRANKS");
    const int64_t ranks = count ? strtoll(count, NULL, 10) : 1;
    return ranks > 1 ? (int)larger(smaller(quota, cores_of_launcher()) / ranks, 1) : quota;
}
