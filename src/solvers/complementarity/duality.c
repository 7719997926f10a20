/* A price times a quantity is often linear, by the follower's stationarity and strong duality (Ruiz
 * and Conejo, 2009). This finds such identities: it adds to F a multiple of each form, which is 0
 * at any answer, and picks the multiples so that products cancel. */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/complementarity/lpcc.h"
#include "solvers/linear/sparse_ldl.h"

#include <stdlib.h>

static column_kind kind_of(const lpcc *of, int column)
{
    return column == NOWHERE ? SLACK : of->columns[column].kind;
}

static bool is_in_follower(const lpcc *of, int column)
{
    return kind_of(of, column) == FOLLOWER || kind_of(of, column) == MULTIPLIER;
}

static bool is_mixed(const lpcc *of, const entry *term)
{
    return kind_of(of, term->row) != kind_of(of, term->column);
}

static double term_at(const lpcc *of, int a, int b)
{
    return entries_find(&of->terms, (int)smaller(a, b), (int)larger(a, b));
}

/* By the signs of the pivots. `work` has room for a number and two indices for each entry. */
static bl_status test_pivots(const lpcc *of, const entries *terms, double *work, sparse_ldl *factor,
                             bool *is_convex)
{
    const int size = of->column_count;
    const int count = size + terms->count;
    int *rows = (int *)(work + count);
    int *columns = rows + count;
    for (int i = 0; i < count; i++) {
        rows[i] = i < size ? i : terms->at[i - size].row;
        columns[i] = i < size ? i : terms->at[i - size].column;
    }
    TRY(ldl_analyse(factor, size, count, rows, columns, of->failure));
    vector_fill(size, work, 1e-100);
    for (int i = size; i < count; i++) {
        const double value = terms->at[i - size].value;
        *ldl_entry(factor, rows[i] == columns[i] ? rows[i] : i) =
            rows[i] == columns[i] ? 2 * value : value;
        work[rows[i]] += rows[i] == columns[i] ? of->rounding * fabs(value) : 0;
    }
    *is_convex = ldl_factorise(factor, work);
    return BL_OK;
}

static bl_status are_convex(const lpcc *of, int32_t first, bool *is_convex)
{
    *is_convex = true;
    if (!of->terms.at || first == of->terms.count)
        return BL_OK;
    const entries terms = {of->terms.at + first, .count = of->terms.count - first};
    sparse_ldl factor = {0};
    double *work = allocate_zeroed(2 * ((int64_t)of->column_count + terms.count), sizeof *work);
    const bl_status status =
        work ? test_pivots(of, &terms, work, &factor, is_convex) : fail_memory(of->failure);
    ldl_free(&factor);
    free(work);
    return status;
}

/* A product of y and a multiplier is in both their forms, so it fixes the difference of their
 * multiples. Lists the group of a column, and returns its size. */
