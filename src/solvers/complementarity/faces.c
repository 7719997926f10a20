/* Good points. A face fixes one member of each pair, so all its points are answers, and the best is
 * one programme away. `alternate` is after Kleinert and Schmidt (2021). */
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/complementarity/turn.h"

enum {
    MOST_PIVOTS = 20,
    MOST_IDLE_PIVOTS = 3 /* from face to face without a gain */
};

static const double penalty_growth = 1.4, last_penalty = 1e3;

static void fix(linear_program *lp, int column, double value)
{
    lp->low[column] = fmax(lp->low[column], value);
    lp->high[column] = fmin(lp->high[column], value);
}

static void set_bounds(turn *self, const double *w, freedom kind)
{
    for (int i = 0; i < self->of->column_count; i++) {
        const lpcc_column *one = &self->of->columns[i];
        const double value = one->is_whole ? round(w[i] * one->unit) / one->unit : w[i];
        self->face.low[i] = one->low;
        self->face.high[i] = one->high;
        if (kind == HOLDS_X ? one->kind == LEADER : kind == HOLDS_WHOLES && one->is_whole)
            fix(&self->face, i, fmin(fmax(value, one->low), one->high));
    }
}

static goal upper_goal(const lpcc *of, const double *cost)
{
    return (goal){of, cost, of->terms, of->curved.evaluate != NULL};
}

/* The simplex method's own word is not taken for it. */
static bool meets_rows(const turn *self, const double *w)
{
    const search *block = self->search;
    for (int row = 0; row < self->of->row_count; row++) {
        double sum = 0;
        double bulk = 1;
        for (int at = block->row_first[row]; at < block->row_first[row + 1]; at++) {
            const double term = block->by_row.at[at].value * w[block->by_row.at[at].row];
            sum += term;
            bulk += fabs(term);
        }
        if (!(fmax(self->of->rows[row].low - sum, sum - self->of->rows[row].high) <
              NEGLIGIBLE * bulk))
            return false;
    }
    return true;
}

static void consider(turn *self, double *w, const minimum *found)
{
    search *block = self->search;
    const linear_program *lp = &self->face;
    const int size = self->of->column_count;
    for (int i = 0; i < size; i++)
        w[i] = fmin(fmax(w[i], lp->low[i]), lp->high[i]);
    if (!(found->value < block->best_value - 1e-10 * (1 + fabs(found->value)) ||
          found->ending == LP_UNBOUNDED) ||
        !meets_rows(self, w))
        return;
    if (found->value < cutoff_of(block)) {
        block->last_gain = block->turns;
        block->is_local = false;
    }
    block->is_unbounded |= found->ending == LP_UNBOUNDED;
    block->best_value = fmax(found->value, -NO_VALUE);
    vector_copy(size, block->best, w);
    vector_copy(size, block->best + size, lp->reduced_costs);
    vector_copy(self->of->row_count, block->best + 2 * (int64_t)size, lp->duals);
}

/* Where both members of a pair are at their bounds, the point is on the other face too. */
static bool change_sides(const turn *self, const double *w, double *is_tight)
{
    bool has_changed = false;
    FOR_PAIRS (one, self->of) {
        double *side = &is_tight[one->dual];
        const double slope = *side != 0
                                 ? (one->is_high ? -1 : 1) * self->face.reduced_costs[one->primal]
                                 : self->face.reduced_costs[one->dual];
        if (slope < -NEGLIGIBLE &&
            fmax(slack_at(self->of, one, w), w[one->dual]) < NEGLIGIBLE / 100) {
            *side = *side == 0;
            has_changed = true;
        }
    }
    return has_changed;
}

bl_status descend(turn *self, const double *w, freedom kind)
{
    const lpcc *of = self->of;
    const goal wanted = upper_goal(of, self->cost);
    double value = INFINITY;
    minimum found;
    TAKE_VECTORS(&self->room->space, own, *w, *is_tight);
    vector_copy(of->column_count, own.w, w);
    FOR_PAIRS (one, of)
        own.is_tight[one->dual] = w[one->dual] > slack_at(of, one, w) + NEGLIGIBLE / 100;
    for (int pivot = 0, idle = 0; pivot < MOST_PIVOTS && idle < MOST_IDLE_PIVOTS; pivot++) {
        set_bounds(self, own.w, kind);
        FOR_PAIRS (one, of)
            fix(&self->face, own.is_tight[one->dual] != 0 ? one->primal : one->dual,
                own.is_tight[one->dual] != 0 ? bound_of(of, one) : 0);
        TRY(minimise_on(self->room, &self->face, &wanted, isfinite(value), INFINITY, own.w,
                        &found));
        if (found.ending == LP_UNBOUNDED || (found.ending == LP_SOLVED && kind != HOLDS_NOTHING))
            consider(self, own.w, &found);
        if (found.ending != LP_SOLVED || !change_sides(self, own.w, own.is_tight))
            break;
        idle = found.value < value - NEGLIGIBLE * (1 + fabs(found.value)) ? 0 : idle + 1;
        value = found.value;
    }
    return BL_OK;
}

