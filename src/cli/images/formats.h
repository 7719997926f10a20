/* The decoders of the image formats. */
#ifndef CLI_IMAGES_FORMATS_H
#define CLI_IMAGES_FORMATS_H

#include "images/picture.h"

/* Each complains about `name` and returns false on failure. Free the levels either way. */
bool decode_png(const char *name, const uint8_t *bytes, size_t size, grey_picture *picture);
bool decode_jpeg(const char *name, const uint8_t *bytes, size_t size, grey_picture *picture);

#endif
