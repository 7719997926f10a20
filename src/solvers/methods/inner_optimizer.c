/* The step on the lower level, which every method builds on: an inner optimiser, then the prox. */
#include "solvers/methods/method.h"
#include "solvers/problem/prox.h"

#include <bilevel/bilevel.h>

void carry(inner_step *at, bl_value state, bl_value start, bl_value next)
{
    values_push(at->graph, &at->loop->state, state);
    values_push(at->graph, &at->loop->start, start);
    values_push(at->graph, &at->loop->next, next);
}

/* A new state that starts at 0 and takes `term` in each step. Returns its next value. */
static bl_value decaying_sum(inner_step *at, double decay, bl_value term)
{
    const node *like = graph_require(at->graph, term, "step");
    if (!like)
        return BL_NONE;
    bl_value sum = graph_add_input(at->graph, ROLE_STATE, "moment", &like->shape, 0);
    bl_value next = bl_add(at->graph, bl_scale(at->graph, decay, sum), term);
    carry(at, sum, bl_full(at->graph, like->shape.rank, like->shape.dim, 0), next);
    return next;
}

/* The same, as a mean of the terms so far. */
static bl_value decaying_mean(inner_step *at, double decay, bl_value term)
{
    bl_graph *graph = at->graph;
    if (decay == 0)
        return term;
    bl_value faded = bl_pow(graph, bl_scalar(graph, decay), bl_step_number(graph));
    bl_value factor =
        bl_div(graph, bl_scalar(graph, 1 - decay), bl_sub(graph, bl_scalar(graph, 1), faded));
    return bl_mul(graph, factor, decaying_sum(at, decay, term));
}

static bl_value adam_direction(inner_step *at, bl_value gradient)
{
    bl_graph *graph = at->graph;
    bl_value mean = decaying_mean(at, at->model->options->momentum, gradient);
    bl_value spread =
        bl_sqrt(graph, decaying_mean(at, ADAM_SQUARE_DECAY, bl_square(graph, gradient)));
    return bl_div(graph, mean, bl_add(graph, spread, bl_scalar(graph, ADAM_EPSILON)));
}

bl_value inner_direction(inner_step *at, inner_id inner, bl_value gradient)
{
    const double momentum = at->model->options->momentum;
    switch (inner) {
    case INNER_MOMENTUM:
        return decaying_sum(at, momentum, gradient);
    case INNER_NESTEROV:
        return bl_add(at->graph, gradient,
                      bl_scale(at->graph, momentum, decaying_sum(at, momentum, gradient)));
    case INNER_ADAM:
        return adam_direction(at, gradient);
    case INNER_AUTO:
    case INNER_GD:
        break;
    }
    return gradient;
}

/* prox(y - step direction(gradient)), or the user's own step */
bl_value lower_update_by(inner_step *at, bl_value y, bl_value step, bl_value gradient)
{
    bl_graph *graph = at->graph;
    bl_value own = declaration_of(graph, y).next;
    if (own != BL_NONE)
        return own;
    bl_value move =
        bl_mul(graph, step, inner_direction(at, (inner_id)at->model->options->inner, gradient));
    return proximal_map(graph, y, bl_sub(graph, y, move), step);
}

bl_value lower_update(inner_step *at, bl_value y)
{
    bool is_own = declaration_of(at->graph, y).next != BL_NONE; /* then f needs no derivative */
    bl_value gradient = is_own ? BL_NONE : bl_gradient(at->graph, at->f, y);
    return lower_update_by(at, y, at->schedule[BL_LOWER_STEP], gradient);
}