static int spread_multiples(lpcc *of, int first, double *multiples, int *members)
{
    const entries *forms = &of->forms;
    int count = 0;
    members[count++] = first;
    of->columns[first].group = of->group_count++;
    for (int next = 0; next < count; next++) {
        const int owner = members[next];
        for (int32_t at = entries_seek(forms, 0, owner);
             at < forms->count && forms->at[at].column == owner; at++) {
            const entry *one = &forms->at[at];
            if (!is_in_follower(of, one->row) || of->columns[one->row].group != NOWHERE)
                continue;
            of->columns[one->row].group = of->columns[first].group;
            multiples[one->row] =
                multiples[owner] +
                (is_mixed(of, one) ? term_at(of, owner, one->row) / one->value : 0);
            members[count++] = one->row;
        }
    }
    return count;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* All multiples of a group may shift together. This is the shift that cancels most products with x;
 * without any, the least that keeps the follower's squares convex. */
static double best_shift(const lpcc *of, const int *members, int count, const double *multiples,
                         double *votes)
{
    const entries *forms = &of->forms;
    double best = -INFINITY;
    int vote_count = 0;
    for (const int *owner = members; owner < members + count; owner++) {
        best = fmax(best, -multiples[*owner]);
        for (int32_t at = entries_seek(forms, 0, *owner);
             at < forms->count && forms->at[at].column == *owner; at++)
            if (kind_of(of, forms->at[at].row) == LEADER)
                votes[vote_count++] =
                    -term_at(of, *owner, forms->at[at].row) / forms->at[at].value -
                    multiples[*owner];
    }
    qsort(votes, (size_t)vote_count, sizeof *votes, ascending);
    for (int first = 0, end = 0, most = 0; first < vote_count; first = end) {
        while (end < vote_count && !(votes[end] - votes[first] > of->rounding * fabs(votes[first])))
            end++;
        best = end - first > most ? votes[first] : best;
        most = (int)larger(most, end - first);
    }
    return best;
}

/* `work` has room for two numbers for each column, and one for each entry of the forms. It then
 * starts with the multiples. */
static void find_groups(lpcc *of, double *work)
{
    double *multiples = work;
    int *members = (int *)(work + of->column_count);
    for (int i = 0; i < of->column_count; i++)
        of->columns[i].group = NOWHERE;
    for (int first = 0; first < of->column_count; first++) {
        if (!is_in_follower(of, first) || of->columns[first].group != NOWHERE)
            continue;
        const int count = spread_multiples(of, first, multiples, members);
        const double shift =
            best_shift(of, members, count, multiples, work + 2 * (int64_t)of->column_count);
        for (int i = 0; i < count; i++) {
            const double sum = multiples[members[i]] + shift;
            multiples[members[i]] = fabs(sum) > of->rounding * fabs(shift) ? sum : 0;
        }
    }
}

/* Of terms that are not convex together, the mixed ones become products, or else all do. */
static bl_status find_products(lpcc *of)
{
    bool is_convex;
    TRY(are_convex(of, 0, &is_convex));
    if (is_convex)
        return BL_OK;
    FOR_ENTRIES (one, &of->terms)
        if (is_mixed(of, one)) {
            const entry mixed = *one;
            *one = of->terms.at[of->product_count];
            of->terms.at[of->product_count++] = mixed;
        }
    TRY(are_convex(of, of->product_count, &is_convex));
    of->product_count = is_convex ? of->product_count : of->terms.count;
    return BL_OK;
}

/* To cancel only a few products would just make the others larger, so then F stays as it is. */
static bl_status add_forms(lpcc *of, const double *multiples)
{
    lpcc other = *of;
    other.terms = (entries){0};
    FOR_ENTRIES (one, &of->terms)
        entries_add(&other.terms, one->row, one->column, one->value);
    FOR_ENTRIES (one, &of->forms)
        if (one->row != NOWHERE)
            entries_add(&other.terms, (int)smaller(one->row, one->column),
                        (int)larger(one->row, one->column), multiples[one->column] * one->value);
    entries_merge(&other.terms, of->rounding);
    other.product_count = 0;
    const bl_status status =
        other.terms.has_failed ? fail_memory(of->failure) : find_products(&other);
    if (status < 0 || 2 * other.product_count >= of->product_count) {
        entries_free(&other.terms);
        return status;
    }
    entries_free(&of->terms);
    *of = other;
    FOR_ENTRIES (one, &of->forms)
        if (one->row == NOWHERE)
            of->columns[one->column].cost += multiples[one->column] * one->value;
    return BL_OK;
}

bl_status use_duality(lpcc *of)
{
    entries_merge(&of->terms, 0);
    entries_merge(&of->forms, 0);
    double *work = allocate_zeroed(2 * (int64_t)of->column_count + of->forms.count, sizeof *work);
    if (!work)
        return fail_memory(of->failure);
    find_groups(of, work);
    bl_status status = keep_to_vertices(of);
    status = status < 0 ? status : find_products(of);
    status = status < 0 || of->product_count == 0 ? status : add_forms(of, work);
    free(work);
    TRY(status);
    FOR_ENTRIES (one, &of->forms) {
        lpcc_column *owner = &of->columns[one->column];
        if (kind_of(of, one->row) == LEADER && owner->estimate == NOWHERE &&
            isfinite(owner->high - owner->low))
            owner->estimate = of->estimate_count++;
        one->value = is_in_follower(of, one->row) && is_mixed(of, one) ? 0 : one->value;
        of->has_quadratic_follower |= one->value != 0 && kind_of(of, one->row) == FOLLOWER;
    }
    entries_merge(&of->forms, 0);
    return lpcc_status(of);
}
