/* Pushes a direction forward through the start, the step and the objective. */
#include "tape/tangents.h"

#include "derive/pullback.h"

bl_status recurrence_with_tangents(recurrence *made, bl_graph *graph, const recurrence *loop,
                                   value_list directions)
{
    value_array inputs = {0};
    value_array along = {0};
    *made = (recurrence){.step_number = loop->step_number};
    for (int32_t i = 0; i < loop->state.count; i++)
        values_push(graph, &along,
                    graph_add_input(graph, ROLE_STATE, "tangent",
                                    &graph_find(graph, loop->state.at[i])->shape, 0));
    values_append(graph, &made->state, list_of(&loop->state));
    values_append(graph, &made->state, list_of(&along));
    values_append(graph, &made->start, list_of(&loop->start));
    values_append(graph, &made->next, list_of(&loop->next));
    values_append(graph, &made->reports, list_of(&loop->reports));
    values_append(graph, &inputs, list_of(&loop->state));
    values_append(graph, &inputs, list_of(&loop->parameters));
    values_append(graph, &along, directions);

    graph_pushforward(graph, list_of(&loop->start), list_of(&loop->parameters), directions.at,
                      &made->start);
    graph_pushforward(graph, list_of(&loop->next), list_of(&inputs), along.at, &made->next);
    graph_pushforward(graph, (value_list){1, &loop->objective}, list_of(&inputs), along.at,
                      &made->reports);
    values_free(&inputs);
    values_free(&along);
    return bl_graph_status(graph);
}
