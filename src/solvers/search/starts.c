/* From each start: solve the conditions, search for a better response, cut it off, and again. */
#include "solvers/search/starts.h"

#include "core/random.h"
#include "core/vectors.h"
#include "solvers/search/conditions.h"

enum {
    QUICK_STARTS = 6
};

static uint64_t seed_of(const dense_rows *rows, const search_record *record)
{
    return mix_bits((uint64_t)rows->lower->model->options->seed) + ((uint64_t)record->starts << 32);
}

/* Fills in f and the follower's violation, and gives F, or infinity if a constraint fails. */
static bl_status measure(const dense_rows *rows, response *point, search_record *record,
                         double *upper)
{
    double all[MOST_ROWS];
    int worst = FIRST_LIMIT;
    TRY(rows_at(rows, point->z, all));
    const double violation = rows_violation(rows, all, FIRST_LIMIT, rows->count, &worst);
    point->f = all[ROW_LOWER];
    point->violation = isfinite(point->f) ? violation : INFINITY;
    *upper = is_feasible(rows, point) && !isnan(all[ROW_UPPER]) ? all[ROW_UPPER] : INFINITY;
    if (record && !is_feasible(rows, point) && violation > 0 &&
        (record->nearest.is_known == 0 || violation < record->nearest.violation) &&
        isfinite(violation)) {
        record->nearest.is_known = 1;
        record->nearest.violation = violation;
        record->nearest.row = worst;
    }
    point->violation = isfinite(point->f) ? rows_violation(rows, all, FIRST_LIMIT,
                                                           FIRST_LIMIT + rows->limits, &worst)
                                          : INFINITY;
    return BL_OK;
}

static double margin_of(const search_record *record)
{
    return 1e-7 * (1 + fabs(record->upper));
}

static bool would_gain(const search_record *record, double upper, bool is_settled)
{
    const double margin =
        is_settled && record->is_settled == 0 ? 100 * margin_of(record) : -margin_of(record);
    return upper < (record->has_best != 0 ? record->upper + margin : INFINITY);
}

static bool has_run_off(const dense_rows *rows, const response *point)
{
    return !(vector_largest(rows->size, point->z) < rows->far);
}

static bl_status keep(const dense_rows *rows, response *point, double upper, bool is_settled,
                      bool is_tied, search_record *record)
{
    TRY(find_multipliers(rows, point));
    record->hits =
        record->has_best != 0 && upper > record->upper - 100 * margin_of(record) ? record->hits : 0;
    record->has_best = 1;
    record->upper = upper;
    record->is_settled = is_settled;
    record->is_tied = is_tied;
    record->best = *point;
    vector_fill(MOST_ROWS, record->upper_multipliers, 0);
    return BL_OK;
}

/* A few starts first, since they refute most of what can be. */
static bl_status challenge(const dense_rows *rows, const response *point, search_record *record,
                           response *rival, bool *is_tied)
{
    *rival = *point;
    TRY(search_responses(rows, QUICK_STARTS, seed_of(rows, record), rival, is_tied));
    if (is_better(rows, rival, point, 1e-8) || !is_feasible(rows, rival))
        return BL_OK;
    return search_responses(rows, RESPONSE_STARTS, ~seed_of(rows, record), rival, is_tied);
}

/* The follower's best response is an answer too, if not a stationary one. */
static bl_status consider_rival(const dense_rows *rows, response *rival, search_record *record)
{
    double upper;
    bool is_tied = false;
    TRY(measure(rows, rival, record, &upper));
    if (would_gain(record, upper, false) && !has_run_off(rows, rival)) {
        TRY(search_responses(rows, RESPONSE_STARTS, seed_of(rows, record) + 1, rival, &is_tied));
        TRY(measure(rows, rival, record, &upper));
    }
    if (!has_run_off(rows, rival))
        return would_gain(record, upper, false) ? keep(rows, rival, upper, false, is_tied, record)
                                                : BL_OK;
    if (is_feasible(rows, rival) && vector_largest(rows->x_size, rival->z) < 1e-3 * rows->far) {
        record->has_run_off = 1;
        vector_copy(rows->size, record->run_off, rival->z);
    }
    return BL_OK;
}

bl_status consider_answer(const dense_rows *rows, const double *z, bool is_settled,
                          const double *upper_multipliers, search_record *record)
{
    response point = {0};
    response rival;
    double upper;
    bool is_tied;
    vector_copy(rows->size, point.z, z);
    TRY(measure(rows, &point, NULL, &upper));
    TRY(challenge(rows, &point, record, &rival, &is_tied));
    if (!isfinite(upper) || is_better(rows, &rival, &point, 1e-7))
        return consider_rival(rows, &rival, record);
    TRY(keep(rows, &point, upper, is_settled, is_tied, record));
    for (int row = FIRST_LIMIT + rows->limits, i = 0; row < rows->count; row++, i++)
        record->upper_multipliers[i] =
            upper_multipliers[i] * rows->scale[ROW_UPPER] / rows->scale[row];
    return BL_OK;
}

