/* Measures the baselines. Each is the cleaning problem at x = 0, on other training rows. */
#include "clean/baselines.h"

#include "processes/processes.h"
#include "run/progress.h"

#include <math.h>

static void measure(baseline *result, const plan *settings, const cleaning_spec *spec,
                    const split *sets, const char *step_count)
{
    progress_announce(settings->quiet, "training a baseline on the", result->title);
    cleaning problem = cleaning_create(sets, spec);
    bl_solver *solver = bl_solver_create(problem.graph);
    /* RHG's inner step is plain descent on f. */
    bl_status status = plan_configure(settings, solver, "rhg", step_count);
    result->accuracy = cleaning_accuracy(&problem, solver, &status);
    if (status != BL_OK) {
        complain("warning: no baseline on %s: %s", result->title, bl_solver_error(solver));
        processes_fail_together(STATUS_FAILED);
    }
    bl_solver_destroy(solver);
    cleaning_destroy(&problem);
}

void baselines_measure(const plan *settings, const cleaning_spec *spec, const split *sets,
                       const char *step_count, baseline results[BASELINE_COUNT])
{
    examples rows[BASELINE_COUNT] = {sets->train, sets->valid};
    if (sets->changed != UNKNOWN_COUNT)
        rows[2] = examples_view(&sets->train, sets->changed, sets->train.count - sets->changed);
    if (sets->valid.count > 0)
        rows[3] = examples_view(&sets->train, 0, sets->train.count + sets->valid.count);
    results[0] = (baseline){"noisy", "noisy labels", NAN};
    results[1] = (baseline){"valid", "validation set", NAN};
    results[2] = (baseline){"clean", "clean rows", NAN};
    results[3] = (baseline){"both", "two sets together", NAN};
    for (int i = 0; i < BASELINE_COUNT && sets->test.count > 0; i++) {
        split variant = *sets;
        variant.train = rows[i];
        if (sets->valid.count < process_count())
            variant.valid = rows[i]; /* the graph needs some, though no baseline reads them */
        if (rows[i].count >= process_count())
            measure(&results[i], settings, spec, &variant, step_count);
    }
}

void baselines_add_rows(const baseline results[BASELINE_COUNT], table *scores)
{
    for (int i = 0; i < BASELINE_COUNT; i++)
        if (isfinite(results[i].accuracy)) {
            table_add_row(scores, format_text("  %s", results[i].title));
            table_add_cell(scores, percent_cell(results[i].accuracy));
        }
}
