/* Checkpoints for a scan. It equals a scan over segments whose step is a scan over one segment. The
 * outer one keeps only its states and the inner one its frames, so their derivative is the tape's
 * checkpointed replay. Rows past the last whole segment get a scan of their own. */
#include "tape/scan.h"

#include "derive/pullback.h"

#include <bilevel/autodiff.h>
#include <bilevel/scan.h>

typedef struct segmenter {
    bl_graph *graph;
    const node *scan;
    int32_t states, varying;
    value_array operands; /* with the states as they are now at its head */
    value_array sources;  /* the values of the body whose stacks have a cotangent */
} segmenter;

/* Appends the last states and the stacks, with rows as flat as those of a part. */
static void run_rows(const segmenter *self, value_list operands, int64_t steps, value_array *lasts,
                     value_array *stacks)
{
    bl_graph *graph = self->graph;
    const bl_value scan = scan_again(graph, self->scan, steps, TAPE_KEEP, operands);
    for (int32_t i = 0; i < self->states; i++)
        values_push(graph, lasts, scan_last(graph, scan, i));
    for (int32_t i = 0; i < self->sources.count; i++)
        values_push(graph, stacks,
                    bl_reshape(graph, scan_stack(graph, scan, self->sources.at[i]), 2,
                               (int64_t[]){steps, -1}));
}

/* Runs the rows from `begin` on, in so many segments. Appends the last states, then the stacks. */
static void run_segments(segmenter *self, int64_t begin, int64_t segments, int64_t length,
                         value_array *results)
{
    bl_graph *graph = self->graph;
    scan_draft outer = {segments, self->scan->attribute[SCAN_IS_BACKWARD],
                        .policy = TAPE_RECOMPUTE};
    value_array inner = {0};
    for (int32_t i = 0; i < self->operands.count && graph_usable(graph); i++) {
        bl_value operand = self->operands.at[i];
        if (i < self->states) {
            operand = bl_scan_state(graph, operand);
            values_push(graph, &outer.states, operand);
        } else if (i < self->varying) {
            shape segment = graph_find(graph, operand)->shape;
            segment.dim[0] = length;
            operand = bl_slice(graph, operand, 0, begin, begin + segments * length);
            operand = bl_scan_row(graph, bl_reshape(graph, operand, 2, (int64_t[]){segments, -1}));
            values_push(graph, &outer.rows, operand);
            operand = reshape_to(graph, operand, &segment);
        }
        values_push(graph, &inner, operand);
    }
    run_rows(self, list_of(&inner), length, &outer.next, &outer.outputs);
    values_free(&inner);
    scan_close(graph, &outer, results);
    for (int32_t i = 0; i < results->count && graph_usable(graph); i++)
        if (i < self->states)
            self->operands.at[i] = results->at[i];
        else
            results->at[i] =
                bl_reshape(graph, results->at[i], 2, (int64_t[]){segments * length, -1});
}

/* Appends what stands for each seeded part. */
static void run_in_segments(segmenter *self, value_list seeded, int64_t length, value_array *parts)
{
    bl_graph *graph = self->graph;
    const int64_t steps = self->scan->attribute[SCAN_STEPS];
    const int64_t rest = steps % length;
    const bool is_backward = self->scan->attribute[SCAN_IS_BACKWARD];
    value_array head = {0};
    value_array tail = {0};
    if (rest && is_backward)
        run_segments(self, steps - rest, 1, rest, &tail);
    run_segments(self, 0, steps / length, length, &head);
    if (rest && !is_backward)
        run_segments(self, steps - rest, 1, rest, &tail);
    for (int32_t i = 0, stack = self->states; i < seeded.count && graph_usable(graph); i += 2) {
        const int32_t *part = graph_find(graph, seeded.at[i])->attribute;
        values_push(graph, parts,
                    !part[PART_IS_STACK] ? self->operands.at[part[PART_SOURCE]]
                    : rest               ? bl_concat(graph, head.at[stack], tail.at[stack], 0)
                                         : head.at[stack]);
        stack += part[PART_IS_STACK];
    }
    values_free(&head);
    values_free(&tail);
}

bl_value pull_by_segments(bl_graph *graph, const node *scan, value_list seeded, int64_t length)
{
    const int32_t states = scan->attribute[SCAN_STATES];
    segmenter self = {graph, scan, states, .varying = states + scan->attribute[SCAN_SEQUENCES]};
    value_array targets = {0};
    value_array seeds = {0};
    value_array parts = {0};
    value_array pulled = {0};
    for (int32_t i = 0; i < operand_count(graph, scan); i++)
        values_push(graph, &targets, bl_watch(graph, value_of(graph, operand_at(graph, scan, i))));
    values_append(graph, &self.operands, list_of(&targets));
    for (int32_t i = 0; i < seeded.count; i += 2) {
        const int32_t *part = graph_find(graph, seeded.at[i])->attribute;
        values_push(graph, &seeds, seeded.at[i + 1]);
        if (part[PART_IS_STACK])
            values_push(graph, &self.sources, value_of(graph, part[PART_SOURCE]));
    }
    run_in_segments(&self, seeded, length, &parts);
    graph_pullback(graph, list_of(&parts), seeds.at, list_of(&targets), &pulled);
    for (int32_t i = 0; i < pulled.count && i < targets.count; i++)
        pulled.at[i] = or_zeros(graph, pulled.at[i], targets.at[i]);
    const bl_value cotangents = tuple_of(graph, list_of(&pulled));
    value_array *const owned[] = {&self.operands, &self.sources, &targets, &seeds, &parts, &pulled};
    for (size_t i = 0; i < sizeof owned / sizeof(value_array *); i++)
        values_free(owned[i]);
    return cotangents;
}