/* The first is the declared start. Then every third lies around the best answer, and every other
 * one starts from a response. */
static bl_status draw_start(const dense_rows *rows, search_record *record, response *point,
                            double *relaxation)
{
    const int64_t index = (int64_t)record->starts;
    const bool is_near_best = index % 3 == 1 && record->has_best != 0;
    uint64_t random = seed_of(rows, record) + 2;
    *point = (response){0};
    vector_copy(rows->size, point->z, is_near_best ? record->best.z : rows->start);
    if (index > 1 || (index == 1 && !is_near_best))
        draw_point(rows, 0, is_near_best ? 0.5 : 1, &random, point->z);
    vector_fill(rows->limits, point->z + rows->size, 1);
    *relaxation = index % 2 == 0 ? 1 : index % 4 == 1 ? 1e-4 : 1e-2;
    if (index % 2 == 0)
        return BL_OK;
    if (index == 1 && is_near_best) {
        *point = record->best;
        return BL_OK;
    }
    TRY(search_responses(rows, 3, random, point, &(bool){false}));
    TRY(find_multipliers(rows, point));
    response rival = *point;
    return consider_rival(rows, &rival, record);
}

static bl_status follow_start(conditions *problem, search_record *record)
{
    const dense_rows *rows = problem->rows;
    response point;
    double relaxation;
    TRY(draw_start(rows, record, &point, &relaxation));
    for (int failures = 0; failures < 2; relaxation = 1e-4) {
        response rival;
        double upper;
        bool is_settled;
        bool is_tied;
        TRY(solve_conditions(problem, relaxation, &point, &is_settled));
        failures += !is_feasible(rows, &point);
        TRY(measure(rows, &point, NULL, &upper));
        if (isfinite(upper) && !would_gain(record, upper, is_settled)) {
            record->hits += upper < record->upper + 100 * margin_of(record);
            break;
        }
        TRY(challenge(rows, &point, record, &rival, &is_tied));
        const bool is_last = problem->cut_count == MOST_CUTS;
        const bool is_beaten = is_better(rows, &rival, &point, is_last ? 1e-6 : 1e-8);
        if (isfinite(upper) && !is_beaten) {
            TRY(keep(rows, &point, upper, is_settled, is_tied, record));
            record->hits++;
            return leaders_multipliers(problem, &point, record->upper_multipliers);
        }
        record->refuted += isfinite(upper) && is_settled;
        TRY(consider_rival(rows, &rival, record));
        if (is_last || !is_feasible(rows, &rival) || has_run_off(rows, &rival))
            break;
        TRY(find_multipliers(rows, &rival));
        problem->cuts[problem->cut_count++] = rival;
        /* The best answer may lie where either response takes over from the other. */
        if (!is_settled || (int64_t)record->starts % (int)EV("SW", 4) >= 2)
            point = rival;
    }
    return BL_OK;
}

bl_status make_start(const dense_rows *rows, search_record *record)
{
    conditions problem = {.rows = rows};
    TRY(follow_start(&problem, record));
    record->starts++;
    return BL_OK;
}

bl_status check_record(const dense_rows *rows, const search_record *record)
{
    const model *of = rows->lower->model;
    const bool is_answered = record->has_best != 0;
    const double *z = is_answered ? record->best.z : record->run_off;
    const bool is_x =
        is_answered && vector_largest(rows->x_size, z) >= 1e-3 * vector_largest(rows->size, z);
    if (is_answered ? has_run_off(rows, &record->best) : record->has_run_off != 0)
        return fail_unbounded(of, is_answered ? BL_UPPER_LEVEL : BL_LOWER_LEVEL, "",
                              is_x ? &of->x : &of->y, is_x ? z : z + rows->x_size);
    if (is_answered)
        return BL_OK;
    if (record->nearest.is_known == 0)
        return fail(of->failure, BL_DIVERGED,
                    "F, f or a constraint is not finite wherever the search looked");
    const int row = (int)fmin(fmax(record->nearest.row, FIRST_LIMIT), rows->count - 1);
    return fail(of->failure, BL_INFEASIBLE,
                "no x was found at which the lower level's response meets all constraints; the "
                "nearest misses %s by %.3g",
                describe_row(rows, row).text, record->nearest.violation / rows->scale[row]);
}
