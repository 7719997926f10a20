/* A y is judged by its distance to the solution, and not by f, which is flat where it matters. */
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/verify/verify.h"

static const double x_nudge = 1e-7;     /* relative: about how well a solver knows x */
static const double perturbation = 0.1; /* of y, for a second start */
static const double agreement = 1e-7;   /* in F, from the two starts */

static const double clear = 1e-3; /* a share that no tolerance explains */

static void nudge_x(model *of, const double *x, int times, double *nudged)
{
    for (int64_t i = 0; i < of->x.size; i++)
        nudged[i] = x[i] + times * x_nudge * (1 + fabs(x[i]));
    variables_store(&of->x, nudged);
}

/* Where f is straight along a move, or would be at an x within rounding, both ends are responses.
 */
static bl_status is_curved_along(lower_solver *solver, const double *y, const double *move,
                                 bool *is_curved)
{
    lower_level *lower = solver->lower;
    model *of = lower->model;
    const linearised at = {lower, of->bare_lower, y, 0};
    const linear_operator matrix = operator_at(&at, hessian);
    double curved[2];
    double largest;
    TAKE_VECTORS(&lower->x_space, of_x, *kept, *nudged);
    TAKE_VECTORS(&lower->space, own, *product);
    vector_copy(of->x.size, of_x.kept, of->x.numbers);
    for (int side = 1; side >= 0; side--) {
        nudge_x(of, of_x.kept, side, of_x.nudged);
        TRY(hessian(&at, move, own.product));
        curved[side] = vector_dot(of->y.size, move, own.product);
    }
    TRY(guess_spectral_radius(&matrix, &(uint64_t){0}, &largest));
    *is_curved = curved[0] > rounding_of(lower) * largest * vector_dot(of->y.size, move, move) &&
                 fabs(curved[1] - curved[0]) < curved[0] / 2;
    return BL_OK;
}

/* A straight f is no tie if it falls along the move, and does so too at an x within rounding. */
static bl_status falls_along(lower_level *lower, const double *y, const double *move, bool *falls)
{
    model *of = lower->model;
    double slopes[2];
    double bulk = 0;
    TAKE_VECTORS(&lower->x_space, of_x, *kept, *nudged);
    TAKE_VECTORS(&lower->space, own, *gradient);
    vector_copy(of->x.size, of_x.kept, of->x.numbers);
    for (int side = 1; side >= 0; side--) {
        nudge_x(of, of_x.kept, side, of_x.nudged);
        TRY(value_and_gradient(lower, of->bare_lower, y, NULL, own.gradient));
        slopes[side] = vector_dot(of->y.size, own.gradient, move);
    }
    for (int64_t i = 0; i < of->y.size; i++)
        bulk += fabs(own.gradient[i] * move[i]);
    *falls = slopes[0] < -clear * bulk && fabs(slopes[1] - slopes[0]) < -clear * slopes[0] &&
             vector_norm(of->y.size, move) > clear * fmax(vector_norm(of->y.size, y), clear);
    return BL_OK;
}

/* A strictly convex f has one solution, so any start must lead to the same F. */
static bl_status is_determined(lower_solver *solver, const lower_iterate *solution, bool *is)
{
    lower_level *lower = solver->lower;
    const int64_t size = lower->space.size;
    const double reach = perturbation * vector_largest(size, solution->y);
    lower_ending ending;
    uint64_t random = 0;
    double values[2];
    TAKE_VECTORS(&lower->space, own, *direction, *slope);
    TAKE_ITERATE(&lower->space, other);
    for (int64_t i = 0; i < size; i++)
        own.direction[i] = random_signed(&random);
    TRY(solve_from_perturbed(solver, solution, own.direction, reach, &other, &ending));
    TRY(value_and_gradient(lower, lower->model->bare_upper, solution->y, &values[0], own.slope));
    TRY(value_and_gradient(lower, lower->model->bare_upper, other.y, &values[1], NULL));
    const double extent = fabs(values[0]) + vector_norm(size, own.slope) * reach;
    *is = ending == LOWER_UNDEFINED || fabs(values[1] - values[0]) <= agreement * extent ||
          vector_distance(size, other.y, solution->y) <= agreement * reach;
    return BL_OK;
}

bl_status finish_response(lower_solver *solver, double *y, response_kind *kind)
{
    lower_level *lower = solver->lower;
    const int64_t size = lower->space.size;
    follower_kind known;
    lower_ending ending;
    bool is_exact;
    TAKE_VECTORS(&lower->space, own, *move);
    TAKE_ITERATE(&lower->space, at);
    vector_copy(size, at.y, y);
    variables_clear(&lower->model->lower_set.multipliers);
    TRY(follower_at_x(lower->model, &known));
    bl_status status = lower_solver_begin(solver, final_tolerance(lower), USUAL_BUDGET);
    status = status < 0 ? status : solve_lower(solver, &at, &ending);
    *kind = RESPONSE_UNSOLVED;
    if (status < 0 || ending != LOWER_SOLVED)
        return rules_out_x(status) ? BL_OK : status;
    vector_move(size, own.move, at.y, -1, y);
    TRY(known.is_strict ? is_determined(solver, &at, &is_exact)
                        : is_curved_along(solver, y, own.move, &is_exact));
    if (!is_exact && !known.is_strict)
        TRY(falls_along(lower, y, own.move, &is_exact));
    *kind = is_exact ? RESPONSE_EXACT : known.is_strict ? RESPONSE_UNDETERMINED : RESPONSE_TIED;
    if (is_exact)
        vector_copy(size, y, at.y);
    return BL_OK;
}
