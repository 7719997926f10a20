/* Recording failures, and the names of the status codes. */
#include "core/fault.h"

#include "core/number.h"

#include <stdarg.h>

bl_status fail(fault *failure, bl_status status, const char *format, ...)
{
    /* Through a copy, so that a message can quote the one that it replaces. */
    fault fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    format_list(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *failure = fresh;
    return status;
}

const char *bl_status_name(bl_status status)
{
    switch (status) {
    case BL_OK:
        return "ok";
    case BL_CONVERGED:
        return "converged";
    case BL_OUT_OF_ITERATIONS:
        return "out_of_iterations";
    case BL_STALLED:
        return "stalled";
    case BL_STOPPED:
        return "stopped";
    case BL_OUT_OF_TIME:
        return "out_of_time";
    case BL_LOWER_UNSOLVED:
        return "lower_unsolved";
    case BL_TRAINED:
        return "trained";
    case BL_DIVERGED:
        return "diverged";
    case BL_BAD_ARGUMENT:
        return "bad_argument";
    case BL_BAD_SHAPE:
        return "bad_shape";
    case BL_BAD_DATA:
        return "bad_data";
    case BL_BAD_OPTION:
        return "bad_option";
    case BL_TOO_LARGE:
        return "too_large";
    case BL_NO_MEMORY:
        return "no_memory";
    case BL_LINEAR_SOLVE_FAILED:
        return "linear_solve_failed";
    case BL_PROCESS_FAILED:
        return "process_failed";
    case BL_INFEASIBLE:
        return "infeasible";
    case BL_UNBOUNDED:
        return "unbounded";
    case BL_INTERRUPTED:
        return "interrupted";
    case BL_UNSOLVED:
        return "unsolved";
    }
    return "unknown";
}
