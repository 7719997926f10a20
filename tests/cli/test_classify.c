/* `bilevel classify`, with models from a few steps of training. */
#include "drawings.h"
#include "harness.h"

#include "program.h"

#include <stdlib.h>
#include <string.h>

#define TRAIN "fewshot --data drawings --ways 3 --tasks 1 -K 3 --iters 5 --episodes 2 --out run"
#define BY_BDA "classify --model run/bda-K3.npz --support support"

/* The classes are new to the model. Class i has 1 + 2i examples, and one query as i.png. */
static void write_task(int classes)
{
    for (int i = 0; i < classes; i++) {
        for (int variant = 0; variant <= 2 * i; variant++) {
            char *path = format_text("support/%c/%d.png", 'a' + i, variant);
            write_drawing(path, 100 + i, variant);
            free(path);
        }
        char *query = format_text("%d.png", i);
        write_drawing(query, 100 + i, 50);
        free(query);
    }
}

static void train(const char *line)
{
    write_drawings("drawings", 8, 4);
    json_decref(run_for_json(line));
}

static void assert_labels(const char *line, size_t count)
{
    json_t *lines = run_for_json(line);
    assert_int_equal(json_array_size(lines), count);
    for (size_t i = 0; i < count; i++) {
        if (text_at(lines, i, "class")[0] != (char)('a' + i))
            fail_msg("`%s` prints %s", line, json_dumps(lines, 0));
        const char *name;
        const json_t *probability;
        double sum = 0;
        json_object_foreach(json_object_get(json_array_get(lines, i), "probabilities"), name,
                            probability) sum += json_number_value(probability);
        assert_near(sum, 1, 1e-12);
    }
    json_decref(lines);
}

static void a_model_without_a_head_takes_any_number_of_unequal_classes(void **state)
{
    (void)state;
    train(TRAIN " --lower-step 0.01");
    write_task(2);
    assert_labels(BY_BDA " 0.png 1.png", 2);
    write_task(5);
    assert_labels(BY_BDA " 0.png 1.png 2.png 3.png 4.png", 5);
    assert_contains(run_bilevel(BY_BDA " 3.png")->out, "3.png      d        0.");
}

static void a_model_with_a_head_takes_at_most_its_ways(void **state)
{
    (void)state;
    train(TRAIN " --method maml,meta-sgd --train-ways 3 --lower-step 0.05 --lr 0.001");
    train(TRAIN " --method reptile --lower-step 0.001 --lr 1 --test-steps 20");
    write_task(2);
    assert_labels("classify --model run/maml-K3.npz --support support 0.png 1.png", 2);
    write_task(3);
    assert_labels("classify --model run/meta-sgd-K3.npz --support support 0.png 1.png 2.png", 3);
    assert_labels("classify --model run/reptile-K3.npz --support support 0.png 1.png 2.png", 3);
    write_task(4);
    assert_refused("classify --model run/maml-K3.npz --support support 0.png", "at most 3 classes");
}

static void an_image_is_labelled_alike_in_any_company(void **state)
{
    (void)state;
    train(TRAIN " --transductive");
    write_task(3);
    char *line = format_text(BY_BDA);
    for (int i = 0; i < 70; i++) {
        char *longer = format_text("%s %d.png", line, i % 3);
        free(line);
        line = longer;
    }
    json_t *crowd = run_for_json(line);
    json_t *alone = run_for_json(BY_BDA " 1.png");
    assert_true(json_equal(json_array_get(alone, 0), json_array_get(crowd, 1)));
    assert_true(json_equal(json_array_get(alone, 0), json_array_get(crowd, 67)));
    json_decref(crowd);
    json_decref(alone);
    free(line);
}

static void bad_input_is_named(void **state)
{
    (void)state;
    train(TRAIN " --lower-step 0.01");
    write_task(1);
    assert_refused(BY_BDA " 0.png", "at least 2 classes");
    write_task(2);
    assert_refused(BY_BDA, "needs --model FILE, --support DIR and an image");
    write_text("broken.png", "no image");
    assert_refused(BY_BDA " 0.png broken.png", "broken.png");
    assert_refused("classify --model absent.npz --support support 0.png", "No such file");
    assert_refused("classify --model 0.png --support support 0.png", "not an .npz");
    json_decref(run_for_json("clean --data data --method bda -K 3 --iters 1 --out run"));
    assert_refused(BY_BDA " 0.png", "it comes from `bilevel clean`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_model_without_a_head_takes_any_number_of_unequal_classes),
        scratch_test(a_model_with_a_head_takes_at_most_its_ways),
        scratch_test(an_image_is_labelled_alike_in_any_company),
        scratch_test(bad_input_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
