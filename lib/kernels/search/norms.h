/* The arithmetic of each norm, for kernel sources. */
#ifndef KERNELS_SEARCH_NORMS_H
#define KERNELS_SEARCH_NORMS_H

#include "kernels/search/search.h"
#include "kernels/simd.h"

/* Calls function(norm, ...), with the norm a constant. */
#define WITH_NORM(norm, function, ...)                                                             \
    ((norm) == SUM_OF_SQUARES ? function(SUM_OF_SQUARES, __VA_ARGS__)                              \
     : (norm) == SUM_OF_SIZES ? function(SUM_OF_SIZES, __VA_ARGS__)                                \
     : (norm) == LARGEST_SIZE ? function(LARGEST_SIZE, __VA_ARGS__)                                \
                              : function(COUNT_OF_NONZERO, __VA_ARGS__))

INLINE vreal size_of(vreal difference)
{
    return (vreal)((vint)difference & splat_int(BY_PRECISION(INT32_MAX, INT64_MAX)));
}

/* Adds one column to a filter value. `norm` is a constant where this is inlined. */
INLINE vreal add_column(enum norm norm, vreal total, vreal a, vreal b)
{
    switch (norm) {
    case SUM_OF_SQUARES:
        return multiply_add(a - b, a - b, total);
    case SUM_OF_SIZES:
        return total + size_of(a - b);
    case LARGEST_SIZE:
        return maximum(total, size_of(a - b));
    default:
        return total + (vreal)((vint)(a != b) & (vint)splat(1));
    }
}

/* A bit for each lane where a < b. Neither is ever NaN. */
INLINE uint32_t lanes_below(vreal a, vreal b)
{
    return lanes_at_most(b, a) ^ low_bits(LANES);
}

#endif
