/* The multistart driver, for any size: the nested driver from the given start, and then from seeded
 * ones. Of independent blocks, it keeps the best of each. */
#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/drivers/answer.h"
#include "solvers/drivers/multistart/scout.h"
#include "solvers/drivers/nested/nested.h"
#include "solvers/methods/list.h"
#include "solvers/outer/random_start.h"
#include "solvers/problem/prox.h"

#include <inttypes.h>

/* Starts go on while a row allows it: so many in a row that gain nothing, and so much work in all.
 */
static const struct {
    bool needs_blocks, needs_optima; /* of which there are several */
    int64_t patience;
    double work;
} efforts[] = {{false, false, 8, CHEAP_WORK},
               {true, false, 8, 30 * CHEAP_WORK},
               {false, true, 24, 30 * CHEAP_WORK},
               {false, true, 96, 5 * CHEAP_WORK}};

static const double same_optimum = 1e-6; /* relative, in F */

typedef struct multistart {
    nested local; /* first, so that its driver's functions take this state too */
    bool is_searching, has_searched, is_rugged;
    bool has_steered;
    bool is_settled; /* x is the answer of a kindred problem: see scout.h */
    double settled_error;
    int64_t starts, fruitless; /* after the given one */
    double work, first_work;
} multistart;

static const char *why_not(job *work)
{
    return work->asked.options.starts > 1   ? NULL
           : !work->method->rules->searches ? "a method is given"
                                            : why_not_implicit(&work->model, work->method->rules);
}

static bl_status build(void *state, job *work)
{
    return nested_driver.build(state, work);
}

static void release(void *state)
{
    nested_driver.release(state);
}

static bl_status notice(void *state, event what)
{
    multistart *self = state;
    if (what <= RESULTS_CHANGED)
        memset(&self->is_searching, 0, sizeof *self - offsetof(multistart, is_searching));
    self->is_settled &= what != MEND_ASKED;
    return nested_driver.notice(state, what);
}

/* `ending` is that of the best point so far. */
static bool has_starts_left(const multistart *self, bl_status ending)
{
    const job *work = self->local.job;
    const model *of = &work->model;
    if (of->options->starts > 0)
        return self->starts + 1 < of->options->starts;
    if (ending == BL_CONVERGED &&
        (of->known.is_convex_program || is_at_least_upper(work, work->upper)))
        return false;
    bool has = false;
    for (size_t i = 0; i < sizeof efforts / sizeof *efforts; i++)
        has |= (!efforts[i].needs_blocks || of->known.blocks[BL_UPPER_LEVEL].count > 1) &&
               (!efforts[i].needs_optima || self->is_rugged) &&
               self->fruitless < efforts[i].patience &&
               self->work + self->first_work <= efforts[i].work;
    return has && of->graph->processes.count == 1;
}

static bl_status set_out(const multistart *self, job **made)
{
    job *work = self->local.job;
    uint64_t random = mix_bits((uint64_t)work->asked.options.seed) + ((uint64_t)self->starts << 32);
    TRY(scout_create(work, AS_DECLARED, NULL, made));
    job *scout = *made;
    scout->is_scouting = true;
    if (self->is_rugged && self->starts % 2) {
        vector_copy(work->size, scout->x, work->x);
        draw_nearby(work->size, work->set.low, work->set.high, &random, scout->x);
    } else {
        draw_in_box(work->size, work->set.low, work->set.high, 1, &random, scout->x);
    }
    project(&scout->set, scout->x);
    job_moved(scout);
    return BL_OK;
}

static double margin_of(const job *work)
{
    return fmax(same_optimum, rounding_of(&work->lower) / 10) *
           (fabs(work->upper) + work->end.scale / 100);
}

