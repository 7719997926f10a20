/* Turns the facts of the objectives and constraints into those of the problem. */
#include "core/memory.h"
#include "core/number.h"
#include "core/vectors.h"
#include "graph/scan.h"
#include "solvers/problem/probe.h"

#include <bilevel/ops.h>

#include <inttypes.h>
#include <stdlib.h>

void recognition_free(recognition *known)
{
    structure_free(&known->facts);
    values_free(&known->weights);
    free(known->ends);
    split_free(&known->blocks[BL_UPPER_LEVEL]);
    split_free(&known->blocks[BL_LOWER_LEVEL]);
}

static bl_status read_facts(model *of, unsigned roles, const known_ranges *known)
{
    value_array roots = {0};
    values_append(of->graph, &roots, (value_list){2, (bl_value[]){of->bare_total, of->bare_upper}});
    values_append(of->graph, &roots, list_of(&of->lower_set.slacks));
    values_append(of->graph, &roots, list_of(&of->upper_set.slacks));
    const bl_status status = graph_usable(of->graph)
                                 ? structure_read(&of->known.facts, of->graph, list_of(&roots),
                                                  roles, known, of->failure)
                                 : fail_memory(of->failure);
    values_free(&roots);
    bl_graph_clear_error(of->graph);
    return status;
}

static bool is_convex_set(const model *of, const constraint_set *set)
{
    bool is_convex = true;
    for (int64_t i = 0, element = 0; i < set->slacks.count;
         element += bl_size(of->graph, set->slacks.at[i++])) {
        const facts slack = facts_of(&of->known.facts, set->slacks.at[i]);
        is_convex &= set->is_equality[element] ? slack.degree <= AFFINE : slack.is_concave;
    }
    return is_convex;
}

static bl_status read_follower(model *of, const known_ranges *known, follower_kind *kind)
{
    const structure *found = &of->known.facts;
    TRY(read_facts(of, ROLE_LOWER, known));
    const facts total = facts_of(found, of->bare_total);
    const facts f = facts_of(found, of->bare_lower);
    *kind =
        (follower_kind){total.degree, is_convex_set(of, &of->lower_set), .has_kink = !f.is_smooth};
    for (int32_t i = 0; i < of->lower_set.slacks.count; i++)
        kind->has_kink |= !facts_of(found, of->lower_set.slacks.at[i]).is_smooth;
    kind->is_convex = total.is_convex && kind->has_convex_set;
    kind->is_strict = kind->is_convex && found->all && total.strict == found->all;
    return BL_OK;
}

bl_status recognise(model *of)
{
    recognition *known = &of->known;
    if (known->is_made)
        return BL_OK;
    TRY(read_follower(of, NULL, &known->follower));
    TRY(read_facts(of, ROLE_UPPER | ROLE_LOWER, NULL));
    const facts upper = facts_of(&known->facts, of->bare_upper);
    /* The responses of a quadratic follower under linear equalities are an affine set. */
    bool has_only_equalities = of->is_smooth && is_convex_set(of, &of->lower_set);
    for (int64_t i = 0; i < of->lower_set.size; i++)
        has_only_equalities &= of->lower_set.is_equality[i];
    known->is_convex_program = has_only_equalities && !of->has_prices && !of->has_wholes &&
                               upper.is_convex &&
                               facts_of(&known->facts, of->bare_total).degree <= QUADRATIC &&
                               is_convex_set(of, &of->upper_set);
    known->least_upper = upper.low;
    known->is_made = true;
    return BL_OK;
}

