/* The images found in a tree or an archive, before they are sorted into classes. */
#ifndef CLI_IMAGES_FOUND_IMAGES_H
#define CLI_IMAGES_FOUND_IMAGES_H

#include "images/images.h"

#include <stddef.h>

typedef struct found_image {
    char *folder; /* within the tree, or "." at its top */
    char *file;
    bool zipped;
    float *pixels;
} found_image;

typedef struct found_images {
    found_image *items;
    size_t count;
} found_images;

/* Adds an image at a path within the tree, and returns its pixels for the caller to fill. */
float *found_images_add(found_images *found, const char *path, bool zipped);
void found_images_release(found_images *found);

/* Whether any part of a relative path is hidden, or is the folder that macOS adds to archives. */
bool is_stray(const char *path);

/* By the extension, in either case. */
bool is_image_name(const char *path);
bool is_archive_name(const char *path);

#endif
