/* A multistart on the MPCC. From each start: solve it, search for a better response, cut that off,
 * and again. Unlike the cutting planes of Mitsos et al. (2008), all solves are local. */
#include "solvers/drivers/mpcc/multistart.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/drivers/mpcc/kkt.h"
#include "solvers/verify/verify.h"

enum {
    QUICK_STARTS = 6,
    DRAWN_RESPONSES = 4,
    FEWEST_STARTS = 2,
    USUAL_STARTS = 36
};

#define USUAL_WORK 5e8

static const double same_answer = 100;   /* margins, within which two values of F are one optimum */
static const double refuting_gap = 1e-8; /* in f: a response so much better is not the tolerance */
static const double tight_relaxation = 1e-4; /* which keeps a start on its own face */
static const double bystander = 1e-3; /* an x below this share of a run-off has not caused it */
static const int most_piece_cuts = 3; /* more seldom find another answer */

typedef struct attempt {
    const dense_rows *rows;
    lower_solver *newton;
    multistart_record *record;
    uint64_t random;
    kkt_program problem;
} attempt;

static attempt attempt_of(const dense_rows *rows, lower_solver *newton, multistart_record *record)
{
    const uint64_t seed = (uint64_t)rows->model->options->seed;
    return (attempt){
        rows, newton, record, mix_bits(seed) + ((uint64_t)record->starts << 32), {.rows = rows}};
}

/* A point that is stationary is worth a little of F. */
static bool would_gain(const multistart_record *record, const response *point, bool is_stationary)
{
    const double allowance = same_answer * ((double)is_stationary - record->is_stationary);
    return point->upper <
           (record->has_best ? record->best.upper + (allowance - 1) * margin_of(record) : INFINITY);
}

static bool has_run_off(const dense_rows *rows, const response *point)
{
    return !(vector_largest(rows->size, point->z) < rows->far);
}

static bl_status keep(attempt *run, const response *point, bool is_stationary, bool is_tied)
{
    multistart_record *record = run->record;
    if (!record->has_best || point->upper < record->best.upper - same_answer * margin_of(record))
        record->hits = 0;
    record->has_best = true;
    record->is_stationary = is_stationary;
    record->is_tied = is_tied;
    record->is_local = false;
    record->best = *point;
    vector_fill(MOST_ROWS, record->upper_multipliers, 0);
    return find_multipliers(run->rows, &record->best);
}

/* SLSQP meets stationarity only to a tolerance, and where f is flat the leader uses that room. */
static bl_status polish_response(const dense_rows *rows, lower_solver *newton, response *point)
{
    const double *y = point->z + rows->x_size;
    response exact = *point;
    response_kind kind;
    variables_store(&rows->model->x, point->z);
    TRY(finish_response(newton, exact.z + rows->x_size, &kind));
    TRY(measure(rows, &exact));
    /* Near a biactive constraint y is good to the root of the tolerance, and so are the leader's.
     */
    const bool is_near =
        vector_distance(rows->size, exact.z, point->z) <
        sqrt(ROW_TOLERANCE) * fmax(rows->model->anchor ? 0 : 1, vector_largest(rows->y_size, y));
    if (kind == RESPONSE_EXACT && (isfinite(exact.upper) || !is_near))
        *point = exact;
    point->upper = kind == RESPONSE_UNDETERMINED ? INFINITY : point->upper;
    return BL_OK;
}

/* A few starts first, since they refute most of what can be. */
static bl_status challenge(attempt *run, const response *point, response *rival, bool *is_tied)
{
    *rival = *point;
    TRY(multistart_responses(run->rows, QUICK_STARTS, random_bits(&run->random), rival, is_tied));
    if (is_better(run->rows, rival, point, refuting_gap) || !isfinite(point->upper))
        return BL_OK;
    return multistart_responses(run->rows, RESPONSE_STARTS, random_bits(&run->random), rival,
                                is_tied);
}

/* Keeps a solution of the conditions if it gains and no response beats it. Else `rival` has one
 * that does, unless the point is not worth the search. */
