/* Profiles one hypergradient of the first task. */
#include "solvers/solver.h"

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

static void write_profile(const bl_solver *solver, const program_profile *profiles, FILE *text)
{
    const tape *used = &solver->model.tape;
    fprintf(text, "%s, K = %" PRId64 ", %s kernels, %d thread%s\n", solver->model.method->name,
            used->steps, profiles->program->kernels->name, used->space.threads,
            used->space.threads == 1 ? "" : "s");
    fprintf(text, "tape: %zu bytes, for %" PRId64 " frames and %" PRId64 " saved states\n",
            used->bytes, used->layout.frames, used->layout.segments);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        profile_write(&profiles[stage], titles[stage], text);
}

static bl_status time_stages(bl_solver *solver, program_profile *profiles)
{
    tape *timed = &solver->model.tape;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        if (!profile_init(&profiles[stage], &solver->model.stages.programs[stage]))
            return fail_memory(&solver->failure);
    const bool differentiate = !solver->options.adapt && !solver->model.method->implicit;
    /* The first run touches the tape's pages, which no later one pays for. */
    TRY(run_first_task(solver, differentiate));
    timed->profiles = profiles;
    const bl_status status = run_first_task(solver, differentiate);
    timed->profiles = NULL;
    return status;
}

static bl_status keep_text(bl_solver *solver, const program_profile *profiles)
{
    size_t length;
    FILE *text = open_memstream(&solver->profile, &length);
    if (!text)
        return fail_memory(&solver->failure);
    write_profile(solver, profiles, text);
    const bool is_whole = !ferror(text);
    return fclose(text) == 0 && is_whole ? BL_OK : fail_memory(&solver->failure);
}

bl_status bl_solver_profile(bl_solver *solver, const char **text)
{
    TRY(solver_ready(solver));
    if (!text)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "the place for the profile is null");
    if (!solver->choice.is_made)
        TRY(choose_steps(solver));
    free(solver->profile);
    solver->profile = NULL;
    program_profile profiles[STAGE_COUNT] = {{0}};
    bl_status status = time_stages(solver, profiles);
    if (status == BL_OK)
        status = keep_text(solver, profiles);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        profile_free(&profiles[stage]);
    *text = status == BL_OK ? solver->profile : "";
    return status;
}
