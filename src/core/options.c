/* The table of options, which drives validation, the program's flags and the manual. */
#include "core/options.h"

#include "core/number.h"

#include <bilevel/info.h>

#include <ctype.h>
#include <math.h>
#include <omp.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

typedef enum option_type {
    CHOICE,
    WHOLE,
    BYTES,
    NUMBER,
    TEXT
} option_type;

typedef struct option_def {
    const char *name;
    option_type type;
    option_reach reach;
    size_t offset;
    double low, high;
    const char *values; /* for a CHOICE, its words; a number may be "auto" if this opens so */
    const char *initial;
    const char *help;
} option_def;

#define AT(member) offsetof(options, member)
#define POSITIVE 1e-300, 1e300

static const option_def table[] = {
    {"method", CHOICE, REACH_PROGRAMS, AT(method), 0, 0,
     "rhg, trhg, bda, cg, neumann, maml, fomaml, meta-sgd, reptile", "bda",
     "how the hypergradient is computed"},
    {"K", WHOLE, REACH_RESULTS, AT(steps), 1, 5e6, "a whole number from 1 to 5000000", "1000",
     "inner steps"},
    {"truncate", WHOLE, REACH_RESULTS, AT(truncate), 1, 5e6, "a whole number from 1 to 5000000",
     "25", "the last inner steps that T-RHG replays"},
    {"lower-step", TEXT, REACH_PROGRAMS, AT(schedule[BL_LOWER_STEP]), 0, 0,
     "auto, a positive number, or a formula in k", "auto", "s_l, the inner step on f"},
    {"upper-step", TEXT, REACH_PROGRAMS, AT(schedule[BL_UPPER_STEP]), 0, 0,
     "auto, a positive number, or a formula in k", "auto", "s_u, BDA's inner step on F"},
    {"alpha", TEXT, REACH_PROGRAMS, AT(schedule[BL_ALPHA]), 0, 0,
     "auto, theorem, a number from 0 to 1, or a formula in k", "auto",
     "BDA's weight on F in step k"},
    {"lower-weight", TEXT, REACH_PROGRAMS, AT(schedule[BL_LOWER_WEIGHT]), 0, 0,
     "auto, a number from 0 to 1, or a formula in k", "auto",
     "BDA's weight on f in step k; auto is 1 - alpha"},
    {"gamma", NUMBER, REACH_PROGRAMS, AT(gamma), 1e-300, 1, "a number above 0 and up to 1", "1",
     "the factor in Theorem 2's alpha"},
    {"inner", CHOICE, REACH_PROGRAMS, AT(inner), 0, 0, "gd, momentum, nesterov, adam", "gd",
     "the optimiser that steps on f"},
    {"momentum", NUMBER, REACH_PROGRAMS, AT(momentum), 0, 0.9999, "a number from 0 to 0.9999",
     "0.9", "the inner optimiser's momentum; for adam, beta_1"},
    {"warm-start", CHOICE, REACH_PROGRAMS, AT(warm_start), 0, 0, "off, on", "off",
     "start y from the y_K of the x before"},
    {"tasks", WHOLE, REACH_PROGRAMS, AT(tasks), 1, 1e9, "a whole number from 1 to 1e9", "1",
     "tasks in each hypergradient, for a problem with a task loader"},
    {"adapt", CHOICE, REACH_PROGRAMS, AT(adapt), 0, 0, "off, on", "off",
     "fit y to the graph's own data by steps on f alone; F is never evaluated, and x stays"},
    {"linear-iters", WHOLE, REACH_RESULTS, AT(linear_iters), 1, 1e9, "a whole number from 1 to 1e9",
     "10000", "the most iterations of the linear solve in cg and neumann"},
    {"linear-tol", NUMBER, REACH_RESULTS, AT(linear_tol), 0, 1, "auto, or a number from 0 to 1",
     "auto",
     "the relative residual that the linear solve must reach; auto is 1e-10 in double and 1e-4 in "
     "float, and 0 accepts whatever linear-iters gives"},
    {"optimizer", CHOICE, REACH_OPTIMIZER, AT(optimizer), 0, 0, "auto, gd, adam, lbfgs", "auto",
     "the outer optimiser; auto is lbfgs where the hypergradient is exact, Reptile's own step for "
     "it, and adam elsewhere"},
    {"lr", NUMBER, REACH_NOTHING, AT(lr), POSITIVE, "auto, or a positive number", "auto",
     "the outer step of gd and adam, where auto is 0.05; or Reptile's first, where it is 1"},
    {"iters", WHOLE, REACH_NOTHING, AT(iters), 0, 1e12, "a whole number from 0 to 1e12", "1000",
     "the most outer steps"},
    {"tol", NUMBER, REACH_NOTHING, AT(tol), 0, 1e300, "auto, or a number from 0", "auto",
     "stop when no element of the projected hypergradient is larger; auto is 1e-8 in double and "
     "1e-6 in float"},
    {"seed", WHOLE, REACH_PROGRAMS, AT(seed), 0, 4294967295.0,
     "a whole number from 0 to 4294967295", "0", "the seed of every random choice"},
    {"threads", WHOLE, REACH_WORKSPACES, AT(threads), 1, 1024,
     "auto, or a whole number from 1 to 1024", "auto", "threads; results do not depend on them"},
    {"memory", BYTES, REACH_NOTHING, AT(memory), 1, 1e15, "a size such as 512M or 2G", "2G",
     "the budget for the tape"},
    {"tape", CHOICE, REACH_NOTHING, AT(tape), 0, 0, "auto, keep, recompute, checkpoint", "auto",
     "what the tape stores; auto takes the fastest that fits the budget"},
    {"kernels", CHOICE, REACH_PROGRAMS, AT(kernels), 0, 0, "auto, plain, baseline, avx2, avx512",
     "auto", "the kernel set; plain also turns fusion and threads off"},
};

