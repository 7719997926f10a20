/* Brings a grey picture of any size to the size that the network takes. */
#ifndef CLI_FEWSHOT_SHRINK_H
#define CLI_FEWSHOT_SHRINK_H

#include "images.h"

#include <stddef.h>
#include <stdint.h>

enum {
    WHITE = 255
};

typedef struct grey_picture {
    uint8_t *levels; /* row by row, from 0 for black to WHITE */
    size_t width, height;
} grey_picture;

/* Each pixel is the mean of the area that it covers, so a small picture is enlarged. */
void shrink(const grey_picture *picture, float pixels[IMAGE_PIXELS]);

#endif
