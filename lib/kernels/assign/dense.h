/* Kernels on the library's own arrays of doubles. Every build gives the same bits, but as noted. */
#ifndef KERNELS_ASSIGN_DENSE_H
#define KERNELS_ASSIGN_DENSE_H

#include "kernels/assign/grid.h"
#include "kernels/dispatch.h"

#include <stdbool.h>

enum {
    SLAB = 8,
    MAX_SHORT_COLUMNS = 64 /* see nearest() */
};

/* Rows in slabs: value j of row i is at slab_place(i, j, d). The last slab is filled
 * with copies. */
struct slabs {
    double *values;
    int64_t count, d;
};

static inline int64_t slab_place(int64_t row, int64_t column, int64_t d)
{
    return (row / SLAB * d + column) * SLAB + row % SLAB;
}

/* For each row of a slab, its two least squares, and the first place where the least was. */
struct nearest_two {
    double first[SLAB], second[SLAB];
    int64_t place[SLAB];
};

struct dense_kernels {
    /* Sets `mean` from a cluster's record, rounded to nearest but for the closest of ties, and
     * returns its weight. `members` is not zero, and `buffer` has room for d doubles. */
    double (*mean)(const struct record_layout *layout, const uint64_t *record, int64_t members,
                   double *mean, double *buffer);
    /* By canonical_scaled_square() at scale 1, from one slab to the `count` centres in `order`. */
    void (*nearest_two)(const double *slab, int64_t d, const double *centers, const int32_t *order,
                        int64_t count, struct nearest_two *nearest);
    /* The same squares, from each of `count` adjacent rows of up to MAX_SHORT_COLUMNS to k centres:
     * the least, and the first centre that has it. All three arrays hold whole slabs. True only
     * if each least square is in the range that needs no scaling. */
    bool (*nearest)(const double *rows, int64_t count, int64_t d, const double *centers, int64_t k,
                    double *squares, int64_t *labels);
    /* canonical_distance() from each of `count` adjacent rows to each of the others, as `count`
     * rows of `out`. `buffer` has room for d doubles. */
    void (*distances)(const double *rows, int64_t count, struct slabs others, double *out,
                      double *buffer);
    /* The same, faster for long rows, but with last bits that depend on the build. */
    void (*fused_distances)(const double *rows, int64_t count, struct slabs others, double *out,
                            double *buffer);
};

DOUBLE_KERNEL_FAMILY(dense)

#endif
