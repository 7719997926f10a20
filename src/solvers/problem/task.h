/* The data of one task. */
#ifndef BILEVEL_SOLVERS_PROBLEM_TASK_H
#define BILEVEL_SOLVERS_PROBLEM_TASK_H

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
    int64_t iteration;               /* that its data and its key are for */
    double draw_key[DRAW_KEY_PARTS]; /* holds reals of either type */
};

/* Makes the task's random draws those of this seed, iteration and index. */
void task_draw(bl_task *task, bl_dtype real, int64_t seed, int64_t iteration, int64_t index);

/* Lets programs read the task's data and draws. */
void task_feed(const bl_task *task, const bl_graph *graph, workspace *space);

bl_status task_load(bl_task *task, const bl_graph *graph, const task_source *source,
                    int64_t iteration, int64_t index, fault *failure);
void task_free(bl_task *task);

#endif