/* Moves to the better of each block. Without an answer so far, the scout's is taken whole. */
static bl_status take_in(multistart *self, const job *scout, bool has_answer)
{
    job *work = self->local.job;
    model *of = &work->model;
    const double margin = margin_of(work);
    const double gain = has_answer ? work->upper - scout->upper : INFINITY;
    bool has_gained = gain > margin;
    TAKE_VECTORS(&of->space, own, *best, *rival);
    double *best = own.best;
    double *rival = own.rival;
    vector_copy(work->size, rival, scout->x);
    vector_copy(of->y.size, rival + work->size, scout->last.y);
    vector_copy(work->size, best, work->x);
    vector_copy(of->y.size, best + work->size, work->last.y);
    self->is_rugged |= has_answer && fabs(gain) > 10 * margin;
    if (has_answer && work->solves_lower && !of->has_prices)
        TRY(job_return(work,
                       take_better_blocks(of, BL_UPPER_LEVEL, margin, best, rival, &has_gained)));
    else
        best = rival;
    if (!has_gained)
        return BL_OK;
    self->fruitless = 0;
    self->is_settled = false;
    vector_copy(work->size, work->x, best);
    job_moved(work);
    work->offered_y = best + work->size;
    TRY(nested_driver.notice(&self->local, MEND_ASKED));
    return job_evaluate(work, KNOWS_GRADIENT);
}

static bl_status make_start(multistart *self, bool *has_answer)
{
    job *work = self->local.job;
    job *scout;
    bl_status status = set_out(self, &scout);
    if (!scout)
        return fail_memory(&work->failure);
    if (status == BL_OK)
        status = scout_solve(
            scout, work->asked.options.starts ? INFINITY : 2 * self->first_work + CHEAP_WORK / 4);
    /* What would replace the answer whole must be an answer itself. */
    scout->is_scouting = false;
    if (status == BL_CONVERGED && work->model.known.blocks[BL_UPPER_LEVEL].count <= 1 &&
        (!*has_answer || scout->upper < work->upper - margin_of(work)))
        status = job_solve(scout, NULL, NULL);
    if (status < 0 && !rules_out_x(status)) {
        work->failure = scout->failure;
    } else {
        const bool is_answer = status == BL_CONVERGED ||
                               (status == BL_STALLED && scout->end.doubt.status == BL_OK) ||
                               (status == BL_OUT_OF_ITERATIONS && !work->solves_lower);
        self->starts++;
        self->fruitless++;
        self->work += scout->model.work + COMPILING_WORK;
        status = is_answer ? take_in(self, scout, *has_answer) : BL_OK;
        *has_answer |= is_answer;
    }
    scout_free(scout);
    return status;
}

/* Where the follower has no feasible point, at x or just beyond it. */
static bl_status meet_edge(multistart *self)
{
    job *work = self->local.job;
    self->is_settled = false;
    if (work->model.lower_set.size == 0 || !work->solves_lower)
        return BL_OK;
    const fault first = work->failure;
    TRY(follow_edge(work, &self->is_settled));
    work->failure = first;
    self->settled_error = work->end.error;
    return BL_OK;
}

/* After the given start has failed: makes starts until there is an answer, or fails as it did. */
static bl_status look_past(multistart *self, bl_status failed)
{
    job *work = self->local.job;
    const fault first = work->failure;
    bool has_answer = false;
    if (self->has_searched || (failed != BL_INFEASIBLE && failed != BL_DIVERGED))
        return failed;
    if (failed == BL_INFEASIBLE)
        TRY(meet_edge(self));
    if (self->is_settled)
        return BL_OK;
    while (!has_answer && has_starts_left(self, failed))
        TRY(make_start(self, &has_answer));
    self->is_searching = self->has_searched = has_answer;
    return has_answer ? BL_OK : (work->failure = first).status;
}

static bl_status begin(void *state)
{
    if (((multistart *)state)->is_settled)
        return job_evaluate(((nested *)state)->job, KNOWS_GRADIENT);
    const bl_status status = nested_driver.begin(state);
    return status < 0 ? look_past(state, status) : status;
}

