/* The probes of the epigraph form. */
#include "solvers/interior/cone_program.h"

#include "core/memory.h"
#include "derive/pullback.h"
#include "solvers/problem/probe.h"

#include <stdlib.h>

void cone_program_free(cone_program *made)
{
    epigraph_free(&made->form);
    variables_free(&made->duals);
    variables_free(&made->extra_direction);
    variables_free(&made->row_direction);
    matrix_free(&made->hessian);
    matrix_free(&made->jacobian);
    matrix_free(&made->dense_rows);
    ldl_free(&made->kkt);
    free(made->cones);
    *made = (cone_program){0};
}

static bl_status list_cones(cone_program *made)
{
    const model *of = made->model;
    const epigraph *form = &made->form;
    made->cones = allocate_zeroed(made->rows, sizeof(cone) + sizeof(bool));
    if (!made->cones)
        return fail_memory(of->failure);
    made->is_dense = (bool *)(made->cones + made->rows);
    made->first_bound = made->end_of_bounds = (int)of->lower_set.size;
    for (int32_t i = 0, row = 0; i < form->rows.count; i++) {
        const int end = row + (int)bl_size(of->graph, form->rows.at[i]);
        for (; form->widths[i] > 0 && row < end; row += form->widths[i])
            made->cones[made->cone_count++] = (cone){row, form->widths[i]};
        row = end;
        made->end_of_bounds =
            i < of->lower_set.slacks.count + form->bound_count ? end : made->end_of_bounds;
    }
    return BL_OK;
}

bl_status cone_program_init(cone_program *made, model *of)
{
    made->model = of;
    return epigraph_build(&made->form, of);
}

static bl_status add_inputs(cone_program *made)
{
    model *of = made->model;
    const value_list rows = list_of(&made->form.rows);
    made->duals.changes = &of->changes[PHASE_Y];
    made->extra_direction.changes = made->row_direction.changes = &of->changes[PHASE_DIRECTION];
    variables_like(&made->duals, of->graph, rows, ROLE_STATE, "dual");
    variables_like(&made->row_direction, of->graph, rows, ROLE_DIRECTION, "direction");
    variables_like(&made->extra_direction, of->graph, list_of(&made->form.extra.values),
                   ROLE_DIRECTION, "direction");
    if (!graph_usable(of->graph))
        return fail_memory(of->failure);
    if (of->y.size + made->form.extra.size + made->duals.size > MOST_MATRIX_ENTRIES)
        return fail(of->failure, BL_TOO_LARGE,
                    "the lower level has over %d variables and constraints", MOST_MATRIX_ENTRIES);
    made->size = (int)(of->y.size + made->form.extra.size);
    made->rows = (int)made->duals.size;
    return list_cones(made);
}

bl_status cone_program_minimise(cone_program *of, bl_value objective)
{
    bl_graph *graph = of->model->graph;
    structure found = {.ignores_bounds = true};
    value_array roots = {0};
    if (!of->cones)
        TRY(add_inputs(of));
    if (objective == of->objective)
        return BL_OK;
    ldl_free(&of->kkt);
    values_append(graph, &roots, list_of(&of->form.rows));
    values_push(graph, &roots, objective);
    const bl_status status = graph_usable(graph)
                                 ? structure_read(&found, graph, list_of(&roots),
                                                  ROLE_LOWER | ROLE_STATE, NULL, of->model->failure)
                                 : BL_NO_MEMORY;
    of->has_affine_rows = status == BL_OK;
    for (int32_t i = 0; of->has_affine_rows && i < of->form.rows.count; i++)
        of->has_affine_rows = facts_of(&found, roots.at[i]).degree <= AFFINE;
    of->is_quadratic = of->has_affine_rows && facts_of(&found, objective).degree <= QUADRATIC;
    of->objective = status == BL_OK ? objective : BL_NONE;
    structure_free(&found);
    values_free(&roots);
    return status < 0 ? fail_memory(of->model->failure) : BL_OK;
}

static value_array joined(bl_graph *graph, const variables *first, const variables *second)
{
    value_array both = {0};
    values_append(graph, &both, list_of(&first->values));
    values_append(graph, &both, list_of(&second->values));
    return both;
}

/* Appends the seeds, pulled back from some values to w. */
static void pull_to_w(const probe_draft *draft, value_list from, const bl_value *seeds,
                      value_array *outputs)
{
    const cone_program *of = draft->owner;
    value_array w = joined(draft->graph, &draft->model->y, &of->form.extra);
    pull(draft->graph, from, seeds, list_of(&w), outputs);
    values_free(&w);
}

