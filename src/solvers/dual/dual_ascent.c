/* FISTA on the dual (Beck and Teboulle, 2009), with O'Donoghue and Candès's restart. The duality
 * gap bounds the error in y, and the last stretch of steps shows that in F. */
#include "solvers/dual/dual_ascent.h"

#include "core/memory.h"
#include "core/vectors.h"

#include <stdlib.h>

enum {
    FEWEST_ELEMENTS = 2000,      /* of y: below, an interior point is as quick, and exact */
    DEAR_FACTORS = 60000,        /* likewise: above, it is no way out */
    USUAL_STEPS_OF_ASCENT = 6000 /* which cost about what it does */
};

static const double gap_share = 40; /* of the error that F may have, as both are relative */
static const double stretch = 0.25; /* of the steps so far, until the next look */

void dual_free(dual_ascent *self)
{
    dual_form_free(&self->form);
    space_free(&self->space);
    variables *const owned[] = {&self->duals.at,      &self->duals.ahead, &self->adjoint.at,
                                &self->adjoint.ahead, &self->step,        &self->inertia};
    for (size_t i = 0; i < sizeof owned / sizeof(variables *); i++)
        variables_free(owned[i]);
    free(self->accepted);
    *self = (dual_ascent){0};
}

static bl_status add_inputs(dual_ascent *self)
{
    model *of = self->lower->model;
    const value_list parts = list_of(&self->form.parts);
    self->step.changes = &of->changes[PHASE_X];
    self->duals.at.changes = self->duals.ahead.changes = &of->changes[PHASE_Y];
    self->adjoint.at.changes = self->adjoint.ahead.changes = self->inertia.changes =
        &of->changes[PHASE_DIRECTION];
    variables_like(&self->duals.at, of->graph, parts, ROLE_STATE, "dual");
    variables_like(&self->duals.ahead, of->graph, parts, ROLE_STATE, "dual");
    variables_like(&self->adjoint.at, of->graph, parts, ROLE_DIRECTION, "adjoint");
    variables_like(&self->adjoint.ahead, of->graph, parts, ROLE_DIRECTION, "adjoint");
    variables_scalars(&self->step, of->graph, 1, "step");
    for (int k = 0; k < STEPS_IN_PROBE; k++)
        values_push(of->graph, &self->inertia.values,
                    graph_add_input(of->graph, ROLE_DIRECTION, "inertia", &(shape){0}, 0));
    variables_bind(&self->inertia, of->graph);
    self->space = (vector_space){self->duals.at.size, of->failure, NULL};
    self->accepted =
        graph_usable(of->graph) ? allocate_zeroed(4 * self->space.size, sizeof(double)) : NULL;
    if (!self->accepted)
        return fail_memory(of->failure);
    self->latest = self->accepted + 2 * self->space.size;
    return BL_OK;
}

bl_status dual_init(dual_ascent *self, lower_level *lower)
{
    model *of = lower->model;
    if (self->lower || of->y.size < FEWEST_ELEMENTS || of->lower_set.size > 0 || of->has_own_prox ||
        of->graph->processes.count > 1)
        return BL_OK;
    follower_kind kind;
    TRY(recognise(of));
    kind = of->known.follower;
    if (kind.has_kink)
        TRY(follower_at_positive_weights(of, &kind));
    self->lower = lower;
    if (kind.has_kink && kind.is_convex)
        TRY(dual_form_build(&self->form, of));
    if (!self->form.is_whole)
        return BL_OK;
    unsigned roles = 0;
    for (int32_t i = 0; i < self->form.parts.count; i++)
        roles |= graph_find(of->graph, self->form.parts.at[i])->roles;
    for (int32_t i = 0; i < self->form.diagonal.count; i++)
        roles |= graph_find(of->graph, self->form.diagonal.at[i])->roles;
    self->is_step_fixed = !(roles & ROLE_UPPER);
    return add_inputs(self);
}

void dual_transfer(dual_ascent *self, archive *stored)
{
    if (!self->latest)
        return;
    archive_numbers(stored, "out of reach", &self->out_of_reach, 1);
    if (archive_numbers(stored, "duals", self->accepted, 2 * self->space.size) &&
        stored->is_reading)
        vector_copy(2 * self->space.size, self->latest, self->accepted);
}

/* A resumed run finds it again, so that counts as no work. */
static bl_status find_step(dual_ascent *self)
{
    model *of = self->lower->model;
    const uint64_t revision = of->asked->graph->data_revision + 1;
    const double work = of->work;
    spectrum ends;
    if (self->is_step_fixed && self->step_revision == revision)
        return BL_OK;
    TRY(lanczos(&(linear_operator){&self->space, dual_hessian, .context = &self}, &(uint64_t){0},
                &ends));
    variables_store(&self->step, &(double){ends.highest > 0 ? 1 / ends.highest : 1});
    self->step_revision = revision;
    of->work = work;
    return BL_OK;
}

typedef struct ascent {
    dual_ascent *self;
    momentum *moving;
    int64_t steps, most_steps, since_restart;
} ascent;

