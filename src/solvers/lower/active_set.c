/* The active set of bounds and of l1 and group kinks: projected Newton steps (Bertsekas, 1982) stay
 * within an orthant, as in OWL-QN (Andrew and Gao, 2007). */
#include "solvers/lower/active_set.h"

#include "core/vectors.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <inttypes.h>

static void build_y_bounds(probe_draft *draft)
{
    const value_list y = list_of(&draft->model->y.values);
    push_bounds(draft->graph, y, &draft->parts[0], &draft->parts[1]);
    for (int kind = 0; kind < PENALTY_COUNT; kind++)
        push_weights(draft->graph, y, (bl_penalty)kind, &draft->parts[2 + kind]);
}

/* What x brings about rules out that x. What the data alone does is a fault in the data. */
static bl_status check_variable(const y_bounds *bounds, const graph_input *y)
{
    const model *of = bounds->lower->model;
    for (int64_t i = 0, size = bl_size(of->graph, y->value); i < size; i++) {
        const double low = bounds->low[y->offset + i];
        const double high = bounds->high[y->offset + i];
        if (!(low <= high + 4 * bounds->lower->epsilon * fabs(low)))
            return fail(of->failure, BL_INFEASIBLE,
                        "the bounds of element %" PRId64
                        " of \"%.64s\" cross by %g: they are [%g, %g]",
                        i, y->name, low - high, low, high);
        for (int kind = 0; kind < PENALTY_COUNT; kind++) {
            const double weight = bounds->weights[kind][y->offset + i];
            if (weight >= 0)
                continue;
            const bool uses_x =
                graph_find(of->graph, y->nonsmooth.weight[kind])->roles & ROLE_UPPER;
            return fail(of->failure, uses_x ? BL_INFEASIBLE : BL_BAD_DATA,
                        "a penalty on \"%.64s\" has the negative weight %g%s", y->name, weight,
                        uses_x ? "; bound x, or learn the weight's logarithm" : "");
        }
    }
    return BL_OK;
}

bl_status y_bounds_read(y_bounds *bounds, lower_level *lower)
{
    model *of = lower->model;
    TAKE_VECTORS(&lower->space, own, *low, *high, *l1, *squares, *groups);
    *bounds = (y_bounds){lower, own.low, own.high, {own.l1, own.squares, own.groups}};
    TRY(PROBE(of, build_y_bounds, BL_NONE, own.low, own.high, own.l1, own.squares, own.groups));
    for (int32_t i = 0; !of->is_smooth && i < of->y.values.count; i++)
        TRY(check_variable(bounds, input_of(of->graph, graph_find(of->graph, of->y.values.at[i]))));
    return BL_OK;
}

double right_derivative(const y_bounds *bounds, const lower_iterate *at, int64_t i)
{
    return at->gradient[i] + (at->y[i] >= 0 ? 1 : -1) * bounds->weights[BL_L1][i];
}

double left_derivative(const y_bounds *bounds, const lower_iterate *at, int64_t i)
{
    return at->gradient[i] + (at->y[i] > 0 ? 1 : -1) * bounds->weights[BL_L1][i];
}

bool is_at_edge(const y_bounds *bounds, const double *y, int64_t i)
{
    return y[i] <= bounds->low[i] || y[i] >= bounds->high[i] ||
           (y[i] == 0 && bounds->weights[BL_L1][i] > 0);
}

/* Steps through the groups that have a weight. Start with one of zeros. */
typedef struct group_cursor {
    int32_t variable;
    int64_t first, length, end;
} group_cursor;

static bool next_group(const y_bounds *bounds, group_cursor *at)
{
    const model *of = bounds->lower->model;
    while (!of->is_smooth && (at->first += at->length) < of->y.size) {
        if (at->first == at->end) {
            const bl_value y = of->y.values.at[at->variable++];
            const int64_t size = bl_size(of->graph, y);
            const bool has_groups = declaration_of(of->graph, y).nonsmooth.weight[BL_GROUP_L2];
            at->end += size;
            at->length = has_groups ? bl_dim(of->graph, y, -1) : size;
        }
        if (bounds->weights[BL_GROUP_L2][at->first] > 0)
            return true;
    }
    return false;
}

