/* The method of multipliers (Hestenes, 1969; Powell, 1969; Rockafellar, 1973), with Bertsekas's
 * rule for the penalty. Unlike there, each constraint has a weight, from samples, which takes away
 * its units. */
#include "solvers/lower/augmented_lagrangian.h"

#include "core/random.h"
#include "core/vectors.h"
#include "solvers/problem/model.h"
#include "solvers/problem/probe.h"

enum {
    WEIGHING_SAMPLES = 8,
    MOST_ROUNDS = 80
};

/* A round's violation over the last one's. */
static const double good_progress = 0.1; /* a digit for each round, or the penalty rises */
static const double least_progress =
    0.9; /* once it cannot, or the constraints count as infeasible */

static const double least_size = 1e-3; /* of y, in reaches: a violation is relative to no less */

static const double upper_share =
    0.1; /* of an element: upper terms start stiff, since each round is a whole solve */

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
    TRY(PROBE(of, set == &of->upper_set ? build_upper_slack : build_lower_slack, BL_NONE,
              set->slack));
    update_multipliers(set);
    return BL_OK;
}

static void scatter(int64_t size, double *to, const double *from, double reach, uint64_t *random)
{
    for (int64_t i = 0; i < size; i++)
        to[i] = from[i] + reach * random_signed(random);
}

static void take_weights(constraint_set *set, double *squares, double change, double elements)
{
    const double largest = vector_largest(set->size, squares);
    set->objective_scale = change > 0 ? change / elements / WEIGHING_SAMPLES : 1;
    for (int64_t i = 0; i < set->size; i++) {
        const double square = squares[i] > 0 ? squares[i] : largest > 0 ? largest : 1;
        squares[i] = set->objective_scale * WEIGHING_SAMPLES / square;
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
            TRY(value_and_gradient(lower, is_upper ? of->bare_upper : of->bare_total, point,
                                   &values[side], NULL));
            vector_copy(set->size, first, set->slack);
            TRY(measure_slack(lower, set, point));
        }
        change += isfinite(values[1] - values[0]) ? fabs(values[1] - values[0]) : 0;
        for (int64_t i = 0; i < set->size; i++)
            squares[i] += isfinite(set->slack[i] - first[i]) ? pow(set->slack[i] - first[i], 2) : 0;
    }
    take_weights(set, squares, change, is_upper ? upper_share : (double)of->y.size);
    variables_store(&of->x, x);
    return BL_OK;
}

bl_status scale_constraints(lower_level *lower)
{
    model *of = lower->model;
    double *start;
    TAKE_BLOCK(&lower->space, start, of->x.size + of->y.size);
    vector_copy(of->x.size, start, of->x.numbers);
    TRY(lower_anchor(of, start + of->x.size));
    TRY(weigh(lower, &of->upper_set, start, start + of->x.size));
    return weigh(lower, &of->lower_set, start, start + of->x.size);
}

bool raise_penalty(const lower_level *lower, constraint_set *set, int decades)
{
    /* Beyond this, the term's rounding would hide the objective. */
    const bool can = set->penalty.numbers[0] < pow(lower->epsilon, -0.6);
    if (can)
        variables_store(&set->penalty, &(double){set->penalty.numbers[0] * pow(10, decades)});
    return can;
}

multiplier_method multiplier_method_on(constraint_set *set, double goal)
{
    return (multiplier_method){set, &set->multipliers, set->updated, goal, 100 * goal, INFINITY};
}

bool has_met_constraints(const multiplier_method *rounds, double violation)
{
    return !(violation > rounds->goal) ||
           (violation <= rounds->acceptable && violation > rounds->last_violation / 2);
}

bool next_round(multiplier_method *rounds, const lower_level *lower, double violation)
{
    const double share = violation / rounds->last_violation;
    variables_store(rounds->multipliers, rounds->updated);
    rounds->last_violation = violation;
    return share <= good_progress || raise_penalty(lower, rounds->set, 1) ||
           share <= least_progress;
}

/* One solve. A y that has run off past a constraint comes back, to meet a larger penalty. */
static bl_status solve_once(lower_solver *solver, lower_method *minimise, bl_value objective,
                            lower_iterate *at, lower_ending *ending)
{
    lower_level *lower = solver->lower;
    constraint_set *set = &lower->model->lower_set;
    TAKE_VECTORS(&lower->space, own, *start);
    vector_copy(lower->space.size, own.start, at->y);
    for (;; vector_copy(lower->space.size, at->y, own.start)) {
        TRY(minimise(solver, objective, at, ending));
        TRY(measure_slack(lower, set, at->y));
        if ((*ending != LOWER_UNBOUNDED && *ending != LOWER_RUNS_OFF) ||
            largest_violation(set, &(int64_t){0}) <
                least_size * vector_largest(lower->space.size, at->y) / set->reach ||
            !raise_penalty(lower, set, 2))
            return BL_OK;
    }
}

bl_status augmented_lagrangian(lower_solver *solver, lower_method *minimise, bl_value objective,
                               lower_iterate *at, lower_ending *ending)
{
    lower_level *lower = solver->lower;
    constraint_set *set = &lower->model->lower_set;
    if (set->size == 0)
        return minimise(solver, objective, at, ending);
    multiplier_method rounds = multiplier_method_on(set, solver->tolerance / 100);
    variables_store(&set->penalty, &(double){FIRST_PENALTY});
    for (int round = 0; round < MOST_ROUNDS; round++) {
        TRY(solve_once(solver, minimise, objective, at, ending));
        const double size = fmax(vector_largest(lower->space.size, at->y) / set->reach, least_size);
        const double violation = kkt_residual(set) / size;
        if ((*ending != LOWER_SOLVED && *ending != LOWER_STUCK) ||
            has_met_constraints(&rounds, violation))
            return BL_OK;
        if (!next_round(&rounds, lower, violation)) {
            *ending = violation <= sqrt(lower->epsilon) ? *ending : LOWER_INFEASIBLE;
            return BL_OK;
        }
    }
    *ending = LOWER_UNFINISHED;
    return BL_OK;
}
