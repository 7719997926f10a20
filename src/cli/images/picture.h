/* A grey picture of any size, and how it becomes the pixels that the network takes. */
#ifndef CLI_IMAGES_PICTURE_H
#define CLI_IMAGES_PICTURE_H

#include "images/images.h"

#include <stddef.h>
#include <stdint.h>

enum {
    WHITE = 255
};

typedef struct grey_picture {
    uint8_t *levels; /* row by row, from 0 for black to WHITE */
    size_t width, height;
    const uint8_t *exif; /* a photo's Exif block, within the file's bytes; or NULL */
    size_t exif_size;
} grey_picture;

/* Takes the size from a file's header, or complains about `name` if that is too large. */
bool picture_set_size(grey_picture *picture, const char *name, uint32_t width, uint32_t height);

/* Each pixel is the mean of the area that it covers, so a small picture is enlarged. */
void picture_shrink(const grey_picture *picture, float pixels[IMAGE_PIXELS]);

/* JPEG's own weights, so that a colour has the same grey in both formats. */
static inline unsigned luma(const uint8_t rgb[3])
{
    return (299U * rgb[0] + 587U * rgb[1] + 114U * rgb[2] + 500) / 1000;
}

/* The product of two levels, where WHITE stands for 1. */
static inline uint8_t level_product(unsigned a, unsigned b)
{
    return (uint8_t)((a * b + WHITE / 2) / WHITE);
}

#endif
