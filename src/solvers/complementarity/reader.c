/* All that the programme needs is affine in z = (x, y, multipliers). So one value at 0 and one
 * sparse Jacobian give it. */
#include "solvers/complementarity/reader.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "derive/pullback.h"
#include "solvers/linear/sparse_matrix.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <bilevel/ops.h>

#include <float.h>
#include <stdlib.h>

enum {
    ROLES_OF_Z = ROLE_UPPER | ROLE_LOWER | ROLE_MULTIPLIER
};

static const double no_bound = 1e19;

void reader_free(lpcc_reader *self)
{
    variables_free(&self->x_direction);
    variables_free(&self->price_direction);
}

/* In this order: the gradient of f, the lower constraints, y's two bounds, the upper constraints.
 */
static void push_conditions(const model *of, value_array *rows)
{
    value_array high = {0};
    gradients(of->graph, of->bare_total, &of->y, rows);
    values_append(of->graph, rows, list_of(&of->lower_set.slacks));
    push_bounds(of->graph, list_of(&of->y.values), rows, &high);
    values_append(of->graph, rows, list_of(&high));
    values_append(of->graph, rows, list_of(&of->upper_set.slacks));
    values_free(&high);
}

static const char *why_not_affine(const model *of, const structure *found, const value_array *rows)
{
    for (int32_t i = 0; i + 1 < rows->count; i++)
        if (facts_of(found, rows->at[i]).degree > AFFINE)
            return i < of->y.values.count ? "the gradient of f by y is not linear in x and y"
                                          : "a constraint or a bound is not linear in x and y";
    for (int32_t i = 0; i < of->graph->input_count; i++)
        if (of->graph->inputs[i].set.kind != SET_NONE &&
            of->graph->inputs[i].set.kind != SET_SIMPLEX)
            return "x stays in a set that is not a box or a simplex";
    return NULL;
}

bl_status find_lpcc_form(model *of, lpcc_form *form)
{
    *form = (lpcc_form){.why_not = "the lower level is not a linear or quadratic programme"};
    TRY(recognise(of));
    if (of->known.follower.degree > QUADRATIC || of->known.follower.has_kink || of->has_own_prox)
        return BL_OK;
    structure found = {.ignores_bounds = true};
    value_array rows = {0};
    push_conditions(of, &rows);
    values_push(of->graph, &rows, of->bare_upper);
    bl_status status = graph_usable(of->graph) ? structure_read(&found, of->graph, list_of(&rows),
                                                                ROLES_OF_Z, NULL, of->failure)
                                               : fail_memory(of->failure);
    if (status == BL_OK) {
        form->why_not = why_not_affine(of, &found, &rows);
        form->is_upper_quadratic = facts_of(&found, of->bare_upper).degree <= QUADRATIC;
        found.ignores_bounds = false;
        status = structure_read(&found, of->graph, (value_list){1, &of->bare_upper}, ROLES_OF_Z,
                                NULL, of->failure);
    }
    if (status == BL_OK) {
        form->is_upper_convex = facts_of(&found, of->bare_upper).is_convex;
        if (!facts_of(&found, of->bare_upper).is_smooth)
            form->why_not = "F has a kink";
    }
    structure_free(&found);
    values_free(&rows);
    bl_graph_clear_error(of->graph);
    return status;
}

static value_array joined(bl_graph *graph, const variables *x, const variables *y,
                          const variables *prices)
{
    value_array all = {0};
    values_append(graph, &all, list_of(&x->values));
    values_append(graph, &all, list_of(&y->values));
    values_append(graph, &all, list_of(&prices->values));
    return all;
}

static void push_slopes(const model *of, bl_value upper, value_array *slopes)
{
    value_array z = joined(of->graph, &of->x, &of->y, &of->prices);
    pull(of->graph, (value_list){1, &upper}, &(bl_value){bl_scalar(of->graph, 1)}, list_of(&z),
         slopes);
    values_free(&z);
}

