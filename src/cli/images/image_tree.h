/* Finds the images in a tree of folders, and in the zip archives among them. */
#ifndef CLI_IMAGES_IMAGE_TREE_H
#define CLI_IMAGES_IMAGE_TREE_H

#include "images/found_images.h"

/* Follows links, but enters no folder twice. Complains and returns false on failure. */
bool find_in_tree(const char *root, found_images *found);

#endif
