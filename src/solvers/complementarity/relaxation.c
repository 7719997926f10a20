/* A node's relaxation. In place of complementarity it has strong duality, with each product bounded
 * within the node's box (Kleinert, Labbé, Plein and Schmidt, 2021). A product that is left in F
 * gets a column, above McCormick's planes (1976). */
#include "core/vectors.h"
#include "solvers/complementarity/turn.h"

enum {
    MOST_BOUNDED = 400 /* factors, by a programme each */
};

static const double largest_corner = 1e6;

static bool is_usable(double bound)
{
    return fabs(bound) < largest_corner;
}

/* The entries of one column's form, and what they come to within the node's box. */
typedef struct form {
    const entry *first, *end;
    double constant;
    double least, most; /* of its part in x */
} form;

static form form_of(const turn *self, const entry *first, const entry *end)
{
    const box *at = &self->node;
    form made = {first, .end = end};
    for (const entry *one = first; one < end; one++) {
        if (one->row == NOWHERE) {
            made.constant = one->value;
        } else if (self->of->columns[one->row].kind == LEADER) {
            made.least += one->value * (one->value > 0 ? at->low : at->high)[one->row];
            made.most += one->value * (one->value > 0 ? at->high : at->low)[one->row];
        }
    }
    return made;
}

/* Adds to a row the plane that touches the column times its part in x, where the first is `corner`
 * or the second `slope`. Where it has none, the row says nothing. */
static void add_tangent(turn *self, int row, const form *its, double corner, double slope)
{
    if (!is_usable(corner) || !is_usable(slope)) {
        self->relaxed.row_high[row] = INFINITY;
        return;
    }
    entries_add(&self->spare, row, its->first->column, slope);
    self->relaxed.row_high[row] += corner * slope;
    for (const entry *one = its->first; one < its->end; one++)
        if (one->row != NOWHERE && self->of->columns[one->row].kind == LEADER)
            entries_add(&self->spare, row, one->row, corner * one->value);
}

/* Adds what is nowhere above a column times its form: one plane, or a column above two. The
 * follower's squares are convex, so 0 is below them. */
static void add_underestimate(turn *self, int row, const form *its)
{
    const lpcc *of = self->of;
    const box *at = &self->node;
    const int owner = its->first->column;
    const bool is_fixed =
        its->most - its->least <= 1e-12 * fabs(its->least) && isfinite(its->least);
    const double low = is_fixed                           ? 0
                       : is_usable(at->stated_low[owner]) ? at->stated_low[owner]
                                                          : at->low[owner];
    const double high =
        is_usable(at->stated_high[owner]) ? at->stated_high[owner] : at->high[owner];
    entries_add(&self->spare, row, owner, its->constant);
    if (of->columns[owner].estimate == NOWHERE) {
        const bool is_from_low = is_usable(low) && is_usable(its->least);
        add_tangent(self, row, its, is_from_low ? low : high, is_from_low ? its->least : its->most);
        return;
    }
    const int index = of->product_count + of->columns[owner].estimate;
    entries_add(&self->spare, row, of->column_count + index, 1);
    for (int side = 0; side < 2; side++) {
        const int own_row = of->row_count + of->group_count + 2 * index + side;
        self->relaxed.row_low[own_row] = -INFINITY;
        self->relaxed.row_high[own_row] = 0;
        entries_add(&self->spare, own_row, of->column_count + index, -1);
        add_tangent(self, own_row, its, side ? high : low, side ? its->most : its->least);
    }
}

static void add_strong_duality(turn *self)
{
    const lpcc *of = self->of;
    const entry *end = of->forms.at;
    vector_fill(of->group_count, self->relaxed.row_low + of->row_count, -INFINITY);
    vector_fill(of->group_count, self->relaxed.row_high + of->row_count, 0);
    for (int32_t next = 0; next < of->forms.count; next = (int32_t)(end - of->forms.at)) {
        const entry *first = end;
        const int row = of->row_count + of->columns[first->column].group;
        while (end < of->forms.at + of->forms.count && end->column == first->column)
            end++;
        const form its = form_of(self, first, end);
        add_underestimate(self, row, &its);
    }
}

