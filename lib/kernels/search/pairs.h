/* Canonical totals between two groups of long rows, with a stripe to a vector lane. */
#ifndef KERNELS_SEARCH_PAIRS_H
#define KERNELS_SEARCH_PAIRS_H

#include "kernels/dispatch.h"
#include "kernels/search/search.h"

/* Larger groups read each row fewer times, and make fewer tasks to share among threads. */
enum {
    PAIR_GROUP = 8
};

struct row_group {
    const double *rows[PAIR_GROUP];
};

struct pairs_kernels {
    void (*totals)(enum norm norm, const struct row_group *a, const struct row_group *b, int64_t d,
                   double totals[PAIR_GROUP][PAIR_GROUP]);
};

DOUBLE_KERNEL_FAMILY(pairs)

#endif
