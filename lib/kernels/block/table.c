#include "kernels/block/table.h"

#include "base/numbers.h"
#include "kernels/simd.h"

#include <float.h>
#include <math.h>

enum {
    /* Rows of a tile lie this far apart, so that a column is spread over the cache's sets. */
    TILE_STRIDE = MIRROR_TILE + 8,
    /* A long loop reads too slowly for the processor alone to fetch this far ahead. */
    AHEAD = 512
};

INLINE vreal vector_at(struct reals values, int64_t i)
{
    return values.floats ? load_widened(values.floats + i) : load(values.doubles + i);
}

INLINE double sum_of_lanes(vreal vector)
{
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += vector[lane];
    return sum;
}

static struct summary summarise(struct reals values, int64_t begin, int64_t end)
{
    vreal sum = splat(0);
    vreal least = splat(INFINITY);
    vreal largest = splat(0);
    vreal nonzeros = splat(0);
    int64_t i = begin;
    for (; i + LANES <= end; i += LANES) {
        const vreal vector = vector_at(values, i);
        sum += vector;
        least = minimum(least, vector);
        largest = maximum(largest, vector);
        nonzeros += if_less(splat(0), vector, splat(1), splat(0));
    }
    struct summary summary = {sum_of_lanes(sum), least_lane(least), -least_lane(-largest),
                              i - begin - (int64_t)sum_of_lanes(nonzeros)};
    for (; i < end; i++) {
        const double value = real_at(values, i);
        summary = (struct summary){summary.sum + value, MIN(summary.least, value),
                                   MAX(summary.largest, value), summary.zeros + (value == 0)};
    }
    return summary;
}

/* Two zeros are alike. */
INLINE vreal likeness(vreal a, vreal b)
{
    return if_less(splat(0), maximum(a, b), minimum(a, b) / maximum(a, b), splat(1));
}

/* Copies the square from (top, left), with zeros past the table's edges, and asks for the one that
 * is `ahead` entries on. */
INLINE void read_tile(struct reals table, int64_t n, int64_t top, int64_t left, int64_t ahead,
                      double *restrict tile)
{
    const bool whole = MAX(top, left) + MIRROR_TILE <= n;
    for (int64_t i = 0; i < MIRROR_TILE; i++, tile += TILE_STRIDE) {
        const int64_t first = (top + i) * n + left;
        for (int64_t j = 0; whole && j < MIRROR_TILE; j += LANES) {
            ask_for(table, first + j + ahead);
            store(tile + j, vector_at(table, first + j));
        }
        for (int64_t j = 0; !whole && j < MIRROR_TILE; j++)
            tile[j] = top + i < n && left + j < n ? real_at(table, first + j) : 0;
    }
}

static double compare_sides(struct reals table, int64_t n, int64_t top)
{
    double tile[MIRROR_TILE * TILE_STRIDE];
    double mirror[MIRROR_TILE * TILE_STRIDE];
    vreal least = splat(1);
    for (int64_t left = top; left < n; left += MIRROR_TILE) {
        read_tile(table, n, top, left, MIRROR_TILE, tile);
        read_tile(table, n, left, top, MIRROR_TILE * n, mirror);
        for (int64_t j = 0; j < MIRROR_TILE; j += LANES)
            for (int64_t i = 0; i < MIRROR_TILE; i++)
                least = minimum(least,
                                likeness(load(tile + i * TILE_STRIDE + j),
                                         load_strided(mirror + j * TILE_STRIDE + i, TILE_STRIDE)));
    }
    return least_lane(least);
}

INLINE void add_to_so_many(struct reals values, const int32_t *keys, int64_t begin, int64_t end,
                           struct bins *bins, int count)
{
    vreal sums[MAX_BINS] = {0};
    int64_t i = begin;
    for (; i + LANES <= end; i += LANES) {
        ask_for(values, i + AHEAD);
        vhalf narrow;
        memcpy(&narrow, keys + i, sizeof narrow);
        const vreal key = __builtin_convertvector(narrow, vreal);
        vreal below = if_less(key, splat(bins->bounds[count]), vector_at(values, i), splat(0));
        UNROLL
        for (int bin = count - 1; bin >= 0; bin--) {
            const vreal lower = if_less(key, splat(bins->bounds[bin]), below, splat(0));
            sums[bin] += below - lower;
            below = lower;
        }
    }
    for (int bin = 0; bin < count; bin++) {
        double sum = sum_of_lanes(sums[bin]);
        for (int64_t j = i; j < end; j++)
            sum += real_at(values, j) *
                   ((keys[j] >= bins->bounds[bin]) & (keys[j] < bins->bounds[bin + 1]));
        bins->sums[bin] += sum;
    }
}

static void add_to_bins(struct reals values, const int32_t *keys, int64_t begin, int64_t end,
                        struct bins *bins)
{
    const int few = MAX_BINS / 2;
    for (int64_t bin = bins->count; bin < MAX_BINS; bin++)
        bins->bounds[bin + 1] = bins->bounds[bin];
    if (bins->count <= few)
        add_to_so_many(values, keys, begin, end, bins, few);
    else
        add_to_so_many(values, keys, begin, end, bins, MAX_BINS);
}

const struct table_kernels KERNEL_TABLE(table) = {summarise, compare_sides, add_to_bins};
