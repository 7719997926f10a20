/* The table of options, which drives validation, the program's flags and the manual. */
#include "solvers/api/option_table.h"

#include "solvers/outer/list.h"

#include <bilevel/info.h>

#include <stddef.h>
#include <strings.h>

typedef struct option_row {
    size_t offset;
    option_reach reach;
    option_def def;
} option_row;

#define AT(member) offsetof(options, member)
#define POSITIVE 1e-300, 1e300
#define WORD(word, rules) ", " word

static const option_row table[] = {
    {AT(method),
     REACH_PROGRAMS,
     {"method", CHOICE, 0, 0, &METHODS(WORD)[2], "auto",
      "how the hypergradient is computed; auto seeks the best answer by any means"}},
    {AT(steps),
     REACH_RESULTS,
     {"K", WHOLE, 1, 5e6, "auto, or a whole number from 1 to 5000000", "auto",
      "inner steps; auto solves the lower level to a tolerance, or trains a network"}},
    {AT(schedule[BL_LOWER_STEP]),
     REACH_PROGRAMS,
     {"lower-step", TEXT, 0, 0, "auto, a positive number, or a formula in k", "auto",
      "s_l, the inner step on f"}},
    {AT(schedule[BL_UPPER_STEP]),
     REACH_PROGRAMS,
     {"upper-step", TEXT, 0, 0, "auto, a positive number, or a formula in k", "auto",
      "s_u, BDA's inner step on F"}},
    {AT(schedule[BL_ALPHA]),
     REACH_PROGRAMS,
     {"alpha", TEXT, 0, 0, "auto, theorem, a number from 0 to 1, or a formula in k", "auto",
      "BDA's weight on F in step k"}},
    {AT(schedule[BL_LOWER_WEIGHT]),
     REACH_PROGRAMS,
     {"lower-weight", TEXT, 0, 0, "auto, a number from 0 to 1, or a formula in k", "auto",
      "BDA's weight on f in step k; auto is 1 - alpha"}},
    {AT(gamma),
     REACH_PROGRAMS,
     {"gamma", NUMBER, 1e-300, 1, "a number above 0 and up to 1", "1",
      "the factor in Theorem 2's alpha"}},
    {AT(inner),
     REACH_PROGRAMS,
     {"inner", CHOICE, 0, 0, "auto, gd, momentum, nesterov, adam", "auto",
      "the optimiser that steps on f; auto is gd, or adam where a network is trained"}},
    {AT(momentum),
     REACH_PROGRAMS,
     {"momentum", NUMBER, 0, 0.9999, "a number from 0 to 0.9999", "0.9",
      "the inner optimiser's momentum; for adam, beta_1"}},
    {AT(warm_start),
     REACH_PROGRAMS,
     {"warm-start", CHOICE, 0, 0, "off, on", "off", "start y from the y_K of the x before"}},
    {AT(tasks),
     REACH_PROGRAMS,
     {"tasks", WHOLE, 1, 1e9, "a whole number from 1 to 1e9", "1",
      "tasks in each hypergradient, for a problem with a task loader"}},
    {AT(adapt),
     REACH_PROGRAMS,
     {"adapt", CHOICE, 0, 0, "off, on", "off",
      "fit y to the graph's own data by steps on f alone; F is never evaluated, and x stays"}},
    {AT(early_stop),
     REACH_PROGRAMS,
     {"early-stop", CHOICE, 0, 0, "off, on", "off",
      "the K steps are the model, so an unsolved lower level is no fault"}},
    {AT(optimizer),
     REACH_OPTIMIZER,
     {"optimizer", CHOICE, 0, 0, "auto" OPTIMIZERS(WORD), "auto",
      "the outer optimiser; auto is lbfgs where the hypergradient is exact, Reptile's own step for "
      "it, and adam elsewhere"}},
    {AT(lr),
     REACH_NOTHING,
     {"lr", NUMBER, POSITIVE, "auto, or a positive number", "auto",
      "the outer step of gd and adam, where auto is 0.05; or Reptile's first, where it is 1"}},
    {AT(iters),
     REACH_NOTHING,
     {"iters", WHOLE, 0, 1e12, "a whole number from 0 to 1e12", "1000",
      "the most outer steps in each solve; unless this is set, a single-loop method takes 20000, "
      "and auto on a network 50"}},
    {AT(tol),
     REACH_NOTHING,
     {"tol", NUMBER, 0, 1e300, "auto, or a number from 0", "auto",
      "stop when no element of the projected hypergradient is larger; for a given K, auto is 1e-8 "
      "in double and "
      "1e-6 in float"}},
    {AT(time_limit),
     REACH_NOTHING,
     {"time-limit", NUMBER, POSITIVE, "auto, or a positive number", "auto",
      "the most seconds for each solve; auto is no limit"}},
    {AT(starts),
     REACH_NOTHING,
     {"starts", WHOLE, 1, 1e6, "auto, or a whole number from 1 to 1000000", "auto",
      "the starts of x to try; auto is one for a method that is given, and for method auto as many "
      "as gain and are cheap"}},
    {AT(seed),
     REACH_PROGRAMS,
     {"seed", WHOLE, 0, 4294967295.0, "a whole number from 0 to 4294967295", "0",
      "the seed of every random choice"}},
    {AT(engine.threads), REACH_WORKSPACES, THREADS_OPTION},
    {AT(memory),
     REACH_NOTHING,
     {"memory", BYTES, 1, 1e15, "a size such as 512M or 2G", "2G", "the budget for the tape"}},
    {AT(tape),
     REACH_NOTHING,
     {"tape", CHOICE, 0, 0, "auto, keep, recompute, checkpoint, forward", "auto",
      "what the tape stores; forward needs none, but a run for each element of x; auto takes the "
      "fastest that fits the budget"}},
    {AT(engine.kernels), REACH_PROGRAMS, KERNELS_OPTION},
    {AT(sparse),
     REACH_PROGRAMS,
     {"sparse", CHOICE, 0, 0, "auto, off", "auto",
      "auto keeps a sparse copy of data that is mostly zeros, for products to use"}},
};

