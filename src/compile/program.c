/* Compiling a program, and setting up the workspace that it runs in. */
#include "compile/loop.h"
#include "compile/passes.h"
#include "core/memory.h"

#include <stdlib.h>

bool run_passes(program *compiled, const bl_graph *graph, value_list outputs, const bool *given)
{
    return lower_graph(compiled, graph, outputs, given) && fuse_rows(compiled) &&
           plan_memory(compiled) && (!compiled->kernels->tuned || flatten_small_ops(compiled));
}

bl_status program_compile(program *compiled, const bl_graph *graph, value_list outputs,
                          const bool *given, const kernel_set *kernels, fault *failure)
{
    *compiled = (program){.kernels = kernels};
    if (!graph_usable(graph))
        return fail(failure, graph->failure.status, "%s", graph->failure.message);
    for (int32_t i = 0; i < outputs.count; i++) {
        const node *output = node_at(graph, id_of(outputs.at[i]));
        if (output->is_sparse)
            return fail(failure, BL_BAD_ARGUMENT, "a sparse matrix cannot be read, or be a start");
        if (output->roles & ROLE_SCAN)
            return fail(failure, BL_BAD_ARGUMENT,
                        "%s depends on a scan's state or row, so it has a value only in that scan",
                        node_print(graph, output).text);
    }
    return run_passes(compiled, graph, outputs, given) ? BL_OK : fail_memory(failure);
}

void program_free(program *compiled)
{
    for (const group *next = compiled->groups; next < compiled->groups + compiled->group_count;
         next++) {
        free(next->flat.loads);
        free(next->flat.ops);
        free(next->flat.stores);
    }
    for (scan_loop *next = compiled->loops, *earlier; next; next = earlier) {
        earlier = next->earlier;
        loop_free(next);
    }
    for (listed_site *next = compiled->sites, *earlier; next; next = earlier) {
        earlier = next->earlier;
        free(next);
    }
    free(compiled->instructions);
    free(compiled->groups);
    free(compiled->fields);
    free(compiled->given);
    free(compiled->constants);
    *compiled = (program){0};
}

size_t scratch_bytes_of(const program *programs, int count, int threads)
{
    size_t most = 0;
    for (const program *next = programs; next < programs + count; next++) {
        const size_t bytes = next->scratch_bytes + (size_t)threads * next->tile_bytes;
        most = bytes > most ? bytes : most;
    }
    return most;
}

bl_status workspace_init(workspace *space, const bl_graph *graph, const program *programs,
                         int count, int threads, fault *failure)
{
    node_id end = 0;
    for (const program *next = programs; next < programs + count; next++)
        if (next->given_count > 0)
            end = (node_id)larger(end, next->given[next->given_count - 1] + 1);
    *space = (workspace){
        .address = allocate_zeroed(end, sizeof(void *)),
        .node_count = end,
        .scratch = allocate_aligned(scratch_bytes_of(programs, count, threads)),
        .threads = threads,
        .processes = &graph->processes,
    };
    return space->address && space->scratch ? BL_OK : fail_memory(failure);
}

void workspace_free(workspace *space)
{
    free(space->address);
    free(space->scratch);
    *space = (workspace){0};
}

bl_status workspace_bind(workspace *space, const program *compiled, const bl_graph *graph,
                         fault *failure)
{
    for (int32_t i = 0; i < compiled->given_count; i++) {
        const node *leaf = node_at(graph, compiled->given[i]);
        const graph_input *input = input_of(graph, leaf);
        if (!input || (input->role != ROLE_DATA && !input->elements))
            continue;
        const data_override *override = space->override;
        const void *elements =
            override && input->role == ROLE_DATA && leaf->attribute[0] < override->count
                ? override->elements[leaf->attribute[0]]
                : NULL;
        elements = elements ? elements : input->elements;
        if (!elements)
            return fail(failure, BL_BAD_DATA, "%s is unbound; call bl_bind or bl_lend",
                        node_print(graph, leaf).text);
        space->address[compiled->given[i]] = elements;
    }
    return BL_OK;
}

bl_status workspace_take_failure(workspace *space, fault *failure)
{
    if (space->failure.status == BL_OK)
        return BL_OK;
    *failure = space->failure;
    space->failure.status = BL_OK;
    return failure->status;
}
