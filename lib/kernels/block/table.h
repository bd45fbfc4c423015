/* Passes over a dense matrix of affinities, which is read in place. */
#ifndef KERNELS_BLOCK_TABLE_H
#define KERNELS_BLOCK_TABLE_H

#include "kernels/dispatch.h"

#include <stdbool.h>

enum {
    MAX_BINS = 6,
    MIRROR_TILE = 64 /* the side of the squares that are compared with their mirror images */
};

/* Values in either precision: one of these is NULL. */
struct reals {
    const double *doubles;
    const float *floats;
};

static inline double real_at(struct reals values, int64_t i)
{
    return values.floats ? values.floats[i] : values.doubles[i];
}

/* Starts to fetch a value, which may lie past the end. */
static inline __attribute__((always_inline)) void ask_for(struct reals values, int64_t i)
{
    __builtin_prefetch(values.floats ? (const void *)(values.floats + i) : values.doubles + i);
}

/* A value that is NaN makes the sum NaN. */
struct summary {
    double sum, least, largest;
    int64_t zeros;
};

/* Bin i takes the keys from bounds[i] to below bounds[i + 1]. */
struct bins {
    int64_t count;
    int32_t bounds[MAX_BINS + 1];
    double sums[MAX_BINS];
};

struct table_kernels {
    struct summary (*summarise)(struct reals values, int64_t begin, int64_t end);
    /* The least ratio of the smaller to the larger of an entry and its mirror image, over
     * MIRROR_TILE rows from `top` of an n by n table, from the diagonal on. None is negative. */
    double (*compare_sides)(struct reals table, int64_t n, int64_t top);
    /* Adds each of values[begin to end] to the sum of its key's bin, if it has one. */
    void (*add_to_bins)(struct reals values, const int32_t *keys, int64_t begin, int64_t end,
                        struct bins *bins);
};

DOUBLE_KERNEL_FAMILY(table)

#endif
