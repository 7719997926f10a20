/* Builds a learner from a checkpoint's settings, and adapts it to a user's classes. */
#include "fewshot/classifier.h"

#include "commands.h"
#include "fewshot/recipe.h"
#include "logits.h"
#include "run/checkpoint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUERY_ROWS = 64, /* fixed, so that even rounding is the same however many images there are */
    MAX_SUPPORT_ROWS = 20000,
    MAX_STEPS = 100000
};

/* Batch statistics always come from the support set, and the kernels are this machine's. */
static const char *find_flag(const void *model, const char *name)
{
    const bool is_dropped = strcmp(name, "transductive") == 0 || strcmp(name, "kernels") == 0;
    return is_dropped ? NULL : checkpoint_setting(model, name);
}

/* A model has only met classes of one size, and would favour a larger one. So the smaller classes
 * repeat their images. Returns the count of rows, or 0 after a complaint. */
static int64_t fill_support(classifier *self, const image_set *examples)
{
    int64_t shots = 0;
    for (int i = 0; i < examples->count; i++)
        shots = examples->classes[i].count > shots ? examples->classes[i].count : shots;
    const int64_t rows = shots * examples->count;
    if (examples->count < 2 || rows > MAX_SUPPORT_ROWS) {
        if (examples->count < 2)
            complain("--support needs at least 2 classes, each as a folder of images");
        else
            complain("--support is too large: its classes times the images of the largest may be "
                     "at most %d",
                     MAX_SUPPORT_ROWS);
        return 0;
    }
    self->support = allocate((size_t)rows, IMAGE_PIXELS * sizeof(float));
    self->labels = allocate((size_t)rows, sizeof *self->labels);
    for (int64_t row = 0; row < rows; row++) {
        self->labels[row] = (int32_t)(row % examples->count);
        const image_class *own = &examples->classes[self->labels[row]];
        memcpy(self->support + row * IMAGE_PIXELS,
               own->pixels + row / examples->count % own->count * IMAGE_PIXELS,
               IMAGE_PIXELS * sizeof(float));
    }
    return rows;
}

/* Returns NULL, or a phrase on why the model cannot serve. */
static char *build_learner(classifier *self, const checkpoint *model, int64_t support_rows)
{
    const char *maker = checkpoint_setting(model, "command");
    if (strcmp(maker, fewshot_command.name) != 0)
        return format_text("it comes from `%.40s`, not from `%s`", maker, fewshot_command.name);
    learner_settings settings;
    network_spec *spec = &settings.network;
    if (!recipe_learner(find_flag, model, self->classes, support_rows, QUERY_ROWS, &settings) ||
        spec->steps > MAX_STEPS)
        return format_text("its settings are incomplete or out of range");
    if (spec->learned_outputs && self->classes > spec->learned_outputs)
        return format_text("this %s model tells at most %d classes apart, and --support has %d; "
                           "train with more --ways, or with bda",
                           settings.method, spec->learned_outputs, self->classes);
    if (spec->is_plain && spec->learned_outputs)
        spec->ways = spec->learned_outputs;
    if (learner_create(&self->learner, &settings) != BL_OK ||
        bl_solver_restore(self->learner.solver, BL_PART_X, model->x.numbers, model->x.shape[0]) !=
            BL_OK)
        return format_text("%s", bl_solver_error(self->learner.solver));
    return NULL;
}

bool classifier_create(classifier *self, const char *model_path, const image_set *examples)
{
    *self = (classifier){.classes = examples->count};
    const int64_t rows = fill_support(self, examples);
    if (rows == 0)
        return false;
    checkpoint model;
    char *fault = checkpoint_read(&model, model_path);
    if (!fault)
        fault = build_learner(self, &model, rows);
    const bool is_ready = !fault;
    if (fault)
        complain("cannot use %s as the model: %s", model_path, fault);
    free(fault);
    checkpoint_release(&model);
    return is_ready;
}

void classifier_destroy(classifier *self)
{
    learner_destroy(&self->learner);
    free(self->support);
    free(self->labels);
}

bool classifier_predict(classifier *self, const float *images, int count, double *probabilities)
{
    /* A plain head that is part of x may use more outputs than there are classes. */
    const size_t outputs = (size_t)self->learner.network.spec.ways;
    float *queries = allocate(QUERY_ROWS, IMAGE_PIXELS * sizeof *queries);
    double *logits = allocate(QUERY_ROWS, outputs * sizeof *logits);
    bl_status status = BL_OK;
    for (int first = 0; first < count && status == BL_OK; first += QUERY_ROWS) {
        const size_t rows = (size_t)(count - first < QUERY_ROWS ? count - first : QUERY_ROWS);
        memcpy(queries, images + (size_t)first * IMAGE_PIXELS, rows * IMAGE_PIXELS * sizeof(float));
        status = learner_predict(&self->learner, self->support, self->labels, queries, logits);
        for (size_t row = 0; row < rows; row++)
            for (int i = 0; i < self->classes; i++)
                *probabilities++ = exp(log_probability(logits + row * outputs, self->classes, i));
    }
    if (status != BL_OK)
        complain("adapting to --support failed: %s", bl_solver_error(self->learner.solver));
    free(queries);
    free(logits);
    return status == BL_OK;
}
