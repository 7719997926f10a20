/* The MPCC driver, for small problems: nested BDA from the given start, and then a multistart on
 * the KKT reformulation, a mathematical programme with complementarity constraints. */
#include "core/vectors.h"
#include "solvers/drivers/mpcc/multistart.h"
#include "solvers/drivers/nested/nested.h"

#include <inttypes.h>

enum {
    SMALL_BLOCK = 4,    /* elements, on average */
    MOST_FREE_SIZE = 12 /* of x and y, for a problem without constraints */
};

typedef struct mpcc {
    nested local;            /* first, so that its driver's functions take this state too */
    int64_t first_iteration; /* of BDA's turn */
    bool is_searching;       /* that turn is over */
    multistart_record record;
    lower_solver newton; /* apart from BDA's, whose preconditioner it would disturb */
    double local_error;  /* in F, where BDA converged */
} mpcc;

/* A start costs the fourth power of the size, which pays only where nested steps are at their
 * worst: at constraints, and at the jumps of y that they bring. */
static const char *why_not(job *work)
{
    model *of = &work->model;
    const int64_t size = work->asked.graph->problem.upper_size + of->y.size;
    const split *blocks;
    follower_kind kind;
    if (!work->method->rules->searches || !work->solves_lower)
        return "a method or K is given";
    if (of->has_prices)
        return "F uses a multiplier";
    if (why_not_dense(of))
        return why_not_dense(of);
    if (follower_at_positive_weights(of, &kind) == BL_OK && kind.has_kink && kind.is_convex)
        return "a kink has no optimality conditions";
    const int64_t count = blocks_of(of, BL_UPPER_LEVEL, &blocks) == BL_OK ? blocks->count : 1;
    if (work->asked.graph->constraint_count == 0)
        return size > MOST_FREE_SIZE || count > 2 ? "nested steps are cheaper" : NULL;
    return size > MOST_FREE_SIZE && size <= count * SMALL_BLOCK ? "its blocks are tiny" : NULL;
}

static bl_status build(void *state, job *work)
{
    ((mpcc *)state)->first_iteration = work->iterations;
    return nested_driver.build(state, work);
}

static void release(void *state)
{
    lower_solver_free(&((mpcc *)state)->newton);
    nested_driver.release(state);
}

static bl_status notice(void *state, event what)
{
    mpcc *self = state;
    if (what <= MEND_ASKED) {
        self->first_iteration = self->local.job->iterations;
        self->is_searching = false;
        self->record.has_best = false;
    }
    return nested_driver.notice(state, what);
}

static bool holds_best(const mpcc *self)
{
    const job *work = self->local.job;
    return self->record.has_best && vector_distance(work->size, work->x, self->record.best.z) == 0;
}

/* Solving the lower level again could end at another response. Where the answer lies at a kink or
 * a jump of y, phi has no gradient, so this gives that of the MPCC's Lagrangian: 0. */
static bl_status evaluate(void *state, knowledge wanted)
{
    mpcc *self = state;
    job *work = self->local.job;
    const multistart_record *record = &self->record;
    const dense_rows *rows = &work->rows;
    outcome *last = &work->last;
    if (!holds_best(self) || record->is_local)
        return nested_evaluate(state, wanted);
    TRY(job_rows(work));
    *last = (outcome){last->y,
                      last->gradient,
                      last->multipliers,
                      last->upper_multipliers,
                      record->best.upper / rows->scale[ROW_UPPER],
                      record->best.f / rows->scale[ROW_LOWER],
                      .steps = 1,
                      .standing = Y_IS_SEARCHED};
    vector_copy(rows->y_size, last->y, record->best.z + rows->x_size);
    vector_fill(rows->x_size, last->gradient, 0);
    vector_fill(SCHEDULE_COUNT, last->schedule, NAN);
    unscale_multipliers(rows, &work->model.lower_set, record->best.z + rows->size,
                        last->multipliers);
    unscale_multipliers(rows, &work->model.upper_set, record->upper_multipliers,
                        last->upper_multipliers);
    work->upper = last->upper;
    work->knows = KNOWS_GRADIENT;
    return BL_OK;
}

