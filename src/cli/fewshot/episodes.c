/* Splits the classes, and draws episodes. */
#include "fewshot/episodes.h"

#include "program.h"

#include <stdlib.h>
#include <string.h>

enum {
    OMNIGLOT_CLASSES = 1623,
    OMNIGLOT_VALID = 100,
    OMNIGLOT_TEST = 423
};

static int share_of(int count, int omniglot_share, int least)
{
    int share = (int)((int64_t)count * omniglot_share / OMNIGLOT_CLASSES);
    return share > least ? share : least;
}

bool split_classes(const image_set *all, int turns, int ways, class_split *split)
{
    const int least = (ways + turns - 1) / turns;
    const int valid = share_of(all->count, OMNIGLOT_VALID, least);
    const int test = share_of(all->count, OMNIGLOT_TEST, least);
    const int train = all->count - valid - test;
    *split = (class_split){0};
    if (train < least) {
        complain("%d classes are too few: %d-way episodes need %d for each of training, validation "
                 "and testing",
                 all->count, ways, least);
        return false;
    }
    const image_class **order = allocate((size_t)all->count, sizeof(const image_class *));
    generator source = generator_from(0);
    for (int i = 0; i < all->count; i++) {
        int64_t place = draw_below(&source, i + 1);
        order[i] = order[place];
        order[place] = &all->classes[i];
    }
    *split = (class_split){
        {order, train, turns}, {order + train, valid, turns}, {order + train + valid, test, turns}};
    return true;
}

void class_split_release(class_split *split)
{
    free(split->train.classes);
}

static int32_t *labels_for(int ways, int each)
{
    int32_t *labels = allocate((size_t)ways * (size_t)each, sizeof *labels);
    for (int row = 0; row < ways * each; row++)
        labels[row] = row % ways;
    return labels;
}

episode episode_create(episode_size size)
{
    const size_t image_bytes = IMAGE_PIXELS * sizeof(float);
    return (episode){
        .size = size,
        .support = allocate((size_t)size.ways * (size_t)size.shots, image_bytes),
        .queries = allocate((size_t)size.ways * (size_t)size.queries, image_bytes),
        .support_labels = labels_for(size.ways, size.shots),
        .query_labels = labels_for(size.ways, size.queries),
    };
}

void episode_release(episode *self)
{
    free(self->support);
    free(self->queries);
    free(self->support_labels);
    free(self->query_labels);
}

static void copy_turned(const float *from, int turns, float *to)
{
    enum {
        LAST = IMAGE_SIDE - 1
    };
    static const struct {
        int corner, down, across;
    } walks[] = {{0, IMAGE_SIDE, 1},
                 {LAST, -1, IMAGE_SIDE},
                 {IMAGE_PIXELS - 1, -IMAGE_SIDE, -1},
                 {LAST * IMAGE_SIDE, 1, -IMAGE_SIDE}};
    for (int row = 0; row < IMAGE_SIDE; row++)
        for (int column = 0; column < IMAGE_SIDE; column++)
            *to++ =
                from[walks[turns].corner + row * walks[turns].down + column * walks[turns].across];
}

/* The same for every rotation of a character, so that one drawing is never a query in one rotation
 * and in the support set in another. */
static void draw_images(uint64_t episode_seed, int character, int available, int count, int *images)
{
    generator source = generator_from(seed_for(episode_seed, (uint64_t)character));
    draw_distinct(&source, available, count, images);
}

void episode_draw(episode *self, const class_pool *pool, generator *source)
{
    const episode_size size = self->size;
    const uint64_t seed = (uint64_t)draw_below(source, INT32_MAX);
    int *classes =
        allocate((size_t)size.ways + (size_t)size.shots + (size_t)size.queries, sizeof *classes);
    int *images = classes + size.ways;
    draw_distinct(source, pool->count * pool->turns, size.ways, classes);
    for (int way = 0; way < size.ways; way++) {
        const int character = classes[way] / pool->turns;
        const image_class *drawn = pool->classes[character];
        draw_images(seed, character, drawn->count, size.shots + size.queries, images);
        for (int i = 0; i < size.shots + size.queries; i++) {
            float *set = i < size.shots ? self->support : self->queries;
            int64_t row = (int64_t)(i < size.shots ? i : i - size.shots) * size.ways + way;
            copy_turned(drawn->pixels + (int64_t)images[i] * IMAGE_PIXELS,
                        classes[way] % pool->turns, set + row * IMAGE_PIXELS);
        }
    }
    free(classes);
}

/* Bilinear, in an image with a spare pixel to its right and below. */
static float sample(const float framed[][IMAGE_SIDE + 1], float y, float x)
{
    const float last = IMAGE_SIDE - 1;
    y = y < 0 ? 0 : y > last ? last : y;
    x = x < 0 ? 0 : x > last ? last : x;
    const float *above = &framed[(int)y][(int)x];
    const float *below = &framed[(int)y + 1][(int)x];
    x -= (float)(int)x;
    y -= (float)(int)y;
    return (1 - y) * (above[0] + x * (above[1] - above[0])) +
           y * (below[0] + x * (below[1] - below[0]));
}

static void distort(float *pixels, double strength, generator *source)
{
    const float centre = (IMAGE_SIDE - 1) / 2.0F;
    float framed[IMAGE_SIDE + 1][IMAGE_SIDE + 1] = {{0}};
    for (int64_t row = 0; row < IMAGE_SIDE; row++)
        memcpy(framed[row], pixels + row * IMAGE_SIDE, IMAGE_SIDE * sizeof *pixels);
    float map[2][3];
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            map[i][j] = (float)((i == j) + 0.15 * strength * draw_signed(source));
        map[i][2] = centre + (float)(2 * strength * draw_signed(source));
    }
    for (int row = 0; row < IMAGE_SIDE; row++)
        for (int column = 0; column < IMAGE_SIDE; column++) {
            float y = (float)row - centre;
            float x = (float)column - centre;
            *pixels++ = sample((const float(*)[IMAGE_SIDE + 1]) framed,
                               map[0][0] * y + map[0][1] * x + map[0][2],
                               map[1][0] * y + map[1][1] * x + map[1][2]);
        }
}

void episode_distort(episode *self, double strength, generator *source)
{
    for (int64_t row = 0; row < (int64_t)self->size.ways * self->size.shots; row++)
        distort(self->support + row * IMAGE_PIXELS, strength, source);
    for (int64_t row = 0; row < (int64_t)self->size.ways * self->size.queries; row++)
        distort(self->queries + row * IMAGE_PIXELS, strength, source);
}
