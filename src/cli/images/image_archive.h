/* Finds the images in a zip archive. */
#ifndef CLI_IMAGES_IMAGE_ARCHIVE_H
#define CLI_IMAGES_IMAGE_ARCHIVE_H

#include "images/found_images.h"

/* `place` is the archive's own path within a tree, or NULL when it stands alone. In a tree its
 * images are placed as if unpacked: beside it if they share one top folder, and otherwise in a
 * folder of the archive's name. Complains and returns false on failure. */
bool find_in_archive(const char *path, const char *place, found_images *found);

#endif
