/* Saving and restoring a solver's state. The progress is its version, its length and an archive. */
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/api/solver.h"

#include <inttypes.h>

enum {
    VERSION =
        4, /* users store the progress, so a section that changes its meaning needs a new name */
    HEAD_SIZE = 2
};

static bl_status transfer_anchor(job *work, archive *stored)
{
    const int64_t size = work->size + work->model.y.size;
    bool is_anchored = work->model.anchor && !stored->is_reading;
    double *anchor;
    TAKE_BLOCK(&work->space, anchor, size);
    vector_fill(size, anchor, 0);
    archive_flag(stored, "is anchored", &is_anchored);
    archive_numbers(stored, "anchor",
                    is_anchored && !stored->is_reading ? work->model.anchor : anchor, size);
    return stored->is_reading && is_anchored ? job_anchor(work, anchor, anchor + work->size)
                                             : BL_OK;
}

static bl_status transfer(job *work, archive *stored)
{
    if (stored->is_reading) {
        work->call_began_at = work->mends = 0;
        work->is_resumed = true;
    }
    archive_count(stored, "call began at", &work->call_began_at);
    archive_count(stored, "mends", &work->mends);
    TRY(transfer_anchor(work, stored));
    archive_count(stored, "iterations", &work->iterations);
    archive_numbers(stored, "sizes", (double[]){(double)work->size, (double)work->model.y.size}, 2);
    TRY(work->driver->transfer(work->state, stored));
    if (stored->is_reading)
        job_moved(work);
    archive_numbers(stored, "error in F", &work->end.error, 1);
    return BL_OK;
}

int64_t bl_solver_part_size(bl_solver *solver, bl_part part)
{
    TRY(solver_ready(solver));
    archive listing = {0};
    if (part == BL_PART_X)
        return solver->job.size;
    if (part != BL_PART_PROGRESS)
        return fail(&solver->job.failure, BL_BAD_ARGUMENT, "there is no part number %d", (int)part);
    TRY(transfer(&solver->job, &listing));
    return HEAD_SIZE + listing.size;
}

static bl_status fail_count(job *work, bl_part part, int64_t size, int64_t count)
{
    return fail(&work->failure, BL_BAD_SHAPE,
                "%s has %" PRId64 " numbers with this problem and these options, not %" PRId64,
                part == BL_PART_X ? "x" : "the progress", size, count);
}

/* Returns the part's size, or a failure. */
static int64_t check_part(bl_solver *solver, bl_part part, const double *numbers, int64_t count)
{
    const int64_t size = bl_solver_part_size(solver, part);
    if (size >= 0 && !numbers)
        return fail(&solver->job.failure, BL_BAD_ARGUMENT, "the array of numbers is null");
    const bool fits = part == BL_PART_X ? count == size : count >= HEAD_SIZE;
    return size < 0 || fits ? size : fail_count(&solver->job, part, size, count);
}

bl_status bl_solver_save(bl_solver *solver, bl_part part, double *numbers, int64_t count)
{
    const int64_t size = check_part(solver, part, numbers, count);
    if (size < 0 || count < size)
        return size < 0 ? (bl_status)size : fail_count(&solver->job, part, size, count);
    if (part == BL_PART_X) {
        vector_copy(count, numbers, solver->job.x);
        return BL_OK;
    }
    vector_fill(count - size, numbers + size, 0);
    numbers[0] = VERSION;
    numbers[1] = (double)count;
    return transfer(&solver->job, &(archive){.written = numbers + HEAD_SIZE});
}

/* Checks all that can be checked before anything changes. */
static bl_status open_progress(job *work, const double *numbers, int64_t count, archive *stored)
{
    archive current = {0};
    double sizes[] = {(double)work->size, (double)work->model.y.size};
    TRY(transfer(work, &current));
    if (!(numbers[0] >= 1 && numbers[0] <= VERSION && numbers[0] == floor(numbers[0])))
        return fail(&work->failure, BL_BAD_DATA,
                    "the progress has format version %g; this library reads versions up to %d",
                    numbers[0], VERSION);
    const bool fits = numbers[0] < VERSION
                          ? migrate_progress(work, &current, numbers, count, stored)
                          : archive_open(stored, numbers + HEAD_SIZE, count - HEAD_SIZE);
    const bool is_cut =
        numbers[0] == VERSION && isfinite(numbers[1]) && numbers[1] != (double)count;
    archive_numbers(stored, "sizes", sizes, 2);
    archive_count(stored, "iterations", &(int64_t){0});
    if (!is_cut && (stored->is_damaged || !isfinite(numbers[1])))
        return fail(&work->failure, BL_BAD_DATA, "the progress is damaged");
    if (!fits || is_cut || sizes[0] != (double)work->size || sizes[1] != (double)work->model.y.size)
        return fail_count(work, BL_PART_PROGRESS, HEAD_SIZE + current.size, count);
    if (!archive_find(stored, "optimizer") != !archive_find(&current, "optimizer"))
        return fail(&work->failure, BL_BAD_DATA, "the progress is of another kind of method");
    return BL_OK;
}

static bl_status restore_progress(job *work, const double *numbers, int64_t count)
{
    archive stored = {0};
    TRY(open_progress(work, numbers, count, &stored));
    TRY(transfer(work, &stored));
    if (!stored.is_damaged)
        return BL_OK;
    job_forget_driver(work);
    return fail(&work->failure, BL_BAD_DATA, "the progress is damaged");
}

static bl_status restore_x(job *work, const double *numbers)
{
    const double largest = dtype_largest(work->asked.graph->real);
    const int64_t bad = first_outside(BL_F64, numbers, work->size, -largest, largest);
    if (bad >= 0)
        return fail(&work->failure, BL_BAD_DATA, "element %" PRId64 " of x is not finite", bad);
    vector_copy(work->size, work->x, numbers);
    work->is_written = work->set.part_count == 0; /* another projection could change its bits */
    job_moved(work);
    return BL_OK;
}

bl_status bl_solver_restore(bl_solver *solver, bl_part part, const double *numbers, int64_t count)
{
    const int64_t size = check_part(solver, part, numbers, count);
    if (size < 0)
        return (bl_status)size;
    return part == BL_PART_X ? restore_x(&solver->job, numbers)
                             : restore_progress(&solver->job, numbers, count);
}