/* By seeds and not as a sum, since the row of an infinite bound is infinite. */
static void push_gradient(const probe_draft *draft, value_array *outputs)
{
    const cone_program *of = draft->owner;
    bl_graph *graph = draft->graph;
    value_array from = {0};
    value_array seeds = {0};
    values_push(graph, &from, draft->subject);
    values_push(graph, &seeds, bl_scalar(graph, 1));
    values_append(graph, &from, list_of(&of->form.rows));
    for (int32_t i = 0; i < of->form.rows.count; i++)
        values_push(graph, &seeds, bl_neg(graph, of->duals.values.at[i]));
    pull_to_w(draft, list_of(&from), seeds.at, outputs);
    values_free(&from);
    values_free(&seeds);
}

static void build_meaning(probe_draft *draft)
{
    values_append(draft->graph, draft->parts,
                  list_of(&((const cone_program *)draft->owner)->form.meaning));
}

bl_status complete_point(cone_program *of, double *w)
{
    variables_store(&of->model->y, w);
    variables_clear(&of->form.extra);
    return of->form.extra.size
               ? PROBE_FOR(of, of->model, build_meaning, BL_NONE, w + of->model->y.size)
               : BL_OK;
}

static void build_values(probe_draft *draft)
{
    values_push(draft->graph, &draft->parts[0], draft->subject);
    values_append(draft->graph, &draft->parts[1],
                  list_of(&((const cone_program *)draft->owner)->form.rows));
    push_gradient(draft, &draft->parts[2]);
}

bl_status cone_program_at(cone_program *of, const double *w, const double *z, double *value,
                          double *rows, double *gradient)
{
    variables_store(&of->model->y, w);
    variables_store(&of->form.extra, w + of->model->y.size);
    variables_store(&of->duals, z);
    return PROBE_FOR(of, of->model, build_values, of->objective, value, rows, gradient);
}

static void store_direction(cone_program *of, const double *v)
{
    variables_store(&of->model->direction, v);
    variables_store(&of->extra_direction, v + of->model->y.size);
}

static void build_hessian(probe_draft *draft)
{
    const cone_program *of = draft->owner;
    value_array gradient = {0};
    value_array v = joined(draft->graph, &draft->model->direction, &of->extra_direction);
    push_gradient(draft, &gradient);
    pull_to_w(draft, list_of(&gradient), v.at, draft->parts);
    values_free(&gradient);
    values_free(&v);
}

bl_status hessian_product(void *conic, const double *v, double *product)
{
    cone_program *of = conic;
    store_direction(of, v);
    return PROBE_FOR(of, of->model, build_hessian, of->objective, product);
}

static void build_jacobian(probe_draft *draft)
{
    const cone_program *of = draft->owner;
    value_array w = joined(draft->graph, &draft->model->y, &of->form.extra);
    value_array v = joined(draft->graph, &draft->model->direction, &of->extra_direction);
    graph_pushforward(draft->graph, list_of(&of->form.rows), list_of(&w), v.at, draft->parts);
    values_free(&w);
    values_free(&v);
}

bl_status jacobian_product(void *conic, const double *v, double *product)
{
    cone_program *of = conic;
    store_direction(of, v);
    return PROBE_FOR(of, of->model, build_jacobian, BL_NONE, product);
}

static void build_transposed(probe_draft *draft)
{
    const cone_program *of = draft->owner;
    pull_to_w(draft, list_of(&of->form.rows), of->row_direction.values.at, draft->parts);
}

bl_status transposed_product(void *conic, const double *v, double *product)
{
    cone_program *of = conic;
    variables_store(&of->row_direction, v);
    return PROBE_FOR(of, of->model, build_transposed, BL_NONE, product);
}

/* That of v . (gradient of f - z . c) + q . c. */
static void build_through_conditions(probe_draft *draft)
{
    const cone_program *of = draft->owner;
    value_array from = {0};
    value_array seeds = joined(draft->graph, &draft->model->direction, &of->extra_direction);
    push_gradient(draft, &from);
    values_append(draft->graph, &from, list_of(&of->form.rows));
    values_append(draft->graph, &seeds, list_of(&of->row_direction.values));
    pull(draft->graph, list_of(&from), seeds.at, list_of(&draft->model->x.values), draft->parts);
    values_free(&from);
    values_free(&seeds);
}

static void build_direct(probe_draft *draft)
{
    gradients(draft->graph, draft->subject, &draft->model->x, draft->parts);
}

bl_status pull_to_upper(cone_program *of, bl_value upper, const double *solution, double *gradient)
{
    model *problem = of->model;
    TAKE_VECTORS(&problem->space, own, *through);
    store_direction(of, solution);
    variables_store(&of->row_direction, solution + of->size);
    TRY(PROBE_FOR(of, problem, build_through_conditions, of->objective, own.through));
    TRY(PROBE(problem, build_direct, upper, gradient));
    for (int64_t i = 0; i < problem->x.size; i++)
        gradient[i] -= own.through[i];
    return BL_OK;
}
