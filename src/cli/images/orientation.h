/* Turns a photo upright, as its EXIF tag says. */
#ifndef BILEVEL_CLI_IMAGES_ORIENTATION_H
#define BILEVEL_CLI_IMAGES_ORIENTATION_H

#include "images/images.h"

#include <stddef.h>
#include <stdint.h>

/* Averaging by area gives the same before turning as after, so this takes the few pixels. */
void turn_upright(const uint8_t *exif, size_t size, float pixels[IMAGE_PIXELS]);

#endif
