/* `bilevel fewshot`: few-shot classification of images, by several methods side by side. */
#include "commands.h"
#include "fewshot/recipe.h"
#include "fewshot/training.h"
#include "paper.h"
#include "report/report.h"
#include "run/resume.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char default_minutes[] = "8";

typedef struct experiment {
    const plan *settings;
    task_set task_set;
    report *results;
    table scores;
    double loading_seconds;
} experiment;

static bool is_transductive(const experiment *self)
{
    return argument(self->settings->given, "transductive") != NULL;
}

static void add_header(experiment *self)
{
    static const char *const last[] = {"paper (Omniglot)", "iters", "seconds"};
    table_add_row(&self->scores, text_cell("method"));
    table_add_cell(&self->scores, text_cell("K"));
    if (self->task_set.size_count > 1)
        table_add_cell(&self->scores, text_cell("ways x shots"));
    table_add_cell(&self->scores, text_cell("accuracy"));
    table_add_cell(&self->scores, text_cell("+-95%"));
    if (is_transductive(self))
        table_add_cell(&self->scores, text_cell("strict"));
    for (size_t i = 0; i < COUNT_OF(last); i++)
        table_add_cell(&self->scores, text_cell(last[i]));
}

static void add_row(experiment *self, const fewshot_result *result, int index)
{
    const episode_size *size = &self->task_set.sizes[index];
    const run *one = &result->run;
    bool is_omniglot_test = self->task_set.scored == &self->task_set.classes.test &&
                            self->task_set.scored->count == 423;
    table_add_row(&self->scores, text_cell(one->method));
    table_add_cell(&self->scores, format_text("%" PRId64, one->step_count));
    if (self->task_set.size_count > 1)
        table_add_cell(&self->scores, format_text("%dx%d", size->ways, size->shots));
    table_add_cell(&self->scores, percent_cell(result->scores[index].accuracy));
    table_add_cell(&self->scores, percent_cell(result->scores[index].ci95));
    if (is_transductive(self))
        table_add_cell(&self->scores, percent_cell(result->strict_accuracies[index]));
    table_add_cell(&self->scores,
                   percent_cell(is_omniglot_test
                                    ? paper_few_shot(one->method, size->ways, size->shots)
                                    : NAN));
    table_add_cell(&self->scores, format_text("%" PRId64, one->iterations));
    table_add_cell(&self->scores, format_text("%.1f", one->seconds));
    if (one->status < 0)
        table_add_cell(&self->scores, text_cell(run_status_name(one)));
}

static void print_json(const experiment *self, const fewshot_result *result, int index)
{
    json_t *object = run_as_json(&result->run);
    json_object_set_new(object, "F", number_or_null(result->scores[index].loss));
    json_object_set_new(object, "accuracy", number_or_null(result->scores[index].accuracy));
    json_object_set_new(object, "ci95", number_or_null(result->scores[index].ci95));
    json_object_set_new(object, "strict_accuracy",
                        number_or_null(result->strict_accuracies[index]));
    json_object_set_new(object, "ways", json_integer(self->task_set.sizes[index].ways));
    json_object_set_new(object, "shots", json_integer(self->task_set.sizes[index].shots));
    json_object_set_new(object, "transductive", json_boolean(is_transductive(self)));
    print_json_line(object);
}

static arguments *flags_for(const plan *settings, const char *method)
{
    arguments *own = flags_for_method(settings->given, method, 0);
    if (!argument_is_given(own, "iters") && !argument_is_given(own, "minutes"))
        argument_from_file(own, "minutes", default_minutes, "the defaults");
    return own;
}

static void run_method(experiment *self, int index)
{
    arguments *own = flags_for(self->settings, self->settings->methods.items[index]);
    plan all;
    plan_read(&all, own);
    report_add_settings(self->results, all.methods.items[index], own);
    for (int k = 0; k < all.step_counts.count; k++) {
        double start = seconds_now();
        plan one = all;
        one.methods = (text_list){&self->settings->methods.items[index], 1};
        one.step_counts = (text_list){&all.step_counts.items[k], 1};
        fewshot_result result = train_and_score(&self->task_set, &one);
        result.run.problem = argument(self->settings->given, "data");
        result.run.seconds += self->loading_seconds + seconds_now() - start;
        report_add_run(self->results, &result.run);
        report_warn(self->results);
        for (int i = 0; i < self->task_set.size_count; i++) {
            add_row(self, &result, i);
            if (self->settings->json)
                print_json(self, &result, i);
        }
    }
    plan_release(&all);
    arguments_destroy(own);
}

