/* Windows over images: patches for convolution, and pooling. Vectors run along the channels. */
#include "kernels/tuned/tuned.h"
#include "kernels/tuned/vector.h"

#include <math.h>

/* To the next position, without window_at's divisions. */
INLINE void slide(const windows *over, window_position *at)
{
    at->left += over->stride[ACROSS];
    if (at->left + (over->window_width - 1) * over->dilation[ACROSS] <
        over->width + over->padding[ACROSS])
        return;
    at->left = -over->padding[ACROSS];
    at->top += over->stride[DOWN];
    if (at->top + (over->window_height - 1) * over->dilation[DOWN] <
        over->height + over->padding[DOWN])
        return;
    at->top = -over->padding[DOWN];
    at->image += over->height * over->width * over->channels;
}

typedef enum transfer {
    ZERO,
    COPY,
    ADD
} transfer;

INLINE void transfer_run(transfer how, const real *from, real *to, int64_t length)
{
    int64_t at = 0;
    for (; at + LANES <= length; at += LANES) {
        vector moved = how == ZERO ? splat(0) : load(from + at);
        store(to + at, how == ADD ? moved + load(to + at) : moved);
    }
    if (at < length) {
        vector moved = how == ZERO ? splat(0) : load_first(from + at, length - at);
        store_first(to + at, how == ADD ? moved + load_first(to + at, length - at) : moved,
                    length - at);
    }
}

/* Without dilation, the part of a window's row that lies within the image is one run. */
INLINE void move_lines(windows over, const real *from, real *to, bool back)
{
    over.dilation[DOWN] = over.dilation[ACROSS] = 1; /* for the compiler to fold */
    const int64_t line = over.window_width * over.channels;
    window_position at = window_at(&over, over.first);
    for (int64_t left = over.count, patch = 0; left > 0; left--, slide(&over, &at)) {
        const int64_t skipped = smaller(larger(-at.left, 0), over.window_width) * over.channels;
        const int64_t end =
            larger(smaller(over.width - at.left, over.window_width) * over.channels, skipped);
        for (int64_t row = at.top; row < at.top + over.window_height; row++, patch += line) {
            const int64_t image = at.image + (row * over.width + at.left) * over.channels + skipped;
            const bool within = row >= 0 && row < over.height && end > skipped;
            if (!back && (!within || end - skipped < line))
                transfer_run(ZERO, from, to + patch, line);
            if (within && back)
                transfer_run(ADD, from + patch + skipped, to + image, end - skipped);
            else if (within)
                transfer_run(COPY, from + image, to + patch + skipped, end - skipped);
        }
    }
}

INLINE void move_pixels(windows over, const real *from, real *to, bool back)
{
    window_position at = window_at(&over, over.first);
    for (int64_t left = over.count, patch = 0; left > 0; left--, slide(&over, &at))
        for (int64_t i = 0; i < over.window_height; i++)
            for (int64_t j = 0; j < over.window_width; j++, patch += over.channels) {
                const int64_t row = at.top + i * over.dilation[DOWN];
                const int64_t column = at.left + j * over.dilation[ACROSS];
                if (row < 0 || row >= over.height || column < 0 || column >= over.width) {
                    if (!back)
                        transfer_run(ZERO, from, to + patch, over.channels);
                    continue;
                }
                const int64_t image = at.image + (row * over.width + column) * over.channels;
                if (back)
                    transfer_run(ADD, from + patch, to + image, over.channels);
                else
                    transfer_run(COPY, from + image, to + patch, over.channels);
            }
}

INLINE void move_patches(const windows *over, const real *from, real *to, bool back)
{
    if (over->dilation[DOWN] == 1 && over->dilation[ACROSS] == 1)
        move_lines(*over, from, to, back);
    else
        move_pixels(*over, from, to, back);
}

void tuned_copy_patches(const windows *over, const void *from, void *to)
{
    move_patches(over, from, to, false);
}

void tuned_add_patches(const windows *over, const void *from, void *to)
{
    move_patches(over, from, to, true);
}

/* One window, for `lanes` channels. `corner` is an offset in the images, and `slot` in the rest. */
INLINE void pool_window(pool_id function, const windows *over, const real *from,
                        const real *choices, real *to, int64_t corner, int64_t slot, int64_t lanes)
{
    const vector choice = choices ? load_first(choices + slot, lanes) : splat(0);
    const int64_t down = over->dilation[DOWN] * over->width * over->channels;
    const int64_t across = over->dilation[ACROSS] * over->channels;
    vector result = splat(0);
    vector best = splat(-INFINITY);
    vector pixel = splat(0);
    for (int64_t row = 0; row < over->window_height; row++)
        for (int64_t column = 0; column < over->window_width; column++, pixel += 1) {
            const int64_t element = corner + row * down + column * across;
            vector next = load_first(from + (function == POOL_SPREAD ? slot : element), lanes);
            if (choices)
                next = pick((lane_mask)(choice == pixel), next, splat(0));
            if (function == POOL_CHOOSE) {
                lane_mask wins = (lane_mask)((next > best) |
                                             (next != next)); // NOLINT(misc-redundant-expression)
                best = pick(wins, next, best);
                result = pick(wins, pixel, result);
            } else if (function == POOL_PICK) {
                result += next;
            } else {
                store_first(to + element, load_first(to + element, lanes) + next, lanes);
            }
        }
    if (function != POOL_SPREAD)
        store_first(to + slot, result, lanes);
}

INLINE void pool_all(pool_id function, windows over, const real *from, const real *choices,
                     real *to)
{
    window_position at = window_at(&over, 0);
    for (int64_t position = 0; position < over.count; position++, slide(&over, &at)) {
        int64_t corner = at.image + (at.top * over.width + at.left) * over.channels;
        for (int64_t channel = 0; channel < over.channels; channel += LANES)
            pool_window(function, &over, from, choices, to, corner + channel,
                        position * over.channels + channel,
                        smaller(over.channels - channel, LANES));
    }
}

void tuned_pool(pool_id function, const windows *over, const void *from, const void *choices,
                void *to)
{
    if (function == POOL_CHOOSE)
        pool_all(POOL_CHOOSE, *over, from, NULL, to);
    else if (function == POOL_PICK)
        pool_all(POOL_PICK, *over, from, choices, to);
    else
        pool_all(POOL_SPREAD, *over, from, choices, to);
}
