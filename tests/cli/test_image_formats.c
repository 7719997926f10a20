/* One image of any format, colour type and size becomes the right pixels. */
#include "harness.h"
#include "images/images.h"
#include "program.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>
#include <png.h>

/* Pictures have four quarters, each of one colour. */
enum {
    WIDTH = 4 * IMAGE_SIDE,
    HEIGHT = 8 * IMAGE_SIDE
};

static int quarter(int x, int y, int width, int height)
{
    return 2 * (2 * y / height) + 2 * x / width;
}

static void assert_quarters(const char *path, const double ink[4], double tolerance)
{
    float pixels[IMAGE_PIXELS];
    assert_true(image_read(path, pixels));
    for (int i = 0; i < IMAGE_PIXELS; i++)
        assert_near(pixels[i], ink[quarter(i % IMAGE_SIDE, i / IMAGE_SIDE, IMAGE_SIDE, IMAGE_SIDE)],
                    tolerance);
}

typedef struct png_case {
    int type, depth;
    uint16_t colours[4][4];
    double ink[4];
} png_case;

static void write_png(const char *path, const png_case *sample, int interlace)
{
    FILE *file = or_exit(fopen(path, "wb"));
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, WIDTH, HEIGHT, sample->depth, sample->type, interlace, 0, 0);
    if (sample->type == PNG_COLOR_TYPE_PALETTE) {
        png_set_PLTE(png, info, (png_color[]){{0, 0, 0}, {0, 0, 0}, {255, 0, 0}, {0, 0, 255}}, 4);
        png_set_tRNS(png, info, (png_byte[]){0}, 1, NULL);
    }
    png_write_info(png, info);
    png_set_packing(png);
    const int rows = HEIGHT * png_set_interlace_handling(png);
    for (int y = 0; y < rows; y++) {
        uint8_t row[8 * WIDTH], *end = row;
        for (int x = 0; x < WIDTH; x++)
            for (int channel = 0; channel < png_get_channels(png, info); channel++) {
                uint16_t level = sample->colours[quarter(x, y % HEIGHT, WIDTH, HEIGHT)][channel];
                if (sample->depth == 16)
                    *end++ = (uint8_t)(level >> 8);
                *end++ = (uint8_t)level;
            }
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

static void every_png_colour_type_gives_its_grey(void **state)
{
    (void)state;
    static const png_case cases[] = {
        {PNG_COLOR_TYPE_GRAY, 1, {{0}, {1}, {1}, {1}}, {1, 0, 0, 0}},
        {PNG_COLOR_TYPE_GRAY, 2, {{0}, {1}, {2}, {3}}, {1, 0.667, 0.333, 0}},
        {PNG_COLOR_TYPE_GRAY, 8, {{0}, {51}, {153}, {255}}, {1, 0.8, 0.4, 0}},
        {PNG_COLOR_TYPE_GRAY, 16, {{0}, {0x4000}, {0x8000}, {0xffff}}, {1, 0.75, 0.5, 0}},
        {PNG_COLOR_TYPE_GA, 8, {{0, 0}, {0, 51}, {51, 255}, {51, 128}}, {0, 0.2, 0.8, 0.4}},
        {PNG_COLOR_TYPE_PALETTE, 2, {{0}, {1}, {2}, {3}}, {0, 1, 0.701, 0.886}},
        {PNG_COLOR_TYPE_RGB, 8, {{255}, {0, 255}, {0, 0, 255}, {0}}, {0.701, 0.413, 0.886, 1}},
        {PNG_COLOR_TYPE_RGBA,
         16,
         {{0xffff, 0, 0, 0xffff}, {0, 0, 0, 0x4000}, {0}, {0, 0xffff, 0, 0x8000}},
         {0.701, 0.25, 0, 0.207}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int interlace = PNG_INTERLACE_NONE; interlace <= PNG_INTERLACE_ADAM7; interlace++) {
            write_png("a.png", &cases[i], interlace);
            assert_quarters("a.png", cases[i].ink, 0.005);
        }
}

typedef struct jpeg_case {
    J_COLOR_SPACE given, stored;
    int channels;
    bool adobe;
    uint8_t colours[4][4];
    double ink[4];
} jpeg_case;

/* After the first scan, each holds one coefficient of one channel. */
static void script_scans(j_compress_ptr jpeg, int count)
{
    static jpeg_scan_info scans[1 + 3 * 63] = {{3, {0, 1, 2}, 0, 0, 0, 0}};
    for (int i = 0; i < count - 1; i++)
        scans[1 + i] = (jpeg_scan_info){1, {i % 3}, 1 + i / 3, 1 + i / 3, 0, 0};
    jpeg->scan_info = scans;
    jpeg->num_scans = count;
}

static void write_jpeg(const char *path, const jpeg_case *sample, bool progressive, int scans)
{
    FILE *file = or_exit(fopen(path, "wb"));
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.in_color_space = sample->given;
    jpeg.input_components = sample->channels;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, sample->stored);
    jpeg_set_quality(&jpeg, 100, TRUE);
    jpeg.write_Adobe_marker = sample->adobe;
    if (progressive)
        jpeg_simple_progression(&jpeg);
    if (scans)
        script_scans(&jpeg, scans);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < HEIGHT; y++) {
        uint8_t row[4 * WIDTH], *end = row;
        for (int x = 0; x < WIDTH; x++)
            for (int channel = 0; channel < sample->channels; channel++)
                *end++ = sample->colours[quarter(x, y, WIDTH, HEIGHT)][channel];
        jpeg_write_scanlines(&jpeg, (JSAMPROW[]){row}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    fclose(file);
}

static const jpeg_case jpeg_cases[] = {
    {JCS_GRAYSCALE, JCS_GRAYSCALE, 1, false, {{0}, {51}, {153}, {255}}, {1, 0.8, 0.4, 0}},
    {JCS_RGB, JCS_YCbCr, 3, false, {{255}, {0, 255}, {0, 0, 255}, {0}}, {0.701, 0.413, 0.886, 1}},
    {JCS_RGB, JCS_RGB, 3, true, {{255}, {0, 255}, {0, 0, 255}, {0}}, {0.701, 0.413, 0.886, 1}},
    {JCS_CMYK, JCS_CMYK, 4, false, {{0}, {255}, {0, 255}, {0, 0, 0, 51}}, {0, 0.299, 0.587, 0.2}},
    {JCS_CMYK, JCS_CMYK, 4, true, {{0}, {255, 0, 0, 255}, {255, 255, 255, 51}}, {1, 0.701, 0.8, 1}},
    {JCS_CMYK, JCS_YCCK, 4, true, {{0}, {255, 255, 255, 255}, {255, 255, 255, 51}}, {1, 0, 0.8, 1}},
};

static void every_jpeg_colour_type_gives_its_grey(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(jpeg_cases); i++)
        for (int progressive = 0; progressive <= 1; progressive++) {
            write_jpeg("a.jpg", &jpeg_cases[i], progressive, 0);
            assert_quarters("a.jpg", jpeg_cases[i].ink, 0.01);
        }
}

static void a_jpeg_may_have_a_hundred_scans(void **state)
{
    (void)state;
    write_jpeg("a.jpg", &jpeg_cases[1], true, 100);
    assert_quarters("a.jpg", jpeg_cases[1].ink, 0.01);
    write_jpeg("data/a.jpg", &jpeg_cases[1], true, 101);
    assert_refused("fewshot --data data", "too many scans");
}

TEST(a_photo_is_turned_as_its_tag_says)
{
    /* The stored quarter that shows in each, from the top left, for the tags 1 to 8. */
    static const int shown[8][4] = {{0, 1, 2, 3}, {1, 0, 3, 2}, {3, 2, 1, 0}, {2, 3, 0, 1},
                                    {0, 2, 1, 3}, {2, 0, 3, 1}, {3, 1, 2, 0}, {1, 3, 0, 2}};
    /* Nothing, a comment, XMP, and the segments of Adobe and of some cameras. */
    static const char others[][9] = {"", "\xFF\xFE\0\6note", "\xFF\xE1\0\6http", "\xFF\xED\0\6Phot",
                                     "\xFF\xEB\0\6Exif"};
    uint8_t head[] = "\xFF\xE1\0\x22"
                     "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0?\0\0\0\0\0\0";
    uint8_t plain[4096];
    write_jpeg("a.jpg", &jpeg_cases[0], false, 0);
    FILE *file = or_exit(fopen("a.jpg", "rb"));
    const size_t size = fread(plain, 1, sizeof plain, file);
    fclose(file);
    for (uint8_t tag = 1; tag <= 8; tag++) {
        double ink[4];
        head[29] = tag;
        file = or_exit(fopen("b.jpg", "wb"));
        fwrite(plain, 1, 2, file);
        fwrite(others[tag % 5], 1, tag % 5 ? 8 : 0, file);
        fwrite(head, 1, sizeof head - 1, file);
        fwrite(plain + 2, 1, size - 2, file);
        fclose(file);
        for (int i = 0; i < 4; i++)
            ink[i] = jpeg_cases[0].ink[shown[tag - 1][i]];
        assert_quarters("b.jpg", ink, 0.01);
    }
}

static void the_bytes_decide_the_format(void **state)
{
    (void)state;
    write_jpeg("misnamed.png", &jpeg_cases[0], false, 0);
    assert_quarters("misnamed.png", jpeg_cases[0].ink, 0.01);
}

/* The reference repeats each pixel IMAGE_SIDE times both ways, and takes the means of blocks. */
static void assert_area_average(unsigned width, unsigned height)
{
    uint8_t *levels = allocate(width, height);
    unsigned short seed[3] = {1, 2, 3};
    for (unsigned i = 0; i < width * height; i++)
        levels[i] = (uint8_t)nrand48(seed);
    png_image png = {.version = PNG_IMAGE_VERSION, .width = width, .height = height};
    assert_true(png_image_write_to_file(&png, "a.png", 0, levels, 0, NULL));

    double sums[IMAGE_PIXELS] = {0};
    for (unsigned y = 0; y < height * IMAGE_SIDE; y++)
        for (unsigned x = 0; x < width * IMAGE_SIDE; x++) {
            unsigned source = y / IMAGE_SIDE * width + x / IMAGE_SIDE;
            sums[y / height * IMAGE_SIDE + x / width] += levels[source];
        }
    float pixels[IMAGE_PIXELS];
    assert_true(image_read("a.png", pixels));
    for (int i = 0; i < IMAGE_PIXELS; i++)
        assert_near(pixels[i], 1 - sums[i] / (255.0 * width * height), 1e-6);
    free(levels);
}

static void any_size_is_averaged_by_area(void **state)
{
    (void)state;
    static const unsigned sizes[][2] = {{1, 1}, {5, 3}, {28, 28}, {29, 27}, {105, 105}, {2, 999}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_area_average(sizes[i][0], sizes[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_png_colour_type_gives_its_grey),
        scratch_test(every_jpeg_colour_type_gives_its_grey),
        scratch_test(a_jpeg_may_have_a_hundred_scans),
        scratch_test(a_photo_is_turned_as_its_tag_says),
        scratch_test(the_bytes_decide_the_format),
        scratch_test(any_size_is_averaged_by_area),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
