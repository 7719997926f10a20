/* Profiles one hypergradient of the first task, or the iterations of a single loop. */
#include "solvers/methods/inspect.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const titles[STAGE_COUNT] = {
    [PROLOGUE] = "prologue, with all that is hoisted out of the steps",
    [STEP] = "step",
    [REPORT] = "F and f",
    [SEED] = "F and f, and the gradient of F",
    [STEP_ADJOINT] = "step, replayed",
    [PROLOGUE_ADJOINT] = "prologue, replayed",
};

static void write_profile(const unroll *built, const program_profile *profiles, FILE *text)
{
    const tape *used = &built->tape;
    fprintf(text, "%s, K = %" PRId64 ", %s kernels, %d thread%s\n", built->name, used->steps,
            profiles->program->kernels->name, used->space.threads,
            used->space.threads == 1 ? "" : "s");
    fprintf(text, "tape: %zu bytes, for %" PRId64 " frames and %" PRId64 " saved states\n",
            used->bytes, used->layout.frames, used->layout.segments);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        profile_write(&profiles[stage], titles[stage], text);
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

static bl_status profile_tape(unroll *built, FILE *text)
{
    program_profile profiles[STAGE_COUNT] = {{0}};
    const bl_status status = time_stages(built, profiles);
    if (status == BL_OK)
        write_profile(built, profiles, text);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        profile_free(&profiles[stage]);
    return status;
}

bl_status profile_method(phi *of, int64_t iteration, char **kept)
{
    size_t length;
    FILE *text = open_memstream(kept, &length);
    if (!text)
        return fail_memory(of->model.failure);
    const bl_status status = of->loop.rules ? joint_profile(&of->loop, iteration, text)
                                            : profile_tape(&of->unroll, text);
    const bool is_whole = !ferror(text);
    return fclose(text) == 0 && is_whole ? status : fail_memory(of->model.failure);
}
