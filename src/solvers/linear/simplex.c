/* COIN-OR's Clp (Forrest and others). Its plain primal and dual methods print nothing, set no
 * signal handler and share nothing among models. */
#include "solvers/linear/simplex.h"

#include "core/memory.h"
#include "core/vectors.h"

#include <Clp_C_Interface.h>
#include <float.h>
#include <stdlib.h>

enum {
    ROOM_FOR_ENTRY = 400, /* bytes, of which Clp takes less */
    LEAST_ROOM = 1 << 20,
    STEPS_FOR_ROW = 50,
    WORK_OF_CALL = 15000,
    WORK_OF_STEP = 3000
};

/* As Clp_status tells them. */
enum {
    SOLVED,
    INFEASIBLE,
    UNBOUNDED,
    GAVE_UP
};

/* In Clp's array of statuses. */
enum {
    FREE,
    BASIC,
    AT_HIGH,
    AT_LOW
};

static const double finest_tolerance = 1e-12;
static const double huge = 1e15; /* Clp aborts on numbers far beyond */

bl_status lp_init(linear_program *made, int rows, int columns, double tolerance, fault *failure)
{
    rows = (int)larger(rows, 1);
    *made = (linear_program){rows, columns, .tolerance = tolerance, .failure = failure};
    made->low = allocate_zeroed(3 * (int64_t)columns + 2 * (int64_t)rows, sizeof(double));
    made->basis = allocate_zeroed((int64_t)rows + columns, 1);
    if (!made->low || !made->basis)
        return fail_memory(failure);
    made->high = made->low + columns;
    made->cost = made->high + columns;
    made->row_low = made->cost + columns;
    made->row_high = made->row_low + rows;
    made->clp = Clp_newModel();
    Clp_setLogLevel(made->clp, 0);
    Clp_scaling(made->clp, 0);
    Clp_setPrimalTolerance(made->clp, tolerance);
    Clp_setDualTolerance(made->clp, tolerance);
    Clp_setMaximumIterations(made->clp, STEPS_FOR_ROW * (rows + columns + 20));
    return BL_OK;
}

void lp_free(linear_program *made)
{
    if (made->clp)
        Clp_deleteModel(made->clp);
    free(made->low);
    free(made->basis);
    *made = (linear_program){0};
}

/* Clp throws when memory runs out, which C cannot catch. So the block is as large as Clp's needs.
 */
bl_status lp_load(linear_program *of, const entries *first, const entries *second)
{
    const entries *const lists[] = {first, second};
    const size_t count = (size_t)first->count + (size_t)second->count;
    const size_t size = (size_t)of->rows + (size_t)of->columns;
    double *values = malloc(LEAST_ROOM + ROOM_FOR_ENTRY * (count + size));
    if (!values || first->has_failed || second->has_failed) {
        free(values);
        return fail_memory(of->failure);
    }
    int *rows = (int *)(values + count);
    int *starts = memset(rows + count, 0, ((size_t)of->columns + 2) * sizeof(int));
    for (int i = 0; i < 2; i++)
        FOR_ENTRIES (one, lists[i])
            starts[one->column + 2]++;
    for (int column = 0; column < of->columns; column++)
        starts[column + 2] += starts[column + 1];
    for (int i = 0; i < 2; i++)
        FOR_ENTRIES (one, lists[i]) {
            const int at = starts[one->column + 1]++;
            rows[at] = one->row;
            values[at] = fmax(fmin(one->value, huge), -huge);
        }
    const bool has_basis = Clp_numberColumns(of->clp) > 0 && Clp_statusExists(of->clp);
    if (has_basis)
        memcpy(of->basis, Clp_statusArray(of->clp), size);
    Clp_loadProblem(of->clp, of->columns, of->rows, starts, rows, values, NULL, NULL, NULL, NULL,
                    NULL);
    if (has_basis)
        Clp_copyinStatus(of->clp, of->basis);
    free(values);
    of->entry_count = (int)count;
    of->is_primal_feasible = false;
    of->is_new = has_basis;
    of->work += WORK_OF_CALL / 2.0 + 10.0 * (double)count;
    return BL_OK;
}

static lp_ending pass_bounds(linear_program *of, int count, const double *low, const double *high,
                             double *its_low, double *its_high)
{
    for (int i = 0; i < count; i++) {
        const double ends[] = {low[i] < -huge ? -DBL_MAX : low[i],
                               high[i] > huge ? DBL_MAX : high[i]};
        if (low[i] > high[i])
            return LP_INFEASIBLE;
        if (!(low[i] < huge && high[i] > -huge))
            return LP_FAILED;
        of->is_primal_feasible &= its_low[i] == ends[0] && its_high[i] == ends[1];
        its_low[i] = ends[0];
        its_high[i] = ends[1];
    }
    return LP_SOLVED;
}

double lp_work(int rows, int columns, int entry_count, int steps)
{
    const double size = entry_count + 4.0 * (rows + columns);
    return WORK_OF_CALL + 30 * size + steps * (WORK_OF_STEP + size / 2);
}

