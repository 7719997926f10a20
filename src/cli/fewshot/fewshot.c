/* `bilevel fewshot`: few-shot classification of images, by several methods side by side. */
#include "commands.h"
#include "fewshot/recipe.h"
#include "fewshot/training.h"
#include "images/orientation.h"
#include "paper.h"
#include "report/report.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TEST_QUERIES = 10,
    MAX_IMAGES_EACH = 1000
};

static const char default_minutes[] = "8";

typedef struct experiment {
    const plan *settings;
    lesson lesson;
    report *results;
    table scores;
    double loading_seconds;
} experiment;

static void add_row(experiment *self, const fewshot_result *result)
{
    const episode_size *size = &self->lesson.test;
    const run *one = &result->run;
    bool is_omniglot_test =
        self->lesson.scored == &self->lesson.classes.test && self->lesson.scored->count == 423;
    table_add_row(&self->scores, text_cell(one->method));
    table_add_cell(&self->scores, format_text("%" PRId64, one->step_count));
    table_add_cell(&self->scores, percent_cell(result->score.accuracy));
    table_add_cell(&self->scores, percent_cell(result->score.ci95));
    table_add_cell(&self->scores,
                   percent_cell(is_omniglot_test
                                    ? paper_few_shot(one->method, size->ways, size->shots)
                                    : NAN));
    table_add_cell(&self->scores, format_text("%" PRId64, one->iterations));
    table_add_cell(&self->scores, format_text("%.1f", one->seconds));
    if (one->status < 0)
        table_add_cell(&self->scores, text_cell(run_status_name(one)));
}

static void print_json(const experiment *self, const fewshot_result *result)
{
    json_t *object = run_as_json(&result->run);
    json_object_set_new(object, "F", number_or_null(result->score.loss));
    json_object_set_new(object, "accuracy", number_or_null(result->score.accuracy));
    json_object_set_new(object, "ci95", number_or_null(result->score.ci95));
    json_object_set_new(object, "ways", json_integer(self->lesson.test.ways));
    json_object_set_new(object, "shots", json_integer(self->lesson.test.shots));
    json_object_set_new(object, "transductive",
                        json_boolean(argument(self->settings->given, "transductive")));
    print_json_line(object);
}

/* The flags of one run: the command line's, over its method's defaults. */
static arguments *flags_for(const plan *settings, const char *method)
{
    arguments *own = arguments_copy(settings->given);
    const char *place = "the defaults";
    for (const option_default *one = recipe_for(method)->defaults; one->name; one++)
        argument_from_file(own, one->name, one->text, place);
    if (!argument_is_given(own, "iters"))
        argument_from_file(own, "minutes", default_minutes, place);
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
        fewshot_result result = train_and_score(&self->lesson, &one);
        result.run.problem = argument(self->settings->given, "data");
        result.run.seconds += self->loading_seconds + seconds_now() - start;
        report_add_run(self->results, &result.run);
        report_warn(self->results);
        add_row(self, &result);
        if (self->settings->json)
            print_json(self, &result);
    }
    plan_release(&all);
    arguments_destroy(own);
}

static char *heading(const experiment *self)
{
    const lesson *shared = &self->lesson;
    const class_split *classes = &shared->classes;
    return format_text(
        "%d-way %d-shot; %d classes for training, %d for validation, %d for testing%s\n"
        "Accuracy in percent on %" PRId64 " %s episodes, with batch statistics from %s",
        shared->test.ways, shared->test.shots, classes->train.count, classes->valid.count,
        classes->test.count, classes->train.turns > 1 ? ", each in 4 rotations" : "",
        shared->episodes, shared->scored == &classes->test ? "test" : "validation",
        argument(self->settings->given, "transductive") ? "the queries (transductive)"
                                                        : "the support set alone");
}

static exit_status run_experiment(experiment *self)
{
    static const char *const header[] = {"K",     "accuracy", "+-95%", "paper (Omniglot)",
                                         "iters", "seconds"};
    self->results = report_create(self->settings);
    if (!self->results)
        return STATUS_BAD_INPUT;
    report_show_text(self->results, heading(self));
    table_add_row(&self->scores, text_cell("method"));
    for (size_t i = 0; i < COUNT_OF(header); i++)
        table_add_cell(&self->scores, text_cell(header[i]));
    for (int i = 0; i < self->settings->methods.count; i++)
        run_method(self, i);
    report_show_table(self->results, &self->scores);
    table_release(&self->scores);
    return report_finish(self->results, fewshot_command.name);
}

