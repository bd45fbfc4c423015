/* The check of a sparse matrix's entries, before they become a graph. */
#ifndef KERNELS_BLOCK_ENTRIES_H
#define KERNELS_BLOCK_ENTRIES_H

#include "kernels/dispatch.h"

#include <stdbool.h>

/* `rows` and `columns` also have the entry before the first, at index -1. */
struct entries {
    int64_t count;
    const int32_t *rows, *columns;
    const double *values;
    int64_t order;  /* of the matrix */
    double largest; /* value that is allowed */
};

struct findings {
    bool bad;           /* a column or a value is out of range */
    bool weighted;      /* a value is not 1 */
    bool untidy;        /* a value is 0, or a row's columns do not rise */
    uint64_t imbalance; /* hashes of the entries above the diagonal, less those below */
};

struct entries_kernels {
    /* Adds to the findings. */
    void (*inspect)(const struct entries *entries, struct findings *findings);
};

DOUBLE_KERNEL_FAMILY(entries)

#endif
