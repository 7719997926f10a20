/* The best points of the blocks, and what is proved of them, in the user's units. */
#include "core/vectors.h"
#include "solvers/drivers/branch/branch.h"
#include "solvers/lower/augmented_lagrangian.h"
#include "solvers/verify/verify.h"

bool has_answers(const brancher *self)
{
    bool has = self->blocks != NULL;
    FOR_SEARCHES (one, self)
        has &= has_answer(one);
    return has;
}

static double part_of(const search *block)
{
    return has_answer(block) ? block->best_value * block->program.unit : 0;
}

void share_total(const brancher *self)
{
    double total = self->reader.constant;
    FOR_SEARCHES (one, self)
        total += part_of(one);
    FOR_SEARCHES (one, self)
        one->rest = (total - part_of(one)) / one->program.unit;
}

static double best_at(const search *block, int column)
{
    return block->best[column] * block->program.columns[column].unit + 0.0; /* never -0 */
}

bool holds_best(const brancher *self)
{
    bool holds = has_answers(self);
    FOR_SEARCHES (one, self)
        for (int i = 0; i < one->program.column_count && one->program.columns[i].kind == LEADER;
             i++)
            holds &= self->local.job->x[one->program.columns[i].place] == best_at(one, i);
    return holds;
}

static void take_x(const search *block, double *x)
{
    for (int i = 0; i < block->program.column_count && block->program.columns[i].kind == LEADER;
         i++)
        x[block->program.columns[i].place] = best_at(block, i);
}

bl_status adopt_best(brancher *self)
{
    job *work = self->local.job;
    FOR_SEARCHES (one, self)
        take_x(one, work->x);
    job_moved(work);
    return job_evaluate(work, KNOWS_GRADIENT);
}

/* The hypergradient is that of the Lagrangian on the best face: x's reduced costs. */
static void take_results(const search *block, const model *of, const outcome *last)
{
    const lpcc *part = &block->program;
    const double *reduced = block->best + part->column_count;
    const double *duals = reduced + part->column_count;
    for (int i = 0; i < part->column_count; i++) {
        const lpcc_column *one = &part->columns[i];
        if (one->kind == LEADER)
            last->gradient[one->place] = reduced[i] * part->unit / one->unit + 0.0;
        else if (one->kind == FOLLOWER)
            last->y[one->place - of->x.size] = best_at(block, i);
        else if (one->kind == MULTIPLIER && one->place != NOWHERE)
            last->multipliers[one->place - of->x.size - of->y.size] = best_at(block, i);
    }
    for (int i = 0; i < part->row_count; i++)
        if (part->rows[i].place != NOWHERE)
            last->upper_multipliers[part->rows[i].place] =
                duals[i] * part->unit / part->rows[i].unit + 0.0;
}

static void take_bound(const brancher *self)
{
    job *work = self->local.job;
    double gap = 0;
    double error = 0;
    work->end.is_proved = true;
    work->end.scale = 0;
    share_total(self);
    FOR_SEARCHES (one, self) {
        const double bound = is_rigorous(one) ? least_bound(one) : -NO_VALUE;
        gap += bound > -NO_VALUE ? (one->best_value - bound) * one->program.unit : INFINITY;
        error += (one->best_value - fmax(bound, cutoff_of(one))) * one->program.unit;
        const double tolerance = (is_over(one) ? 10 : 1) * (one->best_value - cutoff_of(one));
        work->end.is_proved &= bound >= one->best_value - tolerance;
        work->end.scale += own_size(one) / 1000 * one->program.unit;
    }
    work->end.bound = work->upper - gap;
    work->end.error = error;
}

bl_status evaluate_best(brancher *self)
{
    job *work = self->local.job;
    model *of = &work->model;
    outcome *last = &work->last;
    *last =
        (outcome){last->y,    last->gradient,         last->multipliers, last->upper_multipliers,
                  .steps = 1, .standing = Y_IS_SOLVED};
    vector_fill(SCHEDULE_COUNT, last->schedule, NAN);
    vector_fill(of->x.size, last->gradient, 0);
    vector_fill(of->upper_set.size, last->upper_multipliers, 0);
    FOR_SEARCHES (one, self)
        take_results(one, of, last);
    variables_store(&of->prices, last->multipliers);
    TRY(value_and_gradient(&work->lower, of->bare_upper, last->y, &last->upper, NULL));
    TRY(value_and_gradient(&work->lower, of->bare_total, last->y, &last->lower, NULL));
    work->upper = last->upper;
    work->knows = KNOWS_GRADIENT;
    take_bound(self);
    return BL_OK;
}

