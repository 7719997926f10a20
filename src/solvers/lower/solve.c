/* Newton's method where the kinks are known, and proximal descent under a prox of the user's. */
#include "solvers/lower/solve.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/lower/lower.h"
#include "solvers/problem/model.h"

enum {
    MOST_SADDLES = 8
};

static const double aside = 0.01;               /* of y: how far a flat direction is tried */
static const double came_back = 0.05;           /* of that distance */
static const double comparing_tolerance = 1e-7; /* at which two values of f are good to rounding */

bl_status lower_solver_init(lower_solver *made, lower_level *lower)
{
    if (made->lower)
        return BL_OK;
    bl_status status = system_init(&made->systems, lower);
    status = status < 0 ? status : working_set_init(&made->sparse, lower);
    made->lower = lower;
    if (status < 0)
        lower_solver_free(made);
    return status;
}

void lower_solver_free(lower_solver *made)
{
    system_free(&made->systems);
    working_set_free(&made->sparse);
    *made = (lower_solver){0};
}

void lower_solver_renew(lower_solver *solver)
{
    if (!solver->lower)
        return;
    vector_fill(solver->systems.memory_size, solver->systems.memory, 0);
    solver->systems.formed_for = BL_NONE;
    solver->systems.factor.is_valid = false;
    working_set_forget(&solver->sparse);
}

bl_status lower_solver_begin(lower_solver *solver, double tolerance, int64_t budget)
{
    solver->tolerance = tolerance;
    solver->budget = solver->systems.products + budget;
    solver->iterations = 0;
    return y_bounds_read(&solver->bounds, solver->lower);
}

static bl_status solve_by_descent(lower_solver *solver, lower_iterate *at, lower_ending *ending)
{
    lower_level *lower = solver->lower;
    int64_t iterations = solver->budget - solver->systems.products;
    bool is_solved;
    TRY(fista(lower, at->y, &iterations, &is_solved));
    solver->systems.products += iterations;
    solver->iterations += iterations;
    *ending = is_solved ? LOWER_SOLVED : LOWER_UNFINISHED;
    vector_fill(lower->space.size, at->residual, 0);
    vector_fill(lower->space.size, at->is_free, 1);
    TRY(value_and_gradient(lower, lower->f, at->y, NULL, at->gradient));
    TRY(system_prepare(&solver->systems, &(linearised){lower, lower->f, at->y, 0}, at->gradient));
    return value_and_gradient(lower, lower->model->lower, at->y, &at->value, NULL);
}

static bl_status minimise(lower_solver *solver, bl_value objective, lower_iterate *at,
                          lower_ending *ending)
{
    const model *of = solver->lower->model;
    if (of->has_own_prox)
        return solve_by_descent(solver, at, ending);
    TRY(newton(solver, objective, at, ending));
    if (of->is_smooth || (*ending != LOWER_STUCK && *ending != LOWER_UNFINISHED))
        return BL_OK;
    /* Proximal steps find the face where Newton's go from one to the next. */
    int64_t iterations = (solver->budget - solver->systems.products) / 4;
    TRY(fista(solver->lower, at->y, &iterations, &(bool){false}));
    solver->systems.products += iterations;
    return newton(solver, objective, at, ending);
}

bl_status solve_lower(lower_solver *solver, lower_iterate *at, lower_ending *ending)
{
    return augmented_lagrangian(solver, minimise, solver->lower->model->curved, at, ending);
}

bl_status solve_as_descent_does(lower_solver *solver, int64_t budget, lower_iterate *at,
                                lower_ending *ending)
{
    TRY(lower_start(solver->lower->model, at->y));
    TRY(fista(solver->lower, at->y, &(int64_t){budget}, &(bool){false}));
    TRY(lower_solver_begin(solver, solver->tolerance, budget));
    return solve_lower(solver, at, ending);
}

bl_status solve_from_perturbed(lower_solver *solver, const lower_iterate *solution,
                               const double *direction, double reach, lower_iterate *other,
                               lower_ending *ending)
{
    const int64_t size = solver->lower->space.size;
    const double tolerance = solver->tolerance;
    constraint_set *set = &solver->lower->model->lower_set;
    double *kept;
    TAKE_BLOCK(&solver->lower->space, kept, set->size + 1);
    if (set->size > 0) {
        vector_copy(set->size, kept + 1, set->multipliers.numbers);
        *kept = set->penalty.numbers[0];
    }
    vector_move(size, other->y, solution->y, reach / vector_largest(size, direction), direction);
    solver->tolerance = fmin(tolerance, comparing_tolerance);
    const bl_status status = solve_lower(solver, other, ending);
    solver->tolerance = tolerance;
    if (set->size > 0) {
        variables_store(&set->multipliers, kept + 1);
        variables_store(&set->penalty, kept);
    }
    return status;
}

bool have_equal_values(const lower_solver *solver, const lower_iterate *one,
                       const lower_iterate *other)
{
    const double extent =
        fmax(move_size(&solver->systems, one->y), move_size(&solver->systems, other->y));
    const double bulk = fabs(one->value) + extent * extent;
    return fabs(one->value - other->value) <=
           (solver->lower->model->has_own_prox ? 1e5 : 1e3) * solver->lower->epsilon * bulk;
}

