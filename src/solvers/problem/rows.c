/* Values and slopes of a small problem's rows, from three probes. */
#include "solvers/problem/rows.h"

#include "core/number.h"
#include "core/vectors.h"
#include "solvers/outer/random_start.h"
#include "solvers/problem/model.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <bilevel/ops.h>

enum {
    MOST_GRAPH_ELEMENTS = 100000
};

static const double run_off =
    1e9; /* times the start: there the rows' tolerance is the start's size */

static int64_t bound_count(const model *of)
{
    int64_t count = 0;
    for (int32_t i = 0; i < of->y.values.count; i++) {
        const graph_input y = declaration_of(of->graph, of->y.values.at[i]);
        count += bl_size(of->graph, y.value) * ((y.low != BL_NONE) + (y.high != BL_NONE));
    }
    return count;
}

const char *why_not_dense(const model *of)
{
    const bl_graph *declared = of->asked->graph;
    const int64_t constraints = of->lower_set.size + bound_count(of);

    for (int32_t i = 0; i < declared->input_count; i++)
        if (declared->inputs[i].set.kind != SET_NONE)
            return "x lies in a set other than a box";
    if (declared->problem.upper_size + of->y.size + constraints > MOST_DENSE_SIZE ||
        of->bulk > MOST_GRAPH_ELEMENTS ||
        FIRST_CONSTRAINT + constraints + of->upper_set.size > MOST_ROWS ||
        declared->processes.count > 1)
        return "the problem is too large";
    if (of->bare_total != of->bare_lower || of->has_own_prox)
        return "the lower level has a g";
    return declared->real == BL_F64 ? NULL : "float is too coarse";
}

static void push_rows(const model *of, value_array *rows)
{
    bl_graph *graph = of->graph;
    values_push(graph, rows, of->bare_upper);
    values_push(graph, rows, of->bare_lower);
    values_append(graph, rows, list_of(&of->lower_set.slacks));
    for (int32_t i = 0; i < of->y.values.count; i++) {
        const graph_input y = declaration_of(graph, of->y.values.at[i]);
        if (y.low)
            values_push(graph, rows, bl_sub(graph, y.value, y.low));
        if (y.high)
            values_push(graph, rows, bl_sub(graph, y.high, y.value));
    }
    values_append(graph, rows, list_of(&of->upper_set.slacks));
}

static void build_values(probe_draft *draft)
{
    push_rows(draft->model, draft->parts);
}

static void pull_to_both(probe_draft *draft, const value_array *from, const variables *seeds)
{
    pull(draft->graph, list_of(from), seeds->values.at, list_of(&draft->model->x.values),
         &draft->parts[0]);
    pull(draft->graph, list_of(from), seeds->values.at, list_of(&draft->model->y.values),
         &draft->parts[1]);
}

static void build_gradient(probe_draft *draft)
{
    value_array rows = {0};
    push_rows(draft->model, &rows);
    pull_to_both(draft, &rows, &((const dense_rows *)draft->owner)->seeds);
    values_free(&rows);
}

static void build_hessian_row(probe_draft *draft)
{
    const model *of = draft->model;
    value_array rows = {0};
    value_array gradient = {0};
    push_rows(of, &rows);
    pull(draft->graph, list_of(&rows), ((const dense_rows *)draft->owner)->seeds.values.at,
         list_of(&of->y.values), &gradient);
    pull_to_both(draft, &gradient, &of->direction);
    values_free(&rows);
    values_free(&gradient);
}

static void build_fixed_bounds(probe_draft *draft)
{
    push_bounds(draft->graph, list_of(&draft->model->y.values), &draft->parts[0], &draft->parts[1]);
    for (int side = 0; side < 2 && graph_usable(draft->graph); side++)
        for (int32_t i = 0; i < draft->parts[side].count; i++) {
            const node *bound = graph_find(draft->graph, draft->parts[side].at[i]);
            if (bound && bound->roles & ROLE_UPPER)
                draft->parts[side].at[i] = bl_full(draft->graph, bound->shape.rank,
                                                   bound->shape.dim, side ? INFINITY : -INFINITY);
        }
}

