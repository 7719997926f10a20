/* Turns the bytes of a PNG or JPEG file into pixels. */
#ifndef CLI_IMAGES_DECODE_H
#define CLI_IMAGES_DECODE_H

#include "images/images.h"

#include <stddef.h>
#include <stdint.h>

/* Each complains about `name` and returns false on failure. */

/* Ask this before reading a file into memory. */
bool image_size_allowed(const char *name, uint64_t bytes);

/* The format follows from the bytes, whatever the name says. */
bool decode_image(const char *name, const uint8_t *bytes, size_t size, float pixels[IMAGE_PIXELS]);

#endif