static bool read_flags(const plan *settings, lesson *shared)
{
    const arguments *given = settings->given;
    for (int i = 0; i < settings->methods.count; i++)
        if (!recipe_for(settings->methods.items[i])) {
            complain("fewshot has no method %s; it takes rhg, trhg, bda, maml, fomaml, meta-sgd "
                     "and reptile",
                     settings->methods.items[i]);
            return false;
        }
    const char *data = argument(given, "data");
    if (!data || access(data, F_OK) != 0) {
        if (data)
            complain("cannot read %s: %s", data, strerror(errno));
        complain("fewshot needs --data PATH: get Omniglot's images_background.zip and "
                 "images_evaluation.zip from brendenlake/omniglot, or name a folder of images for "
                 "each class");
        return false;
    }
    int64_t ways = 0;
    int64_t shots = 0;
    int64_t queries = 0;
    int64_t test_steps = 0;
    int64_t train_ways = 0;
    bool ok = argument_count(given, "ways", 2, MAX_WAYS, &ways) &&
              argument_count(given, "shots", 1, MAX_IMAGES_EACH, &shots) &&
              argument_count(given, "queries", 1, MAX_IMAGES_EACH, &queries) &&
              argument_count(given, "test-steps", 1, 100000, &test_steps) &&
              argument_count(given, "train-ways", 2, MAX_WAYS, &train_ways) &&
              argument_count(given, "episodes", 2, 1000000, &shared->episodes) &&
              argument_real(given, "distort", 0, 5, &shared->distortion);
    shared->train =
        (episode_size){(int)(train_ways > ways ? train_ways : ways), (int)shots, (int)queries};
    shared->test = (episode_size){(int)ways, (int)shots, TEST_QUERIES};
    shared->scored = argument(given, "tune") ? &shared->classes.valid : &shared->classes.test;
    return ok;
}

/* Episodes take fewer queries when the classes are small. */
static bool fit_episodes(const image_set *images, lesson *shared)
{
    const image_class *smallest = images->classes;
    for (int i = 1; i < images->count; i++)
        smallest = images->classes[i].count < smallest->count ? &images->classes[i] : smallest;
    int spare = smallest->count - shared->test.shots;
    if (spare < 1) {
        complain("the class %s has %d image%s, but %d-shot episodes need at least %d",
                 smallest->name, smallest->count, smallest->count == 1 ? "" : "s",
                 shared->test.shots, shared->test.shots + 1);
        return false;
    }
    shared->fewest_images = smallest->count;
    shared->train.queries = spare < shared->train.queries ? spare : shared->train.queries;
    shared->test.queries = spare < shared->test.queries ? spare : shared->test.queries;
    return true;
}

/* Of the pixels as they are stored, which checkpoints have always gone by. */
static fingerprint fingerprint_of(const char *path, const image_set *images)
{
    image_set stored = {0};
    if (stop_turning() && image_set_read(path, &stored))
        images = &stored;
    fingerprint print = 0;
    for (const image_class *one = images->classes; one < images->classes + images->count; one++) {
        print = fingerprint_add(print, &one->count, sizeof one->count);
        print =
            fingerprint_add(print, one->pixels, (size_t)one->count * IMAGE_PIXELS * sizeof(float));
    }
    image_set_release(&stored);
    return print;
}

static exit_status fewshot(const arguments *given)
{
    double start = seconds_now();
    plan settings;
    image_set images = {0};
    experiment self = {.settings = &settings};
    lesson *shared = &self.lesson;
    exit_status status = STATUS_BAD_INPUT;
    shared->validation = lesson_tracker(shared);
    if (plan_read(&settings, given) && read_flags(&settings, shared) &&
        image_set_read(argument(given, "data"), &images) && fit_episodes(&images, shared) &&
        split_classes(&images, argument(given, "upright") ? 1 : 4, shared->test.ways,
                      &shared->classes)) {
        shared->data = settings.out ? fingerprint_of(argument(given, "data"), &images) : 0;
        int available = shared->classes.train.count * shared->classes.train.turns;
        shared->train.ways = available < shared->train.ways ? available : shared->train.ways;
        self.loading_seconds = seconds_now() - start;
        status = run_experiment(&self);
    }
    text_list_release(&shared->validation.names);
    class_split_release(&shared->classes);
    image_set_release(&images);
    plan_release(&settings);
    return status;
}

static const flag flags[] = {
    {"data", "PATH", .help = "a zip file, a folder of them, or a folder of images for each class"},
    {"ways", "N", "5", .help = "classes in an episode"},
    {"shots", "N", "1", .help = "support images of each class"},
    {"queries", "N", "5", .help = "queries of each class in a training episode"},
    {"train-ways", "N", "20",
     .help = "the least classes in a training episode of rhg, trhg or bda"},
    {"episodes", "N", "600", .help = "episodes for the final accuracy"},
    {"test-steps", "N", .help = "inner steps on a test episode (default K, and 20 for reptile)"},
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
    {"truncate", "2"},
    {"upper-step", "0.01"},
    {"alpha", "0.5/k"},
    {"lr", "0.003"},
    {"tasks", "2"},
    {"iters", "1e12"},
    {"tol", "0"},
    {"early-stop", "on"},
    {0},
};

const command fewshot_command = {
    .name = "bilevel fewshot",
    .summary =
        "Learn to classify images from a few examples. Without --iters, a run takes 8 minutes.",
    .example = "bilevel fewshot --data omniglot --ways 5 --shots 1 --method bda,maml --minutes 2",
    .flags = flags,
    .solver_defaults = solver_defaults,
    .run = fewshot,
};
