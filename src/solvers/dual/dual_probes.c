/* The compiled parts of dual ascent. T(p) is one projected step, and the adjoint q of its fixed
 * point is that of dF/dp + (dT/dp)' q, so the same momentum speeds up both. */
#include "core/random.h"
#include "core/vectors.h"
#include "derive/pullback.h"
#include "ops/rewrite.h"
#include "solvers/dual/dual_ascent.h"
#include "solvers/problem/probe.h"

#include <bilevel/ops.h>

static void build_preparation(probe_draft *draft)
{
    const dual_form *form = &((const dual_ascent *)draft->owner)->form;
    bl_graph *graph = draft->graph;
    for (const kink *one = form->kinks; one < form->kinks + form->kink_count; one++)
        for (int i = 0; i <= (one->kind == KINK_PAIR); i++)
            values_push(
                graph, &draft->parts[0],
                broadcast_with(graph, one->weight, form->parts.at[one->first_part], "dual"));
    values_append(graph, &draft->parts[1], list_of(&form->diagonal));
    pull(graph, list_of(&form->slopes), draft->model->direction.values.at,
         list_of(&draft->model->y.values), &draft->parts[2]);
}

bl_status dual_prepare(dual_ascent *self, double *weights, bool *is_diagonal)
{
    lower_level *lower = self->lower;
    uint64_t random = 0;
    TAKE_VECTORS(&lower->space, own, *v, *diagonal, *product);
    for (int64_t i = 0; i < lower->space.size; i++)
        own.v[i] = 2 + random_signed(&random);
    variables_store(&lower->model->direction, own.v);
    TRY(PROBE_FOR(self, lower->model, build_preparation, BL_NONE, weights, own.diagonal,
                  own.product));
    *is_diagonal = true;
    for (int64_t i = 0; i < lower->space.size; i++)
        *is_diagonal &= fabs(own.product[i] - own.diagonal[i] * own.v[i]) <
                        rounding_of(lower) * own.diagonal[i];
    for (int64_t i = 0; i < self->space.size; i++)
        *is_diagonal &= weights[i] >= 0 && isfinite(weights[i]);
    return BL_OK;
}

static void build_hessian(probe_draft *draft)
{
    const dual_ascent *self = draft->owner;
    const value_list parts = list_of(&self->form.parts);
    const value_list y = list_of(&draft->model->y.values);
    value_array moves = {0};
    pull(draft->graph, parts, self->adjoint.at.values.at, y, &moves);
    for (int32_t i = 0; i < moves.count; i++)
        moves.at[i] = bl_div(draft->graph, moves.at[i], self->form.diagonal.at[i]);
    if (graph_usable(draft->graph))
        graph_pushforward(draft->graph, parts, y, moves.at, draft->parts);
    for (int32_t i = 0; i < draft->parts->count; i++)
        draft->parts->at[i] = or_zeros(draft->graph, draft->parts->at[i], parts.at[i]);
    values_free(&moves);
}

bl_status dual_hessian(const void *at, const double *v, double *product)
{
    dual_ascent *self = *(dual_ascent *const *)at;
    variables_store(&self->adjoint.at, v);
    return PROBE_FOR(self, self->lower->model, build_hessian, BL_NONE, product);
}

/* Appends T(p), and the y on the way to it. */
static void push_step(const dual_ascent *self, const bl_value *p, value_array *y, value_array *next)
{
    bl_graph *graph = self->lower->model->graph;
    value_array moved = {0};
    push_response(&self->form, p, y);
    push_parts(&self->form, y, &moved);
    for (int32_t i = 0; i < moved.count; i++)
        moved.at[i] = bl_add(graph, p[i], bl_mul(graph, self->step.values.at[0], moved.at[i]));
    if (graph_usable(graph))
        push_projection(&self->form, moved.at, next);
    values_free(&moved);
}

static bl_value upper_at(const dual_ascent *self, const value_array *y)
{
    const model *of = self->lower->model;
    return graph_usable(of->graph)
               ? rewrite(of->graph, self->lower->F, list_of(&of->y.values), y->at, NULL, NULL)
               : BL_NONE;
}

/* T(p) and then F at the stored p; and the seeds for them, q and then 1. */
typedef struct linearised_step {
    value_array y, outputs, seeds;
} linearised_step;

static linearised_step linearise(const dual_ascent *self, const bl_value *q)
{
    bl_graph *graph = self->lower->model->graph;
    linearised_step made = {0};
    push_step(self, self->duals.at.values.at, &made.y, &made.outputs);
    values_push(graph, &made.outputs, upper_at(self, &made.y));
    values_append(graph, &made.seeds, (value_list){self->form.parts.count, q});
    values_push(graph, &made.seeds, bl_scalar(graph, 1));
    return made;
}

