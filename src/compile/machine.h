/* A program at work: where its places are, and its clocks. */
#ifndef BILEVEL_COMPILE_MACHINE_H
#define BILEVEL_COMPILE_MACHINE_H

#include "compile/program.h"

#include <omp.h>

typedef struct machine {
    const program *program;
    workspace *space;
    char *base[REGION_COUNT];
    char **cursors;  /* of a scan's body */
    double *seconds; /* by instruction, or NULL */
} machine;

static inline char *locate_own(const machine *running, place of)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a scan's body has such places
    return of.region == AT_CURSOR ? running->cursors[of.offset]
                                  : running->base[of.region] + of.offset;
}

static inline const char *locate(const machine *running, place of)
{
    return of.region == IN_GIVEN ? running->space->address[of.offset] : locate_own(running, of);
}

static inline double start_clock(const machine *running)
{
    return running->seconds ? omp_get_wtime() : 0;
}

static inline void stop_clock(const machine *running, const instruction *timed, double start)
{
    if (!running->seconds)
        return;
    const double seconds = omp_get_wtime() - start;
#pragma omp atomic
    running->seconds[timed - running->program->instructions] += seconds;
}

/* run_tiles.c. Threads start in `host_mode`, the floating-point mode of the library's caller. */
void run_tiles(const machine *running, const group *tiled, unsigned host_mode);

#endif