enum {
    OPTION_COUNT = sizeof table / sizeof *table
};

static bool parse_choice(const char *words, const char *text, int *choice)
{
    for (int index = 0; *words; index++) {
        size_t length = strcspn(words, ",");
        if (strlen(text) == length && strncasecmp(words, text, length) == 0) {
            *choice = index;
            return true;
        }
        words += length + strspn(words + length, ", ");
    }
    return false;
}

/* K, M, G or T as powers of 1024, with or without "B" or "iB". */
static double parse_unit(const char **cursor)
{
    static const char units[] = "KMGT";
    *cursor += strspn(*cursor, " ");
    const char *unit = **cursor ? strchr(units, toupper((unsigned char)**cursor)) : NULL;
    if (unit)
        ++*cursor;
    if (strcasecmp(*cursor, "B") == 0 || (unit && strcasecmp(*cursor, "iB") == 0))
        *cursor += strlen(*cursor);
    return unit ? pow(1024, (double)(unit - units + 1)) : 1;
}

static bool parse_number(const option_def *option, const char *text, double *number)
{
    if (strncmp(option->values, "auto", 4) == 0 && strcasecmp(text, "auto") == 0) {
        *number = option->type == NUMBER ? NAN : 0;
        return true;
    }
    if (!number_read(&text, number))
        return false;
    if (option->type == BYTES)
        *number = floor(*number * parse_unit(&text));
    bool whole_enough = option->type == NUMBER || *number == floor(*number);
    return !*text && whole_enough && *number >= option->low && *number <= option->high;
}

typedef union option_value {
    int choice;
    int64_t whole;
    double number;
    char text[MAX_OPTION_TEXT];
} option_value;

/* Returns the bytes of the value, or 0 when the text is refused. */
static size_t parse_value(const option_def *option, const char *text, option_value *value)
{
    if (option->type == CHOICE)
        return parse_choice(option->values, text, &value->choice) ? sizeof value->choice : 0;
    if (option->type == TEXT) {
        size_t bytes = strlen(text) + 1;
        if (bytes == 1)
            return 0;
        memcpy(value->text, text, bytes);
        return bytes;
    }
    if (!parse_number(option, text, &value->number))
        return 0;
    if (option->type != NUMBER)
        value->whole = (int64_t)value->number;
    return sizeof value->number;
}

bl_status options_set(options *all, const char *name, const char *text, option_reach *reach,
                      fault *failure)
{
    *reach = REACH_NOTHING;
    if (!name || !text)
        return fail(failure, BL_BAD_ARGUMENT, "an option's name or value is null");
    for (const option_def *option = table; option < table + OPTION_COUNT; option++) {
        if (strcasecmp(option->name, name) != 0)
            continue;
        if (strlen(text) >= MAX_OPTION_TEXT)
            return fail(failure, BL_BAD_OPTION,
                        "the value of %s is past the limit of %d characters", option->name,
                        MAX_OPTION_TEXT - 1);
        option_value value = {0};
        size_t bytes = parse_value(option, text, &value);
        if (!bytes)
            return fail(failure, BL_BAD_OPTION, "%s cannot be \"%.64s\"; it takes %s%s",
                        option->name, text, option->type == CHOICE ? "one of " : "",
                        option->values);
        char *member = (char *)all + option->offset;
        if (memcmp(member, value.text, bytes) != 0)
            *reach = option->reach;
        memcpy(member, value.text, bytes);
        return BL_OK;
    }
    return fail(failure, BL_BAD_OPTION, "there is no option \"%.64s\"", name);
}

options options_default(void)
{
    options all = {0};
    fault failure;
    option_reach reach;
    for (int index = 0; index < OPTION_COUNT; index++)
        options_set(&all, table[index].name, table[index].initial, &reach, &failure);
    return all;
}

int options_threads(const options *all)
{
    if (all->kernels == KERNELS_PLAIN)
        return 1;
    return all->threads ? (int)all->threads : bl_default_threads();
}

int bl_default_threads(void)
{
    return omp_get_max_threads();
}

static const option_def *option_at(int index)
{
    static const option_def none = {0};
    return index >= 0 && index < OPTION_COUNT ? &table[index] : &none;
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
