/* Decodes a PNG file of any colour type to grey. It avoids libpng's simplified API, which garbles
 * interlaced 16-bit files. */
#include "images/formats.h"

#include "program.h"

#include <string.h>

#include <png.h>

typedef struct png_input {
    const char *name;
    const uint8_t *bytes;
    size_t left;
} png_input;

static void abandon_png(png_structp png, const char *cause)
{
    const png_input *input = png_get_error_ptr(png);
    complain("%s is a broken PNG image: %s", input->name, cause);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, const char *warning)
{
    (void)png, (void)warning;
}

static void supply_bytes(png_structp png, uint8_t *destination, size_t count)
{
    png_input *input = png_get_io_ptr(png);
    if (count > input->left)
        png_error(png, "it ends too early");
    memcpy(destination, input->bytes, count);
    input->bytes += count;
    input->left -= count;
}

/* In place, from grey or RGB, each with or without alpha. */
static void flatten_over_white(const grey_picture *picture, size_t channels)
{
    const bool colour = channels >= 3, alpha = channels % 2 == 0;
    for (size_t i = 0; i < picture->width * picture->height; i++) {
        const uint8_t *pixel = picture->levels + i * channels;
        unsigned level = colour ? luma(pixel) : pixel[0];
        unsigned opacity = alpha ? pixel[channels - 1] : WHITE;
        picture->levels[i] = (uint8_t)(WHITE - level_product(WHITE - level, opacity));
    }
}

static void read_png_rows(png_structp png, png_infop info, grey_picture *picture)
{
    png_set_expand(png);
    png_set_scale_16(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const size_t channels = png_get_channels(png, info), stride = png_get_rowbytes(png, info);
    picture->levels = allocate(picture->height, stride);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < picture->height; y++)
            png_read_row(png, picture->levels + y * stride, NULL);
    if (channels > 1)
        flatten_over_white(picture, channels);
}

static bool run_png_reader(png_structp png, png_infop info, png_input *input, grey_picture *picture)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, input, supply_bytes);
    /* Skips all but the picture, so that text and profiles cost no memory, whatever they claim. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    /* Our own limit is lower, and its message is clearer. */
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    if (!picture_set_size(picture, input->name, png_get_image_width(png, info),
                          png_get_image_height(png, info)))
        return false;
    read_png_rows(png, info, picture);
    return true;
}

bool decode_png(const char *name, const uint8_t *bytes, size_t size, grey_picture *picture)
{
    png_input input = {name, bytes, size};
    png_structp png =
        or_exit(png_create_read_struct(PNG_LIBPNG_VER_STRING, &input, abandon_png, ignore_warning));
    png_infop info = or_exit(png_create_info_struct(png));
    bool ok = run_png_reader(png, info, &input, picture);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}
