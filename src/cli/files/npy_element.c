/* Converts NumPy's elements to doubles and strings. */
#include "files/npy_element.h"

#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <uniconv.h>
#include <unistr.h>

npy_element npy_element_of(const npy_array *array)
{
    const char kind = array->type[1];
    const size_t size = strtoul(array->type + 2, NULL, 10) * (kind == 'U' ? 4 : 1);
    const bool is_text = kind == 'S' || kind == 'U';
    const bool is_word = size == 2 || size == 4 || size == 8 || (size == 1 && kind != 'f');
    return (npy_element){
        .kind = kind,
        .size = size,
        .is_big_endian = (array->type[0] == '=' ? NPY_DOUBLE : array->type)[0] == '>',
        .is_text = is_text,
        .is_readable = is_text || (kind != 'c' && is_word),
    };
}

static uint64_t bits_at(const unsigned char *bytes, size_t size, bool is_big_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return bits;
}

static double from_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double size = exponent == 0   ? ldexp(fraction, -24)
                        : exponent < 31 ? ldexp(1024 + fraction, exponent - 25)
                        : fraction == 0 ? INFINITY
                                        : NAN;
    return bits >> 15 ? -size : size;
}

double npy_number_at(const npy_array *array, const npy_element *element, int64_t index)
{
    const size_t size = element->size;
    const unsigned char *bytes = (const unsigned char *)array->data + (size_t)index * size;
    const union {
        uint64_t bits;
        double real;
    } wide = {bits_at(bytes, size, element->is_big_endian)};
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};
    if (element->kind == 'f')
        return size == 8 ? wide.real : size == 4 ? narrow.real : from_half(wide.bits);
    const bool is_negative =
        element->kind == 'i' && bytes[element->is_big_endian ? 0 : size - 1] >> 7;
    const uint64_t mask = size < 8 ? ~(UINT64_MAX << 8 * size) : UINT64_MAX;
    return is_negative ? -(double)(-wide.bits & mask) : (double)wide.bits;
}

char *npy_digits_at(const npy_array *array, const npy_element *element, int64_t index)
{
    if (element->kind == 'f' || fabs(npy_number_at(array, element, index)) < 1e15)
        return NULL;
    const uint64_t bits =
        bits_at((const unsigned char *)array->data + (size_t)index * 8, 8, element->is_big_endian);
    return element->kind == 'u' ? format_text("%" PRIu64, bits)
                                : format_text("%" PRId64, (int64_t)bits);
}

static char *decode_bytes(const char *bytes, size_t size, const char *encoding)
{
    size_t length = 0;
    uint8_t *decoded =
        u8_conv_from_encoding(encoding, iconveh_error, bytes, size, NULL, NULL, &length);
    char *text = decoded ? memcpy(allocate(length + 1, 1), decoded, length) : NULL;
    free(decoded);
    return text;
}

char *npy_text_at(const npy_array *array, const npy_element *element, int64_t index,
                  const char *encoding)
{
    const unsigned char *bytes = (const unsigned char *)array->data + (size_t)index * element->size;
    if (element->kind == 'S')
        return decode_bytes((const char *)bytes, element->size, encoding);
    /* The last letter stays 0. */
    const size_t count = element->size / 4;
    uint32_t *letters = allocate(count + 1, sizeof *letters);
    for (size_t i = 0; i < count; i++)
        letters[i] = (uint32_t)bits_at(bytes + 4 * i, 4, element->is_big_endian);
    size_t length;
    uint8_t *text = u32_to_u8(letters, count + 1, NULL, &length);
    free(letters);
    return (char *)text;
}
