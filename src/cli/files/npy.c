/* Encodes and decodes .npy files. */
#include "files/npy.h"

#include "program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const unsigned char magic[] = {0x93, 'N', 'U', 'M', 'P', 'Y'};
static const char wrong_size[] = "its shape does not match its size";

/* After the magic come two bytes of version, and the header's length: in two bytes in version 1,
 * and in four since. */
enum {
    VERSION_AT = sizeof magic,
    LENGTH_AT = VERSION_AT + 2,
    ALIGNMENT = 64,
    LONGEST_HEADER = 65535
};

npy_array npy_doubles(const double *numbers, int rank, const int64_t *shape)
{
    npy_array array = {.type = NPY_DOUBLE, .rank = rank, .data = numbers, .size = sizeof *numbers};
    for (int axis = 0; axis < rank; axis++) {
        array.shape[axis] = shape[axis];
        array.size *= (size_t)shape[axis];
    }
    return array;
}

npy_array npy_integer(const int64_t *number)
{
    return (npy_array){.type = NPY_INT64, .data = number, .size = sizeof *number};
}

npy_array npy_text(const char *text)
{
    npy_array array = {.data = text, .size = strlen(text)};
    snprintf(array.type, sizeof array.type, "|S%zu", array.size);
    return array;
}

void *npy_encode(const npy_array *array, size_t *size)
{
    char *bytes;
    FILE *file = or_exit(open_memstream(&bytes, size));
    fwrite(magic, 1, sizeof magic, file);
    fwrite((const char[]){1, 0, 0, 0}, 1, 4, file);
    fprintf(file, "{'descr': '%s', 'fortran_order': %s, 'shape': (", array->type,
            array->is_fortran_order ? "True" : "False");
    for (int axis = 0; axis < array->rank; axis++)
        fprintf(file, "%" PRId64 ",", array->shape[axis]);
    fputs(")}", file);
    fprintf(file, "%*s", (int)(ALIGNMENT - ftell(file) % ALIGNMENT), "\n");
    const long length = ftell(file) - (LENGTH_AT + 2);
    const bool is_whole = fwrite(array->data, 1, array->size, file) == array->size;
    or_exit(fclose(file) == 0 && is_whole ? bytes : NULL);
    bytes[LENGTH_AT] = (char)(length & 0xff);
    bytes[LENGTH_AT + 1] = (char)(length >> 8);
    return bytes;
}

/* The header is a Python dictionary. A missing key gives "". */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

/* The bytes in an element, or 0 unless the type is a plain number or text. */
static size_t read_type(const char *value, npy_array *array)
{
    char order;
    char kind;
    char digits[10];
    char quote;
    if (sscanf(value, "%*1['\"]%c%c%9[0-9]%c", &order, &kind, digits, &quote) != 4 ||
        quote != *value || !strchr("<>|=", order) || !strchr("biufcSU", kind))
        return 0;
    snprintf(array->type, sizeof array->type, "%c%c%s", order, kind, digits);
    return strtoul(digits, NULL, 10) * (kind == 'U' ? 4 : 1);
}

static bool read_shape(const char *value, npy_array *array)
{
    if (*value++ != '(')
        return false;
    while (*(value += strspn(value, ", L")) != ')') {
        char *end;
        const int64_t length = strtoll(value, &end, 10);
        if (end == value || length < 0 || array->rank == NPY_MAX_RANK)
            return false;
        array->shape[array->rank++] = length;
        value = end;
    }
    return true;
}

static const char *read_header(const char *header, npy_array *array)
{
    const char *order = value_of(header, "fortran_order");
    array->is_fortran_order = strncmp(order, "True", 4) == 0;
    if ((!array->is_fortran_order && strncmp(order, "False", 5) != 0) ||
        !read_shape(value_of(header, "shape"), array))
        return "its header is malformed";
    size_t size = read_type(value_of(header, "descr"), array);
    if (size == 0)
        return "its elements are neither plain numbers nor text; convert Python objects and "
               "records with astype(float) or astype(str)";
    bool overflows = false;
    for (int axis = 0; axis < array->rank; axis++)
        overflows |= __builtin_mul_overflow(size, array->shape[axis], &size);
    array->size = size;
    return overflows || size > PTRDIFF_MAX ? wrong_size : NULL;
}

/* The array as its header claims it to be. */
static const char *read_start(const void *bytes, size_t size, npy_array *array)
{
    const unsigned char *file = bytes;
    if (size < LENGTH_AT + 4 || memcmp(file, magic, sizeof magic) != 0)
        return "it is not in the .npy format";
    if (file[VERSION_AT] < 1 || file[VERSION_AT] > 3)
        return "its version of the .npy format is unknown";
    const size_t start = LENGTH_AT + (file[VERSION_AT] == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t i = start; i-- > LENGTH_AT;)
        length = length << 8 | file[i];
    if (length > LONGEST_HEADER || length > size - start)
        return "its header is cut short or too long";

    *array = (npy_array){.data = file + start + length};
    char *header = format_text("%.*s", (int)length, (const char *)file + start);
    const char *fault = read_header(header, array);
    free(header);
    return fault;
}

const char *npy_measure(const void *start, size_t size, size_t *whole)
{
    npy_array array;
    const char *fault = read_start(start, size, &array);
    *whole = fault ? 0 : (size_t)((const char *)array.data - (const char *)start) + array.size;
    return fault;
}

const char *npy_check(const void *start, size_t size, size_t whole)
{
    size_t claimed;
    const char *fault = npy_measure(start, size, &claimed);
    return fault || claimed == whole ? fault : wrong_size;
}

const char *npy_decode(const void *bytes, size_t size, npy_array *array)
{
    const char *fault = npy_check(bytes, size, size);
    return fault ? fault : read_start(bytes, size, array);
}
