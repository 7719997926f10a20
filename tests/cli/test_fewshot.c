/* Few-shot learning: the three ways to cheat by accident are closed, and every method learns. */
#include "drawings.h"
#include "fewshot/recipe.h"
#include "fewshot/scoring.h"
#include "harness.h"
#include "program.h"
#include "run/checkpoint.h"
#include "run/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    IMAGES_EACH = 6
};

/* Every pixel of an image holds the image's own number, which a rotation leaves as it is. */
static image_set numbered_images(int classes)
{
    image_set all = {allocate((size_t)classes, sizeof(image_class)), classes};
    for (int i = 0; i < classes; i++) {
        float *pixels = allocate(IMAGES_EACH, IMAGE_PIXELS * sizeof *pixels);
        for (int j = 0; j < IMAGES_EACH * IMAGE_PIXELS; j++) {
            int number = i * IMAGES_EACH + j / IMAGE_PIXELS;
            pixels[j] = (float)number;
        }
        all.classes[i] = (image_class){format_text("%d", i), pixels, IMAGES_EACH};
    }
    return all;
}

static int number_at(const float *images, int64_t row)
{
    return (int)images[row * IMAGE_PIXELS];
}

static void the_splits_share_no_character_in_any_rotation(void **state)
{
    (void)state;
    enum {
        CHARACTERS = 1623
    };
    image_set all = numbered_images(CHARACTERS);
    class_split split;
    assert_true(split_classes(&all, 4, 20, &split));
    const class_pool *pools[] = {&split.train, &split.valid, &split.test};
    const int sizes[] = {1100, 100, 423};
    int seen_in[CHARACTERS] = {0};
    episode drawn = episode_create((episode_size){20, 1, 1});
    generator source = generator_from(1);
    for (int part = 0; part < 3; part++) {
        int characters = 0;
        for (int i = 0; i < 1000; i++) {
            episode_draw(&drawn, pools[part], &source);
            for (int row = 0; row < 20; row++) {
                int *seen = &seen_in[number_at(drawn.support, row) / IMAGES_EACH];
                assert_true(*seen == 0 || *seen == part + 1);
                characters += *seen == 0;
                *seen = part + 1;
            }
        }
        assert_int_equal(characters, sizes[part]);
    }
    episode_release(&drawn);
    class_split_release(&split);
    image_set_release(&all);
}

/* With so few characters, an episode often holds two rotations of one. */
static void support_and_queries_share_no_image(void **state)
{
    (void)state;
    enum {
        CHARACTERS = 15,
        WAYS = 5,
        SHOTS = 2,
        QUERIES = IMAGES_EACH - SHOTS
    };
    image_set all = numbered_images(CHARACTERS);
    class_split split;
    assert_true(split_classes(&all, 4, WAYS, &split));
    episode drawn = episode_create((episode_size){WAYS, SHOTS, QUERIES});
    generator source = generator_from(1);
    for (int i = 0; i < 400; i++) {
        bool in_support[CHARACTERS * IMAGES_EACH] = {false};
        episode_draw(&drawn, i % 2 ? &split.train : &split.valid, &source);
        for (int row = 0; row < WAYS * SHOTS; row++)
            in_support[number_at(drawn.support, row)] = true;
        for (int row = 0; row < WAYS * QUERIES; row++) {
            int number = number_at(drawn.queries, row);
            assert_false(in_support[number]);
            assert_int_equal(number / IMAGES_EACH,
                             number_at(drawn.support, drawn.query_labels[row]) / IMAGES_EACH);
        }
    }
    episode_release(&drawn);
    class_split_release(&split);
    image_set_release(&all);
}

enum {
    WAYS = 3,
    QUERY_ROWS = 6
};

typedef struct task {
    float support[WAYS][IMAGE_PIXELS], queries[QUERY_ROWS][IMAGE_PIXELS];
    int32_t query_labels[QUERY_ROWS];
    double logits[QUERY_ROWS][WAYS];
} task;

static void predict(task *one, const char *method, bool transductive)
{
    const learner_settings settings = {
        method,
        "0.02",
        "gd",
        "0",
        "1",
        "auto",
        {.dtype = BL_F32,
         .adapts_all = strcmp(method, "bda") != 0,
         .transductive = transductive,
         .ways = WAYS,
         .learned_outputs = recipe_for(method)->learns_head ? WAYS + 1 : 0,
         .support_rows = WAYS,
         .query_rows = QUERY_ROWS,
         .steps = 3},
    };
    learner untrained;
    assert_int_equal(learner_create(&untrained, &settings), BL_OK);
    bl_bind(untrained.network.graph, untrained.network.query_labels, BL_I32, one->query_labels,
            QUERY_ROWS);
    assert_int_equal(learner_predict(&untrained, (float *)one->support, (const int32_t[]){0, 1, 2},
                                     (float *)one->queries, (double *)one->logits),
                     BL_OK);
    assert_true(one->logits[0][0] != one->logits[0][1]);
    learner_destroy(&untrained);
}

