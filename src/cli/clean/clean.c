/* `bilevel clean`: its flags, and which of its two modes they ask for. */
#include "clean/modes.h"
#include "commands.h"

static const char *const experiment_flags[] = {"data", "train-rows", "valid-rows", "noise", NULL};
static const char *const own_data_flags[] = {
    "train", "valid",  "test",     "train-labels", "valid-labels", "test-labels",
    "label", "ignore", "encoding", "show",         NULL,
};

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
    else if (!argument(given, "data") && !(argument(given, "train") && argument(given, "valid")))
        complain("clean needs --data DIR, a folder of IDX files, or else --train FILE and --valid "
                 "FILE, a set with trusted labels; see `bilevel clean --help`");
    else
        return true;
    return false;
}

static exit_status clean(const arguments *given)
{
    const bool is_own_data = argument(given, "train") != NULL;
    arguments *own = arguments_copy(given);
    for (size_t i = 0; i < COUNT_OF(own_data_defaults) && is_own_data; i++)
        argument_from_file(own, own_data_defaults[i].name, own_data_defaults[i].text,
                           "the defaults");
    plan settings;
    exit_status status = STATUS_BAD_INPUT;
    if (plan_read(&settings, own) && names_its_data(given))
        status = is_own_data ? clean_own_data(&settings) : run_experiment(&settings);
    plan_release(&settings);
    arguments_destroy(own);
    return status;
}

static const flag flags[] = {
    {"train", "FILE", .help = "rows whose labels may be wrong: CSV, TSV, LIBSVM, .npy or .npz"},
    {"valid", "FILE", .help = "rows whose labels are trusted"},
    {"test", "FILE", .help = "further trusted rows, only to measure accuracy"},
    {"label", "COLUMN", .help = "the labels' column (default one named label, else the last)"},
    {"ignore", "LIST", .help = "columns to leave out"},
    {"train-labels", "FILE", .help = "the labels for --train, if they have a file of their own"},
    {"valid-labels", "FILE", .help = "likewise for --valid"},
    {"test-labels", "FILE", .help = "likewise for --test"},
    ENCODING_FLAG,
    {"show", "N", "10", .help = "how many of the most suspect rows to print"},
    {"data", "DIR", .help = "for the experiment: a folder of IDX files named as MNIST's are"},
    {"train-rows", "N", .help = "its rows for training (default a tenth of all)"},
    {"valid-rows", "N",
     .help = "its rows for validation (default a tenth); the rest are for testing"},
    {"noise", "SHARE", "0.5", "the share of its training labels to change", "from 0 to 1"},
    {"hidden", "N", .help = "give the model a hidden layer of N units"},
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

const command clean_command = {
    .name = "bilevel clean",
    .summary = "Find wrong labels in your data by BDA, or with --data compare the methods on it.",
    .example = "bilevel clean --train noisy.csv --valid trusted.csv --label species --out run",
    .flags = flags,
    .solver_defaults = solver_defaults,
    .run = clean,
};
