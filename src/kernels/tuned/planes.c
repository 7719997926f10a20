/* Winograd's transforms, a vector of channels at a time. Each applies one small matrix to the rows
 * of a window and then to its columns. */
#include "kernels/tuned/tuned.h"
#include "kernels/tuned/vector.h"

/* In place, on four vectors that lie `step` apart. Those past a map's two count for nothing. */
INLINE void transform_line(vector *v, int64_t step, int side, bool back)
{
    const vector a = v[0];
    const vector b = v[step];
    const vector c = v[2 * step];
    const vector d = v[3 * step];
    if (side == 4 && !back)
        v[0] = a - c, v[step] = b + c, v[2 * step] = c - b, v[3 * step] = b - d;
    else if (side == 4)
        v[step] = b - c + d, v[2 * step] = b + c - a, v[3 * step] = -d;
    else if (!back)
        v[step] = a + b, v[2 * step] = a - b, v[3 * step] = -b;
    else
        v[0] = a + b + c, v[step] = b - c - d;
}

/* `within` has a bit for each pixel of the window that lies in the image. */
INLINE void transform_window(const windows *over, int side, bool back, const real *from, real *to,
                             int64_t corner, int64_t slot, unsigned within)
{
    const int64_t plane = over->count * over->channels;
    const int64_t line = over->width * over->channels;
    vector v[PLANES];
#pragma GCC unroll 16
    for (int i = 0; i < PLANES; i++) {
        const bool has_pixel = i / 4 < side && i % 4 < side && (within >> i & 1);
        v[i] = back        ? load(from + slot + i * plane)
               : has_pixel ? load(from + corner + i / 4 * line + i % 4 * over->channels)
                           : splat(0);
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++)
        transform_line(v + 4 * i, 1, side, back);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        transform_line(v + i, 4, side, back);
#pragma GCC unroll 16
    for (int i = 0; i < PLANES; i++) {
        const int64_t pixel = corner + i / 4 * line + i % 4 * over->channels;
        if (!back)
            store(to + slot + i * plane, v[i]);
        else if (i / 4 < side && i % 4 < side && (within >> i & 1))
            store(to + pixel, v[i] + load(to + pixel));
    }
}

static unsigned pixels_within(const windows *over, window_position at)
{
    unsigned columns = 0;
    unsigned within = 0;
    for (int i = 0; i < 4; i++)
        columns |= (unsigned)(at.left + i >= 0 && at.left + i < over->width) << i;
    for (int i = 0; i < 4; i++)
        within |= at.top + i >= 0 && at.top + i < over->height ? columns << 4 * i : 0;
    return within;
}

INLINE void transform_all(windows over, int side, bool back, const real *from, real *to)
{
    for (int64_t position = 0; position < over.count; position++) {
        const window_position at = window_at(&over, over.first + position);
        const unsigned within = pixels_within(&over, at);
        const int64_t corner = at.image + (at.top * over.width + at.left) * over.channels;
        for (int64_t channel = 0; channel < over.channels; channel += LANES)
            transform_window(&over, side, back, from, to, corner + channel,
                             position * over.channels + channel, within);
    }
}

void tuned_planes(const windows *over, bool back, const void *from, void *to)
{
    if (over->window_height == 4 && back)
        transform_all(*over, 4, true, from, to);
    else if (over->window_height == 4)
        transform_all(*over, 4, false, from, to);
    else if (back)
        transform_all(*over, 2, true, from, to);
    else
        transform_all(*over, 2, false, from, to);
}
