/* Weighs constraints, and finds their multipliers. */
#include "solvers/lower/multipliers.h"

#include "core/random.h"
#include "core/vectors.h"
#include "solvers/problem/probe.h"

enum {
    WEIGHING_SAMPLES = 8,
    MOST_ROUNDS = 80
};

static void build_upper_slack(probe_draft *draft)
{
    values_append(draft->graph, draft->parts, list_of(&draft->model->upper_set.slacks));
}

static void build_lower_slack(probe_draft *draft)
{
    values_append(draft->graph, draft->parts, list_of(&draft->model->lower_set.slacks));
}

bl_status measure_slack(lower_level *lower, constraint_set *set, const double *y)
{
    model *of = lower->model;
    if (set->size == 0)
        return BL_OK;
    variables_store(&of->y, y);
    return PROBE(of, set == &of->upper_set ? build_upper_slack : build_lower_slack, BL_NONE,
                 set->slack);
}

static void scatter(int64_t size, double *to, const double *from, double reach, uint64_t *random)
{
    for (int64_t i = 0; i < size; i++)
        to[i] = from[i] + reach * random_signed(random);
}

static void take_weights(constraint_set *set, double *squares, double change, double elements)
{
    const double largest = vector_largest(set->size, squares);
    set->energy = change > 0 ? change / elements / WEIGHING_SAMPLES : 1;
    for (int64_t i = 0; i < set->size; i++) {
        const double square = squares[i] > 0 ? squares[i] : largest > 0 ? largest : 1;
        squares[i] = set->energy * WEIGHING_SAMPLES / square;
    }
    variables_store(&set->weights, squares);
}

/* Pairs of points, since the start itself may lie outside a domain. Only the upper set moves x. */
static bl_status weigh(lower_level *lower, constraint_set *set, const double *x, const double *y)
{
    model *of = lower->model;
    const bool is_upper = set == &of->upper_set;
    const int64_t most = of->upper_set.size + of->lower_set.size;
    double *first;
    double *squares;
    double *point;
    TAKE_BLOCK(&lower->space, first, most);
    TAKE_BLOCK(&lower->space, squares, most);
    TAKE_BLOCK(&lower->space, point, of->x.size + of->y.size);
    const double largest =
        fmax(vector_largest(of->y.size, y), is_upper ? vector_largest(of->x.size, x) : 0);
    uint64_t random = 0;
    double change = 0;
    set->reach = largest > 0 ? largest : 1;
    vector_fill(set->size, squares, 0);
    for (int sample = 0; sample < WEIGHING_SAMPLES; sample++) {
        double values[2];
        for (int side = 0; side < 2; side++) {
            scatter(of->x.size, point, x, is_upper ? set->reach : 0, &random);
            variables_store(&of->x, point);
            scatter(of->y.size, point, y, set->reach, &random);
            TRY(keep_in_bounds(lower, point));
            TRY(slope_of(lower, is_upper ? of->bare_upper : of->bare_total, point, &values[side],
                         NULL));
            vector_copy(set->size, first, set->slack);
            TRY(measure_slack(lower, set, point));
        }
        change += isfinite(values[1] - values[0]) ? fabs(values[1] - values[0]) : 0;
        for (int64_t i = 0; i < set->size; i++)
            squares[i] += isfinite(set->slack[i] - first[i]) ? pow(set->slack[i] - first[i], 2) : 0;
    }
    take_weights(set, squares, change, is_upper ? 0.1 : (double)of->y.size);
    variables_store(&of->x, x);
    return BL_OK;
}

bl_status weigh_constraints(lower_level *lower)
{
    model *of = lower->model;
    double *start;
    TAKE_BLOCK(&lower->space, start, of->x.size + of->y.size);
    vector_copy(of->x.size, start, of->x.numbers);
    TRY(lower_start(lower, start + of->x.size));
    TRY(weigh(lower, &of->upper_set, start, start + of->x.size));
    return weigh(lower, &of->lower_set, start, start + of->x.size);
}

void update_multipliers(constraint_set *set)
{
    for (int64_t i = 0; i < set->size; i++)
        variables_store_part(&set->multipliers, i, &(double){called_for(set, i)}, 1);
}

bool stiffen(const lower_level *lower, constraint_set *set, double factor)
{
    const bool can = set->stiffness.numbers[0] < pow(lower->epsilon, -0.6);
    if (can)
        variables_store(&set->stiffness, &(double){set->stiffness.numbers[0] * factor});
    return can;
}

/* One solve. A y that has run off past a constraint comes back, to meet a stiffer term. */
static bl_status solve_once(lower_solver *solver, lower_method *minimise, bl_value objective,
                            spot *at, lower_ending *ending)
{
    lower_level *lower = solver->lower;
    constraint_set *set = &lower->model->lower_set;
    struct {
        double *start;
    } own;
    TAKE_VECTORS(&lower->space, own);
    vector_copy(lower->space.size, own.start, at->y);
    for (;; vector_copy(lower->space.size, at->y, own.start)) {
        TRY(minimise(solver, objective, at, ending));
        TRY(measure_slack(lower, set, at->y));
        if ((*ending != LOWER_UNBOUNDED && *ending != LOWER_RUNS_OFF) ||
            largest_violation(set, &(int64_t){0}) <
                1e-3 * vector_largest(lower->space.size, at->y) / set->reach ||
            !stiffen(lower, set, 100))
            return BL_OK;
    }
}

bl_status within_constraints(lower_solver *solver, lower_method *minimise, bl_value objective,
                             spot *at, lower_ending *ending)
{
    lower_level *lower = solver->lower;
    constraint_set *set = &lower->model->lower_set;
    if (set->size == 0)
        return minimise(solver, objective, at, ending);
    const double tolerance = solver->tolerance;
    double last_miss = INFINITY;
    variables_store(&set->stiffness, &(double){10});
    for (int round = 0; round < MOST_ROUNDS; round++) {
        TRY(solve_once(solver, minimise, objective, at, ending));
        const double size = fmax(vector_largest(lower->space.size, at->y) / set->reach, 1e-3);
        const double miss = largest_miss(set) / size;
        if ((*ending != LOWER_SOLVED && *ending != LOWER_STUCK) || miss <= 0.01 * tolerance ||
            (miss <= tolerance && miss > 0.5 * last_miss))
            return BL_OK;
        update_multipliers(set);
        if (miss > 0.03 * last_miss && !stiffen(lower, set, 10) && miss > 0.9 * last_miss) {
            *ending = miss <= sqrt(lower->epsilon) ? *ending : LOWER_INFEASIBLE;
            return BL_OK;
        }
        last_miss = miss;
    }
    *ending = LOWER_UNFINISHED;
    return BL_OK;
}
