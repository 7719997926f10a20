/* Kraft's SLSQP (1988) from NLopt. Gauss-Newton steps then restore feasibility, and least squares
 * gives the multipliers that NLopt does not. */
#include "solvers/outer/slsqp.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "kernels/dense.h"

#include <nlopt.h>
#include <stdlib.h>

enum {
    MOST_RESTORATION_STEPS = 6
};

static const double room = 0.1; /* of the tolerance, by which each row is widened */

/* NLopt asks for the objective and the constraints apart, at the same point. */
typedef struct session {
    const nlp *program;
    nlopt_opt optimiser;
    double *point, *values, *jacobian;
    double *spare; /* as large as the slopes and two more lines */
    double factor; /* on the objective */
    bool is_known;
    bl_status status;
} session;

static bl_status session_open(session *made, const nlp *program)
{
    const int64_t numbers = (int64_t)program->rows * program->size;
    *made = (session){program,
                      .point = allocate_zeroed(3 * program->size + 3 * program->rows + 2 * numbers,
                                               sizeof(double))};
    if (!made->point)
        return fail_memory(program->failure);
    made->values = made->point + program->size;
    made->jacobian = made->values + program->rows;
    made->spare = made->jacobian + numbers;
    return BL_OK;
}

static void visit(session *run, const double *point)
{
    const nlp *program = run->program;
    if (run->status < 0 ||
        (run->is_known && memcmp(point, run->point, (size_t)program->size * sizeof *point) == 0))
        return;
    vector_copy(program->size, run->point, point);
    run->is_known = true;
    run->status = program->evaluate(program->context, point, run->values, run->jacobian);
    for (int i = 0; i < program->rows * program->size; i++)
        run->jacobian[i] = isfinite(run->jacobian[i]) ? run->jacobian[i] : 0;
    if (run->optimiser && (run->status < 0 || !isfinite(vector_largest(program->size, point))))
        nlopt_force_stop(run->optimiser);
}

static double objective_for_nlopt(unsigned size, const double *point, double *gradient,
                                  void *context)
{
    session *run = context;
    visit(run, point);
    for (unsigned i = 0; gradient && i < size; i++)
        gradient[i] = run->factor * run->jacobian[i];
    return isfinite(vector_largest(run->program->rows, run->values)) ? run->factor * run->values[0]
                                                                     : HUGE_VAL;
}

/* An equality is two inequalities with a little room between. SLSQP gives up on equalities that
 * depend on each other, and on inequalities that meet only within rounding. */
static void rows_for_nlopt(unsigned count, double *values, unsigned size, const double *point,
                           double *jacobian, void *context)
{
    session *run = context;
    const nlp *program = run->program;
    (void)count;
    visit(run, point);
    for (int64_t row = 1; row < program->rows; row++)
        for (int sign = -1; sign <= (program->is_equality[row] ? 1 : -1); sign += 2) {
            *values++ = sign * run->values[row] - room * program->tolerance;
            for (unsigned i = 0; jacobian && i < size; i++)
                *jacobian++ = sign * run->jacobian[row * size + i];
        }
}

static nlp_result result_at(session *run, const double *point)
{
    visit(run, point);
    nlp_result found = {
        .value = run->values[0],
        .violation = isfinite(vector_largest(run->program->rows, run->values)) ? 0 : INFINITY};
    for (int row = 1; row < run->program->rows; row++)
        found.violation =
            fmax(found.violation,
                 run->program->is_equality[row] ? fabs(run->values[row]) : -run->values[row]);
    return found;
}

/* However else SLSQP ends, the point that it leaves speaks for itself. */
static bl_status optimise(session *run, double *point, int evaluations)
{
    const nlp *program = run->program;
    const double size = fmax(1, vector_largest(program->size, point));
    unsigned count = 0;
    for (int row = 1; row < program->rows; row++)
        count += 1U + program->is_equality[row];
    vector_fill(count, run->spare, (1 - room) * program->tolerance);
    run->factor = 1 / fmax(program->unit, vector_largest(program->size, run->jacobian) / size);
    run->optimiser = nlopt_create(NLOPT_LD_SLSQP, (unsigned)program->size);
    if (!run->optimiser || nlopt_add_inequality_mconstraint(run->optimiser, count, rows_for_nlopt,
                                                            run, run->spare) < 0)
        return fail_memory(program->failure);
    nlopt_set_min_objective(run->optimiser, objective_for_nlopt, run);
    nlopt_set_lower_bounds(run->optimiser, program->low);
    nlopt_set_upper_bounds(run->optimiser, program->high);
    nlopt_set_maxeval(run->optimiser, evaluations);
    nlopt_set_xtol_rel(run->optimiser, program->tolerance);
    nlopt_set_ftol_abs(run->optimiser, program->tolerance * fmin(1, 1e3 * program->tolerance));
    if (nlopt_optimize(run->optimiser, point, &(double){0}) == NLOPT_OUT_OF_MEMORY)
        return fail_memory(program->failure);
    return run->status;
}

