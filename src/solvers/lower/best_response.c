/* A multistart for a small lower level, by SLSQP from seeded points. It is a heuristic: no bound
 * says that the best found is the best. */
#include "solvers/lower/best_response.h"

#include "core/vectors.h"
#include "solvers/outer/optimizer.h"
#include "solvers/outer/slsqp.h"

enum {
    MOST_EVALUATIONS = 150,
    HALVINGS = 16
};

static const double apart_share = 0.01; /* of y: two responses so far apart are different ones */
static const double largest_own_f =
    10; /* of a scaled f that is the follower's; the rest may be a term in x */
static const double f_rounding = 1e-13; /* relative, over the terms of a small f */

typedef struct follower {
    const dense_rows *rows;
    const double *x;
} follower;

static bl_status evaluate(void *context, const double *y, double *values, double *jacobian)
{
    const follower *asked = context;
    const dense_rows *rows = asked->rows;
    double z[MOST_DENSE_SIZE];
    double all[MOST_ROWS];
    vector_copy(rows->x_size, z, asked->x);
    vector_copy(rows->y_size, z + rows->x_size, y);
    TRY(rows_at(rows, z, all));
    vector_copy(1 + rows->constraints, values, all + ROW_LOWER);
    for (int row = 0; row <= rows->constraints; row++, jacobian += rows->y_size) {
        TRY(row_gradient(rows, ROW_LOWER + row, z));
        vector_copy(rows->y_size, jacobian, z + rows->x_size);
    }
    return BL_OK;
}

static nlp program_of(follower *asked)
{
    const dense_rows *rows = asked->rows;
    return (nlp){rows->y_size,
                 1 + rows->constraints,
                 rows->low + rows->x_size,
                 rows->high + rows->x_size,
                 rows->is_equality + ROW_LOWER,
                 evaluate,
                 asked,
                 1,
                 ROW_TOLERANCE,
                 rows->model->failure};
}

static bool is_within_tolerance(const dense_rows *rows, const response *one, double violation)
{
    return violation <=
           10 * ROW_TOLERANCE * fmax(1, LEAST_SIZE * vector_largest(rows->size, one->z));
}

bl_status measure(const dense_rows *rows, response *point)
{
    double all[MOST_ROWS];
    int worst = FIRST_CONSTRAINT;
    TRY(rows_at(rows, point->z, all));
    const bool is_defined = all[ROW_LOWER] < INFINITY;
    point->f = all[ROW_LOWER];
    point->violation = is_defined ? rows_violation(rows, all, FIRST_CONSTRAINT,
                                                   FIRST_CONSTRAINT + rows->constraints, &worst)
                                  : INFINITY;
    point->miss =
        is_defined ? rows_violation(rows, all, FIRST_CONSTRAINT, rows->count, &worst) : INFINITY;
    point->missed_row = worst;
    point->upper = is_within_tolerance(rows, point, point->miss) && isfinite(all[ROW_UPPER])
                       ? all[ROW_UPPER]
                       : INFINITY;
    return BL_OK;
}

bl_status respond(const dense_rows *rows, response *local)
{
    follower asked = {rows, local->z};
    const nlp stated = program_of(&asked);
    nlp_result reached;
    TRY(slsqp_solve(&stated, local->z + rows->x_size, MOST_EVALUATIONS, &reached));
    return measure(rows, local);
}

/* Where f is straight along a move, or would be at an x within rounding, both ends are responses.
 */
static bl_status is_curved_along(lower_level *lower, const response *from, const double *move,
                                 bool *is_curved)
{
    static const double nudge = 100 * ROW_TOLERANCE;
    model *of = lower->model;
    const linearised at = {lower, of->bare_lower, from->z + of->x.size, 0};
    const linear_operator matrix = operator_at(&at, hessian);
    double x[MOST_DENSE_SIZE];
    double product[MOST_DENSE_SIZE];
    double curved[2];
    double largest;
    for (int side = 0; side < 2; side++) {
        for (int64_t i = 0; i < of->x.size; i++)
            x[i] = from->z[i] + side * nudge * (1 + fabs(from->z[i]));
        variables_store(&of->x, x);
        TRY(hessian(&at, move, product));
        curved[side] = vector_dot(of->y.size, move, product);
    }
    TRY(guess_spectral_radius(&matrix, &(uint64_t){0}, &largest));
    *is_curved = curved[0] > rounding_of(lower) * largest * vector_dot(of->y.size, move, move) &&
                 fabs(curved[1] - curved[0]) < curved[0] / 2;
    return BL_OK;
}

