/* Gathers the facts of a run for its diagnosis, and adds what only the outer loop knows. */
#include "core/vectors.h"
#include "solvers/quest.h"
#include "solvers/second_opinion.h"

static void judge_outer_end(const bl_solver *solver, diagnosis *found)
{
    const conclusion *end = &solver->conclusion;
    const course *so_far = &solver->course;
    const double upper = solver->phi.last.upper;
    const double sign = sign_of(&solver->phi.model, BL_UPPER_LEVEL);
    const bool is_flat = solver->knows == KNOWS_GRADIENT &&
                         vector_norm(solver->size, solver->phi.last.gradient) == 0;
    const bool is_random = draws_batches(&solver->phi.model) || loads_tasks(&solver->phi.model);
    if (is_flat && (isnan(end->error) ? solver->iterations == 0 : end->is_level))
        say(&found->warnings,
            "The hypergradient is exactly 0 at the %s x, which may lie on a "
            "plateau or a maximum. Try another start.",
            solver->iterations ? "final" : "starting");
    if (end->is_in_doubt)
        say(&found->warnings, "x may not be the answer: %s%s.",
            end->doubt.status < 0 ? "F gets better toward an x where " : "", end->doubt.message);
    if (so_far->has_begun != 0 && !is_random &&
        upper > so_far->first_upper + 0.01 * fabs(so_far->first_upper) + 1e-9 &&
        !pick_optimizer(solver, takes_limit(solver))->searches &&
        !solver->phi.unroll.method->is_approximate)
        say(&found->warnings, "F has %s from %.6g at the start to %.6g. Lower lr.",
            sign > 0 ? "risen" : "fallen", sign * so_far->first_upper, sign * upper);
    if (!isnan(end->error))
        say(&found->notes, "F is estimated to be within %.2g of a local optimum.", end->error);
    if (has_kinks(&solver->phi.model) && !takes_limit(solver))
        say(&found->notes,
            "Bounds, constraints or a g give phi_K kinks. At one, a solve ends as stalled "
            "with a hypergradient that is not 0, even at a minimum.");
}

static void explain_steps(const bl_solver *solver, diagnosis *found)
{
    const bool is_asked =
        solver->asked.options.steps == 0 && (solver->is_auto_given || solver->has_solved);
    if (solver->phi.unroll.method->searches && why_no_search(solver))
        say(&found->notes, "auto ran BDA from the given start alone, with no search, because %s.",
            why_no_search(solver));
    if (takes_limit(solver))
        return;
    if (is_asked)
        say(&found->notes, "K is %d and not a tolerance, because %s.", USUAL_STEPS,
            solver->gave_up ? obstacle_text(solver->gave_up) : solver->no_limit);
    explain_choice(&solver->choice, &solver->phi, &found->notes);
}

/* Leaves the solver knowing what it knew. */
static bl_status try_twice_the_steps(bl_solver *solver, run_facts *run)
{
    phi *of = &solver->phi;
    const outcome known = of->last;
    double *spare;
    TRY(fails_to_descend(of, &run->fails_to_descend));
    run->doubled = BL_STOPPED;
    if (run->allowance && run->allowance < 4 * run->steps)
        return BL_OK;
    TAKE_BLOCK(&of->lower.space, spare, of->model.y.size + of->model.lower_set.size);
    of->last.y = spare;
    of->last.multipliers = spare + of->model.y.size;
    run->doubled = phi_run(of, 2 * run->steps, KNOWS_VALUES);
    run->doubled_upper = of->last.upper;
    of->last = known;
    /* A schedule may be meant for K steps only. */
    return run->doubled == BL_DIVERGED || run->doubled == BL_BAD_OPTION ? BL_OK : run->doubled;
}

/* Where a large model stops early on purpose, the diagnosis gets a fifth of the gradients that the
 * run took: about two for each inner step. Every process must decide alike. */
static int64_t allowance_of(const bl_solver *solver)
{
    const model *of = &solver->phi.model;
    const bool is_large = of->bulk > LARGE_BULK || of->graph->processes.count > 1;
    return of->options->early_stop && is_large
               ? 1 + (solver->iterations + 2) * unrolled_steps(of->options) * 2 / 5
               : 0;
}

/* f may be convex where the solve ended, though not where it began. */
static bl_status sample_outset(bl_solver *solver, void *facts)
{
    lower_level *lower = &solver->phi.lower;
    struct {
        double *y;
    } own;
    TAKE_VECTORS(&lower->space, own);
    curvatures sampled = NONE_SAMPLED;
    TRY(lower_start(lower, own.y));
    TRY(sample_curvature(lower, lower->model->bare_lower, own.y, false, &sampled));
    ((run_facts *)facts)->least_curvature =
        sampled.lower.lowest < -1000 * lower->epsilon * steepness(sampled.lower)
            ? sampled.lower.lowest
            : 0;
    return BL_OK;
}