/* The shortest move that would mend the rows that fail, and keep those that only just hold. */
static void gauss_newton_move(session *run, double violation, const bool *is_held, double *move)
{
    const nlp *program = run->program;
    const int64_t size = program->size;
    int count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t row = 1, at = 0; row < program->rows; row++) {
            if (!program->is_equality[row] && run->values[row] > violation)
                continue;
            count += pass == 0;
            for (int64_t i = 0; pass && i < size; i++)
                run->spare[i * count + at] = is_held[i] ? 0 : run->jacobian[row * size + i];
            move[at++] = program->is_equality[row] || run->values[row] < 0 ? -run->values[row] : 0;
        }
    }
    dense_fit(count, program->size, run->spare, move);
}

/* Where the rows that bind depend on each other, SLSQP often stops just short of them. */
static void restore_feasibility(session *run, double *point)
{
    const nlp *program = run->program;
    double *move = run->spare + (int64_t)program->rows * program->size;
    double trial[MOST_FITTED_COLUMNS];
    bool is_held[MOST_FITTED_COLUMNS] = {0};
    for (int i = 0; i < program->size; i++)
        is_held[i] = program->low[i] == program->high[i];
    for (int step = 0; step < MOST_RESTORATION_STEPS; step++) {
        const double violation = result_at(run, point).violation;
        bool is_clipped = false;
        if (violation <= program->tolerance || !(violation < 1))
            return;
        gauss_newton_move(run, violation, is_held, move);
        for (int i = 0; i < program->size; i++) {
            trial[i] = fmin(fmax(point[i] + move[i], program->low[i]), program->high[i]);
            is_clipped |= trial[i] != point[i] + move[i] && !is_held[i];
            is_held[i] |= trial[i] != point[i] + move[i];
        }
        if (result_at(run, trial).violation < violation)
            vector_copy(program->size, point, trial);
        else if (!is_clipped)
            return;
    }
}

bl_status slsqp_solve(const nlp *program, double *point, int evaluations, nlp_result *reached)
{
    session run;
    TRY(session_open(&run, program));
    for (int i = 0; i < program->size; i++)
        point[i] = fmin(fmax(point[i], program->low[i]), program->high[i]);
    bl_status status = BL_OK;
    if (isfinite(result_at(&run, point).violation))
        status = optimise(&run, point, evaluations);
    restore_feasibility(&run, point);
    *reached = result_at(&run, point);

    nlopt_destroy(run.optimiser);
    free(run.point);
    return status < 0 ? status : run.status;
}

/* Least squares over the rows that bind, on the elements that no bound holds. Gives the row whose
 * multiplier has most the wrong sign, or 0. */
static int fit(const session *run, const bool *is_active, double *multipliers)
{
    const nlp *program = run->program;
    const int64_t size = program->size;
    double *right = run->spare + size * program->rows;
    int columns = 0;
    int worst = 0;
    for (int row = 0; row < program->rows; row++) {
        double *column = row == 0 ? right : run->spare + size * columns;
        if (row > 0 && !is_active[row])
            continue;
        for (int64_t i = 0; i < size; i++) {
            const double gap =
                fmin(run->point[i] - program->low[i], program->high[i] - run->point[i]);
            column[i] = gap > program->tolerance ? run->jacobian[row * size + i] : 0;
        }
        columns += row > 0;
    }
    if (columns > 0)
        dense_fit((int)size, columns, run->spare, right);
    multipliers[0] = 0;
    for (int row = 1; row < program->rows; row++) {
        multipliers[row] = is_active[row] ? *right++ : 0;
        worst = !program->is_equality[row] && multipliers[row] < multipliers[worst] ? row : worst;
    }
    return worst;
}

bl_status estimate_multipliers(const nlp *program, const double *point, double *multipliers)
{
    session run;
    TRY(session_open(&run, program));
    bool *is_active = allocate_zeroed(program->rows, sizeof *is_active);
    visit(&run, point);
    const double near = 100 * program->tolerance * fmax(1, vector_largest(program->size, point));
    for (int row = 1, count = 0; is_active && row < program->rows && count < MOST_FITTED_COLUMNS;
         row++)
        count += is_active[row] = program->is_equality[row] || run.values[row] <= near;
    for (int worst; is_active && (worst = fit(&run, is_active, multipliers)) > 0;)
        is_active[worst] = false;
    const bl_status status = is_active ? run.status : fail_memory(program->failure);
    free(is_active);
    free(run.point);
    return status;
}
