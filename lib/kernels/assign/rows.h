/* Kernels that read the caller's rows, in their own precision and layout, and compute in float64.
 * Every build gives the same bits. Each takes a `buffer` with room for d doubles, and at least
 * MIN_BUFFER. */
#ifndef KERNELS_ASSIGN_ROWS_H
#define KERNELS_ASSIGN_ROWS_H

#include "kernels/assign/dense.h"
#include "kernels/assign/sketch.h"
#include "kernels/dispatch.h"

enum {
    MIN_BUFFER = 1024
};

struct source {
    const void *data;
    int64_t d, row_stride, column_stride;
    const double *lengths; /* if not NULL, each row is divided by its own */
    const double *weights; /* may be NULL */
    double weight_scale;   /* a power of two that takes all weights to 1 or less */
};

static inline double weight_of(const struct source *source, int64_t row)
{
    return source->weights ? source->weights[row] * source->weight_scale : 1;
}

/* Of magnitudes, as the upper halves of their bits: the greatest, and the least but for zero.
 * A NaN is greater than any number. */
struct magnitudes {
    uint32_t least, greatest;
};

#define NO_MAGNITUDES ((struct magnitudes){UINT32_MAX, 0})

struct pairing {
    int32_t row, center;
};

/* A row that changes cluster. It comes from none if `from` is negative. */
struct move {
    int32_t row, from, to;
};

struct rows_kernels {
    /* Copies `count` rows from `first` on. */
    void (*read)(const struct source *source, int64_t first, int64_t count, double *out);
    /* Copies SLAB rows, numbered from `first`, into a slab. */
    void (*gather)(const struct source *source, int64_t first, const int32_t *rows, double *slab);
    /* Sketches `count` rows from `first` on, and widens `seen` by their values. If one is NaN or
     * past 2^1000, some sketches are left out. */
    void (*sketch)(const struct source *source, int64_t first, int64_t count, struct frame frame,
                   struct sketches out, struct magnitudes *seen, double *buffer);
    /* canonical_scaled_square() of each row and centre. */
    void (*squares)(const struct source *source, const struct pairing *pairings, int64_t count,
                    const double *centers, double scale, double *out, double *buffer);
    /* Takes each weighted row out of one cluster's record and into another's, exactly. */
    void (*transfer)(const struct source *source, const struct move *moves, int64_t count,
                     const struct record_layout *layout, uint64_t *records, double *buffer);
};

KERNEL_FAMILY(rows)

#endif