/* At a fixed x the duality gap is linear, or for a quadratic follower convex. */
static bl_status respond(turn *self, double *w, bool *has_responded)
{
    const lpcc *of = self->of;
    minimum found = {LP_FAILED, 0, 0};
    TAKE_VECTORS(&self->room->space, own, *cost);
    goal gap = {of, .cost = own.cost};
    set_bounds(self, w, HOLDS_X);
    vector_fill(of->column_count, own.cost, 0);
    FOR_ENTRIES (one, &of->forms) {
        if (one->row != NOWHERE && of->columns[one->row].kind == FOLLOWER)
            entries_add(&gap.terms, one->row, one->column, one->value);
        else
            own.cost[one->column] +=
                one->value * (one->row == NOWHERE ? 1 : self->face.low[one->row]);
    }
    const bl_status status = gap.terms.has_failed ? fail_memory(of->failure)
                                                  : minimise_on(self->room, &self->face, &gap,
                                                                false, INFINITY, w, &found);
    entries_free(&gap.terms);
    *has_responded = found.ending == LP_SOLVED;
    return status;
}

bl_status descend_from_x(turn *self, const double *w, freedom kind)
{
    bool has_responded;
    TAKE_VECTORS(&self->room->space, own, *w);
    vector_copy(self->of->column_count, own.w, w);
    TRY(respond(self, own.w, &has_responded));
    return has_responded ? descend(self, own.w, kind) : BL_OK;
}

static double x_distance(const lpcc *of, const double *a, const double *b)
{
    double most = 0;
    for (int i = 0; i < of->column_count && of->columns[i].kind == LEADER; i++)
        most = fmax(most, fabs(a[i] - b[i]));
    return most;
}

bl_status alternate(turn *self, const double *w, double first_penalty)
{
    const lpcc *of = self->of;
    minimum found = {LP_SOLVED, 0, 0};
    TAKE_VECTORS(&self->room->space, own, *w, *response, *cost);
    const goal wanted = upper_goal(of, own.cost);
    vector_copy(of->column_count, own.w, w);
    for (int round = 0; first_penalty * pow(penalty_growth, round) < last_penalty; round++) {
        bool has_responded = true;
        if (round == 0 || x_distance(of, own.w, own.response) > NEGLIGIBLE) {
            vector_copy(of->column_count, own.response, own.w);
            TRY(respond(self, own.response, &has_responded));
            TRY(has_responded ? descend(self, own.response, HOLDS_WHOLES) : BL_OK);
        }
        vector_copy(of->column_count, own.cost, self->cost);
        FOR_PAIRS (one, of) {
            const double weight = first_penalty * pow(penalty_growth, round) * one->weight;
            own.cost[one->primal] += (one->is_high ? -weight : weight) * own.response[one->dual];
            own.cost[one->dual] += weight * slack_at(of, one, own.response);
        }
        set_bounds(self, own.w, HOLDS_NOTHING);
        TRY(minimise_on(self->room, &self->face, &wanted, false, INFINITY, own.w, &found));
        double gap = 0;
        FOR_PAIRS (one, of)
            gap += one->weight * own.w[one->dual] * slack_at(of, one, own.w);
        if (!has_responded || found.ending == LP_INFEASIBLE || found.ending == LP_FAILED ||
            gap < NEGLIGIBLE)
            break;
    }
    return descend_from_x(self, own.w, HOLDS_WHOLES);
}

/* All solutions share their multipliers. So it holds those, and looks both ways along a line. */
bool has_other_responses(turn *self)
{
    const lpcc *of = self->of;
    const double *best = self->search->best;
    linear_program *lp = &self->face;
    set_bounds(self, best, HOLDS_X);
    for (int i = 0; i < of->column_count; i++) {
        lp->cost[i] = of->columns[i].kind == FOLLOWER ? random_signed(&self->random) : 0;
        if (of->columns[i].kind == MULTIPLIER)
            fix(lp, i, best[i]);
    }
    FOR_PAIRS (one, of)
        if (best[one->dual] > NEGLIGIBLE)
            fix(lp, one->primal, bound_of(of, one));
    for (int i = 0; i < of->row_count; i++)
        if (of->rows[i].is_upper) {
            lp->row_low[i] = -INFINITY;
            lp->row_high[i] = INFINITY;
        }
    for (int side = 0; side < 2; side++) {
        vector_scale(of->column_count, lp->cost, -1);
        const double value = vector_dot(of->column_count, lp->cost, best);
        const lp_ending ending = lp_solve(lp);
        if (ending == LP_UNBOUNDED ||
            (ending == LP_SOLVED && lp->value < value - 100 * NEGLIGIBLE * (1 + fabs(value))))
            return true;
    }
    return false;
}
