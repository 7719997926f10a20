/* Draws each class as its own pattern of straight strokes. */
#include "drawings.h"

#include "files/folder.h"
#include "generator.h"
#include "harness.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <png.h>

enum {
    CANVAS = 56,
    REACH = 22,
    STROKES = 4,
    PEN_RADIUS = 2,
    NEAT = 1,
    UNTIDY = 4
};

static void draw_stroke(uint8_t canvas[CANVAS][CANVAS], const double ends[4])
{
    for (int step = 0; step <= CANVAS; step++) {
        long x = lround(ends[0] + (ends[2] - ends[0]) * step / CANVAS);
        long y = lround(ends[1] + (ends[3] - ends[1]) * step / CANVAS);
        for (long row = y - PEN_RADIUS; row < y + PEN_RADIUS; row++)
            memset(&canvas[row][x - PEN_RADIUS], 0, (size_t)2 * PEN_RADIUS);
    }
}

void make_parents(const char *path)
{
    char *folder = format_text("%.*s.", (int)(base_name(path) - path), path);
    assert_true(folder_create(folder));
    free(folder);
}

static void write_jittered(const char *path, int label, int variant, int jitter)
{
    uint8_t canvas[CANVAS][CANVAS];
    memset(canvas, 255, sizeof canvas);
    generator pattern = generator_from(seed_for(0, (uint64_t)label));
    generator hand = generator_from(seed_for((uint64_t)label + 1, (uint64_t)variant));
    for (int stroke = 0; stroke < STROKES; stroke++) {
        double ends[4];
        for (int i = 0; i < 4; i++)
            ends[i] = 0.5 * CANVAS + REACH * draw_signed(&pattern) + jitter * draw_signed(&hand);
        draw_stroke(canvas, ends);
    }
    make_parents(path);
    png_image png = {.version = PNG_IMAGE_VERSION, .width = CANVAS, .height = CANVAS};
    assert_true(png_image_write_to_file(&png, path, 0, canvas, 0, NULL));
}

void write_drawing(const char *path, int label, int variant)
{
    write_jittered(path, label, variant, NEAT);
}

static void write_tree(const char *folder, int classes, int images_each, int jitter)
{
    for (int label = 0; label < classes; label++)
        for (int variant = 0; variant < images_each; variant++) {
            char *path = format_text("%s/class%03d/%02d.png", folder, label, variant);
            write_jittered(path, label, variant, jitter);
            free(path);
        }
}

void write_drawings(const char *folder, int classes, int images_each)
{
    write_tree(folder, classes, images_each, NEAT);
}

void write_untidy_drawings(const char *folder, int classes, int images_each)
{
    write_tree(folder, classes, images_each, UNTIDY);
}
