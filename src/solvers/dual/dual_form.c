/* The dual of Chambolle (2004), read from the graph. */
#include "solvers/dual/dual_form.h"

#include "core/memory.h"
#include "ops/rewrite.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"
#include "solvers/problem/squares.h"

#include <float.h>
#include <stdlib.h>

void dual_form_free(dual_form *made)
{
    free(made->kinks);
    values_free(&made->parts);
    values_free(&made->slopes);
    values_free(&made->diagonal);
    values_free(&made->centre);
    *made = (dual_form){0};
}

static bool uses_y(const bl_graph *graph, bl_value value)
{
    return graph_usable(graph) && graph_find(graph, value)->roles & ROLE_LOWER;
}

/* The kinks as nodes, and what is left of each without its parts. */
typedef struct reader {
    dual_form *made;
    bl_graph *graph;
    structure facts;
    value_array nodes, rests;
} reader;

static void add_kink(reader *self, node_id id, kink_kind kind, bl_value part, bl_value rest)
{
    dual_form *made = self->made;
    bl_graph *graph = self->graph;
    kink *kinks = grow(made->kinks, &made->capacity, made->kink_count + 1, sizeof *kinks);
    if (!kinks) {
        fail_memory(&graph->failure);
        return;
    }
    made->kinks = kinks;
    kinks[made->kink_count++] = (kink){kind, made->parts.count, BL_NONE};
    values_push(graph, &made->parts, part);
    values_push(graph, &self->nodes, value_of(graph, id));
    values_push(graph, &self->rests,
                broadcast_to(graph, rest ? rest : bl_scalar(graph, 0), &node_at(graph, id)->shape));
}

/* max(a, b) is b + relu(a - b), and min(a, b) is b - relu(b - a). */
static void read_kink(reader *self, node_id id)
{
    bl_graph *graph = self->graph;
    const node at = *node_at(graph, id);
    const bl_value a = operand_of(graph, &at, 0);
    const bl_value b = at.arity > 1 ? operand_of(graph, &at, 1) : BL_NONE;
    if (is_function(&at, MAP_ABS) || is_function(&at, MAP_RELU)) {
        add_kink(self, id, is_function(&at, MAP_ABS) ? KINK_ABS : KINK_RELU, a, BL_NONE);
    } else if (is_function(&at, MAP_MAXIMUM) || is_function(&at, MAP_MINIMUM)) {
        add_kink(self, id, KINK_RELU,
                 is_function(&at, MAP_MAXIMUM) ? bl_sub(graph, a, b) : bl_sub(graph, b, a), b);
    } else if (at.op == &op_hypot) {
        add_kink(self, id, KINK_PAIR, a, BL_NONE);
        values_push(graph, &self->made->parts, b);
    } else if (is_function(&at, MAP_SQRT)) {
        const bl_value roots = roots_of_squares(graph, at.operand[0], NULL);
        if (roots)
            add_kink(self, id, KINK_ROWS, roots, BL_NONE);
    }
}

static bl_status read_kinks(reader *self)
{
    const model *of = self->made->model;
    const value_list total = {1, &of->bare_total};
    bool *is_used = allocate_zeroed(self->graph->node_count, sizeof *is_used);
    if (!is_used)
        return fail_memory(of->failure);
    graph_mark(self->graph, total, NULL, is_used);
    for (node_id id = 0; id < end_of(total) && graph_usable(self->graph); id++)
        if (is_used[id] && node_at(self->graph, id)->roles & ROLE_LOWER &&
            node_at(self->graph, id)->arity > 0)
            read_kink(self, id);
    free(is_used);
    return graph_usable(self->graph) ? BL_OK : fail_memory(of->failure);
}

/* The weight of a kink is the slope of f by it. */
static void read_weights(const reader *self, bl_value *weights)
{
    bl_graph *graph = self->graph;
    for (int32_t i = 0; i < self->made->kink_count; i++) {
        kink *one = &self->made->kinks[i];
        self->made->is_whole &= !uses_y(graph, weights[i]);
        if (is_function(graph_find(graph, self->nodes.at[i]), MAP_MINIMUM))
            weights[i] = bl_neg(graph, weights[i]);
        one->weight = one->kind == KINK_ROWS
                          ? as_rows(graph, weights[i], bl_size(graph, weights[i]))
                          : weights[i];
    }
}

static void read_quadratic(dual_form *made, bl_value rest)
{
    bl_graph *graph = made->model->graph;
    const value_list y = list_of(&made->model->y.values);
    value_array fills[2] = {{0}};
    for (int32_t i = 0; i < 2 * y.count; i++)
        values_push(
            graph, &fills[i % 2],
            broadcast_to(graph, bl_scalar(graph, i % 2), &graph_find(graph, y.at[i / 2])->shape));
    gradients(graph, rest, &made->model->y, &made->slopes);
    pull(graph, list_of(&made->slopes), fills[1].at, y, &made->diagonal);
    for (int32_t i = 0; i < y.count && graph_usable(graph); i++) {
        const bl_value slope = rewrite(graph, made->slopes.at[i], y, fills[0].at, NULL, NULL);
        made->is_whole &= !uses_y(graph, made->diagonal.at[i]);
        values_push(graph, &made->centre,
                    bl_div(graph, bl_neg(graph, slope), made->diagonal.at[i]));
    }
    values_free(&fills[0]);
    values_free(&fills[1]);
}