/* The conditions, and then the gradient of the subject. */
static void build_values(probe_draft *draft)
{
    push_conditions(draft->model, draft->parts);
    push_slopes(draft->model, draft->subject, draft->parts);
}

static void build_product(probe_draft *draft)
{
    const lpcc_reader *self = draft->owner;
    const model *of = draft->model;
    value_array z = joined(of->graph, &of->x, &of->y, &of->prices);
    value_array v = joined(of->graph, &self->x_direction, &of->direction, &self->price_direction);
    value_array rows = {0};
    push_conditions(of, &rows);
    push_slopes(of, draft->subject, &rows);
    if (graph_usable(of->graph))
        graph_pushforward(of->graph, list_of(&rows), list_of(&z), v.at, draft->parts);
    for (int32_t i = 0; i < draft->parts->count; i++)
        draft->parts->at[i] = or_zeros(of->graph, draft->parts->at[i], rows.at[i]);
    values_free(&z);
    values_free(&v);
    values_free(&rows);
}

static void store_z(variables *x, variables *y, variables *prices, const double *z)
{
    variables_store(x, z);
    variables_store(y, z + x->size);
    variables_store(prices, z + x->size + y->size);
}

static bl_status multiply(void *context, const double *v, double *product)
{
    lpcc_reader *self = context;
    store_z(&self->x_direction, &self->model->direction, &self->price_direction, v);
    return PROBE_FOR(self, self->model, build_product, self->quadratic, product);
}

static void build_upper(probe_draft *draft)
{
    values_push(draft->graph, &draft->parts[0], draft->subject);
    push_slopes(draft->model, draft->subject, &draft->parts[1]);
}

static bl_status evaluate_upper(void *context, const double *z, double *value, double *gradient)
{
    model *of = context;
    store_z(&of->x, &of->y, &of->prices, z);
    return PROBE(of, build_upper, of->bare_upper, value, gradient);
}

/* The affine values as numbers, on their way into the programme. */
typedef struct reading {
    model *model;
    lpcc *made;
    int x_size, y_size, z_size;
    int first_bound, first_upper, first_slope, count; /* among the values */
    double *constants;
    entries by_value; /* the Jacobian, with a column for each value */
} reading;

static int add_column(lpcc *made, column_kind kind, double low, double high)
{
    made->columns[made->column_count] = (lpcc_column){kind, low, high, .place = NOWHERE};
    return made->column_count++;
}

/* Of the form `sign` times a value. Each of its entries goes to the row, and to the owner's form,
 * unless that is NOWHERE. */
static void copy_value(const reading *self, int value, double sign, int row, int owner)
{
    const entries *all = &self->by_value;
    lpcc *made = self->made;
    if (owner != NOWHERE)
        entries_add(&made->forms, NOWHERE, owner, sign * self->constants[value]);
    for (int32_t at = entries_seek(all, 0, value); at < all->count && all->at[at].column == value;
         at++) {
        if (row != NOWHERE)
            entries_add(&made->matrix, row, all->at[at].row, sign * all->at[at].value);
        if (owner != NOWHERE)
            entries_add(&made->forms, all->at[at].row, owner, sign * all->at[at].value);
    }
}

static int add_row(const reading *self, int value, double sign, int owner)
{
    lpcc *made = self->made;
    const double right = -sign * self->constants[value];
    made->rows[made->row_count] = (lpcc_row){right, right, .place = NOWHERE};
    copy_value(self, value, sign, made->row_count, owner);
    return made->row_count++;
}

static void add_pair(lpcc *made, int primal, int dual, bool is_high)
{
    made->pairs[made->pair_count++] = (pair){primal, dual, is_high, 1};
}

static void add_slack(lpcc *made, int row, int dual)
{
    const int slack = add_column(made, SLACK, 0, INFINITY);
    entries_add(&made->matrix, row, slack, -1);
    add_pair(made, slack, dual, false);
}

