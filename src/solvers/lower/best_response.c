/* A multistart for a small lower level, by SLSQP from seeded points. It is a heuristic: no bound
 * says that the best found is the best. */
#include "solvers/lower/best_response.h"

#include "core/vectors.h"
#include "solvers/outer/optimizer.h"
#include "solvers/outer/slsqp.h"

enum {
    MOST_EVALUATIONS = 150,
    HALVINGS = 16,
    TIE_STARTS = 4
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

/* Gives a response the blocks of the best one in which that is better. */
static bl_status merge(const dense_rows *rows, const response *best, response *local)
{
    response other = *best;
    if (!is_feasible(rows, best) || !is_feasible(rows, local))
        return BL_OK;
    TRY(take_better_blocks(rows->model, BL_LOWER_LEVEL, ROW_TOLERANCE / rows->scale[ROW_LOWER],
                           local->z + rows->x_size, other.z + rows->x_size, &(bool){false}));
    return measure(rows, local);
}

bl_status multistart_responses(const dense_rows *rows, int starts, uint64_t seed, response *best,
                               bool *is_tied)
{
    const response first = *best;
    const int x_size = rows->x_size;
    const split *blocks;
    follower_kind kind;
    *is_tied = false;
    variables_store(&rows->model->x, first.z);
    TRY(follower_at_x(rows->model, &kind));
    TRY(blocks_of(rows->model, BL_LOWER_LEVEL, &blocks));
    /* A convex follower needs more than one start only to mend a failure, or to show a tie. */
    const int enough = kind.is_strict ? 1 : kind.is_convex ? TIE_STARTS : starts;
    for (int start = 0; start < starts && (start < enough || !is_feasible(rows, best)); start++) {
        response local = start % 2 ? first : *best;
        if (start % 4 == 3)
            vector_copy(rows->y_size, local.z + x_size, rows->start + x_size);
        if (start > 0)
            draw_point(rows, x_size, 1, &seed, local.z);
        for (int i = 0; rows->y_size >= MANY_ELEMENTS && start % 4 == 2 && i < rows->y_size; i++)
            local.z[x_size + i] =
                i == start / 4 % rows->y_size ? local.z[x_size + i] : best->z[x_size + i];
        TRY(respond(rows, &local));
        if (blocks->count > 1 && !kind.is_convex)
            TRY(merge(rows, best, &local));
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
        /* A far y is a run-off only if f fell on the way there, and not if f is flat so far out. */
        if (!(vector_largest(rows->y_size, best->z + x_size) < rows->far) && start >= TIE_STARTS)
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
