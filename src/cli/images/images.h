/* Images for few-shot learning, read from files, folders and zip archives. */
#ifndef CLI_IMAGES_IMAGES_H
#define CLI_IMAGES_IMAGES_H

#include <stdbool.h>

/* Every image becomes this many grey pixels, row by row: 0 for white and 1 for black. */
enum {
    IMAGE_SIDE = 28,
    IMAGE_PIXELS = IMAGE_SIDE * IMAGE_SIDE
};

typedef struct image_class {
    char *name; /* the path of its folder, within the tree or the archive */
    float *pixels;
    int count; /* of images, in the order of their names */
} image_class;

typedef struct image_set {
    image_class *classes; /* in the order of their names */
    int count;
} image_set;

/* Each complains and returns false on failure. Release the set either way. */
bool image_read(const char *path, float pixels[IMAGE_PIXELS]);
bool image_set_read(const char *path, image_set *set);
void image_set_release(image_set *set);

#endif
