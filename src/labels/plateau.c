/* Compares the quartiles of the margin by which each row's likeliest class leads the next. */
#include "labels/plateau.h"

#include "labels/verdicts.h"

#include <math.h>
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

double plateau_of(const double *logits, int models, int64_t rows, int32_t classes, double *room,
                  double *usual)
{
    const int64_t size = rows * classes;
    memset(room, 0, (size_t)size * sizeof *room);
    memset(usual, 0, (size_t)classes * sizeof *usual);
    for (int64_t at = 0; at < models * size; at++)
        room[at % size] += logits[at] / models;
    for (double *row = room; row < room + size; row += classes) {
        const double most = row[likeliest(row, classes, -1)];
        for (int32_t c = 0; c < classes; c++)
            row[c] = exp(row[c] - most);
        normalise(row, classes);
        for (int32_t c = 0; c < classes; c++)
            usual[c] += row[c];
    }
    for (int64_t i = 0; i < rows; i++) {
        /* A class's size alone gives no margin. */
        double *row = room + i * classes;
        for (int32_t c = 0; c < classes; c++)
            row[c] /= usual[c] + 1e-300;
        normalise(row, classes);
        const int32_t best = likeliest(row, classes, -1);
        room[i] = row[best] - row[likeliest(row, classes, best)];
    }
    sort_numbers(room, rows);
    const double ratio = room[rows / 4] / (room[3 * rows / 4] + 1e-300);
    return fmin(fmax((ratio - ratios[0]) / (ratios[1] - ratios[0]), 0), 1);
}
