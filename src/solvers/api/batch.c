/* The public batch: what is written for its members, the threads that run them, and the results. */
#include "solvers/api/solver.h"

#include "core/memory.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/batch/worker.h"
#include "solvers/methods/list.h"

#include <bilevel/batch.h>

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

struct bl_batch {
    job *owner;
    members all;
    uint64_t graph_revision; /* of its data, as last seen */
    bool has_own_data;       /* ever */
    batch_worker **workers;
    int32_t worker_count, worker_capacity;

    /* For each member: F, y, the multipliers of all constraints as declared, and the gradient. */
    double *results;
    int64_t y_size, multiplier_size, width;
    bl_status *statuses;
    knowledge knows;
    uint64_t problem_revision; /* that they belong to */
};

bl_batch *bl_batch_create(bl_solver *solver)
{
    bl_batch *batch = solver ? calloc(1, sizeof *batch) : NULL;
    if (batch)
        batch->owner = &solver->job;
    return batch;
}

static void forget_members(bl_batch *batch)
{
    members *all = &batch->all;
    for (int32_t i = 0; i < all->input_count; i++)
        free(all->inputs[i].elements);
    free(all->inputs);
    free(batch->statuses);
    *all = (members){.data_revision = all->data_revision + batch->has_own_data};
    batch->statuses = NULL;
    batch->knows = KNOWS_NOTHING;
}

void bl_batch_destroy(bl_batch *batch)
{
    if (!batch)
        return;
    forget_members(batch);
    for (int32_t i = 0; i < batch->worker_count; i++) {
        worker_free(batch->workers[i]);
        free(batch->workers[i]);
    }
    free((void *)batch->workers);
    free(batch->results);
    free(batch);
}

bl_status bl_batch_begin(bl_batch *batch, int64_t count)
{
    if (!batch)
        return BL_BAD_ARGUMENT;
    const int32_t inputs = batch->owner->asked.graph->input_count;
    if (count < 1 || count > INT32_MAX)
        return fail(&batch->owner->failure, count < 1 ? BL_BAD_ARGUMENT : BL_TOO_LARGE,
                    "a batch has from 1 to %d members, not %" PRId64, INT32_MAX, count);
    forget_members(batch);
    batch->all.inputs = allocate_zeroed(inputs, sizeof(member_input));
    batch->statuses = allocate_zeroed(count, sizeof(bl_status));
    if (!batch->all.inputs || !batch->statuses)
        return fail_memory(&batch->owner->failure);
    batch->all.count = count;
    batch->all.input_count = inputs;
    return BL_OK;
}

static bl_status require_members(const bl_batch *batch)
{
    if (!batch)
        return BL_BAD_ARGUMENT;
    const bl_graph *graph = batch->owner->asked.graph;
    if (!graph_usable(graph))
        return (batch->owner->failure = graph->failure).status;
    return batch->all.count > 0 ? BL_OK
                                : fail(&batch->owner->failure, BL_BAD_ARGUMENT,
                                       "the batch has no members; call bl_batch_begin");
}

bl_status bl_batch_write(bl_batch *batch, bl_value input, const double *numbers, int64_t count)
{
    TRY(require_members(batch));
    const bl_graph *graph = batch->owner->asked.graph;
    fault *failure = &batch->owner->failure;
    const node *leaf = graph_find(graph, input);
    if (!numbers || !leaf || leaf->op != &op_input || !(leaf->roles & (ROLE_UPPER | ROLE_DATA)) ||
        leaf->attribute[0] >= batch->all.input_count)
        return fail(failure, BL_BAD_ARGUMENT,
                    "a batch takes numbers for an upper variable or dense data that its graph had "
                    "when it began");
    const int64_t size = shape_size(&leaf->shape);
    const bool is_each = count % size == 0 && count / size == batch->all.count;
    if (!is_each && count != size)
        return fail(failure, BL_BAD_SHAPE,
                    "%s takes its elements once, or for each of %" PRId64 " members; not %" PRId64,
                    node_print(graph, leaf).text, batch->all.count, count);
    TRY(is_each ? BL_OK : check_elements(graph, leaf, BL_F64, numbers, count, failure));
    const bl_dtype type = leaf->roles & ROLE_DATA ? graph->real : BL_F64;
    char *elements = allocate_aligned((size_t)count * dtype_bytes(type));
    if (!elements)
        return fail_memory(failure);
    convert_elements(type, elements, BL_F64, numbers, count);
    member_input *written = &batch->all.inputs[leaf->attribute[0]];
    free(written->elements);
    *written = (member_input){elements, is_each ? (size_t)size * dtype_bytes(type) : 0};
    batch->has_own_data |= leaf->roles & ROLE_DATA;
    batch->all.data_revision += leaf->roles & ROLE_DATA;
    batch->knows = KNOWS_NOTHING;
    return BL_OK;
}

