/* Builds arrays from lists, and takes elements and ranges of them. */
#include "formula/arrays.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bl_status join_numbers(parser *p, const shape *whole, operand *items)
{
    const size_t each = (size_t)shape_span(whole, 1, whole->rank);
    literal *made = malloc(sizeof *made + (size_t)shape_size(whole) * sizeof(double));
    if (!made)
        return refuse_memory(p->in);
    made->older = p->newest_literal;
    made->shape = *whole;
    p->newest_literal = made;
    for (size_t i = 0; i < (size_t)whole->dim[0]; i++)
        memcpy(made->numbers + i * each,
               items[i].literal ? items[i].literal->numbers : &items[i].number,
               each * sizeof(double));
    *items = (operand){.number = NAN, .literal = made};
    return BL_OK;
}

/* Joins in pairs, so that an element is copied log(count) times and not count times. */
static void join_values(parser *p, const shape *whole, operand *items)
{
    const int64_t count = whole->dim[0];
    shape row = *whole;
    row.dim[0] = 1;
    uint8_t uses = 0;
    for (int64_t i = 0; i < count; i++) {
        items[i].value = bl_reshape(p->graph, operand_value(p, &items[i]), row.rank, row.dim);
        uses |= items[i].uses;
    }
    for (int64_t gap = 1; gap < count; gap *= 2)
        for (int64_t i = 0; i + gap < count; i += 2 * gap)
            items[i].value = bl_concat(p->graph, items[i].value, items[i + gap].value, 0);
    *items = (operand){.value = items->value, .number = NAN, .uses = uses};
}

bl_status join_list(parser *p, const char *at, int32_t count, operand *items)
{
    const shape first = operand_shape(p, items);
    bool written_out = true;
    for (int32_t i = 0; i < count; i++) {
        const shape other = operand_shape(p, &items[i]);
        if (!shape_equal(&first, &other))
            return refuse(p->in, items[i].at,
                          "this item has shape %s and the first has %s; a list's items must match",
                          shape_print(&other).text, shape_print(&first).text);
        written_out &= items[i].value == BL_NONE;
    }
    if (first.rank == BL_MAX_RANK)
        return refuse_as(BL_TOO_LARGE, p->in, at,
                         "an array has at most %d axes; group with ( and )", BL_MAX_RANK);
    shape whole = shape_padded(&first, first.rank + 1);
    whole.dim[0] = count;
    if (written_out)
        TRY(join_numbers(p, &whole, items));
    else
        join_values(p, &whole, items);
    items->at = at;
    return parser_check(p, at, "");
}

static bl_status read_range(parser *p, const subscript *part, int64_t length, int64_t *begin,
                            int64_t *end)
{
    *begin = 0;
    *end = length;
    if (part->begin)
        TRY(operand_whole_number(p, part->begin, "an index", begin));
    if (part->end)
        TRY(operand_whole_number(p, part->end, "an index", end));
    const int64_t written[] = {*begin, *end};
    *begin += *begin < 0 ? length : 0;
    *end = !part->is_range ? *begin + 1 : *end < 0 ? *end + length : *end;
    if (*begin >= 0 && *begin < *end && *end <= length)
        return BL_OK;
    const excerpt name = span_print(part->whole);
    if (part->is_range)
        return refuse(p->in, part->at,
                      "%s has length %" PRId64 " here, so %" PRId64 ":%" PRId64
                      " is empty or out of range (indices start at 0, and the end is left out)",
                      name.text, length, written[0], written[1]);
    return refuse(p->in, part->at,
                  "%s has length %" PRId64 " here, so index %" PRId64
                  " is out of range (indices start at 0)",
                  name.text, length, written[0]);
}

bl_status take_part(parser *p, const subscript *part, operand *array)
{
    const shape whole = operand_shape(p, array);
    if (part->axis >= whole.rank)
        return refuse(p->in, part->at,
                      "%s has too few axes for this subscript; declare a vector as y[2], and a "
                      "matrix as W[3, 4]",
                      span_print(part->whole).text);
    int64_t begin;
    int64_t end;
    TRY(read_range(p, part, whole.dim[part->axis], &begin, &end));
    bl_value value = bl_slice(p->graph, operand_value(p, array), part->axis, begin, end);
    double number = NAN;
    if (!part->is_range) {
        const shape rest = shape_without(&whole, part->axis);
        value = bl_reshape(p->graph, value, rest.rank, rest.dim);
        if (array->literal && rest.rank == 0)
            number = array->literal->numbers[begin];
    }
    *array = (operand){.value = value, .number = number, .at = array->at, .uses = array->uses};
    return parser_check(p, part->at, "");
}