static bl_status read_form(reader *self)
{
    dual_form *made = self->made;
    model *of = made->model;
    bl_graph *graph = self->graph;
    TRY(read_kinks(self));
    if (made->kink_count == 0)
        return BL_OK;
    const bl_value rest =
        rewrite(graph, of->bare_total, list_of(&self->nodes), self->rests.at, NULL, NULL);
    values_push(graph, &made->parts, rest);
    if (!graph_usable(graph))
        return fail_memory(of->failure);
    TRY(structure_read(&self->facts, graph, list_of(&made->parts), ROLE_LOWER, NULL, of->failure));
    made->parts.count--;
    made->is_whole = facts_of(&self->facts, rest).degree == QUADRATIC;
    for (int32_t i = 0; i < made->parts.count; i++)
        made->is_whole &= facts_of(&self->facts, made->parts.at[i]).degree <= AFFINE;
    if (!made->is_whole)
        return BL_OK;
    value_array weights = {0};
    pull(graph, (value_list){1, &of->bare_total}, &(bl_value){bl_scalar(graph, 1)},
         list_of(&self->nodes), &weights);
    if (graph_usable(graph))
        read_weights(self, weights.at);
    values_free(&weights);
    read_quadratic(made, rest);
    return graph_usable(graph) ? BL_OK : fail_memory(of->failure);
}

bl_status dual_form_build(dual_form *made, model *of)
{
    reader self = {made, of->graph, .facts.ignores_bounds = true};
    made->model = of;
    const bl_status status = read_form(&self);
    bl_graph_clear_error(of->graph);
    structure_free(&self.facts);
    values_free(&self.nodes);
    values_free(&self.rests);
    made->is_whole &= status == BL_OK;
    return status;
}

void push_response(const dual_form *form, const bl_value *p, value_array *y)
{
    bl_graph *graph = form->model->graph;
    const value_list declared = list_of(&form->model->y.values);
    value_array forces = {0};
    pull(graph, list_of(&form->parts), p, declared, &forces);
    for (int32_t i = 0; i < declared.count && graph_usable(graph); i++) {
        const bl_value give = bl_div(graph, bl_scalar(graph, 1), form->diagonal.at[i]);
        const bl_value free_y =
            bl_sub(graph, form->centre.at[i], bl_mul(graph, give, forces.at[i]));
        values_push(graph, y, within_bounds(graph, declared.at[i], free_y));
    }
    values_free(&forces);
}

void push_parts(const dual_form *form, const value_array *y, value_array *parts)
{
    bl_graph *graph = form->model->graph;
    for (int32_t i = 0; i < form->parts.count && graph_usable(graph); i++)
        values_push(
            graph, parts,
            rewrite(graph, form->parts.at[i], list_of(&form->model->y.values), y->at, NULL, NULL));
}

static bl_value square_length(bl_graph *graph, kink one, const bl_value *parts)
{
    const bl_value first = bl_square(graph, parts[one.first_part]);
    return one.kind == KINK_PAIR ? bl_add(graph, first, bl_square(graph, parts[one.first_part + 1]))
                                 : as_column(graph, bl_sum_along(graph, first, 1));
}

void push_projection(const dual_form *form, const bl_value *p, value_array *nearest)
{
    bl_graph *graph = form->model->graph;
    for (const kink *one = form->kinks; one < form->kinks + form->kink_count; one++) {
        const bl_value own = p[one->first_part];
        if (one->kind <= KINK_RELU) {
            const bl_value low =
                one->kind == KINK_ABS ? bl_neg(graph, one->weight) : bl_scalar(graph, 0);
            values_push(graph, nearest,
                        bl_minimum(graph, bl_maximum(graph, own, low), one->weight));
            continue;
        }
        const bl_value least =
            bl_add(graph, bl_square(graph, one->weight),
                   bl_scalar(graph, graph->real == BL_F64 ? sqrt(DBL_MIN) : FLT_MIN / FLT_EPSILON));
        const bl_value share =
            bl_div(graph, one->weight,
                   bl_sqrt(graph, bl_maximum(graph, square_length(graph, *one, p), least)));
        for (int i = 0; i <= (one->kind == KINK_PAIR); i++)
            values_push(graph, nearest, bl_mul(graph, share, p[one->first_part + i]));
    }
}

bl_value total_of_kinks(const dual_form *form, const bl_value *parts)
{
    bl_graph *graph = form->model->graph;
    bl_value total = bl_scalar(graph, 0);
    for (const kink *one = form->kinks; one < form->kinks + form->kink_count; one++) {
        const bl_value value = one->kind == KINK_ABS ? bl_abs(graph, parts[one->first_part])
                               : one->kind == KINK_RELU
                                   ? bl_relu(graph, parts[one->first_part])
                                   : bl_sqrt(graph, square_length(graph, *one, parts));
        total = bl_add(graph, total, bl_dot(graph, one->weight, value));
    }
    return total;
}
