/* Shrinks a picture by area averaging, in whole numbers so that every machine agrees. */
#include "images/picture.h"

#include "program.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_MEGAPIXELS = 80,
    MAX_SIDE = 65535
};

bool picture_set_size(grey_picture *picture, const char *name, uint32_t width, uint32_t height)
{
    if (width > MAX_SIDE || height > MAX_SIDE || (double)width * height > 1e6 * MAX_MEGAPIXELS) {
        complain("%s is too large: %u by %u pixels, and an image may have %d million, with %d on a "
                 "side",
                 name, width, height, MAX_MEGAPIXELS, MAX_SIDE);
        return false;
    }
    picture->width = width;
    picture->height = height;
    return true;
}

/* Along a side of `length`, a source pixel is IMAGE_SIDE units long and a target pixel `length`. */
static size_t first_source(size_t target, size_t length)
{
    return target * length / IMAGE_SIDE;
}

static size_t last_source(size_t target, size_t length)
{
    return ((target + 1) * length - 1) / IMAGE_SIDE;
}

static uint32_t overlap(size_t source, size_t target, size_t length)
{
    size_t source_start = source * IMAGE_SIDE, source_end = source_start + IMAGE_SIDE;
    size_t target_start = target * length, target_end = target_start + length;
    size_t start = source_start > target_start ? source_start : target_start;
    size_t end = source_end < target_end ? source_end : target_end;
    return (uint32_t)(end - start);
}

/* The ink in each source column, within one row of the target. */
static void sum_columns(const grey_picture *picture, size_t row, uint32_t *restrict ink)
{
    const size_t width = picture->width, height = picture->height;
    memset(ink, 0, width * sizeof *ink);
    for (size_t y = first_source(row, height); y <= last_source(row, height); y++) {
        const uint8_t *levels = picture->levels + y * width;
        uint32_t weight = overlap(y, row, height);
        for (size_t x = 0; x < width; x++)
            ink[x] += weight * (uint32_t)(WHITE - levels[x]);
    }
}

void picture_shrink(const grey_picture *picture, float pixels[IMAGE_PIXELS])
{
    const size_t width = picture->width;
    const double all_black = (double)(width * picture->height) * WHITE;
    uint32_t *ink = allocate(width, sizeof *ink);
    for (size_t row = 0; row < IMAGE_SIDE; row++) {
        sum_columns(picture, row, ink);
        for (size_t column = 0; column < IMAGE_SIDE; column++) {
            uint64_t sum = 0;
            for (size_t x = first_source(column, width); x <= last_source(column, width); x++)
                sum += (uint64_t)overlap(x, column, width) * ink[x];
            pixels[row * IMAGE_SIDE + column] = (float)((double)sum / all_black);
        }
    }
    free(ink);
}