bl_status read_axis(parser *p, const operand *written, int *axis)
{
    int64_t number;
    TRY(operand_whole_number(p, written, "an axis", &number));
    *axis = (int)fmax(fmin((double)number, 99), -99);
    return BL_OK;
}

bl_status reshape_array(parser *p, int32_t count, operand *arguments, bl_value *result)
{
    const literal *list = count == 2 ? arguments[1].literal : NULL;
    const int64_t rank = list ? shape_size(&list->shape) : count - 1;
    int64_t lengths[BL_MAX_RANK];
    if (rank < 1 || rank > BL_MAX_RANK || arguments[count - 1].is_axis)
        return refuse(p->in, arguments->at,
                      "reshape takes an array and 1 to %d lengths, as in reshape(a, 2, -1)",
                      BL_MAX_RANK);
    for (int64_t i = 0; i < rank; i++) {
        const operand length =
            list ? number_operand(list->numbers[i], arguments[1].at) : arguments[i + 1];
        TRY(operand_whole_number(p, &length, "a length", &lengths[i]));
    }
    *result = bl_reshape(p->graph, operand_value(p, arguments), (int)rank, lengths);
    return BL_OK;
}

bl_status concat_arrays(parser *p, int32_t count, operand *arguments, bl_value *result)
{
    int axis = 0;
    if (count > 1 && arguments[count - 1].is_axis)
        TRY(read_axis(p, &arguments[--count], &axis));
    for (int32_t i = 0; i < count; i++) {
        bl_value next = operand_value(p, &arguments[i]);
        if (bl_rank(p->graph, next) == 0)
            next = bl_reshape(p->graph, next, 1, (int64_t[]){1});
        *result = i > 0 ? bl_concat(p->graph, *result, next, axis) : next;
    }
    return BL_OK;
}

bl_status pad_array(parser *p, int32_t count, operand *arguments, bl_value *result)
{
    int axis = 0;
    int64_t before;
    int64_t after;
    if (count > 1 && arguments[count - 1].is_axis)
        TRY(read_axis(p, &arguments[--count], &axis));
    if (count != 3)
        return refuse(p->in, arguments->at,
                      "pad takes an array and the numbers of zeros before and after it, as in "
                      "pad(a, 1, 0) or pad(a, 1, 1, axis=1)");
    TRY(operand_whole_number(p, &arguments[1], "a number of zeros", &before));
    TRY(operand_whole_number(p, &arguments[2], "a number of zeros", &after));
    *result = bl_pad(p->graph, operand_value(p, arguments), axis, before, after);
    return BL_OK;
}

bl_status convolve_arrays(parser *p, int32_t count, operand *arguments, bl_value *result)
{
    static const char *const names[] = {"a stride", "a padding"};
    int64_t settings[] = {1, 0};
    if (count < 2 || count > 4 || arguments[count - 1].is_axis)
        return refuse(p->in, arguments->at,
                      "conv1d takes signals and filters, and perhaps a stride and a padding, as in "
                      "conv1d(a, w, 1, 2)");
    for (int32_t i = 0; i < count - 2; i++) {
        TRY(operand_whole_number(p, &arguments[2 + i], names[i], &settings[i]));
        if (llabs(settings[i]) > INT_MAX)
            return refuse(p->in, arguments[2 + i].at, "this is too large for %s", names[i]);
    }
    bl_value signals = operand_value(p, &arguments[0]);
    bl_value filters = operand_value(p, &arguments[1]);
    const bool are_vectors = bl_rank(p->graph, signals) == 1 && bl_rank(p->graph, filters) == 1;
    if (are_vectors) {
        signals = bl_reshape(p->graph, signals, 3, (int64_t[]){1, -1, 1});
        filters = bl_reshape(p->graph, filters, 3, (int64_t[]){-1, 1, 1});
    }
    *result = bl_conv1d(p->graph, signals, filters, (int)settings[0], (int)settings[1]);
    if (are_vectors)
        *result = bl_reshape(p->graph, *result, 1, (int64_t[]){-1});
    return BL_OK;
}
