/* Implicit differentiation at a solution (Bengio, 2000; Pedregosa, 2016): the evaluations that it
 * keeps, reuses and saves. */
#include "solvers/hypergradient/implicit.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/lower/lower.h"
#include "solvers/lower/solve.h"
#include "solvers/problem/model.h"

#include <stdlib.h>

static int64_t length_of(const model *of)
{
    return 3 * of->x.size + 3 * of->y.size + of->lower_set.size;
}

static evaluation view(const model *of, double *x)
{
    double *y = x + 3 * of->x.size;
    return (evaluation){.x = x,
                        x + of->x.size,
                        x + 2 * of->x.size,
                        y,
                        y + of->y.size,
                        y + 3 * of->y.size,
                        y + 2 * of->y.size};
}

static void copy(const implicit *of, evaluation *to, const evaluation *from)
{
    const model *problem = of->phi.lower->model;
    vector_copy(length_of(problem), to->x, from->x);
    to->head = from->head;
}

static bl_status set_up(implicit *of)
{
    const model *problem = of->phi.lower->model;
    TRY(lower_solver_init(&of->solver, of->phi.lower));
    TRY(dual_init(&of->dual, of->phi.lower));
    if (of->accepted.x)
        return BL_OK;
    double *numbers = allocate_zeroed(3 * length_of(problem), sizeof(double));
    if (!numbers)
        return fail_memory(problem->failure);
    of->accepted = view(problem, numbers);
    of->earlier = view(problem, numbers + length_of(problem));
    of->latest = view(problem, numbers + 2 * length_of(problem));
    of->phi.untruncated = of->latest.untruncated;
    return BL_OK;
}

void implicit_forget(implicit *made)
{
    lower_solver_free(&made->solver);
    free(made->accepted.x);
    *made = (implicit){.phi = made->phi, .interior = made->interior, .dual = made->dual};
    if (made->dual.latest)
        vector_fill(4 * made->dual.space.size, made->dual.accepted, 0);
    made->dual.out_of_reach = 0;
    made->interior.is_warm = false;
}

void implicit_free(implicit *made)
{
    implicit_forget(made);
    interior_free(&made->interior);
    dual_free(&made->dual);
}

bl_status implicit_forget_path(implicit *of)
{
    model *problem = of->phi.lower->model;
    const system_solver *systems = &of->solver.systems;
    bool is_convex = true;
    if (!of->accepted.x || problem->options->warm_start)
        return BL_OK;
    TRY(is_convex_at_x(of->phi.lower, of->latest.y, &is_convex));
    const bool is_singular =
        systems->factor.is_valid && systems->factor.rank < systems->factor.size;
    if (is_convex && (problem->known.follower.is_strict || !is_singular))
        return BL_OK;
    of->accepted.head = of->earlier.head = of->latest.head = (struct evaluation_head){0};
    vector_fill(3 * length_of(problem), of->accepted.x, 0);
    of->has_rival = false;
    of->tikhonov_weight = 0;
    lower_solver_renew(&of->solver);
    return BL_OK;
}

bl_status implicit_offer(implicit *of, const double *y)
{
    model *problem = of->phi.lower->model;
    TRY(set_up(of));
    TRY(recognise(problem));
    bool is_better;
    TRY(is_rival(of, y, &is_better));
    of->has_rival = is_better;
    implicit_outdate(of);
    vector_copy(problem->y.size, of->has_rival ? of->accepted.rival : of->accepted.y, y);
    return BL_OK;
}

static bool holds(const implicit *of, const evaluation *known)
{
    const variables *x = &of->phi.lower->model->x;
    const bool is_fine_enough = of->phi.tolerance > final_tolerance(of->solver.lower) ||
                                known->head.tolerance <= of->phi.tolerance;
    return known->head.is_valid && is_fine_enough &&
           memcmp(known->x, x->numbers, (size_t)x->size * sizeof(double)) == 0;
}

