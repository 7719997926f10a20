/* How each method learns from few shots. docs/few-shot.md tells how the defaults were chosen. */
#include "fewshot/recipe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCH_ROWS = 10
};

// clang-format off
#define HEAD false, false, false, {{"lower-step", "0.02"}}
#define START(learns_head) \
    true, learns_head, false, {{"K", "1"}, {"lower-step", "0.1"}, {"lr", "0.003"}, {"train-ways", "20"}}

static const recipe recipes[] = {
    {"rhg", HEAD}, {"trhg", HEAD}, {"bda", HEAD},
    {"maml", START(true)}, {"meta-sgd", START(true)},
    /* Labels are arbitrary, so first-order updates would fill a head in x with noise. */
    {"fomaml", START(false)},
    {"reptile", true, false, true, {{"lower-step", "0.025"}, {"lr", "1"}, {"train-ways", "20"}}},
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

/* A stored network may have the plain shape, which keeps a head in x whenever all of it adapts. */
static bool is_plain(flag_lookup find, const void *flags)
{
    return number_of(find, flags, "recipe") == 1;
}

double recipe_outputs(flag_lookup find, const void *flags, const recipe *used)
{
    const double ways = number_of(find, flags, "ways");
    if (is_plain(find, flags))
        return used->adapts_all ? ways : 0;
    return used->learns_head ? fmax(ways, number_of(find, flags, "train-ways")) : 0;
}

bool recipe_learner(flag_lookup find, const void *flags, int ways, int64_t support_rows,
                    int64_t query_rows, learner_settings *settings)
{
    const recipe *used = recipe_for(find(flags, "method"));
    if (!used)
        return false;
    const double outputs = recipe_outputs(find, flags, used);
    if (outputs == 1 || outputs > MAX_WAYS || (used->learns_head && outputs == 0))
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
                .is_plain = is_plain(find, flags),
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