bl_status evaluate_iterate(const y_bounds *bounds, bl_value objective, lower_iterate *at)
{
    TRY(value_and_gradient(bounds->lower, objective, at->y, &at->value, at->gradient));
    for (int64_t i = 0; i < bounds->lower->space.size; i++) {
        const double above = right_derivative(bounds, at, i);
        const double below = left_derivative(bounds, at, i);
        const bool rises = !(above >= 0) && at->y[i] < bounds->high[i];
        const bool falls = !(below <= 0) && at->y[i] > bounds->low[i];
        at->value += bounds->weights[BL_L1][i] * fabs(at->y[i]);
        at->residual[i] = rises ? above : falls ? below : 0;
        at->is_free[i] = rises || falls || !is_at_edge(bounds, at->y, i);
    }
    for (group_cursor row = {0}; next_group(bounds, &row);) {
        if (vector_largest(row.length, at->y + row.first) > 0)
            continue;
        const double pull = vector_norm(row.length, at->residual + row.first);
        vector_scale(row.length, at->residual + row.first,
                     fmax(0, 1 - bounds->weights[BL_GROUP_L2][row.first] / pull));
        vector_fill(row.length, at->is_free + row.first, 0);
    }
    return BL_OK;
}

bool is_blocked(const y_bounds *bounds, const lower_iterate *at, int64_t i, double move)
{
    return move * at->residual[i] > 0 && is_at_edge(bounds, at->y, i);
}

/* The bound or the kink that an element meets first. */
static double stop_of(const y_bounds *bounds, const double *y, int64_t i, double move)
{
    const bool meets_kink = bounds->weights[BL_L1][i] > 0 && y[i] * move < 0;
    if (move > 0)
        return meets_kink ? fmin(bounds->high[i], 0) : bounds->high[i];
    return meets_kink ? fmax(bounds->low[i], 0) : bounds->low[i];
}

double room_to_move(const y_bounds *bounds, const lower_iterate *at, int64_t i, double side)
{
    return is_blocked(bounds, at, i, side) ? 0 : stop_of(bounds, at->y, i, side) - at->y[i];
}

/* A group stops at 0 once it has gone as far as 0 lies. */
static double group_stop(const group_cursor *row, const double *y, const double *direction)
{
    const double inward = -vector_dot(row->length, y + row->first, direction + row->first);
    return inward > 0 ? vector_dot(row->length, y + row->first, y + row->first) / inward : INFINITY;
}

void move_on_face(const y_bounds *bounds, const lower_iterate *from, double distance,
                  const double *direction, double *y)
{
    for (int64_t i = 0; i < bounds->lower->space.size; i++) {
        const double stop = stop_of(bounds, from->y, i, direction[i]);
        const bool stops = direction[i] != 0 && distance >= (stop - from->y[i]) / direction[i];
        y[i] = stops ? stop : from->y[i] + distance * direction[i];
    }
    for (group_cursor row = {0}; next_group(bounds, &row);)
        if (distance >= group_stop(&row, from->y, direction))
            vector_fill(row.length, y + row.first, 0);
    clip_to_bounds(bounds, y);
}

double first_stop(const y_bounds *bounds, const lower_iterate *from, const double *direction)
{
    double first = INFINITY;
    for (int64_t i = 0; i < bounds->lower->space.size; i++)
        if (direction[i] != 0)
            first = fmin(first,
                         (stop_of(bounds, from->y, i, direction[i]) - from->y[i]) / direction[i]);
    for (group_cursor row = {0}; next_group(bounds, &row);)
        first = fmin(first, group_stop(&row, from->y, direction));
    return first;
}

void clip_to_bounds(const y_bounds *bounds, double *y)
{
    for (int64_t i = 0; i < bounds->lower->space.size; i++) {
        y[i] = y[i] < bounds->low[i] ? bounds->low[i] : y[i];
        y[i] = y[i] > bounds->high[i] ? bounds->high[i] : y[i];
    }
}
