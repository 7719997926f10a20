/* How many threads a program gets, and what becomes of them at a fork. */
#include "compile/engine.h"

#include "compile/cores.h"
#include "core/memory.h"
#include "kernels/kernels.h"

#include <bilevel/info.h>

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

/* A child has none of its parent's idle threads, and GCC's runtime would wait for them for ever.
 * Once they are released, both processes start new ones when they need them. */
static void release_idle_threads(void)
{
    omp_pause_resource_all(omp_pause_soft);
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(release_idle_threads, NULL, NULL);
}

/* OpenMP's own number heeds the affinity mask, but neither a quota nor the other ranks. */
int bl_default_threads(void)
{
    const int threads = omp_get_max_threads();
    if (threads == 1 || getenv("OMP_NUM_THREADS"))
        return threads;
    const int quota = cores_by_quota("/proc/self/cgroup", "/proc/self/mountinfo");
    return (int)smaller(threads, cores_of_rank(quota));
}

int engine_threads(const engine *settings)
{
    if (settings->kernels == KERNELS_PLAIN)
        return 1;
    return settings->threads ? (int)settings->threads : bl_default_threads();
}