static task random_task(void)
{
    task one = {.query_labels = {0, 1, 2, 0, 1, 2}};
    generator source = generator_from(3);
    for (int i = 0; i < QUERY_ROWS * IMAGE_PIXELS; i++) {
        one.queries[i / IMAGE_PIXELS][i % IMAGE_PIXELS] = (float)draw_signed(&source);
        one.support[i / IMAGE_PIXELS % WAYS][i % IMAGE_PIXELS] = (float)draw_signed(&source);
    }
    return one;
}

static void shuffling_the_query_labels_changes_no_prediction(void **state)
{
    (void)state;
    const char *const methods[] = {"bda", "maml", "meta-sgd", "reptile"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        task first = random_task();
        task shuffled = first;
        memcpy(shuffled.query_labels, (const int32_t[]){2, 2, 1, 1, 0, 0},
               sizeof shuffled.query_labels);
        predict(&first, methods[i], false);
        predict(&shuffled, methods[i], false);
        assert_memory_equal(first.logits, shuffled.logits, sizeof first.logits);
    }
}

static void queries_inform_each_other_only_when_transductive(void **state)
{
    (void)state;
    for (int transductive = 0; transductive < 2; transductive++) {
        task first = random_task();
        task other = first;
        memset(other.queries[1], 0, sizeof other.queries[1]);
        predict(&first, "bda", transductive);
        predict(&other, "bda", transductive);
        assert_int_equal(first.logits[0][0] != other.logits[0][0], transductive);
    }
}

#define SMALL \
    "fewshot --data drawings --ways 3 --train-ways 4 --queries 2 --tasks 2 --episodes 12 --quiet "

#define BRIEF SMALL "--episodes 2 "

static void training_lowers_the_test_loss_of_every_method(void **state)
{
    (void)state;
    write_untidy_drawings("drawings", 40, 5);
    json_t *before =
        run_for_json(SMALL "--method rhg,trhg,bda,maml,fomaml,meta-sgd,reptile --iters 0");
    json_t *after =
        run_for_json(SMALL "--method rhg,trhg,bda,maml,fomaml,meta-sgd,reptile --iters 25");
    assert_int_equal(json_array_size(after), 7);
    for (size_t i = 0; i < 7; i++) {
        if (!(figure(after, i, "F") < figure(before, i, "F") && figure(after, i, "accuracy") > 50))
            fail_msg("%s: the loss went from %g to %g, with accuracy %g",
                     text_at(after, i, "method"), figure(before, i, "F"), figure(after, i, "F"),
                     figure(after, i, "accuracy"));
        assert_near(figure(after, i, "iterations"), 25, 0);
    }
    json_decref(before);
    json_decref(after);
}

static double first_training_loss(const char *line)
{
    json_decref(run_for_json(line));
    checkpoint saved;
    assert_null(checkpoint_read(&saved, "run/bda-K5.npz"));
    const double loss = saved.history.numbers[HISTORY_UPPER];
    checkpoint_release(&saved);
    return loss;
}

/* The gain grows with the square of the learned sharpness. From 1% at the start, a long run comes
 * to lean on the query labels, which a new task lacks. */
static void bda_gains_little_from_the_query_labels(void **state)
{
    (void)state;
    write_drawings("drawings", 16, 5);
    const double usual = first_training_loss(BRIEF "--queries 1 --iters 0 --out run");
    const double blind =
        first_training_loss(BRIEF "--queries 1 --iters 0 --out run --upper-step 1e-12");
    assert_true(usual < blind);
    assert_near(usual / blind, 1, 0.003);
}

static void threads_change_no_bit_and_minutes_end_a_run(void **state)
{
    (void)state;
    write_drawings("drawings", 16, 5);
    json_t *alone = run_for_json(BRIEF "--iters 3 --threads 1");
    json_t *shared = run_for_json(BRIEF "--iters 3 --threads 2");
    json_t *timed = run_for_json(BRIEF "--minutes 0.002");
    assert_near(figure(alone, 0, "F"), figure(shared, 0, "F"), 0);
    assert_string_equal(text_at(timed, 0, "status"), "out_of_time");
    json_decref(alone);
    json_decref(shared);
    json_decref(timed);
}

