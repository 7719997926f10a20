/* `bilevel solve`: solves problem files, by one method or several. */
#include "commands.h"
#include "report/report.h"
#include "report/spread.h"
#include "run/resume.h"
#include "solve/solve_report.h"

#include <stdlib.h>

typedef struct comparison {
    const problem *problem;
    report *results;
    fingerprint data;
} comparison;

static bl_status read_solution(const problem *solved, bl_solver *solver, const solution *found)
{
    bl_status status = level_read(&solved->x, solver, bl_solver_read, found->x);
    if (status == BL_OK)
        status = level_read(&solved->y, solver, bl_solver_read, found->y);
    if (status == BL_OK)
        status = level_read(&solved->x, solver, bl_solver_read_hypergradient, found->hypergradient);
    if (status == BL_OK)
        status = level_read(&solved->reports, solver, bl_solver_read, found->reports);
    for (int i = 0; i < solved->constraints.count && status == BL_OK; i++) {
        const variable *one = &solved->constraints.variables[i];
        status = bl_solver_read_constraint(solver, i, found->slacks + one->offset,
                                           found->multipliers + one->offset, one->size);
    }
    return status;
}

static solution run_method(const comparison *self, const char *method, const char *step_count,
                           int repeat)
{
    const problem *solved = self->problem;
    plan settings = solved->settings;
    arguments *flags = flags_for_method(settings.given, method, solved->number);
    settings.given = flags;
    double start = seconds_now();
    bl_solver *solver = or_exit(bl_solver_create(bl_problem_file_graph(solved->file)));
    run_request request = {
        .problem = solved->path,
        .data = self->data,
        .method = method,
        .step_count = step_count,
        .tracked = &solved->elements,
        .progress_delay = 1, /* most problem files are solved sooner */
        .problem_number = solved->number,
        .repeat = repeat,
    };
    solution found = {
        .run = run_solver(&settings, solver, &request),
        .x = allocate((size_t)solved->x.size, sizeof(double)),
        .y = allocate((size_t)solved->y.size, sizeof(double)),
        .hypergradient = allocate((size_t)solved->x.size, sizeof(double)),
        .reports = allocate((size_t)solved->reports.size, sizeof(double)),
        .slacks = allocate((size_t)solved->constraints.size, sizeof(double)),
        .multipliers = allocate((size_t)solved->constraints.size, sizeof(double)),
    };
    if (found.run.status >= 0) {
        bl_status status = read_solution(solved, solver, &found);
        if (status != BL_OK)
            run_fail(&found.run, solver, status);
        else if (settings.out && !save_solution(solved, &found, &request))
            found.run.is_unsaved = true;
    }
    bl_solver_destroy(solver);
    arguments_destroy(flags);
    found.run.seconds += solved->loading_seconds + seconds_now() - start;
    return found;
}

static void show_side_by_side(const comparison *self, const solution *found, int count)
{
    table figures = solution_table(self->problem, found, count);
    report_show_table(self->results, &figures);
    table_release(&figures);
    char *reason = explain_difference(found, count);
    if (reason)
        report_show_text(self->results, reason);
}

static void solution_release(solution *found)
{
    free(found->x);
    free(found->y);
    free(found->hypergradient);
    free(found->reports);
    free(found->slacks);
    free(found->multipliers);
}

/* Returns the run with the first seed, and the spread of F over all of them. */
static solution run_seeds(const comparison *self, const char *method, const char *step_count,
                          spread *upper)
{
    const plan *settings = &self->problem->settings;
    double *values = allocate((size_t)settings->seeds, sizeof *values);
    solution first = {0};
    for (int repeat = 0; repeat < settings->seeds; repeat++) {
        solution found = run_method(self, method, step_count, repeat);
        report_add_run(self->results, &found.run);
        if (settings->json)
            print_solution_json(self->problem, &found);
        values[repeat] = found.run.stats[BL_STAT_UPPER];
        if (repeat == 0)
            first = found;
        else
            solution_release(&found);
    }
    *upper = spread_of(values, settings->seeds);
    free(values);
    return first;
}

/* When one method fails, the others still run. */
static void compare_methods(const comparison *self, const char *step_count)
{
    const plan *settings = &self->problem->settings;
    const text_list *methods = &settings->methods;
    solution *found = allocate((size_t)methods->count, sizeof *found);
    spread *uppers = allocate((size_t)methods->count, sizeof *uppers);
    for (int i = 0; i < methods->count; i++)
        found[i] = run_seeds(self, methods->items[i], step_count, &uppers[i]);
    show_side_by_side(self, found, methods->count);
    for (int i = 0; i < methods->count; i++) {
        if (settings->seeds > 1)
            report_show_text(
                self->results,
                format_text("Over %d seeds, %s ends with a median F of %.6g, from %.6g to %.6g.",
                            (int)settings->seeds, methods->items[i], uppers[i].median,
                            uppers[i].least, uppers[i].most));
        if (!settings->json)
            print_notes(&found[i].run);
        solution_release(&found[i]);
    }
    free(uppers);
    report_warn(self->results);
    free(found);
}

/* There is one output for all the files, so the first one's `out`, `json` and `seeds` hold for all.
 */
static exit_status solve_problems(problem *problems, int count)
{
    const plan *first = &problems->settings;
    report *results = report_create(first);
    if (!results)
        return STATUS_BAD_INPUT;
    for (problem *one = problems; one < problems + count; one++) {
        one->settings.out = first->out;
        one->settings.has_checkpoints = first->has_checkpoints;
        one->settings.json = first->json;
        one->settings.seeds = first->seeds;
        const comparison self = {one, results, one->data};
        report_add_settings(results, one->path, one->given);
        report_show_text(results, format_text("%s", one->path));
        for (int i = 0; i < one->settings.step_counts.count; i++)
            compare_methods(&self, one->settings.step_counts.items[i]);
    }
    return report_finish(results, solve_command.name);
}

static exit_status solve(const arguments *given)
{
    int count = 0;
    while (operand_at(given, count))
        count++;
    if (count == 0) {
        complain("solve needs a problem file; see `bilevel solve --help`");
        return STATUS_BAD_INPUT;
    }
    problem *problems = allocate((size_t)count, sizeof *problems);
    int opened = 0;
    bool loaded = true;
    for (; loaded && opened < count; opened++)
        loaded = problem_load(&problems[opened], operand_at(given, opened),
                              count > 1 ? opened + 1 : 0, given);
    exit_status status = loaded ? solve_problems(problems, count) : STATUS_BAD_INPUT;
    for (int i = 0; i < opened; i++)
        problem_release(&problems[i]);
    free(problems);
    return status;
}

static const option_default *defaults_of(const char *method)
{
    static const option_default single_loop[] = {{"iters", "20000"}, {0}};
    return bl_is_single_loop(method) ? single_loop : NULL;
}

const command solve_command = {
    .name = "bilevel solve",
    .operand = "FILE...",
    .summary = "Solve problem files, and say whether RHG would differ; or compare methods.",
    .example = "bilevel solve examples/problems/counter-example.blp",
    .flags = (const flag[]){READING_FLAGS,
                            {"batch", "N",
                             .help = "take sums over the rows of data on mini-batches of N rows"},
                            SEEDS_FLAG,
                            PLAN_FLAGS("f64", "on"),
                            {0}},
    .solver_defaults = (const option_default[]){{0}},
    .method_defaults = defaults_of,
    .run = solve,
};
