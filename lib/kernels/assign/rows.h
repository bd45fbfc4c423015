/* Kernels that read the caller's rows, in their own precision and layout, and compute in float64.
 * Every build gives the same bits. Each takes a `buffer` of buffer_size(d) doubles. */
#ifndef KERNELS_ASSIGN_ROWS_H
#define KERNELS_ASSIGN_ROWS_H

#include "base/numbers.h"
#include "kernels/assign/dense.h"
#include "kernels/assign/sketch.h"
#include "kernels/canonical.h"
#include "kernels/dispatch.h"

enum {
    MIN_BUFFER = 1024
};

/* Room for a row or for MIN_BUFFER values, in float64 and in float32, in whole cache lines. */
static inline int64_t buffer_size(int64_t d)
{
    return round_up(MAX(d, MIN_BUFFER), 16) / 2 * 3;
}

struct source {
    const void *data;
    int64_t d, row_stride, column_stride;
    const double *lengths; /* if not NULL, each row is divided by its own; see unit_value() */
    const double *weights; /* may be NULL */
    double weight_scale;   /* a power of two that takes all weights to 1 or less */
};

/* A length near underflow would itself be rounded. Such a row is first multiplied by this, and the
 * length that it then has is given with a minus sign. */
#define TINY_ROW_LIFT 0x1p900

static inline double unit_value(double value, double length)
{
    return value * (length < 0 ? -TINY_ROW_LIFT : 1) / length;
}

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
    /* Sketches `count` rows from `first` on, and returns their magnitudes: without `survey`, at
     * least those past FLT_MAX. If one is NaN or past 2^1000, some sketches are left out. */
    struct magnitudes (*sketch)(const struct source *source, int64_t first, int64_t count,
                                struct frame frame, struct sketches out, bool survey,
                                double *buffer);
    /* canonical_scaled_square() of each row and centre. */
    void (*squares)(const struct source *source, const struct pairing *pairings, int64_t count,
                    const double *centers, double scale, double *out, double *buffer);
    /* Takes each weighted row out of one cluster's record and into another's, exactly. */
    void (*transfer)(const struct source *source, const struct move *moves, int64_t count,
                     const struct record_layout *layout, uint64_t *records, double *buffer);
};

KERNEL_FAMILY(rows)

#endif