static bl_status derive_by_prox(lower_solver *solver, const lower_iterate *solution,
                                sensitivity *found)
{
    lower_level *lower = solver->lower;
    linearised at = {lower, lower->f, solution->y, 0};
    TRY(safe_step(lower, solution->y, &at.step));
    found->solve =
        (linear_solve){.iterations = larger(solver->budget - solver->systems.products, 1),
                       .residual = 10 * tightest_tolerance(lower)};
    found->shortfall = 0;
    TRY(through_fixed_point(&at, conjugate_gradients, &found->solve, found->gradient));
    return value_and_gradient(lower, lower->F, solution->y, &found->upper, NULL);
}

/* An isolated solution may show no curvature, as that of y^4 does. Then a point beside it has some.
 */
static bl_status derive_beside(lower_solver *solver, const lower_iterate *solution,
                               const double *flat, double reach, sensitivity *found)
{
    const int64_t size = solver->lower->space.size;
    TAKE_VECTORS(&solver->lower->space, own, *beside);
    for (int farther = 0; farther < 4 && found->solve.outcome == SOLVE_NOT_DEFINITE; farther++) {
        const double distance = reach * pow(solver->lower->epsilon, 0.45 - 0.15 * farther);
        vector_move(size, own.beside, solution->y, distance / vector_largest(size, flat), flat);
        TRY(differentiate(solver, solver->lower->model->curved, solution, own.beside, found));
    }
    return BL_OK;
}

/* Tries both sides of a flat direction. Leaves a better solution in place of the given one, or
 * one that is as good in `other`, and tells whether y came back from both. */
static bl_status try_aside(lower_solver *solver, lower_iterate *solution, const double *flat,
                           double reach, lower_iterate *other, bool *is_better, bool *returns)
{
    const int64_t size = solver->lower->space.size;
    *is_better = false;
    *returns = true;
    for (int side = 1; side >= -1 && *returns; side -= 2) {
        lower_ending ending;
        TRY(solve_from_perturbed(solver, solution, flat, side * reach, other, &ending));
        if (ending == LOWER_UNDEFINED)
            continue;
        const bool is_level = have_equal_values(solver, solution, other);
        *is_better = !is_level && other->value < solution->value;
        *returns = !*is_better &&
                   (!is_level || vector_distance(size, other->y, solution->y) < came_back * reach);
    }
    if (*is_better)
        vector_copy(size, solution->y, other->y);
    return BL_OK;
}

bl_status differentiate_solution(lower_solver *solver, lower_iterate *solution, sensitivity *found,
                                 derivative_kind *kind)
{
    const model *of = solver->lower->model;
    const int64_t size = of->y.size;
    TAKE_VECTORS(&solver->lower->space, own, *flat);
    TAKE_ITERATE(&solver->lower->space, other);
    *kind = DERIVATIVE_UNFINISHED;
    for (int saddles = 0; saddles < MOST_SADDLES; saddles++) {
        TRY(of->has_own_prox ? derive_by_prox(solver, solution, found)
                             : differentiate(solver, of->curved, solution, solution->y, found));
        if (found->solve.outcome != SOLVE_NOT_DEFINITE || of->has_own_prox)
            break;
        const double largest = vector_largest(size, solution->y);
        const double reach = aside * (largest > 1e-8 ? largest : 1);
        bool is_better;
        bool returns;
        lower_ending ending;
        vector_copy(size, own.flat, found->solve.flat);
        TRY(try_aside(solver, solution, own.flat, reach, &other, &is_better, &returns));
        if (returns) {
            TRY(derive_beside(solver, solution, own.flat, reach, found));
            break;
        }
        if (!is_better) {
            vector_move(size, own.flat, other.y, -1, solution->y);
            found->solve.flat = own.flat;
            *kind = DERIVATIVE_TIED;
            break;
        }
        TRY(solve_lower(solver, solution, &ending));
        if (ending != LOWER_SOLVED)
            return BL_OK;
    }
    if (found->solve.outcome == SOLVE_DONE)
        *kind = DERIVATIVE_FOUND;
    return BL_OK;
}

const char *lower_ending_text(lower_ending ending)
{
    static const char *const texts[] = {
        [LOWER_SOLVED] = "the lower level is solved",
        [LOWER_UNDEFINED] =
            "f or its gradient is not finite at the start of y; give y a start inside f's domain",
        [LOWER_INFEASIBLE] = "the lower level has no feasible point",
        [LOWER_UNBOUNDED] = "f falls without end",
        [LOWER_RUNS_OFF] =
            "f has no minimiser, and keeps falling as y grows; a penalty on y would give it one",
        [LOWER_STUCK] =
            "no step lowers f, though its gradient is not 0, as at a kink of abs or max",
        [LOWER_TOO_FLAT] = "f has one minimiser, but its curvature is below rounding at this x",
        [LOWER_UNFINISHED] = "the lower level was not solved within its budget",
    };
    return texts[ending];
}