/* Each start gets a new solver, so that a resumed search repeats it. */
static bl_status prepare(mpcc *self)
{
    lower_solver_renew(&self->newton);
    TRY(recognise(&self->local.job->model));
    TRY(lower_solver_init(&self->newton, &self->local.job->lower));
    return job_rows(self->local.job);
}

static bl_status adopt_best(mpcc *self)
{
    job *work = self->local.job;
    if (self->record.has_best)
        vector_copy(work->size, work->x, self->record.best.z);
    job_moved(work);
    return self->record.has_best ? job_evaluate(work, KNOWS_GRADIENT) : BL_OK;
}

/* Takes in how BDA ended, and returns BL_OK unless that failure ends the solve. */
static bl_status begin_search(mpcc *self, bl_status ending)
{
    job *work = self->local.job;
    const dense_rows *rows = &work->rows;
    double z[MOST_DENSE_SIZE];
    if (ending < 0 && !rules_out_x(ending))
        return ending;
    TRY(prepare(self));
    self->record = (multistart_record){0};
    self->local_error = work->end.error;
    if (ending >= 0 || ending == BL_UNBOUNDED) {
        vector_copy(rows->x_size, z, work->x);
        vector_copy(rows->y_size, z + rows->x_size, work->last.y);
        TRY(job_return(work, consider_answer(rows, &self->newton, z, ending == BL_CONVERGED,
                                             work->last.upper_multipliers, &self->record)));
        self->record.is_local &= is_implicit(&self->local);
    }
    if (ending == BL_UNBOUNDED && self->record.has_best &&
        !(vector_largest(rows->size, z) < rows->far))
        return ending;
    self->is_searching = true;
    return self->record.is_local ? BL_OK : adopt_best(self);
}

/* Makes at least so many starts, and more until there is an answer. */
static bl_status search(mpcc *self, int starts)
{
    job *work = self->local.job;
    multistart_record *record = &self->record;
    const double upper = record->best.upper;
    TRY(job_rows(work));
    TRY(recognise(&work->model));
    while ((starts-- > 0 || !record->has_best) && has_starts_left(&work->rows, record)) {
        TRY(prepare(self));
        TRY(job_return(work, make_start(&work->rows, &self->newton, record)));
    }
    if (!holds_best(self) || record->best.upper != upper)
        TRY(adopt_best(self));
    return record->has_best ? job_evaluate(work, KNOWS_GRADIENT)
                            : check_record(&work->rows, record);
}

static bl_status begin(void *state)
{
    mpcc *self = state;
    const bl_status status = self->is_searching ? BL_OK : nested_driver.begin(state);
    if (status < 0)
        TRY(begin_search(self, status));
    return self->is_searching ? search(self, 0) : BL_OK;
}

/* With constraints the optimum is often at a jump of y, which BDA's steps can only creep up to.
 * But after a mend, it is the MPCC that has done badly. */
static bool has_local_steps_left(const mpcc *self)
{
    enum {
        SMOOTH_STEPS = 500,
        CONSTRAINED_WORK = 40 /* steps times elements */
    };
    const job *work = self->local.job;
    const int64_t constrained = 1 + CONSTRAINED_WORK / (work->size + work->model.y.size);
    return work->iterations - self->first_iteration <
           (work->asked.graph->constraint_count > 0 && !work->model.anchor ? constrained
                                                                           : SMOOTH_STEPS);
}

/* Where F was steep at the start, its scale hides gains that show at the answer. And an answer far
 * from the start has run off only if it goes on from there. */
