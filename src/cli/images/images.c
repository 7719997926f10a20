/* Sorts the images of a tree or an archive into classes, without the copies that archives hold. */
#include "images/images.h"

#include "images/image_archive.h"
#include "images/image_tree.h"
#include "program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int compare_pixels(const float *a, const float *b, int images)
{
    for (size_t i = 0; i < (size_t)images * IMAGE_PIXELS; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

/* Archives can put several images at one path. Those with the same pixels too are one image. */
static int compare_images(const void *left, const void *right)
{
    const found_image *a = left, *b = right;
    int order = strcmp(a->folder, b->folder);
    if (order == 0)
        order = strcmp(a->file, b->file);
    return order ? order : compare_pixels(a->pixels, b->pixels, 1);
}

static image_class gather_class(const found_image *images, size_t count, bool *zipped)
{
    image_class group = {.name = format_text("%s", images->folder),
                         .pixels = allocate(count, IMAGE_PIXELS * sizeof(float))};
    *zipped = true;
    for (size_t i = 0; i < count; i++) {
        *zipped = *zipped && images[i].zipped;
        if (i == 0 || compare_images(&images[i - 1], &images[i]) != 0)
            memcpy(group.pixels + (size_t)group.count++ * IMAGE_PIXELS, images[i].pixels,
                   IMAGE_PIXELS * sizeof(float));
    }
    return group;
}

static void release_class(image_class *group)
{
    free(group->name);
    free(group->pixels);
    *group = (image_class){0};
}

static bool has_twin(const image_set *set, const image_class *group)
{
    for (const image_class *other = set->classes; other < set->classes + set->count; other++)
        if (other != group && other->count == group->count &&
            compare_pixels(other->pixels, group->pixels, group->count) == 0)
            return true;
    return false;
}

/* An archive may have been unpacked anywhere in the tree, so only pixels can reveal the copy. */
static void drop_zipped_twins(image_set *set, const bool *zipped)
{
    for (int i = set->count - 1; i >= 0; i--)
        if (zipped[i] && has_twin(set, &set->classes[i]))
            release_class(&set->classes[i]);
    int kept = 0;
    for (int i = 0; i < set->count; i++)
        if (set->classes[i].count)
            set->classes[kept++] = set->classes[i];
    set->count = kept;
}

static void sort_into_classes(const found_images *found, bool in_tree, image_set *set)
{
    found_image *images = found->items;
    qsort(images, found->count, sizeof *images, compare_images);
    bool *zipped = allocate(found->count, sizeof *zipped);
    for (size_t first = 0, end = 0; first < found->count; first = end) {
        while (end < found->count && strcmp(images[end].folder, images[first].folder) == 0)
            end++;
        set->classes = grow_by_one(set->classes, (size_t)set->count, sizeof *set->classes);
        set->classes[set->count] = gather_class(images + first, end - first, &zipped[set->count]);
        set->count++;
    }
    if (in_tree)
        drop_zipped_twins(set, zipped);
    free(zipped);
}

bool image_set_read(const char *path, image_set *set)
{
    *set = (image_set){0};
    struct stat status;
    if (stat(path, &status) != 0) {
        complain("cannot read %s: %s", path, strerror(errno));
        return false;
    }
    const bool is_tree = S_ISDIR(status.st_mode);
    if (!is_tree && (!S_ISREG(status.st_mode) || is_image_name(path))) {
        complain("%s is neither a folder nor a zip archive", path);
        return false;
    }
    found_images found = {0};
    bool ok = is_tree ? find_in_tree(path, &found) : find_in_archive(path, NULL, &found);
    if (ok && found.count == 0) {
        complain("%s holds no images: it needs a folder of PNG or JPEG files for each class", path);
        ok = false;
    }
    if (ok)
        sort_into_classes(&found, is_tree, set);
    found_images_release(&found);
    return ok;
}

void image_set_release(image_set *set)
{
    for (int i = 0; i < set->count; i++)
        release_class(&set->classes[i]);
    free(set->classes);
    *set = (image_set){0};
}