static ascent set_out(dual_ascent *self, momentum *moving, const double *start)
{
    const double size = (double)self->lower->space.size;
    variables_store(&moving->at, start);
    variables_store(&moving->ahead, start);
    return (ascent){self, moving,
                    .most_steps =
                        (int64_t)(USUAL_STEPS_OF_ASCENT * fmax(sqrt(size / DEAR_FACTORS), 1))};
}

static bl_status go_on(ascent *run)
{
    const int64_t end =
        run->steps + larger((int64_t)(stretch * (double)run->steps), STEPS_IN_PROBE + 1);
    for (; run->steps < end; run->steps += STEPS_IN_PROBE) {
        double inertia[STEPS_IN_PROBE];
        double uphill;
        for (int k = 0; k < STEPS_IN_PROBE; k++, run->since_restart++)
            inertia[k] = (double)run->since_restart / (double)(run->since_restart + 3);
        variables_store(&run->self->inertia, inertia);
        TRY(dual_advance(run->self, run->moving, &uphill));
        if (uphill > 0) {
            run->since_restart = 0;
            variables_store(&run->moving->ahead, run->moving->at.numbers);
        }
    }
    return BL_OK;
}

static bl_status ascend(ascent *run, accuracy wanted, double *y, sensitivity *found,
                        bool *is_solved)
{
    lower_level *lower = run->self->lower;
    const int64_t size = lower->space.size;
    double gap_and_bulk[2];
    TAKE_VECTORS(&lower->space, own, *earlier);
    TRY(dual_response(run->self, y, gap_and_bulk));
    TRY(value_and_gradient(lower, lower->F, y, &found->upper, NULL));
    for (*is_solved = false;
         !*is_solved && run->steps < run->most_steps && isfinite(*gap_and_bulk);) {
        const double earlier_upper = found->upper;
        double spread = 0;
        double extent = 0;
        vector_copy(size, own.earlier, y);
        TRY(go_on(run));
        TRY(dual_response(run->self, y, gap_and_bulk));
        TRY(value_and_gradient(lower, lower->F, y, &found->upper, found->v));
        /* F may come back to a value by chance, but not each element's share in it. */
        for (int64_t i = 0; i < size; i++) {
            spread += pow(found->v[i] * (y[i] - own.earlier[i]), 2);
            extent += pow(found->v[i] * y[i], 2);
        }
        found->shortfall = fmax(fabs(found->upper - earlier_upper), sqrt(spread));
        found->rounding = 10 * lower->epsilon * (sqrt(extent) + fabs(found->upper));
        const double allowed = wanted.share * (fabs(found->upper) + wanted.scale) + found->rounding;
        *is_solved = !(found->shortfall > allowed) &&
                     gap_and_bulk[0] <= gap_share * wanted.share * gap_and_bulk[1];
    }
    return BL_OK;
}

/* At a minimum, an error in the hypergradient costs only its square. */
static bl_status derive(ascent *run, accuracy wanted, sensitivity *found, bool *is_solved)
{
    const int64_t size = run->self->lower->space.size;
    const double allowed = 8 * sqrt(wanted.share) * vector_norm(size, found->v);
    TAKE_VECTORS(&run->self->lower->space, own, *earlier);
    TRY(dual_derive(run->self, found->v, NULL));
    for (*is_solved = false; !*is_solved && run->steps < run->most_steps;) {
        vector_copy(size, own.earlier, found->v);
        TRY(go_on(run));
        TRY(dual_derive(run->self, found->v, NULL));
        *is_solved = !(vector_distance(size, own.earlier, found->v) > allowed);
    }
    return dual_derive(run->self, NULL, found->gradient);
}

bl_status dual_solve(dual_ascent *self, accuracy wanted, double *y, sensitivity *found,
                     bool *is_solved)
{
    const int64_t size = self->space.size;
    *is_solved = false;
    if (self->lower->space.size > DEAR_FACTORS)
        wanted.share = fmax(wanted.share, final_tolerance(self->lower));
    if (wanted.share <= self->out_of_reach)
        return BL_OK;
    TAKE_VECTORS(&self->space, own, *weights, *start);
    TRY(dual_prepare(self, own.weights, is_solved));
    if (!*is_solved)
        return BL_OK;
    TRY(find_step(self));
    for (int64_t i = 0; i < size; i++)
        own.start[i] = self->latest[i] * own.weights[i];
    ascent forward = set_out(self, &self->duals, own.start);
    ascent backward = set_out(self, &self->adjoint, self->latest + size);
    TRY(ascend(&forward, wanted, y, found, is_solved));
    if (*is_solved)
        TRY(derive(&backward, wanted, found, is_solved));
    self->iterations = forward.steps;
    if (!*is_solved) {
        self->out_of_reach = larger(forward.steps, backward.steps) < forward.most_steps
                                 ? self->out_of_reach
                                 : wanted.share;
        return BL_OK;
    }
    for (int64_t i = 0; i < size; i++) {
        self->latest[i] = own.weights[i] > 0 ? self->duals.at.numbers[i] / own.weights[i] : 0;
        self->latest[size + i] =
            isfinite(self->adjoint.at.numbers[i]) ? self->adjoint.at.numbers[i] : 0;
    }
    return BL_OK;
}
