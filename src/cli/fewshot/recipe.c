/* How each method learns from few shots. docs/few-shot.md tells how the defaults were chosen. */
#include "fewshot/recipe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCH_ROWS = 10
};

// clang-format off
#define FIRST_REST \
    {"train-ways", "20"}, {"queries", "5"}, {"upper-step", "0.01"}, {"truncate", "2"}
#define FIRST_HEAD "5", false, false, false, {{"lower-step", "0.01"}, {"lr", "0.003"}, FIRST_REST}
#define FIRST_START(step) \
    "1", true, true, false, {{"lower-step", step}, {"lr", "0.003"}, {"distort", "0.4"}, FIRST_REST}
#define HEAD "5", false, false, false, {{"lower-step", "0.02"}}
#define START(learns_head) \
    "1", true, learns_head, false, {{"lower-step", "0.1"}, {"lr", "0.003"}, {"train-ways", "20"}}

/* Checkpoints name their recipe, so a released one never changes. The first one's
 * `distort` is only what they record: every method trains with the command's own. */
static const recipe recipes[LATEST_RECIPE][7] = {
    {{"rhg", FIRST_HEAD}, {"trhg", FIRST_HEAD}, {"bda", FIRST_HEAD},
     {"maml", FIRST_START("0.4")}, {"fomaml", FIRST_START("0.1")}, {"meta-sgd", FIRST_START("0.4")},
     {"reptile", "5", true, true, true,
      {{"lower-step", "0.004"}, {"lr", "1"}, {"distort", "0.4"}, FIRST_REST, {"inner", "adam"},
       {"momentum", "0"}, {"test-steps", "20"}}}},

    {{"rhg", HEAD}, {"trhg", HEAD}, {"bda", HEAD},
     {"maml", START(true)}, {"meta-sgd", START(true)},
     /* Labels are arbitrary, so first-order updates would fill a head in x with noise. */
     {"fomaml", START(false)},
     {"reptile", "5", true, false, true,
      {{"lower-step", "0.025"}, {"lr", "1"}, {"train-ways", "20"}}}},
};
// clang-format on

const recipe *recipe_for(double number, const char *method)
{
    for (int edition = 0; method && edition < LATEST_RECIPE; edition++)
        for (size_t i = 0; i < COUNT_OF(recipes[edition]); i++)
            if (number == edition + 1 && strcmp(recipes[edition][i].method, method) == 0)
                return &recipes[edition][i];
    return NULL;
}

double recipe_outputs(double number, const char *method, double ways, double train_ways)
{
    return !recipe_for(number, method)->learns_head ? 0
           : number == 1                            ? ways
                                                    : fmax(ways, train_ways);
}

static double number_of(flag_lookup find, const void *flags, const char *name)
{
    const char *text = find(flags, name);
    double number = text ? strtod(text, NULL) : 0;
    return number >= 0 && number <= UINT32_MAX ? number : 0;
}

static bool flag_is(flag_lookup find, const void *flags, const char *name, const char *word)
{
    const char *text = find(flags, name);
    return text && strcmp(text, word) == 0;
}

bool recipe_learner(flag_lookup find, const void *flags, int ways, int64_t support_rows,
                    int64_t query_rows, learner_settings *settings)
{
    const double number = number_of(find, flags, "recipe");
    const recipe *used = recipe_for(number, find(flags, "method"));
    if (!used)
        return false;
    const double outputs = recipe_outputs(number, used->method, number_of(find, flags, "ways"),
                                          number_of(find, flags, "train-ways"));
    if (used->learns_head && (outputs < 2 || outputs > MAX_WAYS))
        return false;
    const int64_t batch_rows = ways > BATCH_ROWS ? ways : BATCH_ROWS;
    *settings = (learner_settings){
        .method = used->method,
        .lower_step = find(flags, "lower-step"),
        .inner = find(flags, "inner"),
        .momentum = find(flags, "momentum"),
        .threads = find(flags, "threads") ? find(flags, "threads") : "auto",
        .kernels = find(flags, "kernels") ? find(flags, "kernels") : "auto",
        .network =
            {
                .dtype = flag_is(find, flags, "dtype", "f64") ? BL_F64 : BL_F32,
                .adapts_all = used->adapts_all,
                .transductive = find(flags, "transductive") != NULL,
                .is_plain = number == 1,
                .ways = ways,
                .learned_outputs = (int)outputs,
                .support_rows = support_rows,
                .query_rows = query_rows,
                .batch_rows = used->steps_on_batches && support_rows > batch_rows ? batch_rows : 0,
                .steps =
                    (int64_t)number_of(find, flags, find(flags, "test-steps") ? "test-steps" : "K"),
                .seed = (uint64_t)number_of(find, flags, "seed"),
            },
    };
    return settings->lower_step && settings->inner && settings->momentum &&
           settings->network.steps > 0;
}
