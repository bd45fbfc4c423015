/* Reading a line of a distance matrix, at one speed whatever its values are. */
#ifndef KERNELS_SEARCH_LINE_H
#define KERNELS_SEARCH_LINE_H

#include "kernels/dispatch.h"

#include <stdbool.h>

/* The arrays of `struct nearest` are padded to a multiple of this, the most lanes of any vector. */
enum {
    LINE_PADDING = 16
};

/* For each item, its component and its nearest outsider so far; of equally near ones, the lowest.
 * Weights are reals of the table's precision, and the others integers of the same width. */
struct nearest {
    const void *components;
    void *weights, *outsiders;
    double least_allowed; /* values from here to zero count as zero */
    /* Outsiders that are nearer than the bar are appended to this list. */
    double bar;
    int32_t *light;
    int64_t light_count;
};

struct line_kernels {
    /* Enters the distances from `item` to `count` items from `first` on, for both ends. Returns
     * false, and leaves nothing of use, if one is NaN or less than allowed. */
    bool (*enter)(struct nearest *nearest, int32_t item, int32_t first, int32_t count,
                  const void *values);
};

KERNEL_FAMILY(line)

#endif