enum {
    ROW_COUNT = sizeof table / sizeof *table
};

/* The methods' own options follow those of the table. */
static const option_def *option_at(int index)
{
    static const option_def none = {0};
    if (index < ROW_COUNT)
        return index < 0 ? &none : &table[index].def;
    const option_def *own = methods_option(index - ROW_COUNT);
    return own ? own : &none;
}

static bl_status set_at(options *all, int index, const char *text, option_reach *reach,
                        fault *failure)
{
    const option_def *option = option_at(index);
    const bool is_own = index >= ROW_COUNT;
    void *stored =
        is_own ? (void *)&all->own[index - ROW_COUNT].value : (char *)all + table[index].offset;
    bool changed;
    TRY(option_read(option, text, stored, &changed, failure));
    if (is_own)
        all->own[index - ROW_COUNT].def = option;
    if (changed)
        *reach = is_own ? REACH_RESULTS : table[index].reach;
    return BL_OK;
}

bl_status options_set(options *all, const char *name, const char *text, option_reach *reach,
                      fault *failure)
{
    *reach = REACH_NOTHING;
    if (!name || !text)
        return fail(failure, BL_BAD_ARGUMENT, "an option's name or value is null");
    for (int index = 0; option_at(index)->name; index++)
        if (strcasecmp(option_at(index)->name, name) == 0)
            return set_at(all, index, text, reach, failure);
    return fail(failure, BL_BAD_OPTION, "there is no option \"%.64s\"", name);
}

options options_default(void)
{
    options all = {0};
    fault failure;
    option_reach reach;
    for (int index = 0; option_at(index)->name; index++)
        set_at(&all, index, option_at(index)->initial, &reach, &failure);
    return all;
}

const char *bl_option_name(int index)
{
    return option_at(index)->name;
}

const char *bl_option_values(int index)
{
    return option_at(index)->values;
}

const char *bl_option_default(int index)
{
    return option_at(index)->initial;
}

const char *bl_option_help(int index)
{
    return option_at(index)->help;
}