static bl_status hire(bl_batch *batch, int threads)
{
    const job *owner = batch->owner;
    const uint64_t revision = owner->asked.graph->data_revision;
    options given;
    memcpy(&given, &owner->asked.options, sizeof given);
    /* Or each worker would go by the zeros of the first member that it happens to get. */
    given.sparse = batch->has_own_data ? SPARSE_OFF : given.sparse;
    batch->all.data_revision += batch->graph_revision != revision;
    batch->graph_revision = revision;
    batch_worker **workers = (batch_worker **)grow((void *)batch->workers, &batch->worker_capacity,
                                                   threads, sizeof(batch_worker *));
    if (!workers)
        return BL_NO_MEMORY;
    for (batch->workers = workers; batch->worker_count < threads; batch->worker_count++)
        if (!(workers[batch->worker_count] = calloc(1, sizeof **workers)))
            return BL_NO_MEMORY;
    /* The first has all the threads, for a member that is alone. */
    for (int i = 0; i < threads; i++, given.engine.threads = 1)
        TRY(worker_follow(workers[i], owner, &given, &batch->all));
    return BL_OK;
}

static int64_t multiplier_offset(const bl_graph *graph, int index)
{
    int64_t offset = 0;
    while (index-- > 0)
        offset += bl_constraint_size(graph, index);
    return offset;
}

static bl_status make_room(bl_batch *batch, knowledge wanted)
{
    const bl_graph *graph = batch->owner->asked.graph;
    batch->y_size = graph->problem.lower_size;
    batch->multiplier_size = multiplier_offset(graph, graph->constraint_count);
    batch->width = 1 + batch->y_size + batch->multiplier_size +
                   (wanted == KNOWS_GRADIENT ? graph->problem.upper_size : 0);
    free(batch->results);
    batch->results = allocate_zeroed(batch->all.count, (size_t)batch->width * sizeof(double));
    return batch->results ? BL_OK : BL_NO_MEMORY;
}

static void collect(const bl_batch *batch, const job *work, double *row)
{
    const model *of = &work->model;
    const double sign = sign_of(of, BL_UPPER_LEVEL);
    const double *multiplier = work->last.multipliers;
    row[0] = sign * work->upper;
    vector_copy(batch->y_size, row + 1, work->last.y);
    for (int32_t i = 0; i < of->lower_set.slacks.count; i++) {
        const int64_t size = bl_size(of->graph, of->lower_set.slacks.at[i]);
        const int64_t offset = multiplier_offset(work->asked.graph, of->lower_set.declared[i]);
        vector_copy(size, row + 1 + batch->y_size + offset, multiplier);
        multiplier += size;
    }
    for (int64_t first = 1 + batch->y_size + batch->multiplier_size, i = first; i < batch->width;
         i++)
        row[i] = sign * work->last.gradient[i - first];
}

static bool concerns_all(bl_status status)
{
    return status == BL_INTERRUPTED || status == BL_NO_MEMORY || status == BL_TOO_LARGE ||
           status == BL_BAD_OPTION || status == BL_BAD_ARGUMENT || status == BL_BAD_SHAPE;
}

/* Returns the first member that failed: the count if none did, and -1 if all did. */
static int64_t run_members(bl_batch *batch, knowledge wanted, int threads)
{
    int64_t first_failed = batch->all.count;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int64_t member = 0; member < batch->all.count; member++) {
        batch_worker *own = batch->workers[omp_get_thread_num()];
        double *row = batch->results + member * batch->width;
        int64_t failed;
#pragma omp atomic read
        failed = first_failed;
        if (failed < 0)
            continue;
        const bl_status status = worker_solve(own, &batch->all, member, wanted);
        batch->statuses[member] = status;
        if (status == BL_OK) {
            collect(batch, own->job, row);
            continue;
        }
        vector_fill(batch->width, row, NAN);
        failed = concerns_all(status) ? -1 : member;
#pragma omp critical(bilevel_batch)
        if (failed < first_failed) {
            batch->owner->failure = own->failure;
#pragma omp atomic write
            first_failed = failed;
        }
    }
    return first_failed;
}