bl_status rows_at(const dense_rows *rows, const double *z, double *values)
{
    model *of = rows->model;
    double all[MOST_ROWS];
    variables_store(&of->x, z);
    variables_store(&of->y, z + rows->x_size);
    TRY(PROBE(of, build_values, BL_NONE, all));
    for (int row = 0; row < rows->count; row++)
        values[row] = rows->scale[row] * all[rows->source[row]];
    return BL_OK;
}

static bl_status pull_seeds(const dense_rows *rows, probe_builder build, int row, const double *u,
                            double *gradient)
{
    model *of = rows->model;
    double seeds[MOST_ROWS];
    vector_fill(rows->seeds.size, seeds, 0);
    seeds[rows->source[row]] = rows->scale[row];
    for (int i = 0; u && i < rows->constraints; i++)
        seeds[rows->source[FIRST_CONSTRAINT + i]] = -u[i] * rows->scale[FIRST_CONSTRAINT + i];
    variables own = rows->seeds; /* a view, of numbers that are not constant */
    variables_store(&own, seeds);
    return PROBE_FOR(rows, of, build, BL_NONE, gradient, gradient + rows->x_size);
}

bl_status row_gradient(const dense_rows *rows, int row, double *gradient)
{
    return pull_seeds(rows, build_gradient, row, NULL, gradient);
}

bl_status lagrangian_gradient(const dense_rows *rows, const double *u, double *gradient)
{
    return pull_seeds(rows, build_gradient, ROW_LOWER, u, gradient);
}

bl_status lagrangian_hessian_row(const dense_rows *rows, const double *u, int element,
                                 double *gradient)
{
    double unit[MOST_DENSE_SIZE] = {0};
    unit[element] = 1;
    variables_store(&rows->model->direction, unit);
    return pull_seeds(rows, build_hessian_row, ROW_LOWER, u, gradient);
}

static bl_status make_seeds(variables *seeds, model *of)
{
    value_array tensors = {0};
    push_rows(of, &tensors);
    const bl_status status =
        graph_usable(of->graph)
            ? variables_like(seeds, of->graph, list_of(&tensors), ROLE_DIRECTION, "seed")
            : BL_NO_MEMORY;
    values_free(&tensors);
    seeds->changes = &of->changes[PHASE_DIRECTION];
    if (status < 0)
        variables_free(seeds);
    return status < 0 ? fail_memory(of->failure) : BL_OK;
}

static bl_status list_rows(dense_rows *made)
{
    model *of = made->model;
    double all[MOST_ROWS];
    if (made->seeds.size == 0)
        TRY(make_seeds(&made->seeds, of));
    variables_store(&of->y, made->start + made->x_size);
    TRY(PROBE(of, build_values, BL_NONE, all));
    const int64_t first_bound = FIRST_CONSTRAINT + of->lower_set.size;
    const int64_t first_upper = made->seeds.size - of->upper_set.size;
    for (int i = 0; i < made->seeds.size; i++) {
        if (i >= first_bound && i < first_upper && all[i] == INFINITY)
            continue;
        made->constraints += i >= FIRST_CONSTRAINT && i < first_upper;
        made->is_equality[made->count] = i >= first_upper
                                             ? of->upper_set.is_equality[i - first_upper]
                                             : i >= FIRST_CONSTRAINT && i < first_bound &&
                                                   of->lower_set.is_equality[i - FIRST_CONSTRAINT];
        made->scale[made->count] = 1;
        made->source[made->count++] = i;
    }
    return BL_OK;
}

void rows_free(dense_rows *made)
{
    variables_free(&made->seeds);
    made->is_current = false;
}

