/* A kernel works on a strip of columns at a time, which it holds in registers. */
#ifndef KERNELS_BLOCK_STRIPS_H
#define KERNELS_BLOCK_STRIPS_H

#include "kernels/simd.h"

enum {
    WIDEST_STRIP = LANES < 8 ? 4 * LANES : 32,
    STRIP_VECTORS = WIDEST_STRIP / LANES,
    /* Enough independent sums to keep the multipliers busy. */
    SUMS_IN_FLIGHT = 8
};

/* Vector v of a strip of `wide` columns. */
INLINE vreal get(const real *strip, int v, int wide)
{
    return load_part(strip + v * LANES, wide - v * LANES);
}

INLINE void put(real *strip, int v, int wide, vreal vector)
{
    store_part(strip + v * LANES, vector, wide - v * LANES);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): v is declared here. */
#define EACH_VECTOR(v, wide) UNROLL for (int v = 0; (v)*LANES < (wide); (v)++)

/* Calls function(..., column, wide) for each strip of a row, with `wide` a constant. */
#define EACH_STRIP(width, widest, function, ...)                                                   \
    for (int64_t column = 0; column < (width); column += (widest)) {                               \
        const int64_t left = (width)-column;                                                       \
        if (left >= (widest))                                                                      \
            function(__VA_ARGS__, column, widest);                                                 \
        else if ((widest) > 24 && left == 24)                                                      \
            function(__VA_ARGS__, column, 24);                                                     \
        else if ((widest) > 16 && left == 16)                                                      \
            function(__VA_ARGS__, column, 16);                                                     \
        else if ((widest) > 8 && left == 8)                                                        \
            function(__VA_ARGS__, column, 8);                                                      \
        else if ((widest) > 4)                                                                     \
            function(__VA_ARGS__, column, 4);                                                      \
    }

/* Anything less counts as zero: its products would be subnormal in float32, and so slow. */
#define NEGLIGIBLE BY_PRECISION(1e-30F, 0)

#endif
