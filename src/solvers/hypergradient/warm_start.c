/* Where a solve of the lower level starts, given the solutions at earlier x. */
#include "core/vectors.h"
#include "solvers/hypergradient/implicit.h"
#include "solvers/lower/search.h"

enum {
    CONTINUATION_STEPS = 4 /* each as long as all before it, and more */
};

static const double continuation_growth = 3;

/* Where the line through the last two accepted evaluations passes nearest to the model's x. */
static void predict(const implicit *of, const evaluation *made)
{
    const model *problem = of->phi.lower->model;
    const evaluation *from = &of->accepted;
    double along = 0;
    double square = 0;
    for (int64_t i = 0; i < problem->x.size; i++) {
        along += (problem->x.numbers[i] - from->x[i]) * (of->earlier.x[i] - from->x[i]);
        square += (of->earlier.x[i] - from->x[i]) * (of->earlier.x[i] - from->x[i]);
    }
    for (int64_t i = 0; i < problem->y.size; i++) {
        made->y[i] = from->y[i] + along / square * (of->earlier.y[i] - from->y[i]);
        made->adjoint[i] =
            from->adjoint[i] + along / square * (of->earlier.adjoint[i] - from->adjoint[i]);
    }
}

bl_status pick_start(implicit *of, double *y, double *v)
{
    lower_level *lower = of->solver.lower;
    const int64_t size = lower->space.size;
    TAKE_VECTORS(&lower->space, own, *start, *predicted_y, *predicted_v);
    const evaluation predicted = {of->earlier.head, .y = own.predicted_y,
                                  .adjoint = own.predicted_v};
    const evaluation *known[] = {NULL, &of->accepted, &of->latest, &predicted};
    const size_t count = is_tiny(lower) || of->tikhonov_weight > 0 ? 3 : 4;
    double least = NAN;
    /* A working set takes no more steps from the nearest than the race would. */
    if (working_set_suits(&of->solver.sparse) && of->accepted.head.tolerance > 0) {
        const variables *x = &lower->model->x;
        const bool is_nearer = of->latest.head.tolerance > 0 &&
                               vector_distance(x->size, x->numbers, of->latest.x) <
                                   vector_distance(x->size, x->numbers, of->accepted.x);
        vector_copy(size, y, (is_nearer ? &of->latest : &of->accepted)->y);
        vector_copy(size, v, of->accepted.adjoint);
        return BL_OK;
    }
    predict(of, &predicted);
    vector_copy(size, v, of->latest.adjoint);
    for (size_t i = 0; i < count; i++) {
        double value;
        if (!known[i])
            TRY(lower_start(lower->model, own.start));
        else if (known[i]->head.tolerance > 0)
            vector_copy(size, own.start, known[i]->y);
        else
            continue;
        clip_to_bounds(&of->solver.bounds, own.start);
        TRY(value_and_gradient(lower, lower->model->lower, own.start, &value, NULL));
        if (!isnan(least) && !(value <= least))
            continue;
        least = value;
        vector_copy(size, y, own.start);
        if (known[i])
            vector_copy(size, v, known[i]->adjoint);
    }
    return BL_OK;
}

/* Continuation: a long move of x would drop y into another basin. */
static bl_status follow_branch(implicit *of, double *y)
{
    lower_level *lower = of->solver.lower;
    model *problem = lower->model;
    bl_status status = BL_OK;
    TAKE_VECTORS(&lower->x_space, of_x, *goal, *between);
    TAKE_VECTORS(&lower->space, own, *move);
    vector_copy(problem->x.size, of_x.goal, problem->x.numbers);
    vector_copy(problem->y.size, y, of->accepted.y);
    for (int left = CONTINUATION_STEPS - 1; left > 0 && status == BL_OK; left--) {
        const double share = pow(continuation_growth, -left);
        for (int64_t i = 0; i < problem->x.size; i++)
            of_x.between[i] = of->accepted.x[i] + share * (of_x.goal[i] - of->accepted.x[i]);
        variables_store(&problem->x, of_x.between);
        status = respond_from(&of->solver, y, &(lower_ending){0});
        vector_move(problem->y.size, own.move, y, -1, of->accepted.y);
        vector_move(problem->y.size, y, of->accepted.y, continuation_growth, own.move);
    }
    variables_store(&problem->x, of_x.goal);
    return status == BL_INFEASIBLE ? BL_OK : status;
}

bl_status race_rivals(implicit *of, double *y, double *rival)
{
    TAKE_VECTORS(&of->solver.lower->space, own, *followed);
    TRY(follow_branch(of, own.followed));
    TRY(race_responses(&of->solver, y, own.followed));
    return race_responses(&of->solver, y, rival);
}
