/* Scholtes's relaxation of the follower's optimality conditions. */
#include "solvers/search/conditions.h"

#include "core/vectors.h"
#include "solvers/outer/nlp.h"

enum {
    MOST_EVALUATIONS = 100
};

/* The program's rows are F, the constraints of both levels, the follower's stationarity, the cuts,
 * and while they are relaxed the products. Its point is a response's z. */
typedef struct writer {
    int size;
    double *value, *slope;
} writer;

static double *add_row(writer *to, double value)
{
    double *slope = to->slope;
    *to->value++ = value;
    vector_fill(to->size, slope, 0);
    to->slope += to->size;
    return slope;
}

static bl_status add_cut(const dense_rows *rows, const response *cut, const double *x, double f,
                         const double *f_slope, writer *to)
{
    double z[MOST_DENSE_SIZE];
    double all[MOST_ROWS];
    const double *u = cut->z + rows->size;
    vector_copy(rows->size, z, cut->z);
    vector_copy(rows->x_size, z, x);
    TRY(rows_at(rows, z, all));
    double *slope =
        add_row(to, all[ROW_LOWER] - vector_dot(rows->limits, u, all + FIRST_LIMIT) - f);
    TRY(lagrangian_slope(rows, u, slope));
    vector_fill(rows->y_size, slope + rows->x_size, 0);
    vector_move(rows->size, slope, slope, -1, f_slope);
    return BL_OK;
}

static bl_status evaluate(void *context, const double *z, double *values, double *slopes)
{
    const conditions *problem = context;
    const dense_rows *rows = problem->rows;
    const double *u = z + rows->size;
    writer to = {.size = rows->size + rows->limits};
    to.value = values;
    to.slope = slopes;
    const double *limit_slopes = slopes + to.size;
    double all[MOST_ROWS];
    double own[MOST_DENSE_SIZE];
    TRY(rows_at(rows, z, all));
    for (int row = 0; row < rows->count; row++)
        if (row != ROW_LOWER)
            TRY(row_slope(rows, row, add_row(&to, all[row])));
    TRY(lagrangian_slope(rows, u, own));
    for (int i = 0; i < rows->y_size; i++) {
        double *slope = add_row(&to, own[rows->x_size + i]);
        TRY(lagrangian_bend(rows, u, i, slope));
        for (int64_t limit = 0; limit < rows->limits; limit++)
            slope[rows->size + limit] = -limit_slopes[limit * to.size + rows->x_size + i];
    }
    if (problem->cut_count > 0)
        TRY(row_slope(rows, ROW_LOWER, own));
    for (int i = 0; i < problem->cut_count; i++)
        TRY(add_cut(rows, &problem->cuts[i], z, all[ROW_LOWER], own, &to));
    for (int64_t i = 0; problem->relaxation > 0 && i < rows->limits; i++) {
        double *slope = add_row(&to, problem->relaxation - u[i] * all[FIRST_LIMIT + i]);
        vector_move(rows->size, slope, slope, -u[i], limit_slopes + i * to.size);
        slope[rows->size + i] = -all[FIRST_LIMIT + i];
    }
    return BL_OK;
}

typedef struct statement {
    nlp program;
    double low[MOST_DENSE_SIZE], high[MOST_DENSE_SIZE];
    bool is_equality[MOST_PROGRAM_ROWS];
} statement;

