/* A failure: its status and the message that names the cause. */
#ifndef BILEVEL_CORE_FAULT_H
#define BILEVEL_CORE_FAULT_H

#include <bilevel/status.h>

typedef struct fault {
    bl_status status;
    char message[512];
} fault;

/* Both record the failure and return its status. */
bl_status fail(fault *failure, bl_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bl_status fail_memory(fault *failure)
{
    fail(failure, BL_NO_MEMORY, "out of memory");
    return BL_NO_MEMORY;
}

/* Returns a failure to the caller. Only for functions that have nothing to clean up. */
#define TRY(call)                  \
    do {                           \
        bl_status tried_ = (call); \
        if (tried_ < 0)            \
            return tried_;         \
    } while (0)

#endif