static void pull_through(const dual_ascent *self, const linearised_step *step, value_list to,
                         value_array *outputs)
{
    pull(self->lower->model->graph, list_of(&step->outputs), step->seeds.at, to, outputs);
}

static void free_step(linearised_step *step)
{
    values_free(&step->y);
    values_free(&step->outputs);
    values_free(&step->seeds);
}

static void push_next(const dual_ascent *self, const momentum *which, const bl_value *from,
                      value_array *next)
{
    linearised_step step = {0};
    if (which == &self->duals) {
        push_step(self, from, &step.y, next);
    } else {
        step = linearise(self, from);
        pull_through(self, &step, list_of(&self->duals.at.values), next);
    }
    free_step(&step);
}

static void unroll_steps(probe_draft *draft, const momentum *which)
{
    const dual_ascent *self = draft->owner;
    bl_graph *graph = draft->graph;
    value_array *at = &draft->parts[0];
    value_array *ahead = &draft->parts[1];
    value_array next = {0};
    bl_value uphill = bl_scalar(graph, 0);
    values_append(graph, at, list_of(&which->at.values));
    values_append(graph, ahead, list_of(&which->ahead.values));
    for (int k = 0; k < STEPS_IN_PROBE && graph_usable(graph); k++, next.count = 0) {
        push_next(self, which, ahead->at, &next);
        for (int32_t i = 0; i < next.count; i++) {
            const bl_value move = bl_sub(graph, next.at[i], at->at[i]);
            if (k == STEPS_IN_PROBE - 1)
                uphill = bl_add(graph, uphill,
                                bl_dot(graph, bl_sub(graph, ahead->at[i], next.at[i]), move));
            at->at[i] = next.at[i];
            ahead->at[i] =
                bl_add(graph, next.at[i], bl_mul(graph, self->inertia.values.at[k], move));
        }
    }
    values_push(graph, &draft->parts[2], uphill);
    values_free(&next);
}

static void build_dual_steps(probe_draft *draft)
{
    unroll_steps(draft, &((const dual_ascent *)draft->owner)->duals);
}

static void build_adjoint_steps(probe_draft *draft)
{
    unroll_steps(draft, &((const dual_ascent *)draft->owner)->adjoint);
}

bl_status dual_advance(dual_ascent *self, momentum *which, double *uphill)
{
    model *of = self->lower->model;
    TAKE_VECTORS(&self->space, own, *at, *ahead);
    TRY(PROBE_FOR(self, of, which == &self->duals ? build_dual_steps : build_adjoint_steps, BL_NONE,
                  own.at, own.ahead, uphill));
    variables_store(&which->at, own.at);
    variables_store(&which->ahead, own.ahead);
    of->work += (STEPS_IN_PROBE - 1) * probe_work(of);
    return BL_OK;
}

static void build_response(probe_draft *draft)
{
    const dual_ascent *self = draft->owner;
    bl_graph *graph = draft->graph;
    const bl_value *p = self->duals.at.values.at;
    value_array *y = &draft->parts[0];
    value_array parts = {0};
    push_response(&self->form, p, y);
    push_parts(&self->form, y, &parts);
    bl_value gap = graph_usable(graph) ? total_of_kinks(&self->form, parts.at) : BL_NONE;
    bl_value bulk = gap;
    for (int32_t i = 0; i < parts.count; i++)
        gap = bl_sub(graph, gap, bl_dot(graph, p[i], parts.at[i]));
    for (int32_t i = 0; i < y->count; i++) {
        const bl_value moved = bl_square(graph, bl_sub(graph, y->at[i], self->form.centre.at[i]));
        bulk = bl_add(graph, bulk,
                      bl_scale(graph, 0.5, bl_dot(graph, self->form.diagonal.at[i], moved)));
    }
    values_append(graph, &draft->parts[1], (value_list){2, (bl_value[]){gap, bulk}});
    values_free(&parts);
}

bl_status dual_response(dual_ascent *self, double *y, double *gap_and_bulk)
{
    return PROBE_FOR(self, self->lower->model, build_response, BL_NONE, y, gap_and_bulk);
}

static void build_derivative(probe_draft *draft, bool is_by_x)
{
    const dual_ascent *self = draft->owner;
    linearised_step step = linearise(self, self->adjoint.at.values.at);
    pull_through(self, &step, list_of(is_by_x ? &draft->model->x.values : &step.y), draft->parts);
    free_step(&step);
}

static void build_by_y(probe_draft *draft)
{
    build_derivative(draft, false);
}

static void build_by_x(probe_draft *draft)
{
    build_derivative(draft, true);
}

bl_status dual_derive(dual_ascent *self, double *v, double *gradient)
{
    return PROBE_FOR(self, self->lower->model, v ? build_by_y : build_by_x, BL_NONE,
                     v ? v : gradient);
}
