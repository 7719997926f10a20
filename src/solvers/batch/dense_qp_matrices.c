/* Reads a quadratic programme's matrices from the graph, and keeps them while x leaves them alone.
 */
#include "solvers/batch/dense_qp.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "ops/ops.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <bilevel/ops.h>

#include <stdlib.h>

enum {
    MOST_ELEMENTS_AND_ROWS = 600 /* beyond which sparse factors win */
};

void lagrangian_slope(const dense_qp *self, value_array *slope)
{
    const model *of = self->model;
    bl_graph *graph = of->graph;
    value_array terms = {0};
    value_array seeds = {0};
    values_push(graph, &terms, of->bare_total);
    values_push(graph, &seeds, bl_scalar(graph, 1));
    values_append(graph, &terms, list_of(&self->rows));
    for (int32_t i = 0; i < self->rows.count; i++)
        values_push(graph, &seeds, bl_neg(graph, self->u.values.at[i]));
    pull(graph, list_of(&terms), seeds.at, list_of(&of->y.values), slope);
    values_free(&terms);
    values_free(&seeds);
}

/* H and J times the direction. */
static void build_products(probe_draft *draft)
{
    const dense_qp *self = draft->owner;
    const model *of = draft->model;
    bl_graph *graph = draft->graph;
    const value_list y = list_of(&of->y.values);
    value_array slope = {0};
    value_array spread = {0};
    gradients(graph, of->bare_total, &of->y, &slope);
    pull(graph, list_of(&slope), of->direction.values.at, y, &draft->parts[0]);
    pull(graph, list_of(&self->rows), self->w.values.at, y, &spread);
    pull(graph, list_of(&spread), of->direction.values.at, list_of(&self->w.values),
         &draft->parts[1]);
    values_free(&slope);
    values_free(&spread);
}

static bl_status find_what_shapes_it(dense_qp *self)
{
    const model *of = self->model;
    probe_draft draft = {.model = of, .graph = of->graph, .owner = self};
    build_products(&draft);
    values_append(of->graph, &draft.parts[0], list_of(&draft.parts[1]));
    bool *is_used =
        graph_usable(of->graph) ? allocate_zeroed(of->graph->node_count, sizeof *is_used) : NULL;
    if (is_used)
        graph_mark(of->graph, list_of(&draft.parts[0]), NULL, is_used);
    for (int32_t i = 0; is_used && i < self->input_count; i++)
        self->inputs[i].shapes_it = is_used[id_of(of->graph->inputs[i].value)];
    const bl_status status = is_used ? BL_OK : fail_memory(of->failure);
    values_free(&draft.parts[0]);
    values_free(&draft.parts[1]);
    free(is_used);
    return status;
}

static bl_status list_rows(dense_qp *self)
{
    const model *of = self->model;
    bl_graph *graph = of->graph;
    values_append(graph, &self->rows, list_of(&of->lower_set.slacks));
    for (int32_t i = 0; i < of->y.values.count; i++) {
        const graph_input y = declaration_of(graph, of->y.values.at[i]);
        if (y.low)
            values_push(graph, &self->rows, bl_sub(graph, y.value, y.low));
        if (y.high)
            values_push(graph, &self->rows, bl_sub(graph, y.high, y.value));
    }
    return graph_usable(graph) ? BL_OK : fail_memory(of->failure);
}

static bl_status allocate(dense_qp *self)
{
    model *of = self->model;
    self->u.changes = &of->changes[PHASE_Y];
    self->w.changes = &of->changes[PHASE_DIRECTION];
    if (variables_like(&self->u, of->graph, list_of(&self->rows), ROLE_MULTIPLIER, "u") < 0 ||
        variables_like(&self->w, of->graph, list_of(&self->rows), ROLE_DIRECTION, "w") < 0)
        return fail_memory(of->failure);
    const int64_t n = self->size = (int)of->y.size;
    const int64_t m = self->row_count = (int)self->u.size;
    const struct {
        double **vector;
        int64_t size;
    } parts[] = {{&self->factorised_at, of->x.size},
                 {&self->jacobian, m * n},
                 {&self->moves, m * n},
                 {&self->dual_hessian, m * m},
                 {&self->hessian.numbers, factor_room(n)},
                 {&self->face.numbers, factor_room(m)},
                 {&self->primal.y, n},
                 {&self->primal.slope, n},
                 {&self->primal.step, n},
                 {&self->dual.u, m},
                 {&self->dual.slack, m},
                 {&self->dual.step, m},
                 {&self->dual.low, m},
                 {&self->dual.high, m},
                 {&self->dual.work, m}};
    int64_t total = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        total += parts[i].size;
    double *next = self->factorised_at = allocate_zeroed(total, sizeof *next);
    self->active = allocate_zeroed(n + 2 * m, sizeof(int));
    self->input_count = of->graph->borrowed_inputs;
    self->inputs = allocate_zeroed(self->input_count, sizeof *self->inputs);
    if (!next || !self->active || !self->inputs)
        return fail_memory(of->failure);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; next += parts[i++].size)
        *parts[i].vector = next;
    self->face.order = self->active + m;
    self->hessian.order = self->face.order + m;
    return find_what_shapes_it(self);
}

