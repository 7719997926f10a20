/* `bilevel classify`: labels images by a trained model and a few examples of each class. */
#include "commands.h"
#include "fewshot/classifier.h"
#include "json_line.h"
#include "logits.h"
#include "report/table.h"

#include <stdlib.h>

static void print_json(const char *path, const image_set *support, const double *probabilities)
{
    const int best = best_class(probabilities, support->count);
    json_t *all = json_object();
    for (int i = 0; i < support->count; i++) {
        json_t *name = text_as_json(support->classes[i].name);
        json_object_set_new(all, json_string_value(name), number_or_null(probabilities[i]));
        json_decref(name);
    }
    json_t *object = json_object();
    json_object_set_new(object, "image", text_as_json(path));
    json_object_set_new(object, "class", text_as_json(support->classes[best].name));
    json_object_set_new(object, "probability", number_or_null(probabilities[best]));
    json_object_set_new(object, "probabilities", all);
    print_json_line(object);
}

static void print_labels(const arguments *given, const image_set *support,
                         const double *probabilities)
{
    table labels = {0};
    table_add_row(&labels, text_cell("image"));
    table_add_cell(&labels, text_cell("class"));
    table_add_cell(&labels, text_cell("probability"));
    for (int i = 0; operand_at(given, i); i++, probabilities += support->count) {
        const int best = best_class(probabilities, support->count);
        table_add_row(&labels, text_cell(operand_at(given, i)));
        table_add_cell(&labels, text_cell(support->classes[best].name));
        table_add_cell(&labels, format_text("%.3f", probabilities[best]));
        if (argument(given, "json"))
            print_json(operand_at(given, i), support, probabilities);
    }
    if (!argument(given, "json"))
        table_print(&labels);
    table_release(&labels);
}

static exit_status label_images(const arguments *given, classifier *trained,
                                const image_set *support)
{
    int count = 0;
    while (operand_at(given, count))
        count++;
    float *pixels = allocate((size_t)count, IMAGE_PIXELS * sizeof *pixels);
    double *probabilities = allocate((size_t)count, (size_t)support->count * sizeof(double));
    /* Every broken image is named, not just the first. */
    exit_status status = STATUS_RESULT;
    for (int i = 0; i < count; i++)
        if (!image_read(operand_at(given, i), pixels + (size_t)i * IMAGE_PIXELS))
            status = STATUS_BAD_INPUT;
    if (status == STATUS_RESULT && !classifier_predict(trained, pixels, count, probabilities))
        status = STATUS_FAILED;
    if (status == STATUS_RESULT)
        print_labels(given, support, probabilities);
    free(pixels);
    free(probabilities);
    return status;
}

static exit_status classify(const arguments *given)
{
    const char *model = argument(given, "model");
    const char *folder = argument(given, "support");
    if (!model || !folder || !operand_at(given, 0)) {
        complain("classify needs --model FILE, --support DIR and an image; see `bilevel classify "
                 "--help`");
        return STATUS_BAD_INPUT;
    }
    image_set support = {0};
    classifier trained = {0};
    exit_status status = STATUS_BAD_INPUT;
    if (image_set_read(folder, &support) && classifier_create(&trained, model, &support))
        status = label_images(given, &trained, &support);
    classifier_destroy(&trained);
    image_set_release(&support);
    return status;
}

static const flag flags[] = {
    {"model", "FILE", .help = "a checkpoint from `bilevel fewshot --out`"},
    {"support", "DIR", .help = "a folder of example images for each class"},
    {.name = "json", .help = "print one JSON object for each image, and no table"},
    {0},
};

const command classify_command = {
    .name = "bilevel classify",
    .operand = "IMAGE...",
    .summary = "Label images from a few examples of each class, with a model from fewshot.",
    .example = "bilevel classify --model run/bda-K5.npz --support letters unknown.png",
    .flags = flags,
    .run = classify,
};