/* A bound that depends on x is a constraint like any other. */
static void add_bound(const reading *self, int element, bool is_high)
{
    lpcc *made = self->made;
    const int value = self->first_bound + is_high * self->y_size + element;
    const int y = self->x_size + element;
    const double sign = is_high ? -1 : 1;
    const int32_t first = entries_seek(&self->by_value, 0, value);
    if (-sign * self->constants[value] > no_bound)
        return;
    const int dual = add_column(made, MULTIPLIER, 0, INFINITY);
    entries_add(&made->forms, y, dual, sign);
    if (first == entries_seek(&self->by_value, 0, value + 1)) {
        *(is_high ? &made->columns[y].high : &made->columns[y].low) = self->constants[value];
        copy_value(self, value, -sign, NOWHERE, dual);
        add_pair(made, y, dual, is_high);
        return;
    }
    const int row = add_row(self, value, -sign, dual);
    entries_add(&made->matrix, row, y, sign);
    add_slack(made, row, dual);
}

/* Its first rows are the stationarity of each y. */
static void add_follower(const reading *self)
{
    const constraint_set *set = &self->model->lower_set;
    lpcc *made = self->made;
    for (int i = 0; i < self->y_size; i++)
        add_row(self, i, 1, self->x_size + i);
    for (int i = 0; i < set->size; i++) {
        const int dual = self->x_size + self->y_size + i;
        made->columns[dual].low = set->is_equality[i] ? -INFINITY : 0;
        if (!set->is_equality[i] && self->constants[self->y_size + i] > no_bound)
            made->columns[dual].high = 0;
        else if (set->is_equality[i])
            add_row(self, self->y_size + i, 1, dual);
        else
            add_slack(made, add_row(self, self->y_size + i, 1, dual), dual);
    }
    for (int i = 0; i < 2 * self->y_size; i++)
        add_bound(self, i / 2, i % 2);
    for (int32_t i = 0, count = made->forms.count; i < count; i++) {
        const entry one = made->forms.at[i];
        if (made->columns[one.column].kind != MULTIPLIER || one.row < self->x_size)
            continue;
        entries_add(&made->matrix, one.row - self->x_size, one.column, -one.value);
        entries_add(&made->forms, one.column, one.row, -one.value);
    }
}

static void add_leader(const reading *self)
{
    const model *of = self->model;
    lpcc *made = self->made;
    for (int i = 0; i < of->upper_set.size; i++) {
        if (!of->upper_set.is_equality[i] && self->constants[self->first_upper + i] > no_bound)
            continue;
        lpcc_row *row = &made->rows[add_row(self, self->first_upper + i, 1, NOWHERE)];
        row->place = i;
        row->high = of->upper_set.is_equality[i] ? row->high : INFINITY;
    }
    for (int32_t i = 0; i < of->x.values.count; i++) {
        const graph_input x = declaration_of(of->graph, of->x.values.at[i]);
        if (x.set.kind != SET_SIMPLEX)
            continue;
        for (int64_t j = x.offset; j < x.offset + bl_size(of->graph, x.value); j++) {
            made->columns[j].low = 0;
            entries_add(&made->matrix, made->row_count, (int)j, 1);
        }
        made->rows[made->row_count++] = (lpcc_row){x.set.size, x.set.size, .place = NOWHERE};
    }
    for (int i = 0; i < self->z_size; i++)
        made->columns[i].cost = self->constants[self->first_slope + i];
    FOR_ENTRIES (one, &self->by_value) {
        const int column = one->column - self->first_slope;
        if (one->row <= column)
            entries_add(&made->terms, one->row, column, one->value / (one->row == column ? 2 : 1));
    }
}

static bl_status add_variables(const reading *self, const double *low, const double *high)
{
    lpcc *made = self->made;
    TAKE_VECTORS(&self->model->space, own, *is_whole);
    TRY(upper_wholes(self->model, own.is_whole));
    for (int i = 0; i < self->z_size; i++) {
        const column_kind kind = i < self->x_size                  ? LEADER
                                 : i < self->x_size + self->y_size ? FOLLOWER
                                                                   : MULTIPLIER;
        lpcc_column *added = &made->columns[add_column(made, kind, -INFINITY, INFINITY)];
        added->place = i;
        if (kind != LEADER)
            continue;
        added->is_whole = own.is_whole[i] != 0;
        added->low = added->is_whole ? ceil(low[i] - made->rounding) : low[i];
        added->high = added->is_whole ? floor(high[i] + made->rounding) : high[i];
    }
    return BL_OK;
}

