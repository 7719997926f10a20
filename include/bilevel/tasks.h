/* A batch of tasks. The graph describes one task; a solver runs as many as its option "tasks" says,
 * each with its own data and y, and adds up their F, f and hypergradients in the order of the
 * tasks. y, bl_solver_read, the automatic steps and the diagnosis all refer to the first task. */
#ifndef BILEVEL_TASKS_H
#define BILEVEL_TASKS_H

#include <bilevel/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bl_task bl_task;

/* Binds the data of task number `index` for the solver's outer step number `iteration`; both count
 * from 0. Data that it leaves alone comes from the graph, as does all that the start and bounds of
 * x use. It is called from several threads at once, and must give the same data whenever it is
 * asked again. A result other than 0 fails the run. */
typedef int (*bl_task_loader)(bl_task *task, int64_t iteration, int64_t index, void *user);

/* NULL removes the loader. */
bl_status bl_solver_set_loader(bl_solver *solver, bl_task_loader load, void *user);

/* As bl_bind, for this task alone. A failure also fails the run, with its message. */
bl_status bl_task_bind(bl_task *task, bl_value data, bl_dtype type, const void *elements,
                       int64_t count);

#ifdef __cplusplus
}
#endif

#endif