static bl_status judge(attempt *run, kkt_program *solved, response *point, bool is_stationary,
                       response *rival, bool *is_answer)
{
    bool is_tied;
    TRY(measure(run->rows, point));
    *rival = *point;
    *is_answer = isfinite(point->upper);
    if (*is_answer && !would_gain(run->record, point, is_stationary))
        return BL_OK;
    if (*is_answer) {
        TRY(polish_response(run->rows, run->newton, point));
        if (isfinite(point->upper) && !would_gain(run->record, point, is_stationary))
            return BL_OK;
        *is_answer = isfinite(point->upper);
    }
    TRY(challenge(run, point, rival, &is_tied));
    *is_answer &=
        !is_better(run->rows, rival, point,
                   solved->cut_count == MOST_CUTS ? same_answer * refuting_gap : refuting_gap);
    run->record->refuted += !*is_answer && is_stationary && isfinite(point->upper);
    if (!*is_answer)
        return BL_OK;
    TRY(keep(run, point, is_stationary, is_tied));
    return upper_multipliers_at(solved, point, run->record->upper_multipliers);
}

static void note_failure(const dense_rows *rows, const response *failed, multistart_record *record)
{
    if (has_run_off(rows, failed) && is_feasible(rows, failed) &&
        vector_largest(rows->x_size, failed->z) < bystander * rows->far) {
        record->has_run_off = true;
        vector_copy(rows->size, record->run_off, failed->z);
    }
    if (failed->miss > 0 &&
        failed->miss < (record->nearest.is_known ? record->nearest.violation : INFINITY)) {
        record->nearest.is_known = true;
        record->nearest.violation = failed->miss;
        record->nearest.row = failed->missed_row;
    }
}

/* Solves on the active set at a best response. If that ends where another is better, it
 * solves again from where that one takes over: from farther off, a cut would only push y toward it.
 */
static bl_status follow_piece(attempt *run, const response *found)
{
    kkt_program piece = {.rows = run->rows};
    response from = *found;
    for (; piece.cut_count < most_piece_cuts; piece.cut_count++) {
        response point = from;
        response *rival = &piece.cuts[piece.cut_count];
        bool is_stationary;
        bool is_answer = true;
        TRY(scholtes_relaxation(&piece, 0, &point, &is_stationary));
        if (is_stationary)
            TRY(judge(run, &piece, &point, true, rival, &is_answer));
        if (is_answer || !is_feasible(run->rows, rival))
            break;
        TRY(approach_tie(run->rows, &from, &point, rival));
        TRY(find_multipliers(run->rows, &from));
        TRY(find_multipliers(run->rows, rival));
    }
    return BL_OK;
}

/* A best response is an answer too, and so may be the best point on the active set at it. */
static bl_status consider_response(attempt *run, response *found)
{
    const dense_rows *rows = run->rows;
    bool is_tied = false;
    if (would_gain(run->record, found, false) && !has_run_off(rows, found))
        TRY(multistart_responses(rows, RESPONSE_STARTS, random_bits(&run->random), found,
                                 &is_tied));
    if (would_gain(run->record, found, false) && !has_run_off(rows, found))
        TRY(polish_response(run->rows, run->newton, found));
    note_failure(rows, found, run->record);
    if (has_run_off(rows, found) || !is_feasible(rows, found))
        return BL_OK;
    if (would_gain(run->record, found, false))
        TRY(keep(run, found, false, is_tied));
    TRY(find_multipliers(rows, found));
    return follow_piece(run, found);
}

