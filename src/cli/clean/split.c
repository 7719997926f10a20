/* Splits examples at random, and changes labels. */
#include "clean/split.h"

#include "generator.h"
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void shuffle(examples *all, generator *source)
{
    for (int64_t i = all->count - 1; i > 0; i--)
        examples_swap(all, i, draw_below(source, i + 1));
}

static void change_labels(examples *rows, int64_t count, generator *source)
{
    for (int64_t i = 0; i < count; i++) {
        int32_t shift = 1 + (int32_t)draw_below(source, rows->classes - 1);
        rows->labels[i] = (rows->labels[i] + shift) % rows->classes;
    }
}

bool split_examples(examples *all, split_request request, split *sets)
{
    int64_t tenth = (all->count + 9) / 10;
    int64_t train = request.train_rows ? request.train_rows : tenth;
    int64_t valid = request.valid_rows ? request.valid_rows : tenth;
    if (train + valid >= all->count) {
        complain("%" PRId64 " training and %" PRId64 " validation rows leave none of the %" PRId64
                 " for testing; lower --train-rows or --valid-rows",
                 train, valid, all->count);
        return false;
    }
    if (request.held_out >= valid) {
        complain("--hold-out must leave some of the %" PRId64 " validation rows", valid);
        return false;
    }
    if (all->classes < 2) {
        complain("all examples have the same label; cleaning needs at least two classes");
        return false;
    }
    generator source = generator_from(request.seed);
    shuffle(all, &source);
    const int64_t changed = llround(request.noise * (double)train);
    change_labels(all, changed, &source);
    /* Uncentred features make the curvature large and the inner steps short. The test rows have
     * no part in the mean. */
    examples_centre(all, train + valid);
    const int64_t seen = train + valid - request.held_out;
    *sets = (split){
        .train = examples_view(all, 0, train),
        .valid = examples_view(all, train, seen - train),
        .test = examples_view(all, seen, request.held_out ? request.held_out : all->count - seen),
        .changed = changed,
    };
    return true;
}