static int run(linear_program *of, bool is_primal)
{
    (is_primal ? Clp_primal : Clp_dual)(of->clp, 0);
    of->work += lp_work(of->rows, of->columns, of->entry_count, Clp_numberIterations(of->clp));
    return Clp_status(of->clp);
}

/* A second opinion, from a fresh basis. It first has no costs, since Clp may take an unbounded
 * programme for an infeasible one. */
static int run_afresh(linear_program *of)
{
    for (int i = 0; i < of->columns + of->rows; i++)
        of->basis[i] = i >= of->columns     ? BASIC
                       : of->low[i] > -huge ? AT_LOW
                       : of->high[i] < huge ? AT_HIGH
                                            : FREE;
    vector_fill(of->columns, Clp_primalColumnSolution(of->clp), 0);
    Clp_copyinStatus(of->clp, of->basis);
    vector_fill(of->columns, Clp_objective(of->clp), 0);
    int status = run(of, true);
    Clp_chgObjCoefficients(of->clp, of->cost);
    if (status == SOLVED)
        status = run(of, true) == INFEASIBLE ? GAVE_UP : Clp_status(of->clp);
    return status;
}

/* Adds the range of a term to that of a sum. */
static void add_range(double factor, double low, double high, double *range)
{
    if (factor == 0)
        return;
    range[0] += factor * (factor > 0 ? low : high);
    range[1] += factor * (factor > 0 ? high : low);
}

/* Farkas's: a sum of the rows that cannot be met within the bounds. */
static bool has_certificate(linear_program *of)
{
    double *ray = Clp_infeasibilityRay(of->clp);
    const CoinBigIndex *starts = Clp_getVectorStarts(of->clp);
    const int *lengths = Clp_getVectorLengths(of->clp);
    const int *rows = Clp_getIndices(of->clp);
    const double *values = Clp_getElements(of->clp);
    double range[2] = {0};
    if (!ray)
        return false;
    const double noise = 1e-10 * vector_largest(of->rows, ray);
    for (int row = 0; row < of->rows; row++)
        add_range(fabs(ray[row]) > noise ? -ray[row] : 0, of->row_low[row], of->row_high[row],
                  range);
    for (int column = 0; column < of->columns; column++) {
        double sum = 0;
        for (int at = starts[column]; at < starts[column] + lengths[column]; at++)
            sum += ray[rows[at]] * values[at];
        add_range(fabs(sum) > noise ? sum : 0, of->low[column], of->high[column], range);
    }
    Clp_freeRay(of->clp, ray);
    return range[0] > noise || range[1] < -noise;
}

/* A reduced cost that is too small to notice may still add up over a wide range (Neumaier and
 * Shcherbina, 2004). */
static void read_solution(linear_program *of)
{
    of->point = Clp_getColSolution(of->clp);
    of->reduced_costs = Clp_getReducedCost(of->clp);
    of->duals = Clp_getRowPrice(of->clp);
    of->bound = of->value = vector_dot(of->columns, of->cost, of->point);
    for (int i = 0; i < of->columns; i++) {
        const double way = (of->reduced_costs[i] > 0 ? of->low[i] : of->high[i]) - of->point[i];
        const bool is_noise = fabs(of->reduced_costs[i]) < finest_tolerance * fabs(of->cost[i]) ||
                              (of->cost[i] == 0 && fabs(of->reduced_costs[i]) < finest_tolerance);
        of->bound += fabs(way) < huge && !is_noise ? fmin(of->reduced_costs[i] * way, 0) : 0;
    }
}

lp_ending lp_solve(linear_program *of)
{
    Clp_Simplex *clp = of->clp;
    lp_ending ending =
        pass_bounds(of, of->columns, of->low, of->high, Clp_columnLower(clp), Clp_columnUpper(clp));
    if (ending == LP_SOLVED)
        ending = pass_bounds(of, of->rows, of->row_low, of->row_high, Clp_rowLower(clp),
                             Clp_rowUpper(clp));
    if (ending != LP_SOLVED || !(vector_largest(of->columns, of->cost) < huge))
        return ending != LP_SOLVED ? ending : LP_FAILED;
    Clp_chgObjCoefficients(clp, of->cost);
    const bool is_primal = of->is_primal_feasible || of->is_new;
    int status = run(of, is_primal);
    if (status == INFEASIBLE && is_primal)
        status = run(of, false); /* which gives a ray */
    if (status < SOLVED || status > UNBOUNDED || (status == INFEASIBLE && !has_certificate(of)))
        status = run_afresh(of);
    of->is_new = false;
    read_solution(of);
    if (status == SOLVED && of->value - of->bound > of->tolerance * (1 + fabs(of->value)) / 10) {
        Clp_setDualTolerance(clp, finest_tolerance);
        status = run(of, true);
        Clp_setDualTolerance(clp, of->tolerance);
        read_solution(of);
    }
    of->is_primal_feasible = status == SOLVED;
    return status == SOLVED       ? LP_SOLVED
           : status == INFEASIBLE ? LP_INFEASIBLE
           : status == UNBOUNDED  ? LP_UNBOUNDED
                                  : LP_FAILED;
}
