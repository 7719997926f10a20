/* A single loop never solves its lower level, so another solver checks where it has got to. */
#include "solvers/second_opinion.h"

#include "core/vectors.h"
#include "solvers/problem/prox.h"

bl_status consult(bl_solver *solver, bl_solver **exact)
{
    const model *of = &solver->phi.model;
    bl_solver *other = *exact = bl_solver_create(solver->asked.graph);
    if (!other)
        return fail_memory(&solver->failure);
    other->asked.options.engine = of->options->engine;
    other->poll = solver->poll;
    other->asked.options.seed = of->options->seed;
    other->asked.options.iters = of->bulk > LARGE_BULK ? 2 : 30;
    other->asked.ignores_estimates = other->is_auto_given = true;
    for (const bl_value *y = of->y.values.at; y < of->y.values.at + of->y.values.count; y++)
        TRY(bl_solver_write_start(other, *y,
                                  solver->phi.last.y + declaration_of(of->graph, *y).offset,
                                  bl_size(of->graph, *y)));
    TRY(bl_solver_restore(other, BL_PART_X, solver->x, solver->size));
    return solver_learn(other, KNOWS_GRADIENT);
}

void compare_with(const bl_solver *solver, bl_solver *exact, diagnosis *found)
{
    const joint *loop = &solver->phi.loop;
    const double sign = sign_of(&solver->phi.model, BL_UPPER_LEVEL);
    const double own = solver->phi.last.upper;
    const double solved = exact->phi.last.upper;
    found->singleton = exact->diagnosis.singleton;
    found->rhg_biased = exact->diagnosis.rhg_biased;
    found->distance =
        vector_distance(solver->phi.model.y.size, solver->phi.last.y, exact->phi.last.y);
    found->solved_upper = sign * solved;
    const double best = bl_solver_solve(exact, NULL, NULL) >= 0 ? exact->phi.last.upper : solved;
    const double slack = (loop->has_batches ? 1e-2 : 1e-3) * fmax(fabs(own), fabs(best)) +
                         1e-6 * loop->pace.first_upper;
    const bool is_off = fabs(own - solved) > slack || solved - best > slack;
    say(is_off ? &found->warnings : &found->notes,
        "F is %.6g at %s's own y, and %.6g with the lower level solved. A few exact steps from "
        "this x reach %.6g.%s",
        sign * own, loop->name, sign * solved, sign * best,
        !is_off ? ""
        : found->singleton == 0 && !loop->rules->blends
            ? " The lower level has many solutions; use bamm or bda."
            : " Raise iters, or use bda.");
}
