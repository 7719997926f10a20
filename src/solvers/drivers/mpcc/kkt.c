/* The follower's KKT conditions in place of the follower, with complementarity relaxed to
 * u c <= t (Scholtes, 2001). Unlike there, it ends with solves on the active set, and tries both
 * branches of each biactive constraint. The cuts follow Mitsos, Lemonidis and Barton (2008). */
#include "solvers/drivers/mpcc/kkt.h"

#include "core/vectors.h"
#include "solvers/outer/slsqp.h"

enum {
    MOST_EVALUATIONS = 100
};

static const double least_relaxation =
    1e-7; /* below which SLSQP meets rounding, and the active set is plain */
static const double relaxation_decay =
    0.01; /* for each solve: faster than the paper, since starts are many */
static const double biactive = 1e-6; /* a slack and its multiplier both count as 0 below this */
static const int most_repeats = 4;   /* of a solve that still gains */

/* The program's rows are F, the constraints of both levels, the follower's stationarity, the cuts,
 * and while they are relaxed the products. Its point is a response's z. */
typedef struct writer {
    int size;
    double *value, *gradient;
} writer;

static double *add_row(writer *to, double value)
{
    double *gradient = to->gradient;
    *to->value++ = value;
    vector_fill(to->size, gradient, 0);
    to->gradient += to->size;
    return gradient;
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
    double *gradient =
        add_row(to, all[ROW_LOWER] - vector_dot(rows->constraints, u, all + FIRST_CONSTRAINT) - f);
    TRY(lagrangian_gradient(rows, u, gradient));
    vector_fill(rows->y_size, gradient + rows->x_size, 0);
    vector_move(rows->size, gradient, gradient, -1, f_slope);
    return BL_OK;
}

static bl_status evaluate(void *context, const double *z, double *values, double *jacobian)
{
    const kkt_program *problem = context;
    const dense_rows *rows = problem->rows;
    const double *u = z + rows->size;
    writer to = {.size = rows->size + rows->constraints};
    to.value = values;
    to.gradient = jacobian;
    const double *lower_jacobian = jacobian + to.size;
    double all[MOST_ROWS];
    double own[MOST_DENSE_SIZE];
    TRY(rows_at(rows, z, all));
    for (int row = 0; row < rows->count; row++)
        if (row != ROW_LOWER)
            TRY(row_gradient(rows, row, add_row(&to, all[row])));
    TRY(lagrangian_gradient(rows, u, own));
    for (int i = 0; i < rows->y_size; i++) {
        double *gradient = add_row(&to, own[rows->x_size + i]);
        TRY(lagrangian_hessian_row(rows, u, i, gradient));
        for (int64_t j = 0; j < rows->constraints; j++)
            gradient[rows->size + j] = -lower_jacobian[j * to.size + rows->x_size + i];
    }
    if (problem->cut_count > 0)
        TRY(row_gradient(rows, ROW_LOWER, own));
    for (int i = 0; i < problem->cut_count; i++)
        TRY(add_cut(rows, &problem->cuts[i], z, all[ROW_LOWER], own, &to));
    for (int64_t i = 0; problem->relaxation > 0 && i < rows->constraints; i++) {
        double *gradient = add_row(&to, problem->relaxation - u[i] * all[FIRST_CONSTRAINT + i]);
        vector_move(rows->size, gradient, gradient, -u[i], lower_jacobian + i * to.size);
        gradient[rows->size + i] = -all[FIRST_CONSTRAINT + i];
    }
    return BL_OK;
}

typedef struct statement {
    nlp program;
    double low[MOST_DENSE_SIZE], high[MOST_DENSE_SIZE];
    bool is_equality[MOST_PROGRAM_ROWS];
} statement;

