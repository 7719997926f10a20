/* Solves a small lower level from many starts. */
#include "solvers/lower/best_response.h"

#include "core/vectors.h"
#include "solvers/outer/slsqp.h"

enum {
    MOST_EVALUATIONS = 150,
    HALVINGS = 16
};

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
    return violation <= 10 * ROW_TOLERANCE * fmax(1, 1e-3 * vector_largest(rows->size, one->z));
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
           one->f < other->f - share * (1 + fmin(fabs(other->f), 10)) - 1e-13 * fabs(other->f);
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
        if (is_better(rows, &local, best, 1e-9)) {
            *is_tied &= !is_better(rows, &local, best, 1e-7);
            *best = local;
        } else if (apart > 0.01 && is_feasible(rows, &local) &&
                   !is_better(rows, best, &local, 1e-9)) {
            *is_tied = true;
            *best = local.upper < best->upper ? local : *best;
        }
        if (!(vector_largest(rows->size, best->z) < rows->far))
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
