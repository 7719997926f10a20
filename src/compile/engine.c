/* How many threads a program gets. */
#include "compile/engine.h"

#include "kernels/kernels.h"

#include <bilevel/info.h>

#include <omp.h>

int bl_default_threads(void)
{
    return omp_get_max_threads();
}

int engine_threads(const engine *settings)
{
    if (settings->kernels == KERNELS_PLAIN)
        return 1;
    return settings->threads ? (int)settings->threads : bl_default_threads();
}
