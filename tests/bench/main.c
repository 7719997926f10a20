/* bilevel-bench: times one workload's hypergradient, and prints a JSON line. */
#include "command.h"
#include "json_line.h"
#include "peak.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Flags that are the library's options. */
static const char *const passed_on[] = {"K", "threads", "kernels", "memory", "sparse"};

static bool configure(bl_solver *solver, const workload *chosen, problem *built,
                      const arguments *given)
{
    bool ok = bl_solver_set_loader(solver, built->load_task, built) == BL_OK &&
              bl_solver_set_number(solver, "tasks", (double)built->tasks) == BL_OK &&
              bl_solver_set(solver, "method", chosen->method) == BL_OK &&
              bl_solver_set(solver, "alpha", "0.5/k") == BL_OK &&
              bl_solver_set_number(solver, "K", chosen->step_count) == BL_OK &&
              bl_solver_set_number(solver, "lower-step", chosen->lower_step) == BL_OK &&
              bl_solver_set_number(solver, "upper-step", chosen->upper_step) == BL_OK;
    for (size_t i = 0; i < COUNT_OF(passed_on) && ok; i++)
        ok = !argument(given, passed_on[i]) ||
             bl_solver_set(solver, passed_on[i], argument(given, passed_on[i])) == BL_OK;
    return ok;
}

/* The solver holds the hypergradient as doubles after each run, as the peers hold arrays. */
static bool time_best(bl_solver *solver, int64_t runs, double *best)
{
    bool ok = true;
    *best = INFINITY;
    for (int64_t i = 0; ok && i < runs; i++) {
        const double start = seconds_now();
        ok = bl_solver_hypergradient(solver) == BL_OK;
        *best = fmin(*best, seconds_now() - start);
    }
    return ok;
}

/* Along the direction sin(1), sin(2) and so on. A step of descent shows the whole hypergradient. */
static bool find_slope(bl_solver *solver, double *slope)
{
    const int64_t count = bl_solver_part_size(solver, BL_PART_X);
    double *x = allocate(2 * (size_t)count, sizeof *x);
    const bool ok = bl_solver_set(solver, "optimizer", "gd") == BL_OK &&
                    bl_solver_set(solver, "lr", "1e-3") == BL_OK &&
                    bl_solver_set(solver, "tol", "0") == BL_OK &&
                    bl_solver_save(solver, BL_PART_X, x, count) == BL_OK &&
                    bl_solver_step(solver) == BL_OK &&
                    bl_solver_save(solver, BL_PART_X, x + count, count) == BL_OK;
    *slope = 0;
    for (int64_t i = 0; i < count; i++)
        *slope += (x[i] - x[count + i]) * 1e3 * sin((double)i + 1);
    free(x);
    return ok;
}

static void add_shares(json_t *line, const problem *built, double seconds)
{
    const double element_bytes = built->real == BL_F64 ? 8 : 4;
    const double flop_limit = peak_flop_per_second() * 4 / element_bytes;
    json_object_set_new(line, "peak_flops", json_real(flop_limit));
    json_object_set_new(line, "flops", json_real(built->flop / seconds));
    if (built->passes == 0)
        return;
    const double bytes = built->elements * element_bytes;
    json_object_set_new(line, "peak_bandwidth", json_real(peak_bytes_per_second((int64_t)bytes)));
    json_object_set_new(line, "bandwidth", json_real(bytes * built->passes / seconds));
}

static exit_status measure(const workload *chosen, problem *built, const arguments *given,
                           int64_t repeats)
{
    bl_solver *solver = bl_solver_create(built->graph);
    const char *profile = "";
    double best;
    double slope;
    bool ok = configure(solver, chosen, built, given) && bl_solver_hypergradient(solver) == BL_OK;
    const double first = seconds_now() - built->start - built->data_seconds;
    ok = ok && time_best(solver, repeats * chosen->repeat_factor, &best) &&
         (!argument(given, "profile") || bl_solver_profile(solver, &profile) == BL_OK);
    const double norm = bl_solver_stat(solver, BL_STAT_HYPERGRADIENT_NORM);
    ok = ok && find_slope(solver, &slope);
    if (ok) {
        json_t *line = json_pack("{ss ss sf sf sf sf}", "workload", chosen->name, "peer", "bilevel",
                                 "seconds", best, "first", first, "norm", norm, "slope", slope);
        if (argument(given, "peak") && built->flop > 0)
            add_shares(line, built, best);
        fputs(profile, stderr);
        print_json_line(line);
    } else {
        complain("%s: %s", chosen->name, bl_solver_error(solver));
    }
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
    const workload *found = find_workload(argument(given, "WORKLOAD"));
    int64_t repeats = 0;
    if (!found || !argument_count(given, "repeats", 1, 1000000, &repeats))
        return STATUS_BAD_INPUT;
    workload chosen = *found;
    if (!argument_count(given, "rows", 1, INT32_MAX, &chosen.rows))
        return STATUS_BAD_INPUT;
    problem built = {.start = seconds_now(), .mnist = argument(given, "data"), .tasks = 1};
    built.real = argument(given, "f64") ? BL_F64 : BL_F32;
    built.graph = bl_graph_create(built.real);
    exit_status status =
        chosen.build(&built, &chosen) ? measure(&chosen, &built, given, repeats) : STATUS_BAD_INPUT;
    bl_graph_destroy(built.graph);
    free(built.task_pixels);
    return status;
}

static const flag flags[] = {
    {"data", "DIR", .help = "MNIST's folder, for the workloads on it"},
    {"repeats", "N", "5", .help = "timed runs after the first, of which the best counts"},
    {.name = "f64", .help = "work in double, not float"},
    {"rows", "N", .help = "another number of rows, for a workload on made-up data"},
    {"K", "N", .help = "another number of inner steps"},
    {"threads", "N", .help = "threads to use (default all)"},
    {"kernels", "NAME", .help = "the highest instruction set, such as avx2"},
    {"memory", "BYTES", .help = "the most that the tape may take"},
    {"sparse", "WORD", .help = "off multiplies by the zeros in data too"},
    {.name = "profile", .help = "show where the time goes"},
    {.name = "peak", .help = "add the rates reached, and the machine's highest"},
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
