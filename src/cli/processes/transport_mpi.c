/* The transport through MPI, whose default is to end the job when a call fails. */
#include "processes/transport.h"

#include <mpi.h>
#include <time.h>

enum {
    MOST_AT_ONCE = 1 << 28 /* MPI counts in int */
};

/* A meeting must not be taken for the exchange that the other processes may be waiting in. */
static MPI_Comm meeting_place;

bool transport_open(int *index, int *count)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, index);
    MPI_Comm_size(MPI_COMM_WORLD, count);
    MPI_Comm_dup(MPI_COMM_WORLD, &meeting_place);
    return true;
}

void transport_close(void)
{
    MPI_Comm_free(&meeting_place);
    MPI_Finalize();
}

static int piece_of(size_t left)
{
    return left < MOST_AT_ONCE ? (int)left : MOST_AT_ONCE;
}

void transport_sum(void *numbers, bl_dtype type, int64_t count)
{
    const size_t size = type == BL_F32 ? sizeof(float) : sizeof(double);
    for (size_t done = 0; done < (size_t)count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, (char *)numbers + done * size, piece_of((size_t)count - done),
                      type == BL_F32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void transport_broadcast(void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += MOST_AT_ONCE)
        MPI_Bcast((char *)bytes + done, piece_of(size - done), MPI_BYTE, 0, MPI_COMM_WORLD);
}

bool transport_meet(double seconds)
{
    const double deadline = MPI_Wtime() + seconds;
    MPI_Request request;
    MPI_Ibarrier(meeting_place, &request);
    int have_met = false;
    while (!have_met && MPI_Wtime() < deadline) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        MPI_Test(&request, &have_met, MPI_STATUS_IGNORE);
    }
    return have_met;
}

void transport_abort(int status)
{
    MPI_Abort(MPI_COMM_WORLD, status);
}
