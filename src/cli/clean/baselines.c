/* Measures the baselines. Each is the cleaning problem at x = 0, on other training rows. */
#include "clean/baselines.h"

#include "clean/cleaning.h"

#include <math.h>

static baseline trained_on(examples rows, const char *key, const char *title, const plan *settings,
                           split sets, const char *step_count)
{
    cleaning_score score = {.accuracy = NAN};
    if (rows.count > 0) {
        sets.train = rows;
        cleaning problem = cleaning_create(&sets, settings->dtype);
        bl_solver *solver = bl_solver_create(problem.graph);
        /* RHG's inner step is plain descent on f. */
        if (plan_configure(settings, solver, "rhg", step_count) != BL_OK ||
            cleaning_measure(&problem, solver, &score) != BL_OK)
            complain("warning: no baseline on %s: %s", title, bl_solver_error(solver));
        bl_solver_destroy(solver);
        cleaning_destroy(&problem);
    }
    return (baseline){key, title, score.accuracy};
}

void baselines_measure(const plan *settings, const split *sets, const char *step_count,
                       baseline results[BASELINE_COUNT])
{
    examples clean = examples_view(&sets->train, sets->changed, sets->train.count - sets->changed);
    results[0] = trained_on(sets->train, "noisy", "noisy labels", settings, *sets, step_count);
    results[1] = trained_on(sets->valid, "valid", "validation set", settings, *sets, step_count);
    results[2] = trained_on(clean, "clean", "clean rows", settings, *sets, step_count);
}
