/* Kernels on the library's own arrays of doubles. Every build gives the same bits. */
#ifndef KERNELS_ASSIGN_DENSE_H
#define KERNELS_ASSIGN_DENSE_H

#include "kernels/assign/grid.h"
#include "kernels/dispatch.h"

enum {
    SLAB = 8
};

/* Rows in slabs: value j of row i is at slab_place(i, j, d). The last slab is filled with copies.
 */
struct slabs {
    double *values;
    int64_t count, d;
};

static inline int64_t slab_place(int64_t row, int64_t column, int64_t d)
{
    return (row / SLAB * d + column) * SLAB + row % SLAB;
}

struct dense_kernels {
    /* Sets `mean` from a cluster's record, rounded to nearest but for the closest of ties, and
     * returns its weight. `members` is not zero, and `buffer` has room for d doubles. */
    double (*mean)(const struct record_layout *layout, const uint64_t *record, int64_t members,
                   double *mean, double *buffer);
    /* canonical_distance() from each of `count` adjacent rows to each of the others, as `count`
     * rows of `out`. `buffer` has room for d doubles. */
    void (*distances)(const double *rows, int64_t count, struct slabs others, double *out,
                      double *buffer);
};

DOUBLE_KERNEL_FAMILY(dense)

#endif
