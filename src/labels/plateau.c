/* Compares the quartiles of the margin by which each row's likeliest class leads another. */
#include "labels/plateau.h"

#include "labels/verdicts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The ratios at which a plateau begins and is whole. Overlapping normal classes give 0.3. */
static const double ratios[] = {0.45, 0.58};

static void normalise(double *row, int32_t classes)
{
    double total = 1e-300;
    for (int32_t c = 0; c < classes; c++)
        total += row[c];
    for (int32_t c = 0; c < classes; c++)
        row[c] /= total;
}

void chances_even_out(const even_chances *self, const double *logits, int models, double *room)
{
    const int32_t classes = self->classes;
    const int64_t size = self->rows * classes;
    double *chances = memset(self->chances, 0, (size_t)size * sizeof *chances);
    double *usual = memset(room, 0, (size_t)classes * sizeof *usual);
    for (int64_t at = 0; at < models * size; at++)
        chances[at % size] += logits[at] / models;
    for (double *row = chances; row < chances + size; row += classes) {
        const double most = row[likeliest(row, classes, -1)];
        for (int32_t c = 0; c < classes; c++)
            row[c] = exp(row[c] - most);
        normalise(row, classes);
        for (int32_t c = 0; c < classes; c++)
            usual[c] += row[c];
    }
    for (double *row = chances; row < chances + size; row += classes) {
        for (int32_t c = 0; c < classes; c++)
            row[c] /= usual[c] + 1e-300;
        normalise(row, classes);
    }
}

static double plateau_among(double *margins, int64_t count)
{
    sort_numbers(margins, count);
    const double ratio = margins[count / 4] / (margins[3 * count / 4] + 1e-300);
    return fmin(fmax((ratio - ratios[0]) / (ratios[1] - ratios[0]), 0), 1);
}

double plateau_of(const even_chances *self, double *room)
{
    for (int64_t i = 0; i < self->rows; i++) {
        const double *row = self->chances + i * self->classes;
        const int32_t best = likeliest(row, self->classes, -1);
        room[i] = row[best] - row[likeliest(row, self->classes, best)];
    }
    return plateau_among(room, self->rows);
}

/* Among the rows that are likeliest in one of the two. */
static double plateau_between(const even_chances *self, const int32_t *best, int32_t a, int32_t b,
                              double *room)
{
    int64_t count = 0;
    for (int64_t i = 0; i < self->rows; i++)
        if (best[i] == a || best[i] == b)
            room[count++] =
                fabs(self->chances[i * self->classes + a] - self->chances[i * self->classes + b]);
    return plateau_among(room, count);
}

/* The share of a's rows taken for b, among those taken for either. */
static double share_taken(const double *taken, int32_t classes, int32_t a, int32_t b)
{
    const double *row = taken + (int64_t)a * classes;
    return row[b] / (row[a] + row[b] + 1e-300);
}

/* Overlapping classes are taken for each other about as often, and slips from one to the next are
 * not. One pair is too small to tell, so all count together, less what chance explains. */
static double symmetry_of(const double *taken, int32_t classes)
{
    double uneven = 0;
    double whole = 1e-300;
    for (int32_t a = 0; a < classes; a++)
        for (int32_t b = 0; b < a; b++) {
            const double there = share_taken(taken, classes, a, b);
            const double back = share_taken(taken, classes, b, a);
            uneven += (there - back) * (there - back) -
                      there * there / fmax(taken[a * classes + b], 1) -
                      back * back / fmax(taken[b * classes + a], 1);
            whole += (there + back) * (there + back);
        }
    return fmin(fmax((0.1 - uneven / whole) / 0.05, 0), 1);
}

bool overlaps_of(const even_chances *self, const int32_t *labels, double *overlaps)
{
    const int32_t classes = self->classes;
    int32_t *best = allocate_zeroed(self->rows, sizeof *best);
    double *taken = allocate_zeroed((int64_t)classes * classes, sizeof *taken);
    double *room = allocate_zeroed(self->rows, sizeof *room);
    const bool has_room = best && taken && room;
    for (int64_t i = 0; has_room && i < self->rows; i++) {
        best[i] = likeliest(self->chances + i * classes, classes, -1);
        taken[labels[i] * classes + best[i]]++;
    }
    const double symmetry = has_room ? symmetry_of(taken, classes) : 0;
    for (int32_t a = 0; has_room && symmetry > 0 && a < classes; a++)
        for (int32_t b = 0; b < a; b++) {
            const double both_ways =
                fmin(share_taken(taken, classes, a, b), share_taken(taken, classes, b, a));
            if (both_ways > 0)
                overlaps[a * classes + b] = overlaps[b * classes + a] =
                    symmetry * fmin(2 * both_ways, 1) *
                    (1 - plateau_between(self, best, a, b, room));
        }
    free(best);
    free(taken);
    free(room);
    return has_room;
}