static bl_status list_weights(model *of)
{
    bl_graph *graph = of->graph;
    recognition *known = &of->known;
    if (known->ends)
        return BL_OK;
    bool *is_used = allocate_zeroed(2 * (int64_t)graph->node_count, sizeof *is_used);
    if (!is_used)
        return fail_memory(of->failure);
    bool *is_weight = is_used + graph->node_count;
    graph_mark(graph, list_of(&of->lower_set.slacks), NULL, is_used);
    graph_mark(graph, (value_list){1, &of->bare_total}, NULL, is_weight);
    for (node_id id = 0; id < graph->node_count; id++) {
        const node *at = node_at(graph, id);
        const bool is_product = !at->op->is_elementwise
                                    ? !at->op->only_adds
                                    : at->op->function == MAP_MUL || at->op->function == MAP_DIV;
        const bool counts = (is_used[id] || is_weight[id]) && at->roles & ROLE_LOWER;
        is_weight[id] = false;
        for (int i = 0; counts && is_product && i < at->arity; i++)
            is_weight[at->operand[i]] = true;
    }
    for (node_id id = 0; id < graph->node_count; id++)
        if (is_weight[id] &&
            (node_at(graph, id)->roles & (ROLE_UPPER | ROLE_LOWER)) == ROLE_UPPER &&
            !node_at(graph, id)->is_sparse && node_at(graph, id)->op != &op_tuple)
            values_push(graph, &known->weights, value_of(graph, id));
    free(is_used);
    known->ends = graph_usable(graph)
                      ? allocate_zeroed(2 * (int64_t)known->weights.count, sizeof(double))
                      : NULL;
    bl_graph_clear_error(graph);
    if (!known->ends)
        values_free(&known->weights);
    return known->ends ? BL_OK : fail_memory(of->failure);
}

static void build_ranges(probe_draft *draft)
{
    const value_array *weights = &draft->model->known.weights;
    for (int32_t i = 0; i < weights->count; i++) {
        const bl_value flat = bl_reshape(draft->graph, weights->at[i], 1, (int64_t[]){-1});
        values_push(draft->graph, draft->parts, bl_min_along(draft->graph, flat, 0));
        values_push(draft->graph, draft->parts, bl_max_along(draft->graph, flat, 0));
    }
}

static bl_status follower_at(model *of, bool is_at_x, follower_kind *kind)
{
    recognition *known = &of->known;
    TRY(recognise(of));
    *kind = known->follower;
    if (kind->is_strict)
        return BL_OK;
    TRY(list_weights(of));
    if (known->weights.count == 0)
        return BL_OK;
    vector_fill(2 * (int64_t)known->weights.count, known->ends, 1);
    if (is_at_x)
        TRY(PROBE(of, build_ranges, BL_NONE, known->ends));
    return read_follower(of, &(known_ranges){list_of(&known->weights), known->ends}, kind);
}

bl_status follower_at_x(model *of, follower_kind *kind)
{
    return follower_at(of, true, kind);
}

bl_status has_convex_kinks(model *of, bool *has)
{
    recognition *known = &of->known;
    follower_kind kind;
    TRY(follower_at_x(of, &kind));
    *has = kind.is_convex;
    if (*has)
        return BL_OK;
    known->facts.trusts_smooth = true;
    const bl_status status =
        read_follower(of, &(known_ranges){list_of(&known->weights), known->ends}, &kind);
    known->facts.trusts_smooth = false;
    *has = status == BL_OK && kind.is_convex;
    return status;
}

bl_status follower_at_positive_weights(model *of, follower_kind *kind)
{
    return follower_at(of, false, kind);
}

static const char *name_of(const follower_kind *kind)
{
    if (kind->degree <= AFFINE && kind->is_convex)
        return "linear";
    if (kind->degree == QUADRATIC)
        return kind->is_strict   ? "a strictly convex quadratic"
               : kind->is_convex ? "a convex quadratic"
                                 : "quadratic";
    return kind->is_strict   ? "strictly convex"
           : kind->is_convex ? "convex"
                             : "not known to be convex";
}

bl_status describe_problem(model *of, char *text, size_t size)
{
    const split *whole;
    const split *lower;
    char parts[64] = "";
    TRY(recognise(of));
    TRY(blocks_of(of, BL_UPPER_LEVEL, &whole));
    TRY(blocks_of(of, BL_LOWER_LEVEL, &lower));
    if (whole->count > 1 || lower->count > 1)
        format_into(parts, sizeof parts, ", and %s has %" PRId32 " independent blocks",
                    whole->count > 1 ? "the problem" : "it",
                    whole->count > 1 ? whole->count : lower->count);
    format_into(text, size, "The lower level is %s%s%s.%s", name_of(&of->known.follower),
                of->known.follower.has_kink ? ", with kinks" : "", parts,
                of->known.is_convex_program ? " The whole problem is convex." : "");
    return BL_OK;
}