bl_status polish_response(const dense_rows *rows, lower_solver *newton, response *point)
{
    const double *y = point->z + rows->x_size;
    response exact = *point;
    double move[MOST_DENSE_SIZE];
    lower_ending ending;
    bool is_curved;
    TAKE_ITERATE(&newton->lower->space, at);
    vector_copy(rows->y_size, at.y, y);
    variables_store(&rows->model->x, point->z);
    variables_clear(&rows->model->lower_set.multipliers);
    bl_status status = lower_solver_begin(newton, tightest_tolerance(newton->lower), USUAL_BUDGET);
    status = status < 0 ? status : solve_lower(newton, &at, &ending);
    if (status < 0 || ending != LOWER_SOLVED)
        return rules_out_x(status) ? BL_OK : status;
    vector_copy(rows->y_size, exact.z + rows->x_size, at.y);
    vector_move(rows->y_size, move, at.y, -1, y);
    TRY(is_curved_along(newton->lower, point, move, &is_curved));
    TRY(measure(rows, &exact));
    /* Near a biactive constraint y is good to the root of the tolerance, and so are the leader's.
     */
    const bool is_near = vector_largest(rows->y_size, move) <
                         sqrt(ROW_TOLERANCE) * fmax(1, vector_largest(rows->y_size, y));
    if (is_curved && (isfinite(exact.upper) || !is_near))
        *point = exact;
    return BL_OK;
}

/* The bounds of y are rows too, and so get multipliers. */
bl_status find_multipliers(const dense_rows *rows, response *local)
{
    follower asked = {rows, local->z};
    nlp stated = program_of(&asked);
    double low[MOST_DENSE_SIZE];
    double high[MOST_DENSE_SIZE];
    double multipliers[MOST_ROWS];
    vector_fill(rows->y_size, low, -INFINITY);
    vector_fill(rows->y_size, high, INFINITY);
    stated.low = low;
    stated.high = high;
    TRY(estimate_multipliers(&stated, local->z + rows->x_size, multipliers));
    vector_copy(rows->constraints, local->z + rows->size, multipliers + 1);
    return BL_OK;
}

bool is_feasible(const dense_rows *rows, const response *one)
{
    return is_within_tolerance(rows, one, one->violation);
}

bool is_better(const dense_rows *rows, const response *one, const response *other, double share)
{
    if (!is_feasible(rows, other))
        return one->violation < other->violation;
    /* A large f may be mostly a term in x alone. */
    return is_feasible(rows, one) &&
           one->f < other->f - share * (1 + fmin(fabs(other->f), largest_own_f)) -
                        f_rounding * fabs(other->f);
}

bl_status multistart_responses(const dense_rows *rows, int starts, uint64_t seed, response *best,
                               bool *is_tied)
{
    const response first = *best;
    const int x_size = rows->x_size;
    *is_tied = false;
    for (int start = 0; start < starts; start++) {
        response local = start % 2 ? first : *best;
        if (start % 4 == 3)
            vector_copy(rows->y_size, local.z + x_size, rows->start + x_size);
        if (start > 0)
            draw_point(rows, x_size, 1, &seed, local.z);
        TRY(respond(rows, &local));
        const double apart = vector_distance(rows->size, local.z, best->z) /
                             fmax(1, vector_norm(rows->y_size, best->z + x_size));
        if (is_better(rows, &local, best, ROW_TOLERANCE)) {
            *is_tied &= !is_better(rows, &local, best, LEAST_GAIN);
            *best = local;
        } else if (apart > apart_share && is_feasible(rows, &local) &&
                   !is_better(rows, best, &local, ROW_TOLERANCE)) {
            *is_tied = true;
            *best = local.upper < best->upper ? local : *best;
        }
        if (!(vector_largest(rows->y_size, best->z + x_size) < rows->far))
            break;
    }
    return BL_OK;
}

bl_status approach_tie(const dense_rows *rows, response *best, const response *beaten,
                       response *rival)
{
    response far = *beaten;
    for (int halving = 0; halving < HALVINGS; halving++) {
        response middle = *best;
        response other = *rival;
        for (int i = 0; i < rows->x_size; i++)
            middle.z[i] = other.z[i] = (best->z[i] + far.z[i]) / 2;
        TRY(respond(rows, &middle));
        TRY(respond(rows, &other));
        /* Where its own valley ends, the response falls into the rival's. */
        const bool is_lost =
            vector_distance(rows->size, middle.z, other.z) <
            0.1 * vector_distance(rows->y_size, best->z + rows->x_size, other.z + rows->x_size);
        if (is_lost || !is_feasible(rows, &middle) || is_better(rows, &other, &middle, 0)) {
            far = middle;
            *rival = is_feasible(rows, &other) ? other : *rival;
        } else {
            *best = middle;
        }
    }
    return BL_OK;
}
