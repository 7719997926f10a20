/* The transport of a build without MPI. It never opens, so nothing else here is called. */
#include "processes/transport.h"

bool transport_open(int *index, int *count)
{
    *index = 0;
    *count = 1;
    return false;
}

void transport_close(void)
{
}

void transport_sum(void *numbers, bl_dtype type, int64_t count)
{
    (void)numbers, (void)type, (void)count;
}

void transport_broadcast(void *bytes, size_t size)
{
    (void)bytes, (void)size;
}

bool transport_meet(double seconds)
{
    (void)seconds;
    return true;
}

void transport_abort(int status)
{
    (void)status;
}
