/* Collects images, and tells them from stray files by their names. */
#include "images/found_images.h"

#include "program.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

float *found_images_add(found_images *found, const char *path, bool zipped)
{
    const char *file = base_name(path);
    found->items = grow_by_one(found->items, found->count, sizeof *found->items);
    found->items[found->count] = (found_image){
        .folder =
            file == path ? format_text(".") : or_exit(strndup(path, (size_t)(file - path - 1))),
        .file = format_text("%s", file),
        .zipped = zipped,
        .pixels = allocate(IMAGE_PIXELS, sizeof(float)),
    };
    return found->items[found->count++].pixels;
}

void found_images_release(found_images *found)
{
    for (size_t i = 0; i < found->count; i++) {
        free(found->items[i].folder);
        free(found->items[i].file);
        free(found->items[i].pixels);
    }
    free(found->items);
}

bool is_stray(const char *path)
{
    char *enclosed = format_text("/%s/", path);
    bool stray = strstr(enclosed, "/.") || strstr(enclosed, "/__MACOSX/");
    free(enclosed);
    return stray;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

bool is_image_name(const char *path)
{
    return has_extension(path, "png") || has_extension(path, "jpg") || has_extension(path, "jpeg");
}

bool is_archive_name(const char *path)
{
    return has_extension(path, "zip");
}
