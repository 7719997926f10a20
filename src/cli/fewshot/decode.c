/* Decodes PNG and JPEG files of any colour type to grey, and shrinks them. */
#include "decode.h"

#include "program.h"
#include "shrink.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <jpeglib.h>

#include <jerror.h>
#include <png.h>

enum {
    MAX_MEBIBYTES = 128,
    MAX_MEGAPIXELS = 80,
    MAX_SIDE = 65535
};

bool image_size_allowed(const char *name, uint64_t bytes)
{
    if (bytes <= (uint64_t)MAX_MEBIBYTES << 20)
        return true;
    complain("%s is too large: %llu bytes, and an image may have %d MiB", name,
             (unsigned long long)bytes, MAX_MEBIBYTES);
    return false;
}

static bool set_dimensions(const char *name, uint32_t width, uint32_t height, grey_picture *picture)
{
    if (width > MAX_SIDE || height > MAX_SIDE || 1e-6 * width * height > MAX_MEGAPIXELS) {
        complain("%s is too large: %u by %u pixels, and an image may have %d million, with %d on a "
                 "side",
                 name, width, height, MAX_MEGAPIXELS, MAX_SIDE);
        return false;
    }
    picture->width = width;
    picture->height = height;
    return true;
}

/* JPEG's own weights, so that a colour has the same grey in both formats. */
static unsigned luma(const uint8_t rgb[3])
{
    return (299U * rgb[0] + 587U * rgb[1] + 114U * rgb[2] + 500) / 1000;
}

static uint8_t scaled(unsigned level, unsigned factor)
{
    return (uint8_t)((level * factor + WHITE / 2) / WHITE);
}

/* In place. libpng would do this in linear light, and so disagree with JPEG's grey. */
static void flatten_over_white(const grey_picture *picture, png_uint_32 format)
{
    const size_t channels = PNG_IMAGE_PIXEL_CHANNELS(format);
    for (size_t i = 0; i < picture->width * picture->height; i++) {
        const uint8_t *pixel = picture->levels + i * channels;
        unsigned level = format & PNG_FORMAT_FLAG_COLOR ? luma(pixel) : pixel[0];
        unsigned opacity = format & PNG_FORMAT_FLAG_ALPHA ? pixel[channels - 1] : WHITE;
        picture->levels[i] = (uint8_t)(WHITE - scaled(WHITE - level, opacity));
    }
}

static bool decode_png(const char *name, const uint8_t *bytes, size_t size, grey_picture *picture)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    bool ok = png_image_begin_read_from_memory(&png, bytes, size);
    if (ok && !set_dimensions(name, png.width, png.height, picture)) {
        png_image_free(&png);
        return false;
    }
    if (ok) {
        /* Otherwise 16-bit levels count as linear light, and come out paler than 8-bit ones. */
        png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
        png.format &= PNG_FORMAT_FLAG_COLOR | PNG_FORMAT_FLAG_ALPHA;
        picture->levels =
            allocate(picture->width * picture->height, PNG_IMAGE_PIXEL_CHANNELS(png.format));
        ok = png_image_finish_read(&png, NULL, picture->levels, 0, NULL);
    }
    if (!ok)
        complain("%s is a broken PNG image: %s", name, png.message);
    else if (png.format != PNG_FORMAT_GRAY)
        flatten_over_white(picture, png.format);
    return ok;
}

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf on_error;
} jpeg_reader;

static void abandon_jpeg(j_common_ptr jpeg)
{
    jpeg_reader *reader = jpeg->client_data;
    longjmp(reader->on_error, 1);
}

/* Of missing or corrupt data libjpeg only warns, and fills in grey. A few warnings are harmless. */
static void judge_jpeg_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                    code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless)
        abandon_jpeg(jpeg);
}

/* Adobe's files hold the light that each ink lets through; others hold the ink. */
static uint8_t grey_of_cmyk(const uint8_t cmyk[4], bool adobe)
{
    return adobe ? scaled(luma(cmyk), cmyk[3]) : scaled(WHITE - luma(cmyk), WHITE - cmyk[3]);
}

static void read_jpeg_rows(j_decompress_ptr jpeg, const grey_picture *picture)
{
    const bool cmyk = jpeg->out_color_space == JCS_CMYK;
    if (!cmyk)
        jpeg->out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(jpeg);
    JSAMPARRAY inks =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->output_width, 1);
    while (jpeg->output_scanline < jpeg->output_height) {
        uint8_t *row = picture->levels + jpeg->output_scanline * picture->width;
        jpeg_read_scanlines(jpeg, cmyk ? inks : &row, 1);
        for (size_t x = 0; cmyk && x < picture->width; x++)
            row[x] = grey_of_cmyk(inks[0] + 4 * x, jpeg->saw_Adobe_marker);
    }
}

/* The reader is the caller's, because longjmp may lose changes to this function's variables. */
static bool run_jpeg_reader(jpeg_reader *reader, const char *name, const uint8_t *bytes,
                            size_t size, grey_picture *picture)
{
    if (setjmp(reader->on_error)) {
        char cause[JMSG_LENGTH_MAX];
        reader->errors.format_message((j_common_ptr)&reader->jpeg, cause);
        complain("%s is a broken JPEG image: %s", name, cause);
        return false;
    }
    jpeg_create_decompress(&reader->jpeg);
    jpeg_mem_src(&reader->jpeg, bytes, size);
    jpeg_read_header(&reader->jpeg, TRUE);
    if (!set_dimensions(name, reader->jpeg.image_width, reader->jpeg.image_height, picture))
        return false;
    picture->levels = allocate(picture->width, picture->height);
    read_jpeg_rows(&reader->jpeg, picture);
    return true;
}

static bool decode_jpeg(const char *name, const uint8_t *bytes, size_t size, grey_picture *picture)
{
    jpeg_reader reader = {0};
    reader.jpeg.client_data = &reader;
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = abandon_jpeg;
    reader.errors.emit_message = judge_jpeg_message;
    bool ok = run_jpeg_reader(&reader, name, bytes, size, picture);
    jpeg_destroy_decompress(&reader.jpeg);
    return ok;
}

bool decode_image(const char *name, const uint8_t *bytes, size_t size, float pixels[IMAGE_PIXELS])
{
    grey_picture picture = {0};
    bool ok = false;
    if (size >= 4 && memcmp(bytes, "\x89PNG", 4) == 0)
        ok = decode_png(name, bytes, size, &picture);
    else if (size >= 2 && memcmp(bytes, "\xff\xd8", 2) == 0)
        ok = decode_jpeg(name, bytes, size, &picture);
    else
        complain("%s is %s", name, size ? "not a PNG or JPEG image" : "empty");
    if (ok)
        shrink(&picture, pixels);
    free(picture.levels);
    return ok;
}

static bool decode_file(const char *path, size_t size, float pixels[IMAGE_PIXELS])
{
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = file ? allocate(size, 1) : NULL;
    size_t got = file ? fread(bytes, 1, size, file) : 0;
    bool ok = file && !ferror(file);
    if (!ok)
        complain("cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    ok = ok && decode_image(path, bytes, got, pixels);
    free(bytes);
    return ok;
}

bool image_read(const char *path, float pixels[IMAGE_PIXELS])
{
    struct stat status;
    if (stat(path, &status) != 0) {
        complain("cannot read %s: %s", path, strerror(errno));
        return false;
    }
    if (!S_ISREG(status.st_mode)) {
        complain("%s is not an image file", path);
        return false;
    }
    return image_size_allowed(path, (uint64_t)status.st_size) &&
           decode_file(path, (size_t)status.st_size, pixels);
}
