/* Gives the blocks their turns. Away from the best x, the nested driver evaluates. */
#include "solvers/drivers/branch/branch.h"

#include "core/memory.h"
#include "core/vectors.h"

#include <stdlib.h>

static const double iteration_work = CHEAP_WORK / 6;

/* Of `iters`: the search's, which leaves some to show that its last gain is a local optimum; and
 * the turns without a gain, where there is no bound to close. */
static const double search_share = 0.9, blind_share = 0.01;

static bl_status build(void *state, job *work)
{
    return nested_driver.build(state, work);
}

static void forget(brancher *self)
{
    FOR_SEARCHES (one, self)
        search_free(one);
    free(self->blocks);
    hull_free(&self->room);
    self->blocks = NULL;
    self->next = self->count = 0;
    self->debt = 0;
}

static void release(void *state)
{
    forget(state);
    reader_free(&((brancher *)state)->reader);
    nested_driver.release(state);
}

/* Only new data outdates what has been proved. */
static bl_status notice(void *state, event what)
{
    if (what == DATA_CHANGED)
        forget(state);
    return nested_driver.notice(state, what);
}

static bl_status evaluate(void *state, knowledge wanted)
{
    return holds_best(state) ? evaluate_best(state) : nested_evaluate(state, wanted);
}

static bl_status start_searches(brancher *self, lpcc *blocks, int count, double *z)
{
    job *work = self->local.job;
    model *of = &work->model;
    self->blocks = allocate_zeroed(count, sizeof *self->blocks);
    if (!self->blocks)
        return fail_memory(&work->failure);
    TRY(job_visit_start(work));
    vector_copy(of->x.size, z, of->x.numbers);
    TRY(lower_start(of, z + of->x.size));
    self->room.space.failure = &work->failure;
    while (self->count < count) {
        search *one = &self->blocks[self->count];
        one->program = blocks[self->count];
        blocks[self->count++] = (lpcc){0};
        TRY(search_init(one, z));
        self->room.space.size = larger(
            self->room.space.size, one->program.column_count + added_column_count(&one->program));
    }
    return BL_OK;
}

static bl_status prepare(brancher *self)
{
    job *work = self->local.job;
    lpcc whole = {0};
    lpcc *blocks = NULL;
    int count = 0;
    if (self->blocks)
        return BL_OK;
    bl_status status =
        read_lpcc(&self->reader, &work->model, work->set.low, work->set.high, &whole);
    double *z = allocate_zeroed(whole.column_count, sizeof *z);
    status = status < 0 ? status
             : !z       ? fail_memory(&work->failure)
                        : lpcc_split(&whole, &blocks, &count);
    lpcc_free(&whole);
    status = status < 0 ? status : start_searches(self, blocks, count, z);
    free(z);
    for (int i = 0; i < count; i++)
        lpcc_free(&blocks[i]);
    free(blocks);
    if (status < 0)
        forget(self);
    return job_return(work, status);
}

static bool rests(const brancher *self, const search *block)
{
    const job *work = self->local.job;
    const double iters = (double)work->asked.options.iters;
    const bool is_spent =
        (work->is_solving && (double)iterations_in_call(work) >= search_share * iters) ||
        (is_blind(block) && block->turns > 3 * block->last_gain + blind_share * iters);
    return is_over(block) || (block->is_local && is_spent);
}

/* Until all have an answer, only those without one need a turn. A long turn is paid for by the next
 * iterations. */
static bl_status give_turns(brancher *self)
{
    job *work = self->local.job;
    const bool has_all = has_answers(self);
    double spent = self->debt;
    share_total(self);
    bl_status status = poll_now(&work->poll, &work->failure);
    for (int left = self->count; left > 0 && spent < iteration_work && status == BL_OK; left--) {
        search *one = &self->blocks[self->next];
        if (has_all ? !rests(self, one) : !has_answer(one) && !is_over(one))
            status = search_turn(one, &self->room, (uint64_t)work->asked.options.seed,
                                 iteration_work, &spent);
        self->next = status < 0 ? self->next : (self->next + 1) % self->count;
    }
    work->model.work += spent - self->debt;
    self->debt = fmax(spent - iteration_work, 0);
    return job_return(work, status);
}