static void state(conditions *problem, statement *made)
{
    const dense_rows *rows = problem->rows;
    const bool is_relaxed = problem->relaxation > 0;
    *made = (statement){.program = {rows->size + rows->limits,
                                    rows->count - 1 + rows->y_size + problem->cut_count +
                                        (is_relaxed ? rows->limits : 0),
                                    made->low, made->high, made->is_equality, evaluate, problem, 1,
                                    fmax(ROW_TOLERANCE, 1e-3 * problem->relaxation),
                                    rows->lower->model->failure}};
    vector_copy(rows->size, made->low, rows->low);
    vector_copy(rows->size, made->high, rows->high);
    for (int row = FIRST_LIMIT; row < rows->count + rows->y_size; row++)
        made->is_equality[row - 1] = row >= rows->count || rows->is_equality[row];
    for (int i = 0; i < rows->limits; i++) {
        made->low[rows->size + i] = rows->is_equality[FIRST_LIMIT + i] ? -INFINITY : 0;
        made->high[rows->size + i] = is_relaxed || problem->binds[i] ? INFINITY : 0;
        made->is_equality[1 + i] |= !is_relaxed && problem->binds[i];
    }
}

static bl_status solve_once(conditions *problem, response *point, nlp_result *reached)
{
    statement stated;
    state(problem, &stated);
    TRY(nlp_solve(&stated.program, point->z, MOST_EVALUATIONS, reached));
    point->violation = reached->violation;

    return BL_OK;
}

/* Solves with the limits that bind until that gains nothing. */
static bl_status finish(conditions *problem, response *point, double *upper, bool *is_settled)
{
    *upper = INFINITY;
    *is_settled = false;
    for (int again = 0; again < 4 && !*is_settled; again++) {
        nlp_result reached;
        TRY(solve_once(problem, point, &reached));
        if (!is_feasible(problem->rows, point) && again > 0)
            break;
        *is_settled = reached.value >= *upper - ROW_TOLERANCE * (1 + fabs(reached.value));
        *upper = is_feasible(problem->rows, point) ? reached.value : INFINITY;
    }
    return BL_OK;
}

bl_status cross_kinks(conditions *problem, response *point, bool *is_settled)
{
    double upper = point->upper;
    const dense_rows *rows = problem->rows;
    double all[MOST_ROWS];
    for (int i = 0, unchanged = 0, crossed = 0;
         unchanged < rows->limits && crossed < 2 * rows->limits;
         i = (i + 1) % rows->limits, unchanged++) {
        TRY(rows_at(rows, point->z, all));
        if (rows->is_equality[FIRST_LIMIT + i] ||
            fmax(all[FIRST_LIMIT + i], point->z[rows->size + i]) > 1e-6)
            continue;
        response other = *point;
        nlp_result reached;
        problem->binds[i] = !problem->binds[i];
        TRY(solve_once(problem, &other, &reached));
        if (is_feasible(rows, &other) && reached.value < upper - 1e-7 * (1 + fabs(upper))) {
            *point = other;
            TRY(finish(problem, point, &upper, is_settled));
            unchanged = 0;
            crossed++;
        } else {
            problem->binds[i] = !problem->binds[i];
        }
    }
    return BL_OK;
}

bl_status solve_conditions(conditions *problem, double first, response *point, bool *is_settled)
{
    const dense_rows *rows = problem->rows;
    double all[MOST_ROWS];
    double upper;
    nlp_result reached;
    problem->relaxation = first;
    while (rows->limits > 0 && problem->relaxation > 1e-7) {
        TRY(solve_once(problem, point, &reached));
        problem->relaxation *= 0.01;
    }
    problem->relaxation = 0;
    TRY(rows_at(rows, point->z, all));
    for (int i = 0; i < rows->limits; i++)
        problem->binds[i] =
            rows->is_equality[FIRST_LIMIT + i] || all[FIRST_LIMIT + i] <= point->z[rows->size + i];
    return finish(problem, point, &upper, is_settled);
}

bl_status leaders_multipliers(conditions *problem, const response *point, double *multipliers)
{
    const dense_rows *rows = problem->rows;
    statement stated;
    double all[MOST_PROGRAM_ROWS];
    state(problem, &stated);
    TRY(nlp_multipliers(&stated.program, point->z, all));
    vector_copy(rows->count - FIRST_LIMIT - rows->limits, multipliers, all + 1 + rows->limits);
    return BL_OK;
}
