/* A search over many independent blocks keeps the best of each, and so needs no more starts than
 * one block would. */
#include "core/reals.h"
#include "core/vectors.h"
#include "derive/pullback.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <bilevel/ops.h>

static const double apart_share = 0.01; /* of an element: responses so far apart are distinct */
static const double visible = 1e-6;     /* a share of F that decides a tie */

/* Bounds that use x tie elements together as constraints do. */
static void push_couplings(const model *of, bl_level level, value_array *rows)
{
    values_append(of->graph, rows, list_of(&of->lower_set.slacks));
    if (level == BL_LOWER_LEVEL)
        return;
    values_append(of->graph, rows, list_of(&of->upper_set.slacks));
    for (const bl_value *y = of->y.values.at; y < of->y.values.at + of->y.values.count; y++)
        values_push(of->graph, rows, within_bounds(of->graph, *y, *y));
}

/* A prox or a set of the user's own may couple anything, and so may a multiplier, or another
 * process's data. */
static bool hides_couplings(const model *of, bl_level level)
{
    bool does = (of->has_prices && level == BL_UPPER_LEVEL) || of->has_own_prox ||
                of->graph->processes.count > 1;
    for (int32_t i = 0; level == BL_UPPER_LEVEL && i < of->graph->input_count; i++)
        does |= of->graph->inputs[i].set.kind != SET_NONE;
    return does;
}

static bl_status find_blocks(model *of, bl_level level, split *made)
{
    const bl_value sums[] = {of->bare_total, of->bare_upper, of->graph->problem.upper};
    const bool is_whole = level == BL_UPPER_LEVEL;
    value_array rows = {0};
    made->count = 1;
    if (hides_couplings(of, level))
        return BL_OK;
    push_couplings(of, level, &rows);
    const bl_status status =
        graph_usable(of->graph)
            ? structure_split(of->graph, (value_list){is_whole ? 3 : 1, sums}, list_of(&rows),
                              ROLE_LOWER | (is_whole ? ROLE_UPPER : 0), made, of->failure)
            : fail_memory(of->failure);
    values_free(&rows);
    bl_graph_clear_error(of->graph);
    if (status < 0)
        split_free(made);
    return status;
}

bl_status blocks_of(model *of, bl_level level, const split **blocks)
{
    *blocks = &of->known.blocks[level];
    return (*blocks)->count ? BL_OK : find_blocks(of, level, &of->known.blocks[level]);
}

/* The objective is linear in the terms, so its slope by each is that term's weight. */
static void build_terms(probe_draft *draft, bl_level level)
{
    bl_graph *graph = draft->graph;
    const value_list terms = list_of(&draft->model->known.blocks[level].terms);
    value_array weights = {0};
    graph_pullback(graph, (value_list){1, &draft->subject}, &(bl_value){bl_scalar(graph, 1)}, terms,
                   &weights);
    for (int32_t i = 0; i < weights.count; i++)
        values_push(graph, draft->parts,
                    or_zeros(graph,
                             weights.at[i] ? bl_mul(graph, weights.at[i], terms.at[i]) : BL_NONE,
                             terms.at[i]));
    values_free(&weights);
}

static void build_whole_terms(probe_draft *draft)
{
    build_terms(draft, BL_UPPER_LEVEL);
}

static void build_lower_terms(probe_draft *draft)
{
    build_terms(draft, BL_LOWER_LEVEL);
}

static void build_total(probe_draft *draft)
{
    values_push(draft->graph, draft->parts, draft->subject);
}

bl_status block_values(model *of, bl_level level, bl_value objective, double *values)
{
    const split *blocks;
    TRY(blocks_of(of, level, &blocks));
    if (blocks->count == 1)
        return PROBE(of, build_total, objective, values);
    TRY(PROBE(of, level == BL_UPPER_LEVEL ? build_whole_terms : build_lower_terms, objective,
              blocks->term_values));
    vector_fill(blocks->count, values, 0);
    for (int64_t i = 0; i < blocks->term_size; i++)
        if (blocks->of_term[i] >= 0)
            values[blocks->of_term[i]] += blocks->term_values[i];
    return BL_OK;
}

static void move_model(model *of, bl_level level, const double *point)
{
    if (level == BL_UPPER_LEVEL)
        variables_store(&of->x, point);
    variables_store(&of->y, point + (level == BL_UPPER_LEVEL ? of->x.size : 0));
}

/* Two points, and for each block their values and what becomes of it. */
typedef struct contest {
    model *of;
    bl_level level;
    const split *blocks;
    int64_t size;
    double *best, *rival;
    double *own, *other, *is_apart, *wins;
} contest;

static int32_t block_at(const contest *self, int64_t element)
{
    const int64_t skipped = self->level == BL_LOWER_LEVEL ? self->of->x.size : 0;
    return self->blocks->count > 1 ? self->blocks->of_element[skipped + element] : 0;
}

/* Those that win, or else only one. */
static void swap_blocks(const contest *self, int32_t only)
{
    for (int64_t i = 0; i < self->size; i++)
        if (only < 0 ? self->wins[block_at(self, i)] != 0 : block_at(self, i) == only) {
            const double kept = self->best[i];
            self->best[i] = self->rival[i];
            self->rival[i] = kept;
        }
}

static bl_status break_tie(const contest *self, int32_t block, bool *has_gained)
{
    double upper[2];
    for (int side = 0; side < 2; side++) {
        if (side)
            swap_blocks(self, block);
        move_model(self->of, self->level, self->best);
        TRY(PROBE(self->of, build_total, self->of->bare_upper, &upper[side]));
    }
    const bool is_better = upper[1] < upper[0] - visible * fabs(upper[0]);
    if (!is_better)
        swap_blocks(self, block);
    *has_gained |= is_better;
    return BL_OK;
}

bl_status take_better_blocks(model *of, bl_level level, double margin, double *best, double *rival,
                             bool *has_gained)
{
    const bool is_whole = level == BL_UPPER_LEVEL;
    const double rounding = 8 * dtype_epsilon(of->graph->real);
    TAKE_VECTORS(&of->space, by_block, *own, *other, *is_apart, *wins);
    contest self = {of,
                    level,
                    .size = of->y.size + (is_whole ? of->x.size : 0),
                    best,
                    rival,
                    by_block.own,
                    by_block.other,
                    by_block.is_apart,
                    by_block.wins};
    TRY(blocks_of(of, level, &self.blocks));
    for (int side = 0; side < 2; side++) {
        move_model(of, level, side ? rival : best);
        TRY(block_values(of, level, is_whole ? of->bare_upper : of->bare_total,
                         side ? self.other : self.own));
    }
    vector_fill(self.blocks->count, self.is_apart, 0);
    const double floor = apart_share * fmax(vector_largest(self.size, best), apart_share);
    for (int64_t i = 0; !is_whole && of->is_optimistic && i < self.size; i++)
        self.is_apart[block_at(&self, i)] += fabs(best[i] - rival[i]) > floor;
    *has_gained = false;
    for (int32_t block = 0; block < self.blocks->count; block++) {
        const double gain = self.own[block] - self.other[block];
        const double noise = rounding * fabs(self.own[block]);
        self.wins[block] = gain > margin + noise;
        *has_gained |= gain > margin + noise;
        if (self.is_apart[block] > 0 && fabs(gain) <= noise + rounding * margin)
            TRY(break_tie(&self, block, has_gained));
    }
    swap_blocks(&self, -1);
    return BL_OK;
}
