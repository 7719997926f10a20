/* Walks a tree of folders in a fixed order, and decodes its images. */
#include "images/image_tree.h"

#include "images/image_archive.h"
#include "program.h"
#include "text_list.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Paths of folders end in a slash. */
typedef struct tree_walk {
    size_t root_length;
    text_list folders, links; /* to enter; links come last, so that a folder keeps its own name */
    text_list entered;        /* real paths, the root's first */
    found_images *found;
} tree_walk;

static char *with_final_slash(const char *path)
{
    return format_text("%s%s", path, *base_name(path) ? "/" : "");
}

static bool visit_entry(tree_walk *walk, const char *path)
{
    const char *place = path + walk->root_length;
    struct stat target, entry;
    if (stat(path, &target) != 0 || lstat(path, &entry) != 0) {
        /* A link that leads nowhere is a stray file, unless its name promises images. */
        if ((errno == ENOENT || errno == ELOOP) && !is_image_name(path) && !is_archive_name(path))
            return true;
        complain("cannot read %s: %s", path, strerror(errno));
        return false;
    }
    if (S_ISDIR(target.st_mode))
        text_list_add(S_ISLNK(entry.st_mode) ? &walk->links : &walk->folders,
                      with_final_slash(path));
    else if (is_image_name(path))
        return image_read(path, found_images_add(walk->found, place, false));
    else if (is_archive_name(path) && S_ISREG(target.st_mode))
        return find_in_archive(path, place, walk->found);
    return true;
}

/* A link to a folder above the root is a loop too, and would draw in the root's neighbours. */
static bool enter_once(tree_walk *walk, const char *real_path)
{
    char *folder = with_final_slash(real_path);
    text_list *entered = &walk->entered;
    if (entered->count && (strncmp(entered->items[0], folder, strlen(folder)) == 0 ||
                           text_list_find(entered, folder) >= 0)) {
        free(folder);
        return false;
    }
    text_list_add(entered, folder);
    return true;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool visit_folder(tree_walk *walk, const char *folder)
{
    struct dirent **entries = NULL;
    char *real_path = realpath(folder, NULL);
    int count = -1;
    if (real_path)
        count = enter_once(walk, real_path) ? scandir(folder, &entries, NULL, by_name) : 0;
    bool ok = count >= 0;
    if (!ok)
        complain("cannot read %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        if (ok && !is_stray(entries[i]->d_name)) {
            char *path = format_text("%s%s", folder, entries[i]->d_name);
            ok = visit_entry(walk, path);
            free(path);
        }
        free(entries[i]);
    }
    free(entries);
    free(real_path);
    return ok;
}

bool find_in_tree(const char *root, found_images *found)
{
    tree_walk walk = {.found = found};
    text_list_add(&walk.folders, with_final_slash(root));
    walk.root_length = strlen(walk.folders.items[0]);
    bool ok = true;
    int folder = 0, link = 0;
    while (ok && (folder < walk.folders.count || link < walk.links.count))
        ok = visit_folder(&walk, folder < walk.folders.count ? walk.folders.items[folder++]
                                                             : walk.links.items[link++]);
    text_list_release(&walk.folders);
    text_list_release(&walk.links);
    text_list_release(&walk.entered);
    return ok;
}