static bl_status judge_constraints(bl_solver *solver, constraint_set *set, diagnosis *found)
{
    int64_t worst;
    TRY(measure_slack(&solver->phi.lower, set, solver->phi.last.y));
    if (largest_violation(set, &worst) > 100 * sqrt(solver->phi.lower.epsilon))
        say(&found->warnings, "The result misses %s by %.3g.", describe_constraint(set, worst).text,
            fabs(set->slack[worst]));
    return BL_OK;
}

static run_facts facts_of(const bl_solver *solver)
{
    const phi *of = &solver->phi;
    const method *used = of->unroll.method;
    return (run_facts){
        .method = of->unroll.name,
        .reads_upper = of->unroll.schedules.reads_upper,
        .needs_one_solution = used->implicit != NULL,
        .stops_early =
            solver->asked.options.early_stop || used->learns_start || used->alters_descent,
        .steps = takes_limit(solver) ? 0 : unrolled_steps(&solver->asked.options),
        .y = of->last.y,
        .schedule = of->last.schedule,
        .gradient = solver->knows == KNOWS_GRADIENT && task_count(&of->model) == 1
                        ? of->last.gradient
                        : NULL,
        .low = solver->set.low,
        .high = solver->set.high,
        .upper = of->last.upper,
        .least_curvature = solver->choice.least_lower,
        .allowance = allowance_of(solver),
        .sampled = has_automatic_steps(&of->unroll.schedules) ? &solver->choice.sampled : NULL,
        .systems = takes_limit(solver) ? &of->limit.solver.systems : NULL};
}

static bl_status examine(bl_solver *solver)
{
    if (solver->asked.options.adapt)
        return fail(&solver->failure, BL_BAD_OPTION, "the diagnosis needs F; turn adapt off");
    diagnosis found = {.is_made = true};
    if (holds_answer(solver)) {
        explain_search(solver, &found);
        solver->diagnosis = found;
        return BL_OK;
    }
    run_facts run = facts_of(solver);
    TRY(judge_constraints(solver, &solver->phi.model.upper_set, &found));
    TRY(judge_constraints(solver, &solver->phi.model.lower_set, &found));
    judge_outer_end(solver, &found);
    explain_steps(solver, &found);
    TRY(takes_limit(solver) ? solver_at_start(solver, sample_outset, &run)
                            : try_twice_the_steps(solver, &run));
    phi_store_multipliers(&solver->phi);
    TRY(diagnose(&solver->phi.lower, &run, &found));
    if (!solver->not_dense && !solver->no_limit)
        TRY(challenge_response(solver, &found));
    solver->diagnosis = found;
    return BL_OK;
}

static void examine_single_loop(bl_solver *solver)
{
    diagnosis found = {true, NAN, NAN, NAN, NAN, NAN, NAN, .notes = {0}};
    bl_solver *exact = NULL;
    if (!solver->phi.loop.is_step_given)
        say(&found.notes, "lower-step is now %.3g, from the measured L_f = %.3g.",
            solver->phi.last.schedule[BL_LOWER_STEP], solver->phi.loop.pace.steepness);
    if (solver->asked.options.early_stop)
        say(&found.notes, "y is the loop's own, and was not checked against a solution.");
    else if (consult(solver, &exact) == BL_OK && takes_limit(exact) && examine(exact) == BL_OK)
        compare_with(solver, exact, &found);
    else
        say(solver->conclusion.is_at_rest ? &found.notes : &found.warnings,
            "The result could not be checked by solving the lower level: %s.",
            !exact                      ? "memory ran out"
            : exact->failure.status < 0 ? exact->failure.message
            : exact->gave_up            ? obstacle_text(exact->gave_up)
                                        : exact->no_limit);
    bl_solver_destroy(exact);
    solver->diagnosis = found;
}

bl_status bl_solver_diagnose(bl_solver *solver)
{
    TRY(solver_learn(solver, KNOWS_VALUES));
    if (!is_single_loop(solver))
        return examine(solver);
    examine_single_loop(solver);
    return BL_OK;
}

const char *bl_solver_note(const bl_solver *solver, int index)
{
    return solver && diagnosis_holds(solver) ? sentence_at(&solver->diagnosis.notes, index) : NULL;
}

const char *bl_solver_warning(const bl_solver *solver, int index)
{
    return solver && diagnosis_holds(solver) ? sentence_at(&solver->diagnosis.warnings, index)
                                             : NULL;
}