static void further_sizes_score_the_same_network(void **state)
{
    (void)state;
    write_drawings("drawings", 16, 5);
    json_t *one = run_for_json(BRIEF "--method bda,meta-sgd,reptile --iters 2");
    json_t *three = run_for_json(BRIEF "--method bda,meta-sgd,reptile --iters 2 --also 4X2,3x1");
    assert_int_equal(json_array_size(three), 9);
    for (size_t i = 0; i < 3; i++) {
        assert_near(figure(three, 3 * i, "F"), figure(one, i, "F"), 0);
        assert_near(figure(three, 3 * i + 2, "F"), figure(one, i, "F"), 0);
        assert_near(figure(three, 3 * i + 1, "ways"), 4, 0);
        assert_near(figure(three, 3 * i + 1, "shots"), 2, 0);
        assert_true(figure(three, 3 * i + 1, "F") != figure(one, i, "F"));
    }
    json_decref(one);
    json_decref(three);
}

/* Untrained, so that both runs score one network. */
static void the_strict_figure_is_that_of_a_run_without_transduction(void **state)
{
    (void)state;
    write_untidy_drawings("drawings", 16, 5);
    json_t *strict = run_for_json(SMALL "--iters 0 --ways 4 --episodes 40");
    json_t *both = run_for_json(SMALL "--iters 0 --ways 4 --episodes 40 --transductive");
    assert_near(figure(both, 0, "strict_accuracy"), figure(strict, 0, "accuracy"), 0);
    assert_true(figure(both, 0, "accuracy") != figure(strict, 0, "accuracy"));
    json_decref(strict);
    json_decref(both);
}

static void reptile_keeps_no_head_and_so_takes_any_ways(void **state)
{
    (void)state;
    write_drawings("drawings", 16, 5);
    json_t *lines = run_for_json(BRIEF "--method reptile --train-ways 3 --iters 2 --also 16x1");
    assert_true(figure(lines, 1, "accuracy") > 50);
    json_decref(lines);
    assert_contains(run_bilevel(BRIEF "--method reptile -K 1 --iters 2 --json")->out, "Raise -K");
    assert_refused(SMALL "--method bda,maml --also 5x1", "maml learns a head of 4");
}

/* First-order MAML never takes batches, and untrained the two are one network. */
static void reptile_adapts_on_the_whole_support_set(void **state)
{
    (void)state;
    write_drawings("drawings", 16, 5);
    json_t *lines =
        run_for_json(BRIEF "--method reptile,fomaml --shots 4 -K 2 --lower-step 0.02 --iters 0");
    assert_near(figure(lines, 0, "F"), figure(lines, 1, "F"), 1e-6);
    json_decref(lines);
}

static void unusable_data_and_flags_are_named(void **state)
{
    (void)state;
    write_drawings("drawings", 4, 3);
    assert_refused("fewshot", "needs --data");
    assert_refused("fewshot --data drawings --method cg", "has no method cg");
    assert_refused("fewshot --data drawings --ways 1", "ways");
    assert_refused("fewshot --data drawings --ways 5", "4 classes are too few");
    assert_refused("fewshot --data drawings --ways 2 --shots 3", "class000 has 3 images");
    assert_refused("fewshot --data drawings --ways 2 --also 2x3", "class000 has 3 images");
    assert_refused("fewshot --data drawings --ways 2 --also 5x1", "only 4 classes are held out");
    assert_refused("fewshot --data drawings --also 5x1,20", "WAYSxSHOTS");
    assert_refused("fewshot --data drawings --recipe 1", "--recipe: unknown option");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_splits_share_no_character_in_any_rotation),
        cmocka_unit_test(support_and_queries_share_no_image),
        cmocka_unit_test(shuffling_the_query_labels_changes_no_prediction),
        cmocka_unit_test(queries_inform_each_other_only_when_transductive),
        scratch_test(training_lowers_the_test_loss_of_every_method),
        scratch_test(bda_gains_little_from_the_query_labels),
        scratch_test(threads_change_no_bit_and_minutes_end_a_run),
        scratch_test(further_sizes_score_the_same_network),
        scratch_test(the_strict_figure_is_that_of_a_run_without_transduction),
        scratch_test(reptile_keeps_no_head_and_so_takes_any_ways),
        scratch_test(reptile_adapts_on_the_whole_support_set),
        scratch_test(unusable_data_and_flags_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