static bl_status evaluate(hypergradient *phi, knowledge wanted)
{
    implicit *of = (implicit *)phi;
    model *problem = phi->lower->model;
    const evaluation *made = &of->latest;
    outcome *last = phi->last;
    (void)wanted;
    of->obstacle = 0;
    TRY(set_up(of));
    if (holds(of, &of->accepted)) {
        copy(of, &of->latest, &of->accepted);
    } else if (!holds(of, made)) {
        model_refresh(problem);
        TRY(solve_at_x(of));
    }
    *last = (outcome){last->y,
                      last->gradient,
                      last->multipliers,
                      last->upper_multipliers,
                      made->head.upper,
                      made->head.lower,
                      made->head.error,
                      made->head.rounding,
                      .steps = made->head.iterations,
                      .standing = Y_IS_SOLVED};
    vector_copy(problem->lower_set.size, last->multipliers, made->multipliers);
    if (problem->has_prices)
        variables_store(&problem->prices, made->multipliers);
    vector_copy(problem->y.size, last->y, made->y);
    vector_copy(problem->x.size, last->gradient, made->gradient);
    return BL_OK;
}

static double value_nearby(hypergradient *phi)
{
    return evaluate(phi, KNOWS_VALUES) == BL_OK ? phi->last->upper : NAN;
}

static void accept(hypergradient *phi)
{
    implicit *of = (implicit *)phi;
    if (vector_distance(phi->lower->x_space.size, of->accepted.x, of->latest.x) > 0)
        copy(of, &of->earlier, &of->accepted);
    copy(of, &of->accepted, &of->latest);
    if (of->dual.latest)
        vector_copy(2 * of->dual.space.size, of->dual.accepted, of->dual.latest);
}

static bl_status transfer(hypergradient *phi, archive *stored)
{
    implicit *of = (implicit *)phi;
    const model *problem = phi->lower->model;
    evaluation *now = &of->accepted;
    TRY(set_up(of));
    archive_numbers(stored, "tolerance", &phi->tolerance, 1);
    archive_numbers(stored, "work of a solve", &phi->work, 1);
    archive_numbers(stored, "scale", &phi->scale, 1);
    archive_flag(stored, "is dual", &of->is_dual);
    dual_transfer(&of->dual, stored);
    archive_numbers(stored, "smoothing", &phi->smoothing, 1);
    archive_numbers(stored, "unit of mu", &of->interior.mu_unit, 1);
    archive_numbers(stored, "Tikhonov weight", &of->tikhonov_weight, 1);
    archive_flag(stored, "is solved", &now->head.is_valid);
    archive_numbers(stored, "solved to", &now->head.tolerance, 1);
    archive_numbers(stored, "F", &now->head.upper, 1);
    archive_numbers(stored, "f", &now->head.lower, 1);
    archive_numbers(stored, "error", &now->head.error, 1);
    archive_numbers(stored, "rounding", &now->head.rounding, 1);
    archive_count(stored, "inner steps", &now->head.iterations);
    archive_numbers(stored, "x", now->x, problem->x.size);
    archive_numbers(stored, "gradient", now->gradient, problem->x.size);
    archive_numbers(stored, "untruncated gradient", now->untruncated, problem->x.size);
    archive_numbers(stored, "y", now->y, problem->y.size);
    archive_numbers(stored, "adjoint", now->adjoint, problem->y.size);
    archive_numbers(stored, "multipliers", now->multipliers, problem->lower_set.size);
    archive_flag(stored, "has rival", &of->has_rival);
    archive_numbers(stored, "rival", now->rival, problem->y.size);
    archive_numbers(stored, "earlier solved to", &of->earlier.head.tolerance, 1);
    archive_numbers(stored, "earlier x", of->earlier.x, problem->x.size);
    archive_numbers(stored, "earlier y", of->earlier.y, problem->y.size);
    archive_numbers(stored, "earlier adjoint", of->earlier.adjoint, problem->y.size);
    system_transfer(&of->solver.systems, stored);
    working_set_transfer(&of->solver.sparse, stored);
    /* Results that were never accepted came from a cold start, which a resumed run repeats. */
    return !stored->is_reading && !holds(of, now)
               ? BL_OK
               : interior_transfer(&of->interior, phi->lower, stored);
}

implicit implicit_of(hypergradient phi)
{
    static const hypergradient_rules rules = {true,   evaluate, value_nearby,
                                              accept, transfer, explain_solve};
    phi.rules = &rules;
    phi.tolerance = tightest_tolerance(phi.lower);
    return (implicit){.phi = phi};
}