static bool is_scaled_badly(const mpcc *self)
{
    const job *work = self->local.job;
    const dense_rows *rows = &work->rows;
    const double size = vector_largest(rows->size, self->record.best.z);
    const double error = margin_of(&self->record) / rows->scale[ROW_UPPER];
    if (work->model.anchor || !self->record.has_best)
        return false;
    return size < rows->far ? error > 1e3 * LEAST_GAIN * (1 + fabs(work->upper))
                            : size < 1e6 * rows->far && !rows->is_affine[ROW_UPPER];
}

/* In a solve, each start counts as an iteration. */
static bl_status step(void *state, bool may_move)
{
    mpcc *self = state;
    job *work = self->local.job;
    const multistart_record *record = &self->record;
    if (!self->is_searching) {
        const bool is_local = has_local_steps_left(self);
        const bl_status status = nested_driver.step(state, may_move && is_local);
        if (!may_move || (status == BL_OK && is_local))
            return status;
        TRY(begin_search(self, status));
    }
    TRY(job_rows(work));
    TRY(recognise(&work->model));
    /* Outside a solve, a step either moves or ends. */
    for (const double upper = record->best.upper; has_starts_left(&work->rows, record);) {
        TRY(search(self, may_move));
        if (work->is_solving || record->best.upper != upper) {
            work->iterations += may_move;
            return BL_OK;
        }
    }
    TRY(search(self, 0));
    if (may_move && is_scaled_badly(self)) {
        work->iterations++;
        work->offered_y = work->last.y;
        TRY(job_anchor(work, work->x, work->last.y));
        TRY(notice(self, MEND_ASKED));
        return begin(self);
    }
    TRY(check_record(&work->rows, record));
    if (record->is_stationary)
        work->end.error =
            record->is_local ? self->local_error : margin_of(record) / work->rows.scale[ROW_UPPER];
    work->end.is_certified = record->is_local;
    if (!record->is_stationary)
        fail(&work->end.doubt, BL_STALLED,
             "the optimality conditions could not be solved at the best point found");
    return record->is_stationary ? BL_CONVERGED : BL_STALLED;
}

static bl_status transfer(void *state, archive *stored)
{
    mpcc *self = state;
    if (stored->is_reading) {
        self->first_iteration = 0;
        self->is_searching = false;
    }
    archive_count(stored, "first iteration", &self->first_iteration);
    archive_flag(stored, "is searching", &self->is_searching);
    archive_numbers(stored, "local error", &self->local_error, 1);
    record_transfer(&self->record, stored);
    return nested_driver.transfer(state, stored);
}

static bl_status explain(void *state, diagnosis *found)
{
    mpcc *self = state;
    job *work = self->local.job;
    const multistart_record *record = &self->record;
    if (!holds_best(self))
        return nested_explain(state, false, found);
    if (record->starts > 0)
        say(&found->notes,
            "auto ran BDA, and then solved the lower level's optimality conditions from %" PRId64
            " starts, of which %" PRId64 " reached this F. A better answer may lie elsewhere.",
            record->starts, record->hits);
    say(&found->notes,
        "%d searches of the lower level found no better response to this x. Such searches excluded "
        "%" PRId64 " other points.",
        RESPONSE_STARTS, record->refuted);
    self->local.is_level = false;
    if (record->is_local)
        TRY(nested_explain(state, true, found));
    if (record->is_tied || isnan(found->singleton))
        found->singleton = !record->is_tied;
    found->solved_upper = sign_of(&work->model, BL_UPPER_LEVEL) * work->upper;
    store_multipliers(&work->model.lower_set, work->last.multipliers);
    return found->rhg_biased == 1 ? BL_OK : compare_with_rhg(&work->lower, work->upper, found);
}

static bl_status check(void *state, double *error)
{
    return nested_check_apart(state, holds_best(state), error);
}

static bl_status profile(void *state, FILE *text)
{
    return nested_driver.profile(state, text);
}

const driver mpcc_driver = {"MPCC",  why_not,  sizeof(mpcc), .build = build, release,
                            notice,  evaluate, begin,        step,           transfer,
                            explain, check,    profile};
