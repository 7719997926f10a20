/* The processes that solve one problem together. */
#ifndef BILEVEL_CORE_PROCESSES_H
#define BILEVEL_CORE_PROCESSES_H

#include "core/fault.h"

#include <bilevel/processes.h>

typedef struct processes {
    int index, count;
    bl_process_sum sum;
    void *user;
} processes;

/* Does nothing once `failure` holds one, since the processes are then out of step. */
bl_status processes_sum(const processes *all, void *numbers, bl_dtype type, int64_t count,
                        fault *failure);

#endif
