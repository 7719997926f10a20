/* Draws a bar for each bin, with its count above it. */
#include "report/histogram.h"

#include "report/markup.h"

#include <inttypes.h>
#include <math.h>

/* In pixels, from the top left. */
enum {
    LEFT = 30,
    BIN_WIDTH = 40,
    WIDTH = 2 * LEFT + HISTOGRAM_BINS * BIN_WIDTH,
    TOP = 30,
    BOTTOM = 190,
    HEIGHT = 240,
    BINS_PER_TICK = 2
};

void histogram_add(histogram *self, double number)
{
    self->counts[(int)fmin(fmax(number, 0) * HISTOGRAM_BINS, HISTOGRAM_BINS - 1)]++;
}

void histogram_write(const histogram *self, FILE *file)
{
    double most = 1;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        most = fmax(most, (double)self->counts[bin]);
    fprintf(file,
            "<svg viewBox='0 0 %d %d' role='img' font-size='12' fill='#24292f' "
            "text-anchor='middle'>\n<title>A histogram</title>\n",
            WIDTH, HEIGHT);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        const int left = LEFT + bin * BIN_WIDTH;
        const double height = (BOTTOM - TOP) * (double)self->counts[bin] / most;
        if (self->counts[bin] > 0)
            fprintf(file,
                    "<rect x='%d' y='%.1f' width='%d' height='%.1f' fill='%s'/>"
                    "<text x='%d' y='%.1f'>%" PRId64 "</text>\n",
                    left + 1, BOTTOM - height, BIN_WIDTH - 2, height,
                    2 * bin < HISTOGRAM_BINS ? "#d55e00" : "#0072b2", left + BIN_WIDTH / 2,
                    BOTTOM - height - 4, self->counts[bin]);
    }
    for (int bin = 0; bin <= HISTOGRAM_BINS; bin += BINS_PER_TICK)
        fprintf(file, "<text x='%d' y='%d'>%g</text>\n", LEFT + bin * BIN_WIDTH, BOTTOM + 18,
                (double)bin / HISTOGRAM_BINS);
    fprintf(file, "<path d='M%d %dH%d' stroke='#6a737d'/><text x='%d' y='%d' font-size='14'>", LEFT,
            BOTTOM, WIDTH - LEFT, WIDTH / 2, BOTTOM + 40);
    write_markup(file, "", self->quantity, "</text>\n</svg>\n");
}
