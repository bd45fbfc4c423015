/* Kernels on blocks of vectors. A block has one row of `width` reals for each vertex, so that a
 * sparse product costs one vector operation an edge. Every `void *` here points to reals of the
 * table's precision. */
#ifndef KERNELS_BLOCK_BLOCK_H
#define KERNELS_BLOCK_BLOCK_H

#include "kernels/block/table.h"
#include "kernels/dispatch.h"

#include <stdbool.h>

enum {
    WIDTH_STEP = 8, /* a width is a multiple of this, or half of it */
    TABLE_ROWS = 8  /* a sweep takes up to so many rows of a table at a time */
};

/* The four rows of a sweep's coefficients. Each has one for every column. */
enum {
    SWEEP_SHIFT,
    SWEEP_GAIN,
    SWEEP_KEEP,
    SWEEP_CARRY,
    SWEEP_COEFFICIENTS
};

/* A product with a graph's Laplacian, fused with the step of an iteration:
 *
 *     t[i] = sum over j of weight[i, j] (x[i] - x[j]) + (leak + shift mass[i]) x[i] - r[i]
 *     y[i] = gain scale[i] t[i] + keep x[i] + carry previous[i]
 *
 * Taking the differences first keeps the product of a smooth vector accurate in float32. */
struct sweep {
    const int64_t *offsets;
    const int32_t *columns;
    const void *weights; /* NULL for ones */
    /* If `order` is not 0, the weights are this square table instead, in either precision. */
    struct reals table;
    int64_t order;
    const void *masses;
    const void *scales; /* NULL for ones */
    double leak;
    /* If not 0, the rows of x are prefetched this many entries early. `columns` must go on so far.
     */
    int64_t look_ahead;
    const void *coefficients;
    const void *x, *r,
        *previous; /* NULL for zeros; without x, only r counts. `previous` may be y */
    void *y;
};

/* Only the left factor of a multiplication may have a column stride other than 1. */
struct matrix {
    void *data;
    int64_t row_stride, column_stride;
};

static inline struct matrix by_rows(const void *data, int64_t stride)
{
    return (struct matrix){(void *)data, stride, 1};
}

/* The transpose of by_rows(). */
static inline struct matrix by_columns(const void *data, int64_t stride)
{
    return (struct matrix){(void *)data, 1, stride};
}

/* out = base + left right. The base may be `out`, or have no data for zeros. */
struct multiplication {
    struct shape {
        int64_t rows, depth, columns; /* the last is a width */
    } shape;
    struct matrix left, right, base, out;
};

/* left' diag(scales) right. NULL scales are ones. */
struct product {
    const void *left, *scales, *right;
    bool lower; /* if so, entries above the diagonal may be left out */
};

/* The factors of a symmetric matrix. Step i eliminates the row order[i], by adding a share of it to
 * each of the rows columns[starts[i] to starts[i + 1]], which later steps eliminate. */
struct substitution {
    int64_t steps;
    const int32_t *order, *starts, *columns;
    const void *shares;         /* beside the columns */
    const void *inverse_pivots; /* of each step */
};

/* Rows [begin, end) of blocks. */
struct slab {
    int64_t begin, end, width;
};

struct block_kernels {
    int64_t real_size;
    void (*sweep)(const struct sweep *sweep, struct slab slab);
    /* Adds a product to the first `width` rows of `sums`, and scales' right to one more row. It
     * accumulates in the table's precision, so keep the slab short. */
    void (*gram)(const struct product *product, struct slab slab, double *sums);
    /* The same for just the diagonal, into one row. */
    void (*dots)(const struct product *product, struct slab slab, double *sums);
    void (*multiply)(const struct multiplication *multiplication);
    /* coarse[i] = the sum of fine[members[starts[i] to starts[i + 1]]]. */
    void (*add_members)(const void *fine, const int32_t *starts, const int32_t *members,
                        struct slab slab, void *coarse);
    /* fine[i] += factor coarse[groups[i]]. */
    void (*add_groups)(const void *coarse, const int32_t *groups, double factor, struct slab slab,
                       void *fine);
    /* Multiplies a block by the inverse of the factors' matrix. */
    void (*substitute)(const struct substitution *factors, int64_t width, void *block);
    /* Conversions. What would be subnormal in float32, and so slow, becomes zero. */
    void (*from_doubles)(const double *from, int64_t count, void *to);
    void (*to_doubles)(const void *from, int64_t count, double *to);
};

KERNEL_FAMILY(block)

#endif
