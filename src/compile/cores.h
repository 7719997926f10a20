/* The cores that the system grants this process. */
#ifndef BILEVEL_COMPILE_CORES_H
#define BILEVEL_COMPILE_CORES_H

/* The cores' worth of time that the process's control group and those above it allow, rounded up,
 * or INT_MAX. The arguments are the paths of /proc/self/cgroup and /proc/self/mountinfo. */
int cores_by_quota(const char *groups_path, const char *mounts_path);

/* This process's part of `quota` and of its launcher's cores, which the MPI ranks on the machine
 * share. It is `quota` for a lone process. */
int cores_of_rank(int quota);

#endif