static void state(kkt_program *problem, statement *made)
{
    const dense_rows *rows = problem->rows;
    const bool is_relaxed = problem->relaxation > 0;
    *made = (statement){.program = {rows->size + rows->constraints,
                                    rows->count - 1 + rows->y_size + problem->cut_count +
                                        (is_relaxed ? rows->constraints : 0),
                                    made->low, made->high, made->is_equality, evaluate, problem, 1,
                                    fmax(ROW_TOLERANCE, 1e-3 * problem->relaxation),
                                    rows->model->failure}};
    vector_copy(rows->size, made->low, rows->low);
    vector_copy(rows->size, made->high, rows->high);
    for (int row = FIRST_CONSTRAINT; row < rows->count + rows->y_size; row++)
        made->is_equality[row - 1] = row >= rows->count || rows->is_equality[row];
    for (int i = 0; i < rows->constraints; i++) {
        made->low[rows->size + i] = rows->is_equality[FIRST_CONSTRAINT + i] ? -INFINITY : 0;
        made->high[rows->size + i] = is_relaxed || problem->is_active[i] ? INFINITY : 0;
        made->is_equality[1 + i] |= !is_relaxed && problem->is_active[i];
    }
}

static bl_status solve_once(kkt_program *problem, response *point, nlp_result *reached)
{
    statement stated;
    state(problem, &stated);
    TRY(slsqp_solve(&stated.program, point->z, MOST_EVALUATIONS, reached));
    point->violation = reached->violation;

    return BL_OK;
}

/* Solves with the active set until that gains nothing. */
static bl_status finish(kkt_program *problem, response *point, double *upper, bool *is_stationary)
{
    *upper = INFINITY;
    *is_stationary = false;
    for (int again = 0; again < most_repeats && !*is_stationary; again++) {
        nlp_result reached;
        TRY(solve_once(problem, point, &reached));
        if (!is_feasible(problem->rows, point) && again > 0)
            break;
        *is_stationary = reached.value >= *upper - ROW_TOLERANCE * (1 + fabs(reached.value));
        *upper = is_feasible(problem->rows, point) ? reached.value : INFINITY;
    }
    return BL_OK;
}

bl_status cross_biactive(kkt_program *problem, response *point, bool *is_stationary)
{
    double upper = point->upper;
    const dense_rows *rows = problem->rows;
    double all[MOST_ROWS];
    for (int i = 0, unchanged = 0, crossed = 0;
         unchanged < rows->constraints && crossed < 2 * rows->constraints;
         i = (i + 1) % rows->constraints, unchanged++) {
        TRY(rows_at(rows, point->z, all));
        if (rows->is_equality[FIRST_CONSTRAINT + i] ||
            fmax(all[FIRST_CONSTRAINT + i], point->z[rows->size + i]) > biactive)
            continue;
        response other = *point;
        nlp_result reached;
        problem->is_active[i] = !problem->is_active[i];
        TRY(solve_once(problem, &other, &reached));
        if (is_feasible(rows, &other) && reached.value < upper - LEAST_GAIN * (1 + fabs(upper))) {
            *point = other;
            TRY(finish(problem, point, &upper, is_stationary));
            unchanged = 0;
            crossed++;
        } else {
            problem->is_active[i] = !problem->is_active[i];
        }
    }
    return BL_OK;
}

bl_status scholtes_relaxation(kkt_program *problem, double first, response *point,
                              bool *is_stationary)
{
    const dense_rows *rows = problem->rows;
    double all[MOST_ROWS];
    double upper;
    nlp_result reached;
    problem->relaxation = first;
    while (rows->constraints > 0 && problem->relaxation > least_relaxation) {
        TRY(solve_once(problem, point, &reached));
        problem->relaxation *= relaxation_decay;
    }
    problem->relaxation = 0;
    TRY(rows_at(rows, point->z, all));
    for (int i = 0; i < rows->constraints; i++)
        problem->is_active[i] = rows->is_equality[FIRST_CONSTRAINT + i] ||
                                all[FIRST_CONSTRAINT + i] <= point->z[rows->size + i];
    return finish(problem, point, &upper, is_stationary);
}

bl_status upper_multipliers_at(kkt_program *problem, const response *point, double *multipliers)
{
    const dense_rows *rows = problem->rows;
    statement stated;
    double all[MOST_PROGRAM_ROWS];
    state(problem, &stated);
    TRY(estimate_multipliers(&stated.program, point->z, all));
    vector_copy(rows->count - FIRST_CONSTRAINT - rows->constraints, multipliers,
                all + 1 + rows->constraints);
    return BL_OK;
}
