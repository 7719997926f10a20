/* How each method learns from few shots. docs/few-shot.md tells how the defaults were chosen. */
#include "fewshot/recipe.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_ROWS = 10
};

// clang-format off
static const recipe recipes[] = {
    {"rhg",      false, false, {{"K", "5"}, {"lower-step", "0.01"},  {"distort", "1"}}},
    {"trhg",     false, false, {{"K", "5"}, {"lower-step", "0.01"},  {"distort", "1"}}},
    {"bda",      false, false, {{"K", "5"}, {"lower-step", "0.01"},  {"distort", "1"}}},
    {"maml",     true,  false, {{"K", "1"}, {"lower-step", "0.4"},   {"distort", "0.4"}}},
    {"fomaml",   true,  false, {{"K", "1"}, {"lower-step", "0.1"},   {"distort", "0.4"}}},
    {"meta-sgd", true,  false, {{"K", "1"}, {"lower-step", "0.4"},   {"distort", "0.4"}}},
    {"reptile",  true,  true,  {{"K", "5"}, {"lower-step", "0.004"}, {"distort", "0.4"},
                                {"lr", "1"}, {"inner", "adam"}, {"momentum", "0"},
                                {"test-steps", "20"}}},
};
// clang-format on

const recipe *recipe_for(const char *method)
{
    for (size_t i = 0; method && i < COUNT_OF(recipes); i++)
        if (strcmp(recipes[i].method, method) == 0)
            return &recipes[i];
    return NULL;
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

bool recipe_learner(flag_lookup find, const void *flags, int64_t support_rows, int64_t query_rows,
                    learner_settings *settings)
{
    const recipe *used = recipe_for(find(flags, "method"));
    const double ways = number_of(find, flags, "ways");
    if (!used || ways < 2 || ways > MAX_WAYS)
        return false;
    int64_t batch_rows = ways > BATCH_ROWS ? (int64_t)ways : BATCH_ROWS;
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
                .ways = (int)ways,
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