/* The column of a product stands for it times the sign of its coefficient. */
static void add_plane(turn *self, int product, bool is_high)
{
    const lpcc *of = self->of;
    const box *at = &self->node;
    const entry *term = &of->terms.at[product];
    const int row = of->row_count + of->group_count + 2 * product + is_high;
    const double sign = term->value > 0 ? 1 : -1;
    double a = (is_high ? at->high : at->low)[term->row];
    double b = (is_high == (sign > 0) ? at->high : at->low)[term->column];
    /* With one factor fixed, any corner is exact. */
    a = !is_usable(a) && at->low[term->column] == at->high[term->column] ? 0 : a;
    b = !is_usable(b) && at->low[term->row] == at->high[term->row] ? 0 : b;
    self->relaxed.row_high[row] = INFINITY;
    self->relaxed.row_low[row] = is_usable(a) && is_usable(b) ? -sign * a * b : -INFINITY;
    if (!is_usable(a) || !is_usable(b))
        return;
    entries_add(&self->spare, row, of->column_count + product, 1);
    entries_add(&self->spare, row, term->row, -sign * b);
    entries_add(&self->spare, row, term->column, -sign * a);
}

static bool are_equal(const entries *a, const entries *b)
{
    bool are = a->count == b->count;
    for (int32_t i = 0; are && i < a->count; i++)
        are = a->at[i].row == b->at[i].row && a->at[i].column == b->at[i].column &&
              a->at[i].value == b->at[i].value;
    return are;
}

static bl_status relax(turn *self)
{
    const lpcc *of = self->of;
    self->spare.count = 0;
    vector_copy(of->column_count, self->relaxed.low, self->node.stated_low);
    vector_copy(of->column_count, self->relaxed.high, self->node.stated_high);
    add_strong_duality(self);
    for (int i = 0; i < 2 * of->product_count; i++)
        add_plane(self, i / 2, i % 2);
    entries_merge(&self->spare, 1e-12);
    self->work += 50.0 * self->spare.count + 10.0 * of->forms.count;
    if (self->relaxed.work > 0 && are_equal(&self->spare, &self->added))
        return BL_OK;
    const entries earlier = self->added;
    self->added = self->spare;
    self->spare = earlier;
    return lp_load(&self->relaxed, &of->matrix, &self->added);
}

bl_status solve_relaxation(turn *self, minimum *found)
{
    const lpcc *of = self->of;
    const int convex = of->terms.count - of->product_count;
    const goal wanted = {of,
                         self->cost,
                         {convex ? of->terms.at + of->product_count : NULL, .count = convex},
                         of->curved.evaluate != NULL};
    *found = (minimum){LP_INFEASIBLE, INFINITY, INFINITY};
    if (self->is_empty)
        return BL_OK;
    TRY(relax(self));
    TRY(minimise_on(self->room, &self->relaxed, &wanted, false,
                    is_rigorous(self->search) ? cutoff_of(self->search) : INFINITY, self->w,
                    found));
    found->bound = found->ending == LP_INFEASIBLE ? INFINITY
                   : found->ending != LP_SOLVED   ? -INFINITY
                   : is_rigorous(self->search)    ? found->bound
                                                  : found->value;
    return BL_OK;
}

bl_status bound_factors(turn *self)
{
    const lpcc *of = self->of;
    linear_program *lp = &self->relaxed;
    if (of->product_count == 0 || self->is_empty)
        return BL_OK;
    TAKE_VECTORS(&self->room->space, own, *is_factor);
    TRY(relax(self));
    vector_fill(of->column_count, own.is_factor, 0);
    for (int i = 0; i < 2 * of->product_count; i++)
        own.is_factor[i % 2 ? of->terms.at[i / 2].row : of->terms.at[i / 2].column] = 1;
    for (int i = 0, bounded = 0; i < 2 * of->column_count && bounded < MOST_BOUNDED; i++) {
        if (own.is_factor[i / 2] == 0)
            continue;
        const double sign = i % 2 ? -1 : 1;
        vector_fill(lp->columns, lp->cost, 0);
        lp->cost[i / 2] = sign;
        if (lp_solve(lp) == LP_SOLVED && !of->columns[i / 2].is_whole) {
            const double value = sign * (lp->value - 10 * NEGLIGIBLE * (1 + fabs(lp->value)));
            double *end = &(i % 2 ? self->node.high : self->node.low)[i / 2];
            *end = i % 2 ? fmin(*end, value) : fmax(*end, value);
        }
        bounded++;
    }
    return BL_OK;
}