static bl_status run(bl_batch *batch, knowledge wanted)
{
    TRY(require_members(batch));
    job *owner = batch->owner;
    const request *asked = &owner->asked;
    const int threads = (int)smaller(engine_threads(&asked->options.engine), batch->all.count);
    int64_t failed = -1;
    if (asked->tasks.load || asked->graph->processes.count > 1 ||
        method_of(&asked->options)->rules->single)
        fail(&owner->failure, BL_BAD_OPTION,
             "a batch works with neither a task loader, several processes nor a single loop");
    else if (hire(batch, threads) < 0 || make_room(batch, wanted) < 0)
        fail_memory(&owner->failure);
    else
        failed = run_members(batch, wanted, threads);
    batch->knows = failed < 0 ? KNOWS_NOTHING : wanted;
    batch->problem_revision = asked->graph->problem_revision;
    for (int64_t member = 0; failed < 0 && member < batch->all.count; member++)
        batch->statuses[member] = owner->failure.status;
    if (failed < 0 || failed == batch->all.count)
        return failed < 0 ? owner->failure.status : BL_OK;
    const fault cause = owner->failure;
    return fail(&owner->failure, cause.status, "member %" PRId64 ": %s", failed, cause.message);
}

bl_status bl_batch_evaluate(bl_batch *batch)
{
    return run(batch, KNOWS_VALUES);
}

bl_status bl_batch_hypergradient(bl_batch *batch)
{
    return run(batch, KNOWS_GRADIENT);
}

bl_status bl_batch_status(const bl_batch *batch, int64_t member)
{
    return batch && member >= 0 && member < batch->all.count ? batch->statuses[member]
                                                             : BL_BAD_ARGUMENT;
}

/* `size` is negative for what has no such result. */
static bl_status read_columns(bl_batch *batch, knowledge needed, int64_t offset, int64_t size,
                              double *numbers, int64_t count)
{
    fault *failure = &batch->owner->failure;
    if (batch->knows < needed ||
        batch->problem_revision != batch->owner->asked.graph->problem_revision)
        return fail(failure, BL_BAD_ARGUMENT, "the batch has no such results yet; call bl_batch_%s",
                    needed == KNOWS_GRADIENT ? "hypergradient" : "evaluate");
    if (size < 0 || !numbers)
        return fail(failure, BL_BAD_ARGUMENT,
                    "a batch gives F, lower variables, hypergradients of upper variables and "
                    "multipliers of lower constraints, into an array that is not null");
    if (count != size * batch->all.count)
        return fail(failure, BL_BAD_SHAPE, "the members have %" PRId64 " elements, not %" PRId64,
                    size * batch->all.count, count);
    for (int64_t member = 0; member < batch->all.count; member++)
        vector_copy(size, numbers + member * size, batch->results + member * batch->width + offset);
    return BL_OK;
}

static int64_t size_as(const bl_graph *graph, bl_value variable, input_role role, int64_t *offset)
{
    const node *leaf = graph_find(graph, variable);
    const graph_input *input = leaf ? input_of(graph, leaf) : NULL;
    *offset = input ? input->offset : 0;
    return input && input->role == role ? shape_size(&leaf->shape) : -1;
}

bl_status bl_batch_read(bl_batch *batch, bl_value value, double *numbers, int64_t count)
{
    TRY(require_members(batch));
    const bl_graph *graph = batch->owner->asked.graph;
    int64_t offset;
    const int64_t size = size_as(graph, value, ROLE_LOWER, &offset);
    return size < 0 && value == graph->problem.upper
               ? read_columns(batch, KNOWS_VALUES, 0, 1, numbers, count)
               : read_columns(batch, KNOWS_VALUES, 1 + offset, size, numbers, count);
}

bl_status bl_batch_read_hypergradient(bl_batch *batch, bl_value upper, double *numbers,
                                      int64_t count)
{
    TRY(require_members(batch));
    int64_t offset;
    const int64_t size = size_as(batch->owner->asked.graph, upper, ROLE_UPPER, &offset);
    return read_columns(batch, KNOWS_GRADIENT, 1 + batch->y_size + batch->multiplier_size + offset,
                        size, numbers, count);
}

bl_status bl_batch_read_multiplier(bl_batch *batch, int index, double *numbers, int64_t count)
{
    TRY(require_members(batch));
    const bl_graph *graph = batch->owner->asked.graph;
    const bool is_lower =
        bl_constraint_name(graph, index) && graph->constraints[index].level == BL_LOWER_LEVEL;
    return read_columns(batch, KNOWS_VALUES,
                        1 + batch->y_size + (is_lower ? multiplier_offset(graph, index) : 0),
                        is_lower ? bl_constraint_size(graph, index) : -1, numbers, count);
}
