/* Feeds any bytes to the readers of tables and of NumPy files, which go by a file's content. */
#include "scratch_file.h"
#include "target.h"

#include "data/dataset.h"
#include "data/numbers.h"
#include "data/sparse.h"

#include <math.h>
#include <stdlib.h>

static bool is_usable(const examples *all)
{
    bool usable = all->count > 0 && all->width > 0 && all->classes > 1;
    for (int64_t i = 0; i < all->count; i++)
        usable &= all->labels[i] >= 0 && all->labels[i] < all->classes;
    for (int64_t i = 0; i < all->count * all->width; i++)
        usable &= isfinite(all->features[i]) != 0;
    return usable;
}

static bool read_examples(const char *path)
{
    const source_request file = {.path = path, .labels_flag = "labels", .encoding = "utf-8"};
    dataset data;
    const bool is_read = dataset_read(&data, &(dataset_request){.sets = {file, file}});
    if (is_read)
        dataset_standardise(&data);
    if (is_read && !is_usable(&data.all))
        abort();
    dataset_release(&data);
    return is_read;
}

static bool read_numbers(const char *path)
{
    number_file file;
    const bool is_read = numbers_read(&file, path, "x", "utf-8", NULL);
    int64_t count = 1;
    for (int axis = 0; axis < file.rank; axis++)
        count *= file.shape[axis];
    if (is_read && count != file.count)
        abort();
    free(file.elements);
    return is_read;
}

static bool read_sparse(const char *path)
{
    sparse_file file = {0};
    if (!is_sparse_file(path, "utf-8"))
        return true;
    const bool is_read = sparse_read(&file, path, "utf-8");
    for (int64_t at = 0; is_read && at < file.starts[file.rows]; at++)
        if (file.columns[at] < 0 || file.columns[at] >= file.width || !isfinite(file.values[at]))
            abort();
    sparse_release(&file);
    return is_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    read_as_file(bytes, size, read_examples);
    read_as_file(bytes, size, read_numbers);
    read_as_file(bytes, size, read_sparse);
    return 0;
}
