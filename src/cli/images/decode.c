/* Reads an image file, and hands its bytes to the decoder of their format. */
#include "images/decode.h"

#include "images/formats.h"
#include "images/orientation.h"
#include "program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_MEBIBYTES = 128
};

bool image_size_allowed(const char *name, uint64_t bytes)
{
    if (bytes <= (uint64_t)MAX_MEBIBYTES << 20)
        return true;
    complain("%s is too large: %llu bytes, and an image may have %d MiB", name,
             (unsigned long long)bytes, MAX_MEBIBYTES);
    return false;
}

bool decode_image(const char *name, const uint8_t *bytes, size_t size, float pixels[IMAGE_PIXELS])
{
    grey_picture picture = {0};
    bool ok = false;
    if (size >= 4 && memcmp(bytes, "\x89PNG", 4) == 0)
        ok = decode_png(name, bytes, size, &picture);
    else if (size >= 2 && memcmp(bytes, "\xff\xd8", 2) == 0)
        ok = decode_jpeg(name, bytes, size, &picture);
    else
        complain("%s is %s", name, size ? "not a PNG or JPEG image" : "empty");
    if (ok)
        picture_shrink(&picture, pixels);
    if (ok && picture.exif)
        turn_upright(picture.exif, picture.exif_size, pixels);
    free(picture.levels);
    return ok;
}

static bool decode_file(const char *path, size_t size, float pixels[IMAGE_PIXELS])
{
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = file ? allocate(size, 1) : NULL;
    size_t got = file ? fread(bytes, 1, size, file) : 0;
    bool ok = file && !ferror(file);
    if (!ok)
        complain("cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    ok = ok && decode_image(path, bytes, got, pixels);
    free(bytes);
    return ok;
}

bool image_read(const char *path, float pixels[IMAGE_PIXELS])
{
    struct stat status;
    if (stat(path, &status) != 0) {
        complain("cannot read %s: %s", path, strerror(errno));
        return false;
    }
    if (!S_ISREG(status.st_mode)) {
        complain("%s is not an image file", path);
        return false;
    }
    return image_size_allowed(path, (uint64_t)status.st_size) &&
           decode_file(path, (size_t)status.st_size, pixels);
}