static bl_status find_affine(dense_rows *made)
{
    model *of = made->model;
    structure found = {.ignores_bounds = true};
    value_array tensors = {0};
    bool *next = made->is_affine;
    push_rows(of, &tensors);
    const bl_status status = graph_usable(of->graph)
                                 ? structure_read(&found, of->graph, list_of(&tensors),
                                                  ROLE_UPPER | ROLE_LOWER, NULL, of->failure)
                                 : BL_NO_MEMORY;
    for (int32_t i = 0; status == BL_OK && i < tensors.count; i++)
        for (int64_t left = bl_size(of->graph, tensors.at[i]); left > 0; left--)
            *next++ = facts_of(&found, tensors.at[i]).degree <= AFFINE;
    structure_free(&found);
    values_free(&tensors);
    return status < 0 ? fail_memory(of->failure) : BL_OK;
}

bl_status rows_list(dense_rows *made, model *of, const double *low, const double *high)
{
    const int x_size = (int)of->x.size;
    *made =
        (dense_rows){of, made->seeds, .x_size = x_size, (int)of->y.size, x_size + (int)of->y.size};
    vector_copy(x_size, made->start, of->x.numbers);
    vector_copy(x_size, made->low, low);
    vector_copy(x_size, made->high, high);
    TRY(lower_anchor(of, made->start + x_size));
    TRY(PROBE(of, build_fixed_bounds, BL_NONE, made->low + x_size, made->high + x_size));
    /* An answer that was far has run off if it goes much farther still. */
    const double size = fmax(1, vector_largest(made->size, made->start));
    made->far = (of->anchor && size >= run_off / 10 ? 1e3 : run_off) * size;
    for (int i = 0; i < made->size; i++)
        if (isfinite(made->high[i] - made->low[i]))
            made->far = fmax(made->far, run_off * (fabs(made->low[i]) + fabs(made->high[i])));
    TRY(find_affine(made));
    return list_rows(made);
}

double rows_violation(const dense_rows *rows, const double *values, int first, int end, int *worst)
{
    double largest = 0;
    for (int row = first; row < end; row++) {
        const double violation = isnan(values[row])       ? INFINITY
                                 : rows->is_equality[row] ? fabs(values[row])
                                                          : -values[row];
        *worst = violation > largest ? row : *worst;
        largest = fmax(largest, violation);
    }
    return largest;
}

int upper_element(const dense_rows *rows, int row)
{
    const model *of = rows->model;
    return rows->source[row] - (int)(rows->seeds.size - of->upper_set.size);
}

void unscale_multipliers(const dense_rows *rows, const constraint_set *set, const double *by_row,
                         double *multipliers)
{
    const model *of = rows->model;
    const bool is_upper = set == &of->upper_set;
    const int64_t first = is_upper ? rows->seeds.size - set->size : FIRST_CONSTRAINT;
    vector_fill(set->size, multipliers, 0);
    for (int row = FIRST_CONSTRAINT + (is_upper ? rows->constraints : 0);
         row < rows->count && rows->source[row] < first + set->size; row++) {
        const double own =
            *by_row++ * rows->scale[row] / rows->scale[is_upper ? ROW_UPPER : ROW_LOWER];
        if (own < 0 && rows->opposite[row])
            multipliers[rows->opposite[row] - first] = -own;
        else
            multipliers[rows->source[row] - first] = own;
    }
}

constraint_text describe_row(const dense_rows *rows, int row)
{
    const model *of = rows->model;
    if (row >= FIRST_CONSTRAINT + rows->constraints)
        return describe_constraint(&of->upper_set, upper_element(rows, row));
    int64_t element = rows->source[row] - FIRST_CONSTRAINT;
    if (element < of->lower_set.size)
        return describe_constraint(&of->lower_set, element);
    constraint_text said = {""};
    element -= of->lower_set.size;
    for (int32_t i = 0; element >= 0; i++) {
        const graph_input y = declaration_of(of->graph, of->y.values.at[i]);
        format_into(said.text, sizeof said.text, "a bound of \"%.64s\"", y.name);
        element -= bl_size(of->graph, y.value) * ((y.low != BL_NONE) + (y.high != BL_NONE));
    }
    return said;
}

void draw_point(const dense_rows *rows, int first, double spread, uint64_t *random, double *z)
{
    draw_in_box(rows->size - first, rows->low + first, rows->high + first, spread, random,
                z + first);
}
