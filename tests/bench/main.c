/* bilevel-bench: times one workload's hypergradient, and prints a JSON line. */
#include "command.h"
#include "json_line.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool configure(bl_solver *solver, const workload *chosen, problem *built)
{
    return bl_solver_set_tasks(solver, built->load_task, built) == BL_OK &&
           bl_solver_set_number(solver, "tasks", (double)built->tasks) == BL_OK &&
           bl_solver_set(solver, "method", chosen->method) == BL_OK &&
           bl_solver_set(solver, "alpha", "0.5/k") == BL_OK &&
           bl_solver_set_number(solver, "K", chosen->step_count) == BL_OK &&
           bl_solver_set_number(solver, "lower-step", chosen->lower_step) == BL_OK &&
           bl_solver_set_number(solver, "upper-step", chosen->upper_step) == BL_OK;
}

/* The solver holds the hypergradient as doubles when this returns, as the peers hold arrays. */
static bool time_once(bl_solver *solver, double *seconds)
{
    double start = seconds_now();
    bool ok = bl_solver_hypergradient(solver) == BL_OK;
    *seconds = seconds_now() - start;
    return ok;
}

static exit_status measure(const workload *chosen, problem *built, int64_t repeats)
{
    bl_solver *solver = bl_solver_create(built->graph);
    double first = NAN; /* includes compiling */
    double best = INFINITY;
    bool ok = configure(solver, chosen, built) && time_once(solver, &first);
    for (int64_t i = 0; ok && i < repeats * chosen->repeat_factor; i++) {
        double seconds;
        ok = time_once(solver, &seconds);
        best = fmin(best, seconds);
    }
    if (ok)
        print_json_line(json_pack("{ss ss sf sf sf}", "workload", chosen->name, "peer", "bilevel",
                                  "seconds", best, "first", first, "norm",
                                  bl_solver_stat(solver, BL_STAT_GRADIENT_NORM)));
    else
        complain("%s: %s", chosen->name, bl_solver_error(solver));
    bl_solver_destroy(solver);

    return ok ? STATUS_RESULT : STATUS_FAILED;
}

static const workload *find_workload(const char *name)
{
    for (const workload *one = workloads; name && one->name; one++)
        if (strcmp(one->name, name) == 0)
            return one;
    complain("name one of these workloads:");
    for (const workload *one = workloads; one->name; one++)
        fprintf(stderr, "  %s\n", one->name);
    return NULL;
}

static exit_status bench(const arguments *given)
{
    const workload *chosen = find_workload(argument(given, "WORKLOAD"));
    int64_t repeats = 0;
    if (!chosen || !argument_count(given, "repeats", 1, 1000000, &repeats))
        return STATUS_BAD_INPUT;
    problem built = {
        .graph = bl_graph_create(argument(given, "f64") ? BL_F64 : BL_F32),
        .mnist = argument(given, "data"),
        .tasks = 1,
    };
    exit_status status =
        chosen->build(&built) ? measure(chosen, &built, repeats) : STATUS_BAD_INPUT;
    bl_graph_destroy(built.graph);
    free(built.task_pixels);
    return status;
}

static const flag flags[] = {
    {"data", "DIR", "../shared/data/mnist", .help = "MNIST's folder"},
    {"repeats", "N", "5", .help = "timed runs after the first, of which the best counts"},
    {.name = "f64", .help = "work in double, not float"},
    {0},
};

static const command bench_command = {
    .name = "bilevel-bench",
    .operand = "WORKLOAD",
    .summary = "Time one hypergradient, and print the time and its norm as JSON.",
    .example = "bilevel-bench clean-rhg",
    .flags = flags,
    .run = bench,
};

int main(int argc, char **argv)
{
    return (int)command_main(&bench_command, argc, argv);
}
