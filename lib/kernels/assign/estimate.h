/* For filter.c: squared distances between sketches, a tile at a time, and how far to trust them. */
#ifndef KERNELS_ASSIGN_ESTIMATE_H
#define KERNELS_ASSIGN_ESTIMATE_H

#include "base/numbers.h"
#include "kernels/assign/sketch.h"
#include "kernels/simd.h"

#include <math.h>

/* A tile is so many rows by so many vectors of centres: its sums fill half of the registers. */
enum {
    TILE_ROWS = LANES / 2,
    TILE_VECTORS = VECTOR_REGISTERS / 2 / TILE_ROWS > 2 ? 4 : 2
};

struct tile {
    const int16_t *values[TILE_ROWS];
    float steps[TILE_ROWS];
    float squares[TILE_ROWS];
};

INLINE void set_tile_row(struct tile *tile, int place, struct sketches rows, int64_t row)
{
    tile->values[place] = rows.values + 2 * rows.pairs * row;
    tile->steps[place] = rows.steps[row];
    tile->squares[place] = rows.squares[row];
}

/* Estimates from `height` rows to `width` vectors of centres, from `slot` on. */
INLINE void estimate(int height, int width, const struct tile *tile, const struct panel *panel,
                     int64_t slot, vreal estimates[TILE_ROWS][TILE_VECTORS])
{
    const union line *strips[TILE_VECTORS];
    uint64_t lanes[TILE_VECTORS];
    vint dots[TILE_ROWS][TILE_VECTORS] = {0};
    UNROLL
    for (int v = 0; v < width; v++) {
        strips[v] = strip_of(panel, slot + v * LANES);
        lanes[v] = LANES == (int)STRIP ? 0 : (uint64_t)(slot + v * LANES) % STRIP;
    }
    int64_t pair = 0;
    do {
        UNROLL
        for (int i = 0; i < height; i++) {
            int32_t two_values;
            memcpy(&two_values, tile->values[i] + 2 * pair, sizeof two_values);
            UNROLL
            for (int v = 0; v < width; v++) {
                const vint centers = load_ints(strips[v][FIRST_PAIR_LINE + pair].pairs + lanes[v]);
                dots[i][v] = add_pair_products(dots[i][v], centers, splat_int(two_values));
            }
        }
    } while (++pair < panel->pairs);
    UNROLL
    for (int i = 0; i < height; i++) {
        UNROLL
        for (int v = 0; v < width; v++) {
            const vreal products = __builtin_convertvector(dots[i][v], vreal) *
                                   load(strips[v][STEP_LINE].reals + lanes[v]) * tile->steps[i];
            estimates[i][v] =
                load(strips[v][SQUARE_LINE].reals + lanes[v]) + tile->squares[i] - products;
        }
    }
}

/* The margins. Let x and c be a row and a centre in the frame, pulled in to SKETCH_REACH, which
 * can only shorten the distance D between them. Let X and C be their sketches, R = |X - C|, and
 * A the row's step times SKETCH_STEPS, which is at least |x| and SKETCH_FLOOR.
 *
 * 1. Each value is rounded by at most 0.51 steps, so |X - x| <= eA with e = 0.51 sqrt(d) /
 *    SKETCH_STEPS < 0.064. Likewise |C - c| <= e min(longest, A + D), since |c| <= A + D. From
 *    D <= R + e(2A + D) follows A + D <= 1.15 (A + R). By the triangle inequality,
 *        |D - R| <= e (A + min(longest, 1.15 (A + R))).
 * 2. The dot product is exact. With u = 2^-24, the rest of estimate() is off by at most
 *    3u (|X| + |C|)^2 + u R^2, where |C| <= |X| + R and |X| <= 1.064 A. That is less than
 *        32u A^2 + 7u R^2.
 * 3. A key is an estimate with b low bits overwritten, which changes it by a factor within 2^(b-23)
 *    of 1. `relative` is twice that, plus 64u. This covers the 7u above and the rounding of the two
 *    functions below, and leaves the bounds a factor of at least 8u from D: far more than the
 *    rounding of canonical_scaled_square(). So a centre whose lower bound exceeds the upper bound
 *    of another also loses to it in float64.
 * 4. If A + D is under half of SKETCH_REACH, neither x nor c was pulled in. Otherwise there is no
 *    upper bound. */
struct margins {
    int32_t index_mask; /* the low bits of a key, which number a slot within its group */
    float relative;
    float rounding; /* e */
    float longest;
};

INLINE struct margins margins_of(const struct panel *panel)
{
    const int32_t indices = 1 << (64 - __builtin_clzll((uint64_t)panel->group_size - 1));
    return (struct margins){indices - 1, (float)indices * 0x1p-22F + 0x1p-18F,
                            0.511F / SKETCH_STEPS * sqrtf(2 * (float)panel->pairs), panel->longest};
}

INLINE vreal lengths_from(vreal steps)
{
    return steps * (float)SKETCH_STEPS;
}

INLINE vreal rounding_error(vreal distances, vreal lengths, struct margins margins)
{
    return margins.rounding *
           (lengths + minimum(splat(margins.longest), 1.15F * (lengths + distances)));
}

INLINE vreal at_least(vreal keys, vreal lengths, struct margins margins)
{
    const vreal squares = keys * (1 - margins.relative) - 0x1p-19F * lengths * lengths;
    const vreal distances = square_root(maximum(squares, splat(0)));
    return distances - rounding_error(distances, lengths, margins);
}

INLINE vreal at_most(vreal keys, vreal lengths, struct margins margins)
{
    const vreal squares = maximum(keys, splat(0)) * (1 + margins.relative);
    const vreal distances = square_root(squares + 0x1p-19F * lengths * lengths);
    const vreal bounds = distances + rounding_error(distances, lengths, margins);
    return if_less(lengths + bounds, splat(SKETCH_REACH / 2), bounds, splat(INFINITY));
}

#endif