static char *heading(const experiment *self)
{
    const task_set *shared = &self->task_set;
    const class_split *classes = &shared->classes;
    return format_text(
        "%d-way %d-shot; %d classes for training, %d for validation, %d for testing%s\n"
        "Accuracy in percent on %" PRId64 " %s episodes, with batch statistics from %s",
        shared->sizes[0].ways, shared->sizes[0].shots, classes->train.count, classes->valid.count,
        classes->test.count, classes->train.turns > 1 ? ", each in 4 rotations" : "",
        shared->episodes, shared->scored == &classes->test ? "test" : "validation",
        is_transductive(self) ? "the queries (transductive), or the support set (strict)"
                              : "the support set alone");
}

static exit_status run_experiment(experiment *self)
{
    self->results = report_create(self->settings);
    if (!self->results)
        return STATUS_BAD_INPUT;
    report_show_text(self->results, heading(self));
    add_header(self);
    for (int i = 0; i < self->settings->methods.count; i++)
        run_method(self, i);
    report_show_table(self->results, &self->scores);
    table_release(&self->scores);
    return report_finish(self->results, fewshot_command.name);
}

static const char *find_argument(const void *given, const char *name)
{
    return argument(given, name);
}

/* Before any training, so that a slip in the flags costs no time. */
static const char methods[] = "rhg, trhg, bda, maml, fomaml, meta-sgd, reptile";

static bool method_suits(const experiment *self, const char *method)
{
    if (!recipe_for(method)) {
        complain("fewshot has no method %s; it takes %s", method, methods);
        return false;
    }
    arguments *own = flags_for(self->settings, method);
    const int outputs = (int)recipe_outputs(find_argument, own, recipe_for(method));
    arguments_destroy(own);
    if (outputs && self->task_set.most_ways > outputs)
        complain("--also asks for %d ways, but %s learns a head of %d; raise --train-ways",
                 self->task_set.most_ways, method, outputs);
    return !outputs || self->task_set.most_ways <= outputs;
}

static exit_status fewshot(const arguments *typed)
{
    arguments *given = arguments_copy(typed);
    resume_fill_in(given, 0);
    double start = seconds_now();
    plan settings;
    experiment self = {.settings = &settings};
    self.task_set.validation = task_set_tracker(&self.task_set);
    bool is_ready = plan_read(&settings, given) && task_set_read_flags(&self.task_set, given);
    for (int i = 0; is_ready && i < settings.methods.count; i++)
        is_ready = method_suits(&self, settings.methods.items[i]);
    is_ready = is_ready && task_set_load(&self.task_set, &settings);
    self.loading_seconds = seconds_now() - start;
    const exit_status status = is_ready ? run_experiment(&self) : STATUS_BAD_INPUT;
    task_set_release(&self.task_set);
    plan_release(&settings);
    arguments_destroy(given);
    return status;
}

static const flag flags[] = {
    {"data", "PATH", .help = "a zip file, a folder of them, or a folder of images for each class"},
    {"ways", "N", "5", .help = "classes in an episode"},
    {"shots", "N", "1", .help = "support images of each class"},
    {"queries", "N", "1", .help = "queries of each class in a training episode"},
    {"train-ways", "N", "60",
     .help = "the least classes in a training episode; 20 where the whole network adapts"},
    {"also", "SIZES", .help = "score the same network on other ways and shots, as in 5x5,20x1"},
    {"recipe", "N", "2", .help = NULL}, /* the network's shape: 1 is the plain one */
    {"episodes", "N", "600", .help = "episodes for the final accuracy"},
    {"test-steps", "N", .help = "inner steps on a test episode (default K)"},
    {"distort", "S", "1", "how much training images are shifted and stretched", "from 0 to 5"},
    {.name = "upright", .help = "do not add each class's rotations as further classes"},
    {.name = "transductive", .help = "normalise the queries by their own batch statistics"},
    {.name = "tune", .help = "score on the validation classes, and leave the test classes unseen"},
    PLAN_FLAGS("f32", "off"),
    {0},
};

/* Each method replaces some of these; see recipe.c. */
static const option_default solver_defaults[] = {
    {"method", "bda"},
    {"K", "5"},
    {"truncate", "3"},
    {"upper-step", "0.0001"},
    {"alpha", "0.5/k"},
    {"lr", "0.006"},
    {"tasks", "2"},
    {"iters", "1e12"},
    {"tol", "0"},
    {"early-stop", "on"},
    {0},
};

static const option_default *defaults_of(const char *method)
{
    return recipe_for(method) ? recipe_for(method)->defaults : NULL;
}

const command fewshot_command = {
    .name = "bilevel fewshot",
    .summary =
        "Learn to classify images from a few examples. Without --iters, a run takes 8 minutes.",
    .example = "bilevel fewshot --data omniglot --ways 5 --shots 1 --method bda,maml --minutes 2",
    .flags = flags,
    .methods = methods,
    .solver_defaults = solver_defaults,
    .method_defaults = defaults_of,
    .run = fewshot,
};
