/* `bilevel clean`: its flags, and which of its modes they ask for. */
#include "clean/modes.h"
#include "commands.h"
#include "run/resume.h"

#include <string.h>
#include <strings.h>

static const char *const experiment_flags[] = {"data",     "train-rows", "valid-rows",
                                               "hold-out", "noise",      NULL};
static const char *const own_data_flags[] = {
    "train", "valid",  "test",     "train-labels", "valid-labels", "test-labels",
    "label", "ignore", "encoding", "header",       "show",         NULL,
};

/* The audit has no use for these, nor for the solver's options but a few. */
static const char *const hyper_cleaning_flags[] = {
    "hidden", "batch", "check", "profile", "seeds", "minutes", "save-every", "resume", NULL};
static const char *const common_options[] = {"seed", "threads", "kernels"};

/* One answer, in bounded memory, with no warning that y_K stops short of fitting wrong labels. */
static const option_default own_data_defaults[] = {
    {"method", "bda"},
    {"memory", "512M"},
    {"diagnose", "off"},
};

static const char *first_given(const arguments *given, const char *const *names)
{
    while (*names && !argument_is_given(given, *names))
        names++;
    return *names;
}

static bool names_its_data(const arguments *given)
{
    const char *for_experiment = first_given(given, experiment_flags);
    const char *for_own_data = first_given(given, own_data_flags);
    if (for_experiment && for_own_data)
        complain("--%s is for the experiment on IDX files, and --%s for your own data; give only "
                 "one of them",
                 for_experiment, for_own_data);
    else if (!argument(given, "data") && !argument(given, "train"))
        complain(
            "clean needs --data DIR, a folder of IDX files, or else --train FILE, a table with "
            "labels; see `bilevel clean --help`");
    else
        return true;
    return false;
}

/* The first flag that only hyper-cleaning can follow, or NULL. */
static const char *hyper_cleaning_flag(const arguments *given)
{
    for (int i = 0; bl_option_name(i); i++) {
        bool is_common = false;
        for (size_t j = 0; j < COUNT_OF(common_options); j++)
            is_common |= strcmp(bl_option_name(i), common_options[j]) == 0;
        if (!is_common && argument_is_given(given, bl_option_name(i)))
            return bl_option_name(i);
    }
    if (argument_is_given(given, "diagnose") && strcasecmp(argument(given, "diagnose"), "on") == 0)
        return "diagnose";
    if (argument_is_given(given, "dtype") && !argument(given, "test"))
        return "dtype";
    return first_given(given, hyper_cleaning_flags);
}

static exit_status find_wrong_labels(const plan *settings, const arguments *given, bool has_method)
{
    const char *idle = hyper_cleaning_flag(given);
    plan audit = *settings;
    audit.given = given;
    if (has_method && !argument(given, "valid"))
        complain("--method is for hyper-cleaning, which needs --valid FILE, a set with trusted "
                 "labels; without that flag, none is needed");
    else if (!has_method && idle)
        complain("%s%s has no effect on the audit; leave it out, or ask for hyper-cleaning with "
                 "--method bda and --valid FILE",
                 idle[1] ? "--" : "-", idle);
    else
        return has_method ? clean_own_data(settings) : audit_own_data(&audit);
    return STATUS_BAD_INPUT;
}

static exit_status clean(const arguments *given)
{
    const bool is_own_data = argument(given, "train") != NULL;
    arguments *own = arguments_copy(given);
    for (size_t i = 0; i < COUNT_OF(own_data_defaults) && is_own_data; i++)
        argument_from_file(own, own_data_defaults[i].name, own_data_defaults[i].text,
                           "the defaults");
    const bool has_method = resume_fill_in(own, 0) > 0 || argument_is_given(given, "method");
    plan settings;
    exit_status status = STATUS_BAD_INPUT;
    if (plan_read(&settings, own) && names_its_data(given))
        status = is_own_data ? find_wrong_labels(&settings, given, has_method)
                             : run_experiment(&settings);
    plan_release(&settings);
    arguments_destroy(own);
    return status;
}

static const flag flags[] = {
    {"train", "FILE", .help = "rows whose labels may be wrong: CSV, TSV, LIBSVM, .npy or .npz"},
    {"valid", "FILE", .help = "rows whose labels are trusted, if you have some"},
    {"test", "FILE", .help = "further trusted rows, only to measure accuracy"},
    {"label", "COLUMN",
     .help = "the labels' column (default one named label, class or target, else the last)"},
    {"ignore", "LIST", .help = "columns to leave out"},
    {"train-labels", "FILE", .help = "the labels for --train, if they have a file of their own"},
    {"valid-labels", "FILE", .help = "likewise for --valid"},
    {"test-labels", "FILE", .help = "likewise for --test"},
    READING_FLAGS,
    {"show", "N", "10", .help = "how many of the most suspect rows to print"},
    {"data", "DIR", .help = "for the experiment: a folder of IDX files named as MNIST's are"},
    {"train-rows", "N", .help = "its rows for training (default a tenth of all)"},
    {"valid-rows", "N",
     .help = "its rows for validation (default a tenth); the rest are for testing"},
    {"hold-out", "N", .help = "for tuning: score on N validation rows that F does not see"},
    {"noise", "SHARE", "0.5", "the share of its training labels to change", "from 0 to 1"},
    {"hidden", "N", .help = "hyper-clean with a hidden layer of N units"},
    {"batch", "N", .help = "rows in each inner step (default all; 64 for single-loop methods)"},
    SEEDS_FLAG,
    PLAN_FLAGS("f32", "on"),
    {0},
};

static const option_default solver_defaults[] = {
    {"method", "rhg,trhg,bda"},
    {"K", "50"},
    {"early-stop", "on"},
    {"optimizer", "adam"},
    {"lr", "0.3"},
    {"iters", "40"},
    {"tol", "0"}, /* the hypergradient shrinks as the rows grow, so no one tolerance fits */
    {0},
};

static const option_default *defaults_of(const char *method)
{
    static const option_default single_loop[] = {
        {"iters", "8000"}, {"batch", "64"}, {"optimizer", "auto"}, {"lr", "auto"}, {0}};
    return bl_is_single_loop(method) ? single_loop : NULL;
}

const command clean_command = {
    .name = "bilevel clean",
    .summary = "Find wrong labels in your table, or with --data compare the methods on that task.",
    .example = "bilevel clean --train animals.csv --label species --out run",
    .flags = flags,
    .solver_defaults = solver_defaults,
    .method_defaults = defaults_of,
    .run = clean,
};
