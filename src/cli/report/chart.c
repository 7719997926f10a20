/* Draws a chart's grid, labels, curves and legend. */
#include "report/chart.h"

#include "program.h"
#include "report/axis.h"
#include "report/markup.h"

#include <math.h>

/* In pixels, from the top left. The legend lies below the plot, and sets the height. */
enum {
    WIDTH = 640,
    LEFT = 88,
    RIGHT = 616,
    TOP = 20,
    BOTTOM = 290,
    LEGEND_TOP = 356,
    LEGEND_ROW = 22,
    SAMPLE_WIDTH = 40,
    LETTER_WIDTH = 7,
    MOST_POINTS = 2000
};

/* Okabe and Ito's colours, which most colour-blind readers can tell apart. */
static const char *const colours[] = {"#d55e00", "#0072b2", "#009e73",
                                      "#cc79a7", "#e69f00", "#56b4e9"};
static const char *const dashes[] = {"none", "8 4", "2 3", "10 3 2 3", "4 7", "14 4"};

typedef struct canvas {
    const chart *chart;
    FILE *file;
    axis across;
    axis up;
} canvas;

/* NaN for a point that cannot be drawn. The limit keeps the axis from overflowing. */
static double level_at(const chart *self, const curve *line, int64_t row)
{
    double number = history_at(line->history, row, line->column);
    double level = self->logarithmic ? log10(number) : number;
    return fabs(level) < 1e300 ? level : NAN;
}

static canvas fit_canvas(const chart *self, FILE *file)
{
    double last = 1;
    double low = INFINITY;
    double high = -INFINITY;
    for (const curve *line = self->curves; line < self->curves + self->count; line++)
        for (int64_t row = 0; row < line->history->count; row++) {
            last = fmax(last, history_at(line->history, row, HISTORY_ITERATION));
            low = fmin(low, level_at(self, line, row));
            high = fmax(high, level_at(self, line, row));
        }
    return (canvas){self, file, axis_covering(0, last, true),
                    axis_covering(low, high, self->logarithmic)};
}

static double pixel_x(const canvas *on, double iteration)
{
    return LEFT + (RIGHT - LEFT) * axis_share(&on->across, iteration);
}

static double pixel_y(const canvas *on, double level)
{
    return BOTTOM - (BOTTOM - TOP) * axis_share(&on->up, level);
}

static void draw_axes(const canvas *on)
{
    FILE *file = on->file;
    for (int i = 0; i <= on->up.intervals; i++) {
        double tick = axis_tick(&on->up, i);
        double y = pixel_y(on, tick);
        fprintf(file, "<path d='M%d %.1fH%d' stroke='#e3e6ea'/>", LEFT, y, RIGHT);
        fprintf(file, "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", LEFT - 8, y + 4,
                on->chart->logarithmic ? pow(10, tick) : tick);
    }
    for (int i = 0; i <= on->across.intervals; i++) {
        double tick = axis_tick(&on->across, i);
        double x = pixel_x(on, tick);
        fprintf(file, "<path d='M%.1f %dv5' stroke='#6a737d'/>", x, BOTTOM);
        fprintf(file, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n", x, BOTTOM + 20,
                tick);
    }
    fprintf(file, "<path d='M%d %dV%dH%d' fill='none' stroke='#6a737d'/>\n", LEFT, TOP, BOTTOM,
            RIGHT);
    fputs("<g font-size='15' text-anchor='middle'>\n", file);
    fprintf(file, "<text x='%d' y='%d'>outer iteration</text>\n", (LEFT + RIGHT) / 2, BOTTOM + 42);
    fprintf(file, "<text transform='translate(20 %d) rotate(-90)'>", (TOP + BOTTOM) / 2);
    write_markup(file, "", on->chart->quantity, "</text>\n</g>\n");
}

static const char *colour_of(const curve *line)
{
    return colours[(size_t)line->colour % COUNT_OF(colours)];
}

/* Leaves the element open for its points. */
static void open_line(FILE *file, const curve *line)
{
    fprintf(file, "<polyline fill='none' stroke='%s' stroke-width='2' stroke-dasharray='%s' ",
            colour_of(line), dashes[(size_t)line->dashes % COUNT_OF(dashes)]);
}

/* A dot marks the end, so that a run of one point shows too. */
static void draw_curve(const canvas *on, const curve *line)
{
    const int64_t count = line->history->count;
    /* An odd stride still shows a run that swings between two values. */
    const int64_t stride = (count / MOST_POINTS) | 1;
    double x = NAN;
    double y = NAN;
    open_line(on->file, line);
    fputs("points='", on->file);
    for (int64_t row = 0; row < count; row++) {
        double level = level_at(on->chart, line, row);
        if (isnan(level) || (row % stride != 0 && row != count - 1))
            continue;
        x = pixel_x(on, history_at(line->history, row, HISTORY_ITERATION));
        y = pixel_y(on, level);
        fprintf(on->file, "%.1f,%.1f ", x, y);
    }
    fputs("'/>\n", on->file);
    if (!isnan(x))
        fprintf(on->file, "<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>\n", x, y, colour_of(line));
}

static int legend_columns(const chart *self)
{
    for (int i = 0; i < self->count; i++)
        if (SAMPLE_WIDTH + LETTER_WIDTH * text_width(self->curves[i].label) > (WIDTH - LEFT) / 2)
            return 1;
    return 2;
}

static void draw_legend(const chart *self, FILE *file)
{
    const int columns = legend_columns(self);
    for (int i = 0; i < self->count; i++) {
        int x = LEFT + i % columns * (WIDTH - LEFT) / 2;
        int y = LEGEND_TOP + i / columns * LEGEND_ROW;
        open_line(file, &self->curves[i]);
        fprintf(file, "points='%d,%d %d,%d'/>", x, y, x + SAMPLE_WIDTH - 8, y);
        fprintf(file, "<text x='%d' y='%d'>", x + SAMPLE_WIDTH, y + 4);
        write_markup(file, "", self->curves[i].label, "</text>\n");
    }
}

void chart_write(const chart *self, FILE *file)
{
    const int columns = legend_columns(self);
    const int height = LEGEND_TOP + (self->count + columns - 1) / columns * LEGEND_ROW;
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "role='img' font-family='sans-serif' font-size='13' fill='#24292f'>\n",
            WIDTH, height, WIDTH, height);
    write_markup(file, "<title>", self->quantity, " over the outer iterations</title>\n");
    /* Its own background keeps the chart readable on a dark page. */
    fputs("<rect width='100%' height='100%' rx='8' fill='#fff'/>\n", file);

    const canvas on = fit_canvas(self, file);
    draw_axes(&on);
    for (int i = 0; i < self->count; i++)
        draw_curve(&on, &self->curves[i]);
    draw_legend(self, file);
    fputs("</svg>\n", file);
}
