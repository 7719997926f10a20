/* Decodes a JPEG file of any colour type to grey. */
#include "images/formats.h"

#include "program.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    MAX_SCANS = 100 /* each costs a pass over the picture, however few its bytes; ten are usual */
};

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf on_error;
    grey_picture *picture;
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

static void limit_scans(j_common_ptr jpeg)
{
    if (((j_decompress_ptr)jpeg)->input_scan_number > MAX_SCANS)
        abandon_jpeg(jpeg);
}

/* Takes each APP1 segment, of which XMP has some too. Its length counts its own two bytes. */
static boolean find_exif(j_decompress_ptr jpeg)
{
    static const char signature[] = "Exif\0";
    grey_picture *picture = ((jpeg_reader *)jpeg->client_data)->picture;
    const uint8_t *segment = jpeg->src->next_input_byte;
    const size_t left = jpeg->src->bytes_in_buffer;
    const size_t length = left < 2 ? SIZE_MAX : (size_t)segment[0] << 8 | segment[1];
    if (length > left)
        ERREXIT(jpeg, JERR_INPUT_EOF);
    else if (!picture->exif && length >= 2 + sizeof signature &&
             memcmp(segment + 2, signature, sizeof signature) == 0) {
        picture->exif = segment + 2;
        picture->exif_size = length - 2;
    }
    jpeg->src->skip_input_data(jpeg, (long)length);
    return TRUE;
}

/* Adobe's files hold the light that each ink lets through; others hold the ink. */
static uint8_t grey_of_cmyk(const uint8_t cmyk[4], bool adobe)
{
    return adobe ? level_product(luma(cmyk), cmyk[3])
                 : level_product(WHITE - luma(cmyk), WHITE - cmyk[3]);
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
        if (reader->jpeg.input_scan_number > MAX_SCANS)
            complain("%s has too many scans: a JPEG image may have %d", name, MAX_SCANS);
        else
            complain("%s is a broken JPEG image: %s", name, cause);
        return false;
    }
    jpeg_create_decompress(&reader->jpeg);
    reader->progress.progress_monitor = limit_scans;
    reader->jpeg.progress = &reader->progress;
    jpeg_mem_src(&reader->jpeg, bytes, size);
    jpeg_set_marker_processor(&reader->jpeg, JPEG_APP0 + 1, find_exif);
    jpeg_read_header(&reader->jpeg, TRUE);
    if (!picture_set_size(picture, name, reader->jpeg.image_width, reader->jpeg.image_height))
        return false;
    picture->levels = allocate(picture->width, picture->height);
    read_jpeg_rows(&reader->jpeg, picture);
    return true;
}

bool decode_jpeg(const char *name, const uint8_t *bytes, size_t size, grey_picture *picture)
{
    jpeg_reader reader = {.picture = picture};
    reader.jpeg.client_data = &reader;
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = abandon_jpeg;
    reader.errors.emit_message = judge_jpeg_message;
    bool ok = run_jpeg_reader(&reader, name, bytes, size, picture);
    jpeg_destroy_decompress(&reader.jpeg);
    return ok;
}