/* Fails if that is what has been proved. */
static bl_status heed_proofs(brancher *self)
{
    FOR_SEARCHES (one, self)
        if (is_over(one) && !has_answer(one))
            return fail_as_proved(self, one);
    const bool has_all = has_answers(self);
    FOR_SEARCHES (one, self)
        if (one->is_unbounded && has_all)
            return fail_as_proved(self, one);
    return BL_OK;
}

/* The job's x is the first candidate. If it is no answer, the search runs until there is one. */
static bl_status find_first(brancher *self)
{
    job *work = self->local.job;
    TRY(prepare(self));
    share_total(self);
    if (!holds_best(self))
        FOR_SEARCHES (one, self)
            TRY(job_return(work, search_offer(one, &self->room, work->x)));
    TRY(heed_proofs(self));
    for (int64_t left = work->asked.options.iters; !has_answers(self); left--) {
        TRY(left > 0 ? give_turns(self) : fail_without_answer(self));
        TRY(heed_proofs(self));
    }
    return holds_best(self) && self->local.job->knows > KNOWS_NOTHING && !isnan(work->end.bound)
               ? BL_OK
               : adopt_best(self);
}

static bl_status begin(void *state)
{
    const brancher *self = state;
    return self->local.job->asked.options.iters == 0 && !self->blocks ? nested_driver.begin(state)
                                                                      : find_first(state);
}

static bool all_rest(const brancher *self)
{
    bool do_all = true;
    FOR_SEARCHES (one, self)
        do_all &= rests(self, one);
    return do_all;
}

/* Outside a solve, a step either moves or ends. */
static bl_status step(void *state, bool may_move)
{
    brancher *self = state;
    job *work = self->local.job;
    const double upper = work->knows > KNOWS_NOTHING ? work->upper : NAN;
    if (!may_move && !holds_best(self))
        return BL_OK;
    TRY(find_first(self));
    for (int64_t left = work->asked.options.iters; may_move && !all_rest(self); left--) {
        const bool is_idle = self->debt >= iteration_work;
        TRY(give_turns(self));
        TRY(heed_proofs(self));
        TRY(is_idle ? BL_OK : adopt_best(self));
        if (work->is_solving || work->upper != upper) {
            work->iterations++;
            return BL_OK;
        }
        if (left <= 1)
            return BL_OUT_OF_ITERATIONS;
    }
    work->end.is_certified = all_rest(self);
    FOR_SEARCHES (one, self)
        if (work->end.is_certified && !is_locally_optimal(one)) {
            fail(&work->end.doubt, BL_STALLED,
                 "parts of the search were given up, as the simplex method failed or x has no "
                 "bounds; bound x, or rescale the problem");
            return BL_STALLED;
        }
    return work->end.is_certified ? BL_CONVERGED : BL_OK;
}

static bl_status transfer(void *state, archive *stored)
{
    brancher *self = state;
    if (stored->is_reading)
        forget(self);
    if (stored->is_reading && archive_find(stored, "searches"))
        TRY(prepare(self));
    if (self->blocks) {
        archive_count(stored, "next block", &self->next);
        archive_numbers(stored, "debt of work", &self->debt, 1);
        self->next %= self->count;
        TRY(searches_transfer(self->blocks, self->count, stored));
    }
    return nested_driver.transfer(state, stored);
}

static bl_status explain(void *state, diagnosis *found)
{
    return holds_best(state) ? explain_best(state, found) : nested_explain(state, false, found);
}

static bl_status check(void *state, double *error)
{
    return nested_check_apart(state, holds_best(state), error);
}

static bl_status profile(void *state, FILE *text)
{
    return nested_driver.profile(state, text);
}

const driver branch_driver = {"branch and bound",
                              why_not_branch,
                              sizeof(brancher),
                              .reads_coefficients = true,
                              .build = build,
                              release,
                              notice,
                              evaluate,
                              begin,
                              step,
                              transfer,
                              explain,
                              check,
                              profile};
