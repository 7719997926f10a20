/* Keeps the processes of a job in step, also when one fails. */
#include "processes/processes.h"

#include "processes/transport.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double patience_seconds = 3;

static struct {
    int index, count;
    bool is_open;
} job = {.count = 1};

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

bool processes_start(void)
{
    /* Starting MPI takes a third of a second, which a lone process need not pay. */
    const bool is_open_mpi = getenv("OMPI_COMM_WORLD_SIZE") != NULL;
    const bool has_company = number_in("OMPI_COMM_WORLD_SIZE") > 1 || number_in("PMI_SIZE") > 1 ||
                             number_in("PMI_RANK") > 0;
    if (!has_company && (is_open_mpi || !getenv("PMIX_RANK")))
        return true;
    job.is_open = transport_open(&job.index, &job.count);
    if (has_company && job.count == 1) {
        complain(job.is_open ? "the launcher started several processes, but is not that of this "
                               "build's MPI, so each would do the whole job; use that MPI's mpirun"
                             : "this build has no MPI; install libopenmpi-dev and build again");
        return false;
    }
    if (process_is_first())
        return true;
    hold_complaints();
    return freopen("/dev/null", "w", stdout) != NULL;
}

int process_index(void)
{
    return job.index;
}

int process_count(void)
{
    return job.count;
}

bool process_is_first(void)
{
    return job.index == 0;
}

static int sum_for_library(void *numbers, bl_dtype type, int64_t count, void *user)
{
    (void)user;
    transport_sum(numbers, type, count);
    return 0;
}

void processes_share(bl_graph *graph)
{
    if (job.is_open)
        bl_set_processes(graph, job.index, job.count, sum_for_library, NULL);
}

void processes_sum(double *numbers, int64_t count)
{
    if (job.is_open)
        transport_sum(numbers, BL_F64, count);
}

void processes_broadcast(void *bytes, size_t size)
{
    if (job.is_open)
        transport_broadcast(bytes, size);
}

void processes_fail_together(exit_status status)
{
    if (!job.is_open || transport_meet(patience_seconds))
        return;
    fflush(stdout);
    fprintf(
        stderr,
        "bilevel: rank %d of %d failed%s%s\n"
        "bilevel: ending the job; one with --out goes on from its last checkpoint with --resume\n",
        job.index, job.count, *held_complaint() ? ": " : "", held_complaint());
    transport_abort((int)status);
}

void processes_end(exit_status status)
{
    if (status != STATUS_RESULT)
        processes_fail_together(status);
    if (job.is_open)
        transport_close();
    job.is_open = false;
}
