/* Turns features back into pixels, and embeds them as a PNG. */
#include "clean/thumbnail.h"

#include "program.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

enum {
    LONGEST_SIDE = 96 /* a larger image is sampled down, to keep the page small */
};

static double level_at(const dataset *data, int64_t row, int64_t feature)
{
    const feature_scale *scale = &data->scales[feature];
    return scale->centre + scale->scale * data->all.features[row * data->all.width + feature];
}

/* Files have no common range for their levels, so each image is stretched to its own. */
static uint8_t *pixels_of(const dataset *data, int64_t row, const png_image *image, int stride)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (int64_t feature = 0; feature < data->all.width; feature++) {
        low = fmin(low, level_at(data, row, feature));
        high = fmax(high, level_at(data, row, feature));
    }
    const image_shape shape = data->image;
    const int64_t count = (int64_t)image->height * image->width * shape.channels;
    uint8_t *pixels = allocate((size_t)count, 1);
    for (int64_t i = 0; i < count && high > low; i++) {
        const int64_t pixel = i / shape.channels;
        const int64_t channel = i % shape.channels;
        const int64_t place = (pixel / image->width * shape.width + pixel % image->width) * stride;
        const int64_t feature = shape.is_planar ? channel * shape.height * shape.width + place
                                                : place * shape.channels + channel;
        pixels[i] =
            (uint8_t)lround(255 * fmax(level_at(data, row, feature) - low, 0) / (high - low));
    }
    return pixels;
}

void thumbnail_write(const dataset *data, int64_t row, FILE *page)
{
    const image_shape shape = data->image;
    const int stride =
        ((shape.height > shape.width ? shape.height : shape.width) - 1) / LONGEST_SIDE + 1;
    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .width = (png_uint_32)((shape.width - 1) / stride + 1),
        .height = (png_uint_32)((shape.height - 1) / stride + 1),
        .format = shape.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB,
    };
    uint8_t *pixels = pixels_of(data, row, &image, stride);
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    uint8_t *bytes = allocate(size, 1);
    if (png_image_write_to_memory(&image, bytes, &size, 0, pixels, 0, NULL)) {
        fputs("<img alt='' src='data:image/png,", page);
        for (size_t i = 0; i < size; i++)
            fprintf(page, "%%%02X", bytes[i]);
        fputs("'>", page);
    }
    free(bytes);
    free(pixels);
}
