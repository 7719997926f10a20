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

/* Okabe and Ito's colours and two more, which most colour-blind readers can tell apart. */
static const char *const colours[] = {"#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00",
                                      "#56b4e9", "#000000", "#999999", "#882255"};
static const char *const dashes[] = {"none", "8 4", "2 3", "10 3 2 3", "4 7", "14 4"};

typedef struct canvas {
    const chart *chart;
    FILE *file;
    axis across;
    axis up;
    double first; /* place across that is drawn */
} canvas;

/* NaN for a point that cannot be drawn. The limit keeps the axis from overflowing. */
static double level_of(const chart *self, double number)
{
    double level = self->logarithmic ? log10(number) : number;
    return fabs(level) < 1e300 ? level : NAN;
}

/* Methods differ a hundredfold in time, so that axis is logarithmic. It opens a little before the
 * quickest run ends. */
static double first_place(const chart *self)
{
    double quickest = INFINITY;
    for (const curve *line = self->curves; line < self->curves + self->count; line++)
        if (line->count > 0)
            quickest = fmin(quickest, line->points[line->count - 1].across);
    return self->is_over_time ? floor(log10(fmax(fmin(quickest, 1e6), 1e-5) / 20)) : 0;
}

static double place_of(const chart *self, const chart_point *at)
{
    return self->is_over_time ? log10(at->across) : at->across;
}

static canvas fit_canvas(const chart *self, FILE *file)
{
    const double first = first_place(self);
    double last = first + 1;
    double low = INFINITY;
    double high = -INFINITY;
    for (const curve *line = self->curves; line < self->curves + self->count; line++)
        for (const chart_point *at = line->points; at < line->points + line->count; at++) {
            if (!(place_of(self, at) >= first))
                continue;
            last = fmax(last, place_of(self, at));
            low = fmin(low, fmin(level_of(self, at->up.least), level_of(self, at->up.median)));
            high = fmax(high, fmax(level_of(self, at->up.most), level_of(self, at->up.median)));
        }
    return (canvas){self, file, axis_covering(first, last, true),
                    axis_covering(low, high, self->logarithmic), first};
}

static double pixel_x(const canvas *on, double across)
{
    return LEFT + (RIGHT - LEFT) * axis_share(&on->across, across);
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
                on->chart->is_over_time ? pow(10, tick) : tick);
    }
    fprintf(file, "<path d='M%d %dV%dH%d' fill='none' stroke='#6a737d'/>\n", LEFT, TOP, BOTTOM,
            RIGHT);
    fputs("<g font-size='15' text-anchor='middle'>\n", file);
    fprintf(file, "<text x='%d' y='%d'>%s</text>\n", (LEFT + RIGHT) / 2, BOTTOM + 42,
            on->chart->is_over_time ? "seconds" : "outer iteration");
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

/* An odd stride still shows a run that swings between two values. */
static bool is_drawn(const canvas *on, const curve *line, int64_t row)
{
    return place_of(on->chart, &line->points[row]) >= on->first &&
           (row % ((line->count / MOST_POINTS) | 1) == 0 || row == line->count - 1);
}

/* Out along the most, and back along the least. */
static void draw_band(const canvas *on, const curve *line)
{
    bool has_width = false;
    for (const chart_point *at = line->points; at < line->points + line->count; at++)
        has_width |= at->up.least < at->up.most;
    if (!has_width)
        return;
    fprintf(on->file, "<polygon fill='%s' fill-opacity='0.2' points='", colour_of(line));
    for (int64_t i = 0; i < 2 * line->count; i++) {
        const int64_t row = i < line->count ? i : 2 * line->count - 1 - i;
        const chart_point *at = &line->points[row];
        const double level = level_of(on->chart, i < line->count ? at->up.most : at->up.least);
        if (!isnan(level) && is_drawn(on, line, row))
            fprintf(on->file, "%.1f,%.1f ", pixel_x(on, place_of(on->chart, at)),
                    pixel_y(on, level));
    }
    fputs("'/>\n", on->file);
}

/* A dot marks the end, so that a run of one point shows too. */
static void draw_curve(const canvas *on, const curve *line)
{
    double x = NAN;
    double y = NAN;
    draw_band(on, line);
    open_line(on->file, line);
    fputs("points='", on->file);
    for (int64_t row = 0; row < line->count; row++) {
        double level = level_of(on->chart, line->points[row].up.median);
        if (isnan(level) || !is_drawn(on, line, row))
            continue;
        x = pixel_x(on, place_of(on->chart, &line->points[row]));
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
    write_markup(file, "<title>", self->quantity,
                 self->is_over_time ? " over time</title>\n"
                                    : " over the outer iterations</title>\n");
    /* Its own background keeps the chart readable on a dark page. */
    fputs("<rect width='100%' height='100%' rx='8' fill='#fff'/>\n", file);

    const canvas on = fit_canvas(self, file);
    draw_axes(&on);
    for (int i = 0; i < self->count; i++)
        draw_curve(&on, &self->curves[i]);
    draw_legend(self, file);
    fputs("</svg>\n", file);
}
