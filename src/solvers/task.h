/* The data of one task. */
#ifndef BILEVEL_SOLVERS_TASK_H
#define BILEVEL_SOLVERS_TASK_H

#include "compile/program.h"

#include <bilevel/tasks.h>

typedef struct task_source {
    bl_task_loader load;
    void *user;
} task_source;

struct bl_task {
    const bl_graph *graph;
    data_override data;
    void **storage; /* by input, allocated when first bound and then reused */
    fault failure;
    bool is_loaded;
    int64_t iteration;
};

bl_status task_load(bl_task *task, const bl_graph *graph, const task_source *source,
                    int64_t iteration, int64_t index, fault *failure);
void task_free(bl_task *task);

#endif