static bl_status step_unless_settled(multistart *self, bool may_move)
{
    job *work = self->local.job;
    if (self->is_settled) {
        TRY(job_evaluate(work, KNOWS_GRADIENT));
        work->end.error = self->settled_error;
        return BL_CONVERGED;
    }
    const bl_status status = nested_driver.step(self, may_move);
    if (status != BL_STALLED || work->end.doubt.status != BL_INFEASIBLE || !may_move)
        return status;
    TRY(meet_edge(self));
    work->iterations += self->is_settled;
    return self->is_settled ? BL_OK : status;
}

static bl_status descend(multistart *self, bool may_move)
{
    job *work = self->local.job;
    const double before = work->model.work;
    const bl_status status = judge_ending(work, step_unless_settled(self, may_move), may_move);
    if (self->has_searched || !may_move)
        return status;
    self->work = self->first_work += work->model.work - before;
    if (status < 0) {
        TRY(look_past(self, status));
        work->iterations++;
        return BL_OK;
    }
    self->has_searched = self->is_searching =
        (status == BL_CONVERGED || status == BL_STALLED) && has_starts_left(self, status);
    return status;
}

/* In a solve, each start counts as an iteration. Outside one, a step either moves or ends. */
static bl_status step(void *state, bool may_move)
{
    multistart *self = state;
    job *work = self->local.job;
    if (!self->has_steered && may_move && work->is_solving && work->asked.options.starts == 0) {
        bool has_moved;
        TRY(steer(work, &has_moved));
        self->has_steered = true;
        if (has_moved) {
            self->is_settled = self->has_searched = !isnan(work->end.error);
            self->settled_error = work->end.error;
            work->iterations++;
            return BL_OK;
        }
    }
    if (!self->is_searching) {
        const bl_status status = descend(self, may_move);
        if (!self->is_searching || status <= BL_OK)
            return status;
    }
    TRY(job_evaluate(work, KNOWS_GRADIENT));
    while (may_move && has_starts_left(self, BL_STALLED)) {
        TRY(make_start(self, &(bool){true}));
        if (work->is_solving || self->fruitless == 0) {
            work->iterations++;
            return BL_OK;
        }
    }
    self->is_searching = !may_move && has_starts_left(self, BL_STALLED);
    work->end.is_judged = false;
    return self->is_searching ? BL_OK : descend(self, may_move);
}

static bl_status transfer(void *state, archive *stored)
{
    multistart *self = state;
    if (stored->is_reading)
        memset(&self->is_searching, 0, sizeof *self - offsetof(multistart, is_searching));
    archive_flag(stored, "is making starts", &self->is_searching);
    archive_flag(stored, "has made starts", &self->has_searched);
    archive_flag(stored, "is rugged", &self->is_rugged);
    archive_flag(stored, "has steered", &self->has_steered);
    archive_flag(stored, "is settled", &self->is_settled);
    archive_numbers(stored, "settled error", &self->settled_error, 1);
    archive_count(stored, "further starts", &self->starts);
    archive_count(stored, "fruitless starts", &self->fruitless);
    archive_numbers(stored, "work of all starts", &self->work, 1);
    archive_numbers(stored, "work of the first", &self->first_work, 1);
    return nested_driver.transfer(state, stored);
}

static bl_status explain(void *state, diagnosis *found)
{
    const multistart *self = state;
    if (self->starts > 0)
        say(&found->notes, "This is the best of %" PRId64 " starts, which reached %s.%s",
            self->starts + 1, self->is_rugged ? "several optima" : "no other optimum",
            self->is_rugged ? " A better answer may lie elsewhere." : "");
    return nested_driver.explain(state, found);
}

static bl_status check(void *state, double *error)
{
    return nested_driver.check(state, error);
}

static bl_status profile(void *state, FILE *text)
{
    return nested_driver.profile(state, text);
}

const driver multistart_driver = {
    "multistart", why_not, sizeof(multistart), .build = build, release, notice, nested_evaluate,
    begin,        step,    transfer,           explain,        check,   profile};
