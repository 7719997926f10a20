/* Profiles one hypergradient of the first task. */
#include "solvers/hypergradient/unrolled.h"

#include <inttypes.h>

static const char *const titles[STAGE_COUNT] = {
    [PROLOGUE] = "prologue, with all that is hoisted out of the steps",
    [STEP] = "step",
    [REPORT] = "F and f",
    [SEED] = "F and f, and the gradient of F",
    [STEP_ADJOINT] = "step, replayed",
    [PROLOGUE_ADJOINT] = "prologue, replayed",
};

/* Tasks run side by side, but their results are added one after the other. */
static bl_status write_parallelism(const unroll *built, const program_profile *profiles, FILE *text)
{
    const double tasks = (double)task_count(built->model);
    double collecting = 0;
    if (tasks > 1 && profiles[SEED].runs > 0)
        TRY(time_collecting(built, &collecting));
    work_and_span task = {0};
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        profile_add_up(&profiles[stage], &task);
    const double work = tasks * (task.work + collecting);
    const double span = task.span + tasks * collecting;
    fprintf(text, "parallelism: %.1f, as %.3f ms of work over a longest chain of %.3f ms\n",
            span > 0 ? work / span : 1, 1e3 * work, 1e3 * span);
    return BL_OK;
}

static bl_status write_profile(const unroll *built, const program_profile *profiles, FILE *text)
{
    const tape *used = &built->tape;
    fprintf(text, "%s, K = %" PRId64 ", %s kernels, %d thread%s\n", built->name, used->steps,
            profiles->program->kernels->name, used->space.threads,
            used->space.threads == 1 ? "" : "s");
    fprintf(text, "tape: %zu bytes, for %" PRId64 " frames and %" PRId64 " saved states\n",
            used->bytes, used->layout.frames, used->layout.segments);
    TRY(write_parallelism(built, profiles, text));
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        profile_write(&profiles[stage], titles[stage], text);
    return BL_OK;
}

static bl_status time_stages(unroll *built, program_profile *profiles)
{
    tape *timed = &built->tape;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        if (!profile_init(&profiles[stage], &built->stages.programs[stage]))
            return fail_memory(built->model->failure);
    const bool differentiate = !built->model->options->adapt && !built->method->implicit &&
                               built->model->options->tape != TAPE_FORWARD;
    /* The first run touches the tape's pages, which no later one pays for. */
    TRY(run_first_task(built, differentiate));
    timed->profiles = profiles;
    const bl_status status = run_first_task(built, differentiate);
    timed->profiles = NULL;
    return status;
}

bl_status profile_tape(unroll *built, FILE *text)
{
    program_profile profiles[STAGE_COUNT] = {{0}};
    bl_status status = time_stages(built, profiles);
    if (status == BL_OK)
        status = write_profile(built, profiles, text);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        profile_free(&profiles[stage]);
    return status;
}
