/* The data of one task, as its loader binds it. */
#include "solvers/problem/task.h"

#include "core/memory.h"
#include "core/reals.h"

#include <inttypes.h>
#include <stdlib.h>

void task_free(bl_task *task)
{
    for (int32_t i = 0; i < task->data.count; i++)
        free(task->storage[i]);
    free(task->storage);
    free(task->data.elements);
    task->storage = NULL;
    task->data = (data_override){0};
}

void task_draw(bl_task *task, bl_dtype real, int64_t seed, int64_t iteration, int64_t index)
{
    const int64_t numbers[] = {
        [DRAW_SEED] = seed, [DRAW_ITERATION] = iteration, [DRAW_TASK] = index};
    for (int i = 0; i < DRAW_KEY_PARTS; i++) {
        const int64_t number = numbers[i / 2];
        const int64_t part = i % 2 ? number % (1 << DRAW_PART_BITS) : number >> DRAW_PART_BITS;
        store_element(real, task->draw_key, i, (double)part);
    }
    task->iteration = iteration;
    task->is_loaded = false;
}

void task_feed(const bl_task *task, const bl_graph *graph, workspace *space)
{
    workspace_feed(space, graph->problem.seed, task->draw_key);
    workspace_feed(space, graph->problem.draw_key, task->draw_key);
    space->override = &task->data;
}

static bl_status reserve(bl_task *task, const bl_graph *graph, fault *failure)
{
    if (task->data.count == graph->input_count)
        return BL_OK;
    task_free(task);
    task->graph = graph;
    task->storage = allocate_zeroed(graph->input_count, sizeof(void *));
    task->data.elements = allocate_zeroed(graph->input_count, sizeof(void *));
    if (!task->storage || !task->data.elements)
        return fail_memory(failure);
    task->data.count = graph->input_count;
    return BL_OK;
}

bl_status task_load(bl_task *task, const bl_graph *graph, const task_source *source,
                    int64_t iteration, int64_t index, fault *failure)
{
    TRY(reserve(task, graph, failure));
    for (int32_t i = 0; i < task->data.count; i++)
        task->data.elements[i] = NULL;
    task->failure.status = BL_OK;
    int result = source->load(task, iteration, index, source->user);
    if (result != 0 && task->failure.status == BL_OK)
        fail(&task->failure, BL_BAD_DATA, "the loader returned %d", result);
    task->is_loaded = task->failure.status == BL_OK;
    if (task->is_loaded)
        return BL_OK;
    return fail(failure, task->failure.status, "task %" PRId64 " of iteration %" PRId64 ": %s",
                index, iteration, task->failure.message);
}

bl_status bl_task_bind(bl_task *task, bl_value data, bl_dtype type, const void *elements,
                       int64_t count)
{
    if (!task)
        return BL_BAD_ARGUMENT;
    TRY(task->failure.status);
    const node *leaf = graph_find(task->graph, data);
    if (!leaf || leaf->op != &op_input || leaf->roles != ROLE_DATA)
        return fail(&task->failure, BL_BAD_ARGUMENT, "the value is not data of this graph");
    TRY(check_elements(task->graph, leaf, type, elements, count, &task->failure));
    void **storage = &task->storage[leaf->attribute[0]];
    if (!*storage)
        *storage = allocate_aligned((size_t)count * dtype_bytes(task->graph->real));
    if (!*storage)
        return fail_memory(&task->failure);
    convert_elements(task->graph->real, *storage, type, elements, count);
    task->data.elements[leaf->attribute[0]] = *storage;
    return BL_OK;
}
