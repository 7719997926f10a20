/* Calls the user's sum across processes. */
#include "core/processes.h"

bl_status processes_sum(const processes *all, void *numbers, bl_dtype type, int64_t count,
                        fault *failure)
{
    TRY(failure->status);
    int result = all->count > 1 ? all->sum(numbers, type, count, all->user) : 0;
    if (result == 0)
        return BL_OK;
    return fail(failure, BL_PROCESS_FAILED, "the sum across processes returned %d in process %d",
                result, all->index);
}
