/* Passing over the uninteresting values in a line of a distance matrix. */
#ifndef KERNELS_SEARCH_SKIM_H
#define KERNELS_SEARCH_SKIM_H

#include "kernels/dispatch.h"

struct skim_kernels {
    /* The first of `count` values that is not above both its own bar and the common one, which a
     * NaN never is; or `count`. Values and bars are reals of the table's precision. */
    int64_t (*skim)(const void *values, const void *bars, double common_bar, int64_t count);
};

KERNEL_FAMILY(skim)

#endif
