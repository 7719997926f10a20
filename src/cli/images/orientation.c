/* Reads the orientation through libexif. */
#include "images/orientation.h"

#include <libexif/exif-data.h>
#include <string.h>

/* From 1 to 8, where 1 is upright. */
static int orientation_of(const uint8_t *exif, size_t size)
{
    ExifData *data = exif_data_new_from_data(exif, (unsigned)size);
    const ExifEntry *tag =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    const bool is_sound = tag && tag->format == EXIF_FORMAT_SHORT && tag->size >= 2;
    const int found = is_sound ? exif_get_short(tag->data, exif_data_get_byte_order(data)) : 1;
    exif_data_unref(data);
    return found >= 1 && found <= 8 ? found : 1;
}

void turn_upright(const uint8_t *exif, size_t size, float pixels[IMAGE_PIXELS])
{
    const int orientation = orientation_of(exif, size);
    const bool swaps = orientation >= 5;
    const bool flips_across = orientation % 4 >= 2;
    const bool flips_down = orientation % 4 == 3 || orientation % 4 == 0;
    float stored[IMAGE_PIXELS];
    memcpy(stored, pixels, sizeof stored);
    for (int i = 0; i < IMAGE_PIXELS; i++) {
        const int row = flips_down ? IMAGE_SIDE - 1 - i / IMAGE_SIDE : i / IMAGE_SIDE;
        const int column = flips_across ? IMAGE_SIDE - 1 - i % IMAGE_SIDE : i % IMAGE_SIDE;
        pixels[i] = stored[swaps ? column * IMAGE_SIDE + row : row * IMAGE_SIDE + column];
    }
}