bl_status consider_answer(const dense_rows *rows, lower_solver *newton, const double *z,
                          bool is_stationary, const double *upper_multipliers,
                          multistart_record *record)
{
    attempt run = attempt_of(rows, newton, record);
    response point = {0};
    response rival;
    bool is_tied;
    vector_copy(rows->size, point.z, z);
    TRY(measure(rows, &point));
    TRY(challenge(&run, &point, &rival, &is_tied));
    if (!isfinite(point.upper) || is_better(rows, &rival, &point, LEAST_GAIN))
        return consider_response(&run, &rival);
    TRY(keep(&run, &point, is_stationary, is_tied));
    record->is_local = is_stationary;
    for (int row = FIRST_CONSTRAINT + rows->constraints, i = 0; row < rows->count; row++, i++) {
        const int element = upper_element(rows, row);
        const double against =
            rows->opposite[row]
                ? upper_multipliers[element + rows->opposite[row] - rows->source[row]]
                : 0;
        record->upper_multipliers[i] =
            (upper_multipliers[element] - against) * rows->scale[ROW_UPPER] / rows->scale[row];
    }
    return BL_OK;
}

/* The first is the declared start, and the second the best answer. Every third lies around that,
 * and every other one is a response: in turn, the best for F of a few, and any. */
static bl_status draw_start(attempt *run, response *point)
{
    const dense_rows *rows = run->rows;
    const int64_t index = run->record->starts;
    const bool is_near_best = index % 3 == 1 && run->record->has_best;
    for (int draw = 0; draw < (index % 4 == 1 ? DRAWN_RESPONSES : 1); draw++) {
        response drawn = {.violation = INFINITY, .upper = INFINITY, .miss = INFINITY};
        vector_copy(rows->size, drawn.z, is_near_best ? run->record->best.z : rows->start);
        vector_fill(rows->constraints, drawn.z + rows->size, 1);
        if (index > 1 || draw > 0)
            draw_point(rows, 0, is_near_best ? 0.5 : 1, &run->random, drawn.z);
        if (index % 2)
            TRY(multistart_responses(rows, 3, random_bits(&run->random), &drawn, &(bool){false}));
        const bool is_higher =
            draw > 0 && (drawn.upper > point->upper ||
                         (isinf(point->upper) && isinf(drawn.upper) && drawn.miss >= point->miss));
        *point = is_higher ? *point : drawn;
    }
    return index % 2 ? consider_response(run, point) : BL_OK;
}

/* A start that loses as a whole may still win in some independent blocks. */
static bl_status combine_with_best(attempt *run, response *point)
{
    const dense_rows *rows = run->rows;
    response combined = run->record->best;
    const split *blocks;
    bool has_gained = false;
    TRY(blocks_of(rows->model, BL_UPPER_LEVEL, &blocks));
    if (blocks->count > 1 && run->record->has_best && isfinite(point->upper))
        TRY(take_better_blocks(rows->model, BL_UPPER_LEVEL,
                               margin_of(run->record) / rows->scale[ROW_UPPER], combined.z,
                               point->z, &has_gained));
    if (!has_gained)
        return BL_OK;
    TRY(measure(rows, &combined));
    return consider_response(run, &combined);
}

static bl_status follow_start(attempt *run)
{
    const dense_rows *rows = run->rows;
    const int64_t index = run->record->starts;
    kkt_program *problem = &run->problem;
    double relaxation = (double[]){1, tight_relaxation, 1, 1e-2}[index % 4];
    response point;
    TRY(draw_start(run, &point));
    for (int failures = 0; failures < 2 && !has_run_off(rows, &point);) {
        response rival;
        bool is_stationary;
        bool is_answer;
        TRY(scholtes_relaxation(problem, relaxation, &point, &is_stationary));
        relaxation = tight_relaxation;
        failures += !is_feasible(rows, &point);
        TRY(judge(run, problem, &point, is_stationary, &rival, &is_answer));
        if (is_answer && is_stationary) {
            TRY(cross_biactive(problem, &point, &is_stationary));
            TRY(judge(run, problem, &point, is_stationary, &rival, &is_answer));
        }
        if (is_answer) {
            run->record->hits +=
                point.upper < run->record->best.upper + same_answer * margin_of(run->record);
            return combine_with_best(run, &point);
        }
        TRY(consider_response(run, &rival));
        if (problem->cut_count == MOST_CUTS || !is_feasible(rows, &rival) ||
            has_run_off(rows, &rival))
            break;
        problem->cuts[problem->cut_count++] = rival;
        /* The best answer may lie on either side of where one response takes over from the other.
         */
        if (!is_stationary || index % 4 >= 2)
            point = rival;
    }
    return BL_OK;
}

