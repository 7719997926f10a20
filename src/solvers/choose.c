/* Chooses s_l, s_u and alpha by the paper's Theorem 2, from the curvature of f and F in y. */
#include "core/memory.h"
#include "core/random.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/solver.h"

#include <strings.h>

enum {
    LANCZOS_STEPS = 20,
    POINTS_AROUND = 2,
    ROOM_VECTORS = LANCZOS_VECTORS + 2
};

typedef struct hessian {
    bl_solver *solver;
    probe_id probe;
} hessian;

static bl_status apply_hessian(void *context, const double *v, double *product)
{
    const hessian *of = context;
    return model_probe(&of->solver->model, of->probe, NULL, v, product, &of->solver->failure);
}

/* Widens `ends` by the spectrum at the stored y. fmin and fmax skip a point where it is NaN. */
static bl_status widen(bl_solver *solver, probe_id probe, uint64_t *random, spectrum *ends)
{
    hessian context = {solver, probe};
    linear_operator matrix = {solver->model.y.size, apply_hessian, &context};
    spectrum here;
    TRY(lanczos(&matrix, LANCZOS_STEPS, random, solver->choice.room, &here));
    *ends = (spectrum){fmin(ends->lowest, here.lowest), fmax(ends->highest, here.highest)};
    return BL_OK;
}

static double *spare_vector(const bl_solver *solver, int which)
{
    return solver->choice.room + (LANCZOS_VECTORS + which) * solver->model.y.size;
}

static bl_status sample_around(bl_solver *solver, const double *centre, uint64_t *random)
{
    const bool *automatic = solver->model.is_automatic;
    const int64_t size = solver->model.y.size;
    const double radius = 0.25 * fmax(1, vector_norm(size, centre));
    double *point = spare_vector(solver, 0);
    for (int sample = 0; sample <= POINTS_AROUND; sample++) {
        for (int64_t i = 0; i < size; i++)
            point[i] = random_signed(random);
        vector_move(size, point, centre, sample ? radius / vector_norm(size, point) : 0, point);
        variables_store(&solver->model.y, point);
        TRY(widen(solver, PROBE_LOWER_HESSIAN, random, &solver->choice.lower));
        if (automatic[UPPER_STEP] || automatic[ALPHA_SCALE])
            TRY(widen(solver, PROBE_UPPER_HESSIAN, random, &solver->choice.upper));
    }
    return BL_OK;
}

static double steepness(spectrum ends)
{
    return fmax(fabs(ends.lowest), fabs(ends.highest));
}

/* Theorem 2's alpha_k is min(c / k, 1), with c = 2 gamma / (1 - beta). */
static double theorem_scale(const bl_solver *solver, double upper_step)
{
    double sigma = fmax(solver->choice.upper.lowest, 0);
    double smoothness = steepness(solver->choice.upper);
    double shrink = sigma > 0 ? 2 * upper_step * sigma * smoothness / (sigma + smoothness) : 0;
    double beta = sqrt(fmax(0, 1 - shrink));
    return fmin(2 * solver->options.gamma / (1 - beta), 1e30);
}

static void apply_rule(bl_solver *solver)
{
    choice *made = &solver->choice;
    const options *settings = &solver->options;
    double *setting = made->setting;
    double lower = steepness(made->lower);
    double upper = steepness(made->upper);
    setting[LOWER_STEP] = lower > 0 ? 1 / lower : 1;
    setting[UPPER_STEP] =
        upper > 0 ? 2 / (upper + fmax(made->upper.lowest, 0)) : setting[LOWER_STEP];
    double scale = theorem_scale(solver, isnan(settings->upper_step) ? setting[UPPER_STEP]
                                                                     : settings->upper_step);
    bool fades_in_time = scale <= 0.05 * (double)settings->steps;
    setting[ALPHA_SCALE] =
        fades_in_time || strcasecmp(settings->alpha, "theorem") == 0 ? scale : 0.5;
    variables_store(&solver->model.settings, setting);
}

static bool has_automatic(const model *compiled)
{
    const bool *automatic = compiled->is_automatic;
    return automatic[LOWER_STEP] || automatic[UPPER_STEP] || automatic[ALPHA_SCALE];
}

bl_status choose_steps(bl_solver *solver)
{
    choice *made = &solver->choice;
    made->is_made = !has_automatic(&solver->model);
    if (made->is_made)
        return BL_OK;
    if (!made->at)
        made->at = allocate_zeroed(solver->size, sizeof(double));
    if (!made->room)
        made->room = allocate_zeroed(ROOM_VECTORS * solver->model.y.size + 1, sizeof(double));
    if (!made->at || !made->room)
        return fail_memory(&solver->failure);

    uint64_t random = (uint64_t)solver->options.seed;
    made->lower = made->upper = (spectrum){NAN, NAN};
    TRY(model_probe(&solver->model, PROBE_Y_START, NULL, NULL, solver->y, &solver->failure));
    TRY(sample_around(solver, solver->y, &random));
    apply_rule(solver);
    TRY(solver_run(solver, solver->options.steps, KNOWS_VALUES));
    TRY(sample_around(solver, solver->y, &random));
    apply_rule(solver);
    vector_copy(solver->size, made->at, solver->x);
    made->is_made = true;
    return BL_OK;
}

static bool has_moved_far(const bl_solver *solver)
{
    for (int64_t i = 0; i < solver->size; i++)
        if (fabs(solver->x[i] - solver->choice.at[i]) > fmax(1, 0.5 * fabs(solver->choice.at[i])))
            return true;
    return false;
}

bl_status revisit_steps(bl_solver *solver, bool however_near)
{
    if (!has_automatic(&solver->model) || !solver->choice.is_made ||
        !(however_near || has_moved_far(solver)))
        return BL_OK;
    choice before = solver->choice;
    solver->knows = KNOWS_NOTHING;
    TRY(choose_steps(solver));
    for (int i = 0; i < SETTING_COUNT; i++)
        if (solver->model.is_automatic[i] &&
            fabs(log(solver->choice.setting[i] / before.setting[i])) > 0.1) {
            if (solver->optimizer == &optimizer_lbfgs)
                forget_optimizer(solver);
            return BL_OK;
        }
    /* So small a change is not worth a new phi_K. */
    vector_copy(SETTING_COUNT, solver->choice.setting, before.setting);
    variables_store(&solver->model.settings, before.setting);
    return BL_OK;
}
