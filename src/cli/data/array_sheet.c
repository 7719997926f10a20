/* A NumPy array as a sheet, with a row for each position of its first axis. */
#include "data/records.h"
#include "data/sheet.h"
#include "files/gzip.h"
#include "files/npy_element.h"
#include "files/npz.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct array_sheet {
    sheet base;
    npy_array array;
    const char *encoding; /* of byte strings */
    void *bytes;          /* what the array lies in, */
    npz_reader *archive;  /* or else this */
} array_sheet;

static int64_t rows_of(const npy_array *array)
{
    return array->rank ? array->shape[0] : 1;
}

/* Where the elements of the first row lie, in row-major order. */
static int64_t *first_row_offsets(const npy_array *array, int width)
{
    int64_t *offsets = allocate((size_t)width, sizeof *offsets);
    for (int column = 0; column < width; column++) {
        int64_t rest = column;
        int64_t reversed = 0;
        for (int axis = array->rank - 1; axis > 0; rest /= array->shape[axis--])
            reversed = reversed * array->shape[axis] + rest % array->shape[axis];
        offsets[column] = array->is_fortran_order ? reversed * rows_of(array) : column;
    }
    return offsets;
}

static cell text_cell_of(const char *text)
{
    cell made = {.text = text};
    made.kind = bl_read_cell(text, &(char){0}, &made.number);
    made.kind = made.kind == BL_CELL_DOUBTFUL ? BL_CELL_NUMBER : made.kind;
    return made;
}

static char *text_at(const array_sheet *self, const npy_element *element, int64_t index, int column)
{
    char *text = npy_text_at(&self->array, element, index, self->encoding);
    if (text)
        return text;
    char *place = sheet_place(&self->base, column);
    if (element->kind == 'S')
        complain("%s: these bytes are not text in %s; name their encoding, as in --encoding "
                 "windows-1252",
                 place, self->encoding);
    else
        complain("%s: the string has a character that is not in Unicode", place);
    free(place);
    return NULL;
}

static bool scan(sheet *base, row_visitor visit, void *user)
{
    const array_sheet *self = (array_sheet *)base;
    const npy_array *array = &self->array;
    const npy_element element = npy_element_of(array);
    const int64_t stride = array->is_fortran_order ? 1 : base->width;
    int64_t *offsets = first_row_offsets(array, base->width);
    cell *cells = allocate((size_t)base->width, sizeof *cells);
    bool is_sound = true;
    for (int64_t row = 0; row < rows_of(array) && is_sound; row++) {
        text_list texts = {0};
        base->line = row + 1;
        for (int column = 0; column < base->width && is_sound; column++) {
            const int64_t index = row * stride + offsets[column];
            if (element.is_text) {
                text_list_add(&texts, text_at(self, &element, index, column));
                is_sound = texts.items[column] != NULL;
                cells[column] = text_cell_of(is_sound ? texts.items[column] : "");
            } else {
                const double number = npy_number_at(array, &element, index);
                char *digits = npy_digits_at(array, &element, index);
                if (digits)
                    text_list_add(&texts, digits);
                cells[column] = (cell){isnan(number) ? BL_CELL_MISSING : BL_CELL_NUMBER, number,
                                       digits ? digits : ""};
            }
        }
        is_sound = is_sound && visit(user, cells);
        text_list_release(&texts);
    }
    free(cells);
    free(offsets);
    return is_sound;
}

static void release(sheet *base)
{
    array_sheet *self = (array_sheet *)base;
    free(self->bytes);
    if (self->archive)
        npz_close(self->archive);
}

static const char *measure(array_sheet *self)
{
    const npy_array *array = &self->array;
    if (array->size == 0)
        return "the array is empty";
    if (!npy_element_of(array).is_readable)
        return "its elements are complex or of an unusual size; save them as float32 or float64";
    int64_t width = 1;
    for (int axis = 1; axis < array->rank; axis++)
        width *= array->shape[axis];
    if (width > MAX_COLUMNS)
        return "its rows are past the limit of a million elements";
    self->base.width = (int)width;
    self->base.rank = array->rank;
    memcpy(self->base.shape, array->shape, sizeof array->shape);
    return NULL;
}

static array_sheet *create(char *path, const char *encoding)
{
    array_sheet *self = allocate(1, sizeof *self);
    self->base = (sheet){.is_array = true, .scan = scan, .release = release};
    self->base.path = path;
    self->encoding = encoding;
    return self;
}

static sheet *finish(array_sheet *self, const char *fault)
{
    fault = fault ? fault : measure(self);
    if (!fault)
        return &self->base;
    complain("%s: %s", self->base.path, fault);
    sheet_close(&self->base);
    return NULL;
}

/* The header comes first, so that a false one costs neither time nor memory. */
static const char *read_array(array_sheet *self, gzFile file)
{
    size_t size;
    size_t whole;
    void *start = gzip_read(file, NPY_START, &size);
    const char *fault = npy_measure(start, size, &whole);
    free(start);
    if (fault)
        return fault;
    if (whole > NPY_MOST_BYTES)
        return "its shape is past the limit of 16 GiB";
    gzrewind(file);
    self->bytes = gzip_read(file, whole + 1, &size);
    return npy_decode(self->bytes, size, &self->array);
}

sheet *npy_sheet_open(const char *path, const char *encoding)
{
    gzFile file = gzip_open(path);
    if (!file)
        return NULL;
    array_sheet *self = create(format_text("%s", path), encoding);
    const char *fault = read_array(self, file);
    const bool is_sound = gzip_is_sound(file);
    gzclose(file);
    if (is_sound)
        return finish(self, fault);
    sheet_close(&self->base);
    return NULL;
}

sheet *npz_sheet_open(const char *path, const char *member, const char *encoding)
{
    array_sheet *self = create(format_text("%s:%s", path, member), encoding);
    self->archive = npz_open(path, npz_most_unpacked(path));
    npz_read(self->archive, member, &self->array);
    return finish(self, npz_fault(self->archive));
}
