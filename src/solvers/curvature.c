/* The curvature of f and F in y, from Hessian-vector products. */
#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/solver.h"

bl_status reserve_spare(bl_solver *solver)
{
    if (!solver->spare)
        solver->spare = allocate_zeroed((KRYLOV_VECTORS + SPARE_VECTORS) * solver->model.y.size,
                                        sizeof(double));
    return solver->spare ? BL_OK : fail_memory(&solver->failure);
}

static bl_status apply_probe(void *context, const double *v, double *product)
{
    const probe_context *of = context;
    return probe(of->solver, of->which, NULL, v, product);
}

linear_operator probe_operator(probe_context *context)
{
    return (linear_operator){context->solver->model.y.size, apply_probe, context,
                             context->solver->spare};
}

/* fmin and fmax skip a point outside the domain, where the ends are NaN. */
static bl_status widen(bl_solver *solver, probe_id hessian, uint64_t *random, spectrum *ends)
{
    probe_context context = {solver, hessian};
    linear_operator matrix = probe_operator(&context);
    spectrum here;
    TRY(lanczos(&matrix, random, &here));
    *ends = (spectrum){fmin(ends->lowest, here.lowest), fmax(ends->highest, here.highest)};
    return BL_OK;
}

bl_status sample_curvature(bl_solver *solver, const double *centre, bool with_upper,
                           curvatures *sampled)
{
    static const double reach[] = {0, 0.25, -0.25}; /* times the size of the centre */
    const int64_t size = solver->model.y.size;
    double *point = spare_vector(solver, 0);
    for (size_t sample = 0; sample < sizeof reach / sizeof *reach; sample++) {
        uint64_t random = (uint64_t)solver->options.seed;
        for (int64_t i = 0; i < size; i++)
            point[i] = random_signed(&random);
        double distance = reach[sample] * fmax(1, vector_norm(size, centre));
        vector_move(size, point, centre, distance / vector_norm(size, point), point);
        TRY(probe(solver, PROBE_Y_WITHIN_BOUNDS, point, NULL, point));
        variables_store(&solver->model.y, point);
        TRY(widen(solver, PROBE_LOWER_HESSIAN, &random, &sampled->lower));
        if (with_upper)
            TRY(widen(solver, PROBE_UPPER_HESSIAN, &random, &sampled->upper));
    }
    return BL_OK;
}
