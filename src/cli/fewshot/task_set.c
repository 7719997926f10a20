/* Reads a command's episodes from its flags, and its classes from the data. */
#include "fewshot/task_set.h"

#include "fewshot/recipe.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TEST_QUERIES = 10,
    MAX_IMAGES_EACH = 1000
};

static void add_size(task_set *self, int64_t ways, int64_t shots)
{
    self->sizes[self->size_count++] = (episode_size){(int)ways, (int)shots, TEST_QUERIES};
    self->most_ways = ways > self->most_ways ? (int)ways : self->most_ways;
}

static bool read_further_sizes(task_set *self, const char *text)
{
    text_list list = text_list_split(text);
    bool ok = list.count < MAX_SIZES;
    for (int i = 0; i < list.count && ok; i++) {
        char *end;
        const long ways = strtol(list.items[i], &end, 10);
        const long shots = tolower((unsigned char)*end) == 'x' ? strtol(end + 1, &end, 10) : 0;
        ok = !*end && ways >= 2 && ways <= MAX_WAYS && shots >= 1 && shots <= MAX_IMAGES_EACH;
        if (ok)
            add_size(self, ways, shots);
    }
    if (!ok)
        complain("--also takes up to %d sizes as WAYSxSHOTS, such as 5x5,20x1, with 2 to %d ways "
                 "and 1 to %d shots; not \"%s\"",
                 MAX_SIZES - 1, MAX_WAYS, MAX_IMAGES_EACH, text);
    text_list_release(&list);
    return ok;
}

bool task_set_read_flags(task_set *self, const arguments *given)
{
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
    /* Each run reads the discarded ones again, over its method's defaults. */
    if (!argument_count(given, "ways", 2, MAX_WAYS, &ways) ||
        !argument_count(given, "shots", 1, MAX_IMAGES_EACH, &shots) ||
        !argument_count(given, "episodes", 2, 1000000, &self->episodes) ||
        !argument_count(given, "queries", 1, MAX_IMAGES_EACH, &(int64_t){0}) ||
        !argument_count(given, "test-steps", 1, 100000, &(int64_t){0}) ||
        !argument_count(given, "train-ways", 2, MAX_WAYS, &(int64_t){0}) ||
        !argument_real(given, "distort", 0, 5, &self->distortion))
        return false;
    self->scored = argument(given, "tune") ? &self->classes.valid : &self->classes.test;
    add_size(self, ways, shots);
    return !argument(given, "also") || read_further_sizes(self, argument(given, "also"));
}

/* Episodes take fewer queries when the classes are small. */
static bool fit_episodes(task_set *self)
{
    const image_set *images = &self->images;
    const image_class *smallest = images->classes;
    for (int i = 1; i < images->count; i++)
        smallest = images->classes[i].count < smallest->count ? &images->classes[i] : smallest;
    self->fewest_images = smallest->count;
    for (episode_size *size = self->sizes; size < self->sizes + self->size_count; size++) {
        const int spare = smallest->count - size->shots;
        if (spare < 1) {
            complain("the class %s has %d image%s, but %d-shot episodes need at least %d",
                     smallest->name, smallest->count, smallest->count == 1 ? "" : "s", size->shots,
                     size->shots + 1);
            return false;
        }
        size->queries = spare < size->queries ? spare : size->queries;
    }
    return true;
}

static fingerprint fingerprint_of(const image_set *images)
{
    fingerprint print = 0;
    for (const image_class *one = images->classes; one < images->classes + images->count; one++) {
        print = fingerprint_add(print, &one->count, sizeof one->count);
        print =
            fingerprint_add(print, one->pixels, (size_t)one->count * IMAGE_PIXELS * sizeof(float));
    }
    return print;
}

bool task_set_load(task_set *self, const plan *settings)
{
    const char *path = argument(settings->given, "data");
    const int turns = argument(settings->given, "upright") ? 1 : 4;
    /* --also must not move the split, since it may change on a resume. */
    if (!image_set_read(path, &self->images) || !fit_episodes(self) ||
        !split_classes(&self->images, turns, self->sizes[0].ways, &self->classes))
        return false;
    if (self->most_ways > self->scored->count * turns) {
        complain("--also asks for %d ways, but only %d classes are held out for scoring",
                 self->most_ways, self->scored->count * turns);
        return false;
    }
    self->data = settings->out ? fingerprint_of(&self->images) : 0;
    return true;
}

void task_set_release(task_set *self)
{
    text_list_release(&self->validation.names);
    class_split_release(&self->classes);
    image_set_release(&self->images);
}
