/* Turns the facts of the objectives and constraints into those of the problem. */
#include "core/number.h"
#include "solvers/problem/model.h"

#include <inttypes.h>

void recognition_free(recognition *known)
{
    structure_free(&known->facts);
    split_free(&known->blocks[BL_UPPER_LEVEL]);
    split_free(&known->blocks[BL_LOWER_LEVEL]);
}

static bl_status read_facts(model *of, unsigned roles, const double *x)
{
    value_array roots = {0};
    values_append(of->graph, &roots, (value_list){2, (bl_value[]){of->bare_total, of->bare_upper}});
    values_append(of->graph, &roots, list_of(&of->lower_set.slacks));
    values_append(of->graph, &roots, list_of(&of->upper_set.slacks));
    const bl_status status =
        graph_usable(of->graph)
            ? structure_read(&of->known.facts, of->graph, list_of(&roots), roles, x, of->failure)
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

static bl_status read_follower(model *of, const double *x, follower_kind *kind)
{
    const structure *found = &of->known.facts;
    TRY(read_facts(of, ROLE_LOWER, x));
    const facts total = facts_of(found, of->bare_total);
    const facts f = facts_of(found, of->bare_lower);
    *kind =
        (follower_kind){total.degree, is_convex_set(of, &of->lower_set), .has_kink = !f.is_smooth};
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
    known->is_convex_program = has_only_equalities && upper.is_convex &&
                               facts_of(&known->facts, of->bare_total).degree <= QUADRATIC &&
                               is_convex_set(of, &of->upper_set);
    known->least_upper = upper.low;
    known->is_made = true;
    return BL_OK;
}

bl_status follower_at_x(model *of, follower_kind *kind)
{
    TRY(recognise(of));
    *kind = of->known.follower;
    return kind->is_strict ? BL_OK : read_follower(of, of->x.numbers, kind);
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
                of->known.follower.has_kink ? ", with kinks in f" : "", parts,
                of->known.is_convex_program ? " The whole problem is convex." : "");
    return BL_OK;
}
