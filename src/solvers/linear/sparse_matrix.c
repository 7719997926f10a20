/* One product for each colour of the columns (Curtis, Powell and Reid, 1974). The pattern comes
 * from products too, on ever narrower ranges of columns (Griewank and Mitev, 2002). So it sees the
 * zeros of dense data, and needs no rule for any op. */
#include "solvers/linear/sparse_matrix.h"

#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"

#include <stdlib.h>

enum {
    BRANCHES = 4,  /* into which each range is cut */
    SHORT_ROW = 64 /* which is never set aside */
};

void matrix_free(sparse_matrix *made)
{
    free(made->first);
    free(made->rows);
    free(made->values);
    memset(made, 0, sizeof *made);
}

static bl_status refuse(fault *failure)
{
    fail(failure, BL_TOO_LARGE, "the lower level's derivatives have over %d entries",
         MOST_MATRIX_ENTRIES);
    return BL_TOO_LARGE;
}

static bl_status allocate(sparse_matrix *made, int columns, int64_t count, fault *failure)
{
    if (count > (int64_t)BRANCHES * MOST_MATRIX_ENTRIES)
        return refuse(failure);
    *made =
        (sparse_matrix){columns, .first = allocate_zeroed(2 * (int64_t)columns + 1, sizeof(int)),
                        allocate_zeroed(count, sizeof(int))};
    if (!made->first || !made->rows)
        return fail_memory(failure);
    made->colours = made->first + columns + 1;
    return BL_OK;
}

/* Greedy, 64 colours at a time. `taken` has a word for each row. */
static void colour(sparse_matrix *of, int rows, uint64_t *taken)
{
    int left = of->columns;
    memset(of->colours, -1, (size_t)of->columns * sizeof(int));
    of->colour_count = 0;
    for (int base = 0; left > 0; base += 64) {
        memset(taken, 0, (size_t)rows * sizeof *taken);
        for (int column = 0; column < of->columns; column++) {
            uint64_t used = of->colours[column] >= 0 ? UINT64_MAX : 0;
            for (int at = of->first[column]; at < of->first[column + 1] && ~used; at++)
                used |= taken[of->rows[at]];
            if (!~used)
                continue;
            const int bit = __builtin_ctzll(~used);
            for (int at = of->first[column]; at < of->first[column + 1]; at++)
                taken[of->rows[at]] |= UINT64_C(1) << bit;
            of->colours[column] = base + bit;
            of->colour_count = (int)larger(of->colour_count, base + bit + 1);
            left--;
        }
    }
}

typedef struct search {
    const linear_map *map;
    bool *is_dense;
    double *v, *product;
    uint64_t *by_row;
    int64_t width; /* of a range */
} search;

/* A row is worth a product of its own, the other way, once it is longer than such rows are many. */
static void set_aside_dense(const search *self, const sparse_matrix *ranges)
{
    uint64_t *lengths = self->by_row;
    uint64_t count = 0;
    memset(lengths, 0, (size_t)self->map->rows * sizeof *lengths);
    for (int at = 0; at < entry_count(ranges); at++)
        count += ++lengths[ranges->rows[at]] == SHORT_ROW;
    for (int row = 0; row < self->map->rows; row++)
        self->is_dense[row] |= lengths[row] >= SHORT_ROW && lengths[row] > count;
}

/* Each part of a range may have any of its rows. */
static bl_status cut_ranges(search *self, const sparse_matrix *ranges, sparse_matrix *parts)
{
    self->width /= BRANCHES;
    const int count = (int)divide_up(self->map->columns, self->width);
    TRY(allocate(parts, count, (int64_t)BRANCHES * entry_count(ranges), self->map->failure));
    for (int part = 0, next = 0; part < count; parts->first[++part] = next)
        for (int at = ranges->first[part / BRANCHES]; at < ranges->first[part / BRANCHES + 1]; at++)
            if (!self->is_dense || !self->is_dense[ranges->rows[at]])
                parts->rows[next++] = ranges->rows[at];
    return BL_OK;
}

/* With random weights, only entries that are not there give exactly 0. */
static bl_status drop_zeros(const search *self, sparse_matrix *parts)
{
    uint64_t random = 0;
    colour(parts, self->map->rows, self->by_row);
    for (int now = 0; now < parts->colour_count; now++) {
        for (int64_t i = 0; i < self->map->columns; i++)
            self->v[i] = parts->colours[i / self->width] == now ? 2 + random_signed(&random) : 0;
        TRY(self->map->apply(self->map->context, self->v, self->product));
        for (int part = 0; part < parts->columns; part++)
            for (int at = parts->first[part];
                 parts->colours[part] == now && at < parts->first[part + 1]; at++)
                parts->rows[at] = self->product[parts->rows[at]] == 0 ? -1 : parts->rows[at];
    }
    for (int part = 0, at = 0, next = 0; part < parts->columns; parts->first[++part] = next)
        for (; at < parts->first[part + 1]; at++)
            if (parts->rows[at] >= 0)
                parts->rows[next++] = parts->rows[at];
    return BL_OK;
}

static bl_status narrow_down(search *self, sparse_matrix *made)
{
    TRY(allocate(made, 1, self->map->rows, self->map->failure));
    for (; made->first[1] < self->map->rows; made->first[1]++)
        made->rows[made->first[1]] = made->first[1];
    while (self->width > 1) {
        sparse_matrix ranges = *made;
        *made = (sparse_matrix){0};
        if (self->is_dense)
            set_aside_dense(self, &ranges);
        const bl_status status = cut_ranges(self, &ranges, made);
        matrix_free(&ranges);
        TRY(status);
        TRY(drop_zeros(self, made));
    }
    if (entry_count(made) > MOST_MATRIX_ENTRIES)
        return refuse(self->map->failure);
    colour(made, self->map->rows, self->by_row);
    made->values = allocate_zeroed((int64_t)entry_count(made) + self->map->rows + made->columns,
                                   sizeof(double));
    return made->values ? BL_OK : fail_memory(self->map->failure);
}

bl_status matrix_find_pattern(sparse_matrix *made, const linear_map *map, bool *is_dense)
{
    search self = {map, .v = allocate_zeroed(map->columns, sizeof(double)),
                   allocate_zeroed(map->rows, sizeof(double)),
                   allocate_zeroed(map->rows, sizeof(uint64_t)), BRANCHES};
    self.is_dense = is_dense;
    while (self.width < map->columns)
        self.width *= BRANCHES;
    matrix_free(made);
    const bl_status status = self.v && self.product && self.by_row ? narrow_down(&self, made)
                                                                   : fail_memory(map->failure);
    free(self.v);
    free(self.product);
    free(self.by_row);
    return status;
}

bl_status matrix_fill(sparse_matrix *of, const linear_map *map)
{
    double *v = of->values + entry_count(of);
    double *product = v + of->columns;
    for (int now = 0; now < of->colour_count && entry_count(of) > 0; now++) {
        for (int column = 0; column < of->columns; column++)
            v[column] = of->colours[column] == now;
        TRY(map->apply(map->context, v, product));
        for (int column = 0; column < of->columns; column++)
            for (int at = of->first[column];
                 of->colours[column] == now && at < of->first[column + 1]; at++)
                of->values[at] = product[of->rows[at]];
    }
    return BL_OK;
}

void matrix_add_product(const sparse_matrix *of, const double *v, double *product)
{
    for (int column = 0; column < of->columns; column++)
        for (int at = of->first[column]; at < of->first[column + 1]; at++)
            product[of->rows[at]] += of->values[at] * v[column];
}