static bl_status take_numbers(lpcc_reader *reader, reading *self, sparse_matrix *jacobian)
{
    model *of = self->model;
    const linear_map map = {self->count, self->z_size, multiply, reader, of->failure};
    store_z(&of->x, &of->y, &of->prices, self->constants);
    TRY(PROBE(of, build_values, reader->quadratic, self->constants));
    TRY(matrix_find_pattern(jacobian, &map, NULL));
    TRY(matrix_fill(jacobian, &map));
    bool is_finite = !isnan(vector_largest(self->count, self->constants)) &&
                     isfinite(vector_largest(self->y_size, self->constants) +
                              vector_largest(self->z_size, self->constants + self->first_slope) +
                              vector_largest(entry_count(jacobian), jacobian->values));
    if (!is_finite)
        return fail(of->failure, BL_DIVERGED,
                    "a coefficient of F, f or a constraint is not finite");
    for (int column = 0; column < self->z_size; column++)
        for (int at = jacobian->first[column]; at < jacobian->first[column + 1]; at++)
            entries_add(&self->by_value, column, jacobian->rows[at], jacobian->values[at]);
    entries_merge(&self->by_value, 0);
    return self->by_value.has_failed ? fail_memory(of->failure) : BL_OK;
}

static bl_status prepare(lpcc_reader *self, model *of, lpcc *made)
{
    const int64_t conditions = of->lower_set.size + 2 * of->y.size;
    lpcc_form form;
    TRY(find_lpcc_form(of, &form));
    if (!self->model) {
        self->x_direction.changes = self->price_direction.changes = &of->changes[PHASE_DIRECTION];
        variables_like(&self->x_direction, of->graph, list_of(&of->x.values), ROLE_DIRECTION,
                       "direction");
        variables_like(&self->price_direction, of->graph, list_of(&of->prices.values),
                       ROLE_DIRECTION, "direction");
        self->model = of;
    }
    self->quadratic = form.is_upper_quadratic ? of->bare_upper : bl_scalar(of->graph, 0);
    if (!graph_usable(of->graph))
        return fail_memory(of->failure);
    TRY(lpcc_init(made, of->x.size + of->y.size + 2 * conditions,
                  of->y.size + conditions + of->upper_set.size + of->x.values.count, conditions,
                  of->failure));
    made->rounding = of->graph->real == BL_F64 ? 1e-10 : 10 * FLT_EPSILON;
    if (!form.is_upper_quadratic)
        made->curved =
            (curved_objective){evaluate_upper, of, form.is_upper_convex, 3 * probe_work(of)};
    return BL_OK;
}

bl_status read_lpcc(lpcc_reader *self, model *of, const double *low, const double *high, lpcc *made)
{
    TRY(prepare(self, of, made));
    reading all = {of, made, (int)of->x.size, .y_size = (int)of->y.size};
    sparse_matrix jacobian = {0};
    all.z_size = all.x_size + all.y_size + (int)of->lower_set.size;
    all.first_bound = all.y_size + (int)of->lower_set.size;
    all.first_upper = all.first_bound + 2 * all.y_size;
    all.first_slope = all.first_upper + (int)of->upper_set.size;
    all.count = all.first_slope + all.z_size;
    all.constants = allocate_zeroed(all.count, sizeof(double));
    bl_status status =
        all.constants ? take_numbers(self, &all, &jacobian) : fail_memory(of->failure);
    status = status < 0 ? status : add_variables(&all, low, high);
    if (status == BL_OK) {
        add_follower(&all);
        add_leader(&all);
    }
    matrix_free(&jacobian);
    entries_free(&all.by_value);
    free(all.constants);
    return status < 0 ? status : lpcc_status(made);
}
