/* A small fitting problem, and each iteration module declared on it. */
#include "support/modules.h"

fitting fitting_problem(uint64_t seed, int64_t rows)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_constant(g, DIMS(3), (const double[]){0.9, -1.1, 1.3}));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(4, 3), 0));
    bl_value residual = bl_sub(g, bl_matmul(g, random_data(g, 3 * seed + 1, DIMS(rows, 4)), y),
                               bl_mul(g, random_data(g, 3 * seed + 2, DIMS(rows, 3)), x));
    bl_value miss = bl_sub(g, y, random_data(g, 3 * seed + 3, DIMS(4, 3)));
    bl_value f = bl_scale(g, 4.5 / (double)rows, bl_dot(g, residual, residual));
    bl_set_objectives(g, bl_add(g, bl_dot(g, miss, miss), bl_scale(g, 0.1, bl_dot(g, x, x))), f);
    return (fitting){g, x, y, f};
}

static bl_value weight_from(const fitting *p, int64_t index)
{
    return bl_scale(p->graph, 0.2, bl_exp(p->graph, bl_at(p->graph, p->x, index)));
}

static void nothing(const fitting *p)
{
    (void)p;
}

static void lasso(const fitting *p)
{
    bl_add_penalty(p->graph, p->y, BL_L1, bl_scale(p->graph, 0.2, bl_exp(p->graph, p->x)));
}

static void elastic_net(const fitting *p)
{
    bl_add_penalty(p->graph, p->y, BL_L1, weight_from(p, 0));
    bl_add_penalty(p->graph, p->y, BL_SUMSQ, weight_from(p, 1));
}

static void sparse_groups(const fitting *p)
{
    bl_add_penalty(p->graph, p->y, BL_GROUP_L2, weight_from(p, 2));
    bl_add_penalty(p->graph, p->y, BL_L1, weight_from(p, 1));
    bl_add_penalty(p->graph, p->y, BL_SUMSQ, weight_from(p, 0));
}

static void moving_bounds(const fitting *p)
{
    bl_set_bounds(p->graph, p->y, bl_scalar(p->graph, -0.3), weight_from(p, 1));
}

/* For g(y) = weight * sum(max(y, 0)). */
static bl_value hinge_prox(bl_graph *g, bl_value point, bl_value step, void *weight)
{
    return bl_sub(g, point, bl_minimum(g, bl_relu(g, point), bl_mul(g, step, *(bl_value *)weight)));
}

static void own_prox(const fitting *p)
{
    static bl_value weight;
    weight = weight_from(p, 0);
    bl_value term = bl_mul(p->graph, weight, bl_sum(p->graph, bl_relu(p->graph, p->y)));
    bl_set_prox(p->graph, p->y, term, hinge_prox, &weight);
}

void learned_steps(const fitting *p)
{
    bl_graph *g = p->graph;
    bl_set_schedule(g, BL_LOWER_STEP, bl_scale(g, 0.2, bl_sigmoid(g, bl_at_step(g, p->x))));
    bl_set_schedule(g, BL_ALPHA, bl_div(g, weight_from(p, 0), bl_step_number(g)));
}

void own_momentum(const fitting *p)
{
    bl_graph *g = p->graph;
    bl_value velocity = bl_state(g, "velocity", bl_full(g, DIMS(4, 3), 0));
    bl_value next = bl_add(g, bl_scale(g, 0.5, velocity), bl_gradient(g, p->f, p->y));
    bl_set_step(g, velocity, next);
    bl_set_step(g, p->y, bl_sub(g, p->y, bl_scale(g, 0.1, next)));
}

const module modules[MODULE_COUNT] = {
    {lasso, ""},
    {elastic_net, ""},
    {sparse_groups, ""},
    {moving_bounds, ""},
    {own_prox, ""},
    {nothing, ""},
    {nothing, "inner=momentum"},
    {lasso, "inner=nesterov"},
    {nothing, "inner=adam"},
    {nothing, "lower-step=0.2/sqrt(k) upper-step=0.3*0.9^k"},
    {nothing, "alpha=0.5*0.9^(k-1) lower-weight=1"},
    {learned_steps, ""},
    {own_momentum, ""},
};
