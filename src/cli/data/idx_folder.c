/* Finds the IDX files of a folder, and turns them into examples. */
#include "data/idx_folder.h"

#include "program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct file_kind {
    const char *content;
    const char *ending;
} file_kind;

static const file_kind image_file = {"images", "idx3-ubyte"};
static const file_kind label_file = {"labels", "idx1-ubyte"};

/* The path, for free(), or NULL. MNIST's archives unpack to names with a dot before the ending. */
static char *find_file(const char *folder, const char *part, file_kind kind)
{
    static const struct {
        char separator;
        const char *extension;
    } spellings[] = {{'-', ""}, {'.', ""}, {'-', ".gz"}, {'.', ".gz"}};

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        char *path = format_text("%s/%s-%s%c%s%s", folder, part, kind.content,
                                 spellings[i].separator, kind.ending, spellings[i].extension);
        struct stat found;
        if (stat(path, &found) == 0 && S_ISREG(found.st_mode))
            return path;
        free(path);
    }
    return NULL;
}

static bool has_file(const char *folder, const char *part, file_kind kind)
{
    char *path = find_file(folder, part, kind);
    bool found = path != NULL;
    free(path);
    return found;
}

static bool read_file(const char *folder, const char *part, file_kind kind, idx_array *array)
{
    char *path = find_file(folder, part, kind);
    if (!path) {
        complain("%s: the folder holds no %s-%s-%s, gzipped or not", folder, part, kind.content,
                 kind.ending);
        return false;
    }
    bool ok = idx_read(path, array);
    free(path);
    return ok;
}

static bool is_folder(const char *path)
{
    struct stat found;
    if (stat(path, &found) != 0) {
        complain("%s: %s. This needs a folder of IDX files: get MNIST's four, or Debian's "
                 "dataset-fashion-mnist",
                 path, strerror(errno));
        return false;
    }
    if (!S_ISDIR(found.st_mode))
        complain("%s is a file; give the folder that holds the IDX files", path);
    return S_ISDIR(found.st_mode);
}

bool idx_pair_read(const char *folder, const char *part, idx_pair *pair)
{
    *pair = (idx_pair){0};
    if (!is_folder(folder) || !read_file(folder, part, image_file, &pair->images) ||
        !read_file(folder, part, label_file, &pair->labels))
        return false;
    if (pair->labels.width != 1) {
        complain("%s: the %s labels have %" PRId64 " numbers each, not one", folder, part,
                 pair->labels.width);
        return false;
    }
    if (pair->labels.rows != pair->images.rows) {
        complain("%s: there are %" PRId64 " %s images but %" PRId64 " labels", folder,
                 pair->images.rows, part, pair->labels.rows);
        return false;
    }
    return true;
}

void idx_pair_release(idx_pair *pair)
{
    free(pair->images.bytes);
    free(pair->labels.bytes);
}

static bool read_second_pair(const char *folder, const idx_pair *train, idx_pair *second)
{
    if (!has_file(folder, "t10k", image_file) && !has_file(folder, "t10k", label_file))
        return true;
    if (!idx_pair_read(folder, "t10k", second))
        return false;
    if (second->images.width == train->images.width)
        return true;
    complain("%s: the train images have %" PRId64 " pixels but the t10k images %" PRId64, folder,
             train->images.width, second->images.width);
    return false;
}

static void copy_pair(const idx_pair *pair, examples *all, int64_t first)
{
    examples rows = examples_view(all, first, pair->labels.rows);
    for (int64_t i = 0; i < rows.count * rows.width; i++)
        rows.features[i] = (float)pair->images.bytes[i] / 255;
    for (int64_t i = 0; i < rows.count; i++)
        rows.labels[i] = pair->labels.bytes[i];
}

/* Numbers the labels that occur from 0, so that a set labelled 1 to 26 has no empty class. */
static void number_classes(examples *all)
{
    bool occurs[UINT8_MAX + 1] = {false};
    int32_t class_of[UINT8_MAX + 1] = {0};
    for (int64_t i = 0; i < all->count; i++)
        occurs[all->labels[i]] = true;
    for (int label = 0; label <= UINT8_MAX; label++)
        if (occurs[label])
            class_of[label] = all->classes++;
    for (int64_t i = 0; i < all->count; i++)
        all->labels[i] = class_of[all->labels[i]];
}

bool idx_folder_read(const char *folder, examples *all)
{
    idx_pair train;
    idx_pair second = {0};
    bool ok = idx_pair_read(folder, "train", &train) && read_second_pair(folder, &train, &second);
    if (ok) {
        *all = examples_create(train.labels.rows + second.labels.rows, train.images.width);
        copy_pair(&train, all, 0);
        copy_pair(&second, all, train.labels.rows);
        number_classes(all);
    }
    idx_pair_release(&train);
    idx_pair_release(&second);
    return ok;
}