static bl_status fail_unbounded_block(brancher *self, const search *block)
{
    job *work = self->local.job;
    model *of = &work->model;
    const lpcc *part = &block->program;
    int largest = 0;
    for (int i = 0; i < part->column_count && part->columns[i].place != NOWHERE &&
                    part->columns[i].kind != SLACK;
         i++)
        largest =
            fabs(block->best[i]) > (part->columns[i].kind == part->columns[largest].kind ? 1 : 10) *
                                       fabs(block->best[largest])
                ? i
                : largest;
    const lpcc_column *along = &part->columns[largest];
    const int64_t element = along->place - (along->kind == LEADER ? 0 : of->x.size);
    if (along->kind == MULTIPLIER)
        return fail(&work->failure, BL_UNBOUNDED,
                    "F %s without end with the multiplier of %s, which is not unique",
                    sign_of(of, BL_UPPER_LEVEL) > 0 ? "falls" : "rises",
                    describe_constraint(&of->lower_set, element - of->y.size).text);
    TAKE_VECTORS(&of->space, own, *direction);
    vector_fill(of->space.size, own.direction, 0);
    own.direction[element] = block->best[largest] != 0 ? block->best[largest] : 1;
    return fail_unbounded(of, BL_UPPER_LEVEL, "", along->kind == LEADER ? &of->x : &of->y,
                          own.direction);
}

/* What goes wrong at the job's x, as an example. */
static bl_status find_example(brancher *self)
{
    job *work = self->local.job;
    verdict found = {.finding = PASSES};
    job_moved(work);
    TRY(job_evaluate(work, KNOWS_VALUES));
    TRY(verify_constraints(&work->lower, &work->model.lower_set, work->last.y, &found));
    TRY(verify_constraints(&work->lower, &work->model.upper_set, work->last.y, &found));
    work->failure = found.why;
    return found.why.status;
}

bl_status fail_as_proved(brancher *self, const search *block)
{
    job *work = self->local.job;
    if (block->is_unbounded) {
        const bl_status status = fail_unbounded_block(self, block);
        return status == BL_UNBOUNDED
                   ? fail(&work->failure, status, "%s%s", work->failure.message,
                          block->program.terms.count || block->program.curved.evaluate
                              ? ""
                              : "; this is proved")
                   : status;
    }
    if (block->tree.floor < NO_VALUE)
        return fail(&work->failure, BL_UNSOLVED,
                    "no feasible point has been found, nor proved not to exist; bound x, keep F "
                    "finite, or rescale the problem");
    const bl_status status = find_example(self);
    const fault example = work->failure;
    const bool is_shown = status == BL_INFEASIBLE || status == BL_UNBOUNDED;
    if (status < 0 && !rules_out_x(status))
        return status;
    return fail(&work->failure, is_shown ? status : BL_INFEASIBLE,
                "it is proved that at no x does the lower level have a solution%s%s%s",
                work->model.upper_set.size > 0 ? " that meets the upper constraints" : "",
                is_shown ? ". Here, " : "", is_shown ? example.message : "");
}

bl_status fail_without_answer(brancher *self)
{
    return fail(&self->local.job->failure, BL_UNSOLVED,
                "no feasible point has been found, nor proved not to exist; raise iters");
}

bl_status explain_best(brancher *self, diagnosis *found)
{
    job *work = self->local.job;
    model *of = &work->model;
    const double sign = sign_of(of, BL_UPPER_LEVEL);
    bool is_local = true;
    bool has_prospects = false;
    double nodes = 0;
    found->singleton = 1;
    FOR_SEARCHES (one, self) {
        bool has_many;
        TRY(search_has_many(one, &self->room, &has_many));
        found->singleton = has_many ? 0 : found->singleton;
        is_local &= is_locally_optimal(one);
        has_prospects |= !is_over(one) && !is_blind(one);
        nodes += one->nodes;
    }
    const char *const kind =
        is_local ? "This optimum is only known to be local" : "This is only the best point so far";
    if (work->end.is_proved)
        say(&found->notes,
            "This is the global optimum, as branch and bound has proved in %.0f node%s.", nodes,
            nodes == 1 ? "" : "s");
    else if (isfinite(work->end.bound))
        say(has_prospects || !is_local ? &found->warnings : &found->notes,
            "%s. After %.0f nodes, F is proved to be at %s %.6g. Raise iters to search on.", kind,
            nodes, sign > 0 ? "least" : "most", sign * work->end.bound);
    else
        say(&found->notes, "%s, since no bound on F was found in %.0f nodes.", kind, nodes);
    found->solved_upper = sign * work->upper;
    found->is_interior = true;
    found->rhg_biased = found->singleton == 1 ? 0 : NAN;
    store_multipliers(&of->lower_set, work->last.multipliers);
    return found->singleton == 1 || of->has_prices || why_not_dense(of)
               ? BL_OK
               : compare_with_rhg(&work->lower, work->upper, found);
}