/* The bounds must not count, since it evaluates f outside them. */
static bl_status read_degrees(dense_qp *self)
{
    const model *of = self->model;
    structure found = {.ignores_bounds = true};
    value_array roots = {0};
    int64_t size = of->y.size;
    values_push(of->graph, &roots, of->bare_total);
    values_append(of->graph, &roots, list_of(&self->rows));
    const bl_status status =
        graph_usable(of->graph)
            ? structure_read(&found, of->graph, list_of(&roots), ROLE_LOWER, NULL, of->failure)
            : fail_memory(of->failure);
    self->is_quadratic = status == BL_OK && facts_of(&found, of->bare_total).degree == QUADRATIC;
    for (int32_t i = 0; self->is_quadratic && i < self->rows.count; i++) {
        self->is_quadratic = facts_of(&found, self->rows.at[i]).degree <= AFFINE;
        size += bl_size(of->graph, self->rows.at[i]);
    }
    self->is_quadratic &= size <= MOST_ELEMENTS_AND_ROWS;
    structure_free(&found);
    values_free(&roots);
    return status;
}

static bl_status factorise(dense_qp *self)
{
    model *of = self->model;
    const int64_t n = self->size;
    const int64_t m = self->row_count;
    double *unit = self->primal.step;
    vector_fill(n, unit, 0);
    variables_store(&of->y, unit);
    for (int64_t column = 0; column < n; column++) {
        unit[column] = 1;
        variables_store(&of->direction, unit);
        unit[column] = 0;
        TRY(PROBE_FOR(self, of, build_products, BL_NONE, self->hessian.numbers + column * n,
                      self->dual.work));
        for (int64_t row = 0; row < m; row++)
            self->jacobian[row * n + column] = self->dual.work[row];
    }
    self->hessian.size = self->size;
    factorise_scaled(&self->hessian, negligible(self));
    vector_copy(m * n, self->moves, self->jacobian);
    for (int64_t row = 0; row < m && self->hessian.rank == n; row++) {
        solve_scaled(&self->hessian, self->moves + row * n);
        for (int64_t other = 0; other <= row; other++)
            self->dual_hessian[row * m + other] = self->dual_hessian[other * m + row] =
                quick_dot(n, self->jacobian + other * n, self->moves + row * n);
        self->dual_hessian[row * (m + 1)] *= 1 + dual_shift(self);
    }
    vector_copy(of->x.size, self->factorised_at, of->x.numbers);
    for (int32_t i = 0; i < self->input_count; i++)
        self->inputs[i].elements = of->asked->graph->inputs[i].elements;
    self->is_factorised = true;
    return BL_OK;
}

static bool has_same_matrices(const dense_qp *self)
{
    const bl_graph *graph = self->model->asked->graph;
    const double *x = self->model->x.numbers;
    bool has = self->is_factorised;
    for (int32_t i = 0; has && i < self->input_count; i++) {
        const graph_input *input = &graph->inputs[i];
        if (self->inputs[i].shapes_it && input->role == ROLE_UPPER)
            has = memcmp(x + input->offset, self->factorised_at + input->offset,
                         (size_t)bl_size(graph, input->value) * sizeof *x) == 0;
        else if (self->inputs[i].shapes_it)
            has = input->elements == self->inputs[i].elements;
    }
    return has;
}

bl_status dense_qp_prepare(dense_qp *self, lower_level *lower, bool *suits)
{
    model *of = lower->model;
    *suits = false;
    if (of->has_own_prox || of->upper_set.size > 0 || of->y.size > MOST_ELEMENTS_AND_ROWS)
        return BL_OK;
    if (!self->model) {
        *self = (dense_qp){.model = of, .epsilon = lower->epsilon};
        TRY(list_rows(self));
    }
    if (!has_same_matrices(self)) {
        const uint64_t revision = of->asked->graph->data_revision + 1;
        self->is_factorised = false;
        TRY(self->data_revision == revision ? BL_OK : read_degrees(self));
        self->data_revision = revision;
        if (!self->is_quadratic)
            return BL_OK;
        TRY(self->factorised_at ? BL_OK : allocate(self));
        TRY(factorise(self));
    }
    *suits = self->hessian.rank == self->size;
    return BL_OK;
}

void dense_qp_free(dense_qp *self)
{
    values_free(&self->rows);
    variables_free(&self->u);
    variables_free(&self->w);
    free(self->factorised_at);
    free(self->active);
    free(self->inputs);
    *self = (dense_qp){0};
}