static bool is_provably_best(const dense_rows *rows, const multistart_record *record)
{
    const recognition *known = &rows->model->known;
    const double gap = record->best.upper - known->least_upper * rows->scale[ROW_UPPER];
    return record->has_best && record->is_stationary &&
           ((known->is_convex_program && (record->is_local || record->hits > 0)) ||
            (record->is_local && gap <= ROW_TOLERANCE * ROW_TOLERANCE));
}

bool has_starts_left(const dense_rows *rows, const multistart_record *record)
{
    const int64_t given = rows->model->options->starts;
    if (record->has_best && has_run_off(rows, &record->best))
        return false;
    if (given > 0)
        return record->starts < given;
    if (is_provably_best(rows, record))
        return false;
    return record->starts < (record->work < USUAL_WORK ? USUAL_STARTS : FEWEST_STARTS);
}

bl_status make_start(const dense_rows *rows, lower_solver *newton, multistart_record *record)
{
    attempt run = attempt_of(rows, newton, record);
    const uint64_t *points = &rows->model->changes[PHASE_Y];
    const uint64_t before = *points;
    TRY(follow_start(&run));
    record->starts++;
    record->work +=
        (double)(*points - before) * pow(rows->size + rows->constraints, 2) * rows->count;
    return BL_OK;
}

bl_status check_record(const dense_rows *rows, const multistart_record *record)
{
    const model *of = rows->model;
    const bool is_answered = record->has_best;
    const double *z = is_answered ? record->best.z : record->run_off;
    const bool is_x =
        is_answered && vector_largest(rows->x_size, z) >= bystander * vector_largest(rows->size, z);
    if (is_answered ? has_run_off(rows, &record->best) : record->has_run_off)
        return fail_unbounded(of, is_answered ? BL_UPPER_LEVEL : BL_LOWER_LEVEL, "",
                              is_x ? &of->x : &of->y, is_x ? z : z + rows->x_size);
    if (is_answered)
        return BL_OK;
    if (!record->nearest.is_known)
        return fail(of->failure, BL_DIVERGED,
                    "F, f or a constraint is not finite wherever the search looked");
    const int row = (int)smaller(larger(record->nearest.row, FIRST_CONSTRAINT), rows->count - 1);
    return fail(of->failure, BL_INFEASIBLE,
                "no x was found at which the lower level's response meets all constraints; the "
                "nearest misses %s by %.3g",
                describe_row(rows, row).text, record->nearest.violation / rows->scale[row]);
}

void record_transfer(multistart_record *record, archive *stored)
{
    if (stored->is_reading)
        *record = (multistart_record){0};
    archive_count(stored, "starts", &record->starts);
    archive_count(stored, "hits", &record->hits);
    archive_count(stored, "refuted", &record->refuted);
    archive_numbers(stored, "work", &record->work, 1);
    archive_flag(stored, "has best", &record->has_best);
    archive_flag(stored, "is stationary", &record->is_stationary);
    archive_flag(stored, "is tied", &record->is_tied);
    archive_flag(stored, "is local", &record->is_local);
    record->has_best &= archive_numbers(stored, "best point", record->best.z, MOST_DENSE_SIZE);
    archive_numbers(stored, "best f", &record->best.f, 1);
    archive_numbers(stored, "best F", &record->best.upper, 1);
    archive_numbers(stored, "best multipliers", record->upper_multipliers, MOST_ROWS);
    archive_flag(stored, "has nearest", &record->nearest.is_known);
    archive_numbers(stored, "nearest violation", &record->nearest.violation, 1);
    archive_count(stored, "nearest row", &record->nearest.row);
    archive_flag(stored, "has run off", &record->has_run_off);
    archive_numbers(stored, "run-off", record->run_off, MOST_DENSE_SIZE);
}
