/* All that the programme needs is affine in z = (x, y, multipliers, heights of kinks). So one value
 * at 0 and one sparse Jacobian give it. */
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

void reader_free(lpcc_reader *self)
{
    variables_free(&self->x_direction);
    variables_free(&self->price_direction);
    variables_free(&self->height_direction);
    upper_form_free(&self->upper);
    *self = (lpcc_reader){0};
}

/* In this order: the gradient of f, the lower constraints, y's two bounds, the upper constraints.
 */
static void push_conditions(const model *of, const upper_form *upper, value_array *rows)
{
    value_array high = {0};
    gradients(of->graph, of->bare_total, &of->y, rows);
    values_append(of->graph, rows, list_of(&of->lower_set.slacks));
    push_bounds(of->graph, list_of(&of->y.values), rows, &high);
    values_append(of->graph, rows, list_of(&high));
    values_append(of->graph, rows, list_of(&upper->slacks));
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

static bl_status judge_form(model *of, const upper_form *upper, structure *found, value_array *rows,
                            lpcc_form *form)
{
    push_conditions(of, upper, rows);
    values_push(of->graph, rows, upper->objective);
    if (!graph_usable(of->graph))
        return fail_memory(of->failure);
    found->ignores_bounds = true;
    TRY(structure_read(found, of->graph, list_of(rows), ROLES_OF_LEADER, NULL, of->failure));
    form->why_not = why_not_affine(of, found, rows);
    form->is_upper_quadratic = facts_of(found, upper->objective).degree <= QUADRATIC;
    found->ignores_bounds = false;
    TRY(structure_read(found, of->graph,
                       (value_list){2, (bl_value[]){of->bare_upper, upper->objective}},
                       ROLES_OF_LEADER, NULL, of->failure));
    form->is_upper_convex = facts_of(found, of->bare_upper).is_convex;
    if (!facts_of(found, upper->objective).is_smooth)
        form->why_not = "F has a kink other than a convex abs, relu, max or min";
    return BL_OK;
}

static bl_status find_form(model *of, const upper_form *upper, lpcc_form *form)
{
    structure found = {0};
    value_array rows = {0};
    const bl_status status = judge_form(of, upper, &found, &rows, form);
    structure_free(&found);
    values_free(&rows);
    return status;
}

bl_status find_lpcc_form(model *of, lpcc_form *form)
{
    upper_form upper = {0};
    *form = (lpcc_form){.why_not = "the lower level is not a linear or quadratic programme"};
    TRY(recognise(of));
    if (of->known.follower.degree > QUADRATIC || of->known.follower.has_kink || of->has_own_prox)
        return BL_OK;
    bl_status status = upper_form_build(&upper, of);
    status = status < 0 ? status : find_form(of, &upper, form);
    upper_form_free(&upper);
    bl_graph_clear_error(of->graph);
    return status;
}

/* The parts of z, or of a direction in it. */
typedef struct z_parts {
    variables *at[4];
} z_parts;

static z_parts parts_of(lpcc_reader *self, bool is_direction)
{
    model *of = self->model;
    return is_direction ? (z_parts){{&self->x_direction, &of->direction, &self->price_direction,
                                     &self->height_direction}}
                        : (z_parts){{&of->x, &of->y, &of->prices, &self->upper.heights}};
}

static void store_z(z_parts parts, const double *z)
{
    for (int i = 0; i < 4; z += parts.at[i++]->size)
        variables_store(parts.at[i], z);
}

/* A probe's owner is a pointer to the reader. */
static lpcc_reader *reader_of(const probe_draft *draft)
{
    return *(lpcc_reader *const *)draft->owner;
}

static value_array joined(const probe_draft *draft, bool is_direction)
{
    const z_parts parts = parts_of(reader_of(draft), is_direction);
    value_array all = {0};
    for (int i = 0; i < 4; i++)
        values_append(draft->graph, &all, list_of(&parts.at[i]->values));
    return all;
}

static void push_slopes(const probe_draft *draft, value_array *slopes)
{
    value_array z = joined(draft, false);
    pull(draft->graph, (value_list){1, &draft->subject}, &(bl_value){bl_scalar(draft->graph, 1)},
         list_of(&z), slopes);
    values_free(&z);
}

/* The conditions, then the gradient of the subject, and apart its value. */
static void build_values(probe_draft *draft)
{
    push_conditions(draft->model, &reader_of(draft)->upper, draft->parts);
    push_slopes(draft, draft->parts);
    values_push(draft->graph, &draft->parts[1], draft->subject);
}

static void build_product(probe_draft *draft)
{
    value_array z = joined(draft, false);
    value_array v = joined(draft, true);
    value_array rows = {0};
    push_conditions(draft->model, &reader_of(draft)->upper, &rows);
    push_slopes(draft, &rows);
    if (graph_usable(draft->graph))
        graph_pushforward(draft->graph, list_of(&rows), list_of(&z), v.at, draft->parts);
    for (int32_t i = 0; i < draft->parts->count; i++)
        draft->parts->at[i] = or_zeros(draft->graph, draft->parts->at[i], rows.at[i]);
    values_free(&z);
    values_free(&v);
    values_free(&rows);
}

static bl_status multiply(void *context, const double *v, double *product)
{
    lpcc_reader *self = context;
    store_z(parts_of(self, true), v);
    return PROBE_FOR(&self, self->model, build_product, self->quadratic, product);
}

static void build_upper(probe_draft *draft)
{
    values_push(draft->graph, &draft->parts[0], draft->subject);
    push_slopes(draft, &draft->parts[1]);
}

static bl_status evaluate_upper(void *context, const double *z, double *value, double *gradient)
{
    lpcc_reader *self = context;
    store_z(parts_of(self, false), z);
    return PROBE_FOR(&self, self->model, build_upper, self->upper.objective, value, gradient);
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
    made->columns[made->column_count] =
        (lpcc_column){kind, low, high, .place = NOWHERE, .estimate = NOWHERE};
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
    for (int32_t at = entries_seek(all, 0, value);
         all->at && at < all->count && all->at[at].column == value; at++) {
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
    if (-sign * self->constants[value] > NO_BOUND)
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
        if (!set->is_equality[i] && self->constants[self->y_size + i] > NO_BOUND)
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
    for (int i = 0; i < self->first_slope - self->first_upper; i++) {
        const bool is_equality = i < of->upper_set.size && of->upper_set.is_equality[i];
        if (!is_equality && self->constants[self->first_upper + i] > NO_BOUND)
            continue;
        lpcc_row *row = &made->rows[add_row(self, self->first_upper + i, 1, NOWHERE)];
        *row = (lpcc_row){row->low, is_equality ? row->high : INFINITY,
                          i < of->upper_set.size ? i : NOWHERE, .is_upper = true};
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
        const int in_follower = i - self->x_size - self->y_size;
        const column_kind kind = i < self->x_size                            ? LEADER
                                 : in_follower < 0                           ? FOLLOWER
                                 : in_follower < self->model->lower_set.size ? MULTIPLIER
                                                                             : SLACK;
        lpcc_column *added = &made->columns[add_column(made, kind, -INFINITY, INFINITY)];
        added->place = i;
        if (kind != LEADER)
            continue;
        added->is_whole = own.is_whole[i] != 0;
        added->low = added->is_whole ? ceil(low[i] - made->rounding) : low[i];
        added->high = added->is_whole ? floor(high[i] + made->rounding) : high[i];
        if (added->low > added->high)
            return fail(made->failure, BL_INFEASIBLE,
                        "element %d of x is an integer, but none lies in [%g, %g]", i, low[i],
                        high[i]);
    }
    return BL_OK;
}

static bl_status take_numbers(lpcc_reader *reader, reading *self, sparse_matrix *jacobian)
{
    model *of = self->model;
    const linear_map map = {self->count, self->z_size, multiply, reader, of->failure};
    store_z(parts_of(reader, false), self->constants);
    TRY(PROBE_FOR(&reader, of, build_values, reader->quadratic, self->constants,
                  &reader->constant));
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

/* Which kinks are convex depends on the data, so with any, the probes are built anew. */
static bl_status prepare(lpcc_reader *self, model *of, lpcc_form *form)
{
    upper_form upper = {0};
    const bl_status status = upper_form_build(&upper, of);
    if (status < 0 || (self->model && upper.heights.size + self->upper.heights.size == 0)) {
        upper_form_free(&upper);
        return status < 0 ? status : find_form(of, &self->upper, form);
    }
    if (self->model)
        forget_probes(of);
    reader_free(self);
    *self = (lpcc_reader){of, .upper = upper};
    for (int i = 0; i < 4; i++) {
        variables *direction = parts_of(self, true).at[i];
        direction->changes = &of->changes[PHASE_DIRECTION];
        if (direction != &of->direction)
            variables_like(direction, of->graph, list_of(&parts_of(self, false).at[i]->values),
                           ROLE_DIRECTION, "direction");
    }
    return find_form(of, &self->upper, form);
}

static bl_status make_room(lpcc_reader *self, model *of, reading *all)
{
    const int64_t conditions = of->lower_set.size + 2 * of->y.size;
    lpcc_form form;
    TRY(prepare(self, of, &form));
    self->quadratic = form.is_upper_quadratic ? self->upper.objective : bl_scalar(of->graph, 0);
    all->first_bound = all->y_size + (int)of->lower_set.size;
    all->z_size = all->x_size + all->first_bound + (int)self->upper.heights.size;
    all->first_slope = all->first_upper = all->first_bound + 2 * all->y_size;
    for (int32_t i = 0; i < self->upper.slacks.count; i++)
        all->first_slope += (int)bl_size(of->graph, self->upper.slacks.at[i]);
    all->count = all->first_slope + all->z_size;
    TRY(lpcc_init(all->made, all->z_size + 2 * conditions, all->first_slope + of->x.values.count,
                  conditions, of->failure));
    all->made->rounding = of->graph->real == BL_F64 ? 1e-10 : 10 * FLT_EPSILON;
    if (!form.is_upper_quadratic)
        all->made->curved =
            (curved_objective){evaluate_upper, self, form.is_upper_convex, 3 * probe_work(of)};
    all->constants = allocate_zeroed(all->count, sizeof(double));
    return all->constants && graph_usable(of->graph) ? BL_OK : fail_memory(of->failure);
}

bl_status read_lpcc(lpcc_reader *self, model *of, const double *low, const double *high, lpcc *made)
{
    reading all = {of, made, (int)of->x.size, .y_size = (int)of->y.size};
    sparse_matrix jacobian = {0};
    bl_status status = make_room(self, of, &all);
    status = status < 0 ? status : take_numbers(self, &all, &jacobian);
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
