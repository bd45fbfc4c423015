/* For rows.c: the ways to get at the caller's rows, and to fetch them early. */
#ifndef KERNELS_ASSIGN_READING_H
#define KERNELS_ASSIGN_READING_H

#include "base/numbers.h"
#include "kernels/assign/rows.h"
#include "kernels/simd.h"

#include <stdbool.h>

/* Whatever the precision of the rows, the arithmetic is on these. */
enum {
    WIDE_LANES = VECTOR_BYTES / sizeof(double)
};
typedef double vdouble __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vbits __attribute__((vector_size(VECTOR_BYTES)));

INLINE uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE vdouble load_doubles(const double *from)
{
    vdouble vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE const real *values_of(const struct source *source, int64_t row)
{
    return (const real *)source->data + row * source->row_stride;
}

INLINE void copy_row(int64_t d, const struct source *source, int64_t row, double *restrict out)
{
    const real *values = values_of(source, row);
    const int64_t stride = source->column_stride;
    for (int64_t j = 0; j < d; j++)
        out[j] = values[j * stride];
    if (source->lengths) {
        const double length = source->lengths[row];
        for (int64_t j = 0; j < d; j++)
            out[j] /= length;
    }
}

INLINE const double *row_of(int64_t d, const struct source *source, int64_t row, double *buffer)
{
    if (sizeof(real) == sizeof(double) && source->column_stride == 1 && !source->lengths)
        return (const double *)source->data + row * source->row_stride;
    copy_row(d, source, row, buffer);
    return buffer;
}

INLINE bool lies_flat(const struct source *source)
{
    return source->column_stride == 1 && source->row_stride == source->d && !source->lengths;
}

enum {
    LONG_ROW = 128 /* columns; see has_long_rows() */
};

/* Rows that are needed far apart are seldom in the cache, and the processor cannot foresee them. */
INLINE void prefetch_row(int64_t d, const struct source *source, int64_t row)
{
    enum {
        LINE = 64 / sizeof(real),
        MOST = 128 * LINE
    };
    const real *values = values_of(source, row);
    for (int64_t j = 0; j < MIN(d, MOST) && source->column_stride == 1; j += LINE)
        __builtin_prefetch(values + j);
    /* A row need not start where a line does. */
    __builtin_prefetch(values + (d - 1) * source->column_stride);
}

/* Processors drop part of a long burst of prefetches, so such rows are fetched bit by bit during
 * the work on an earlier one. */
INLINE bool has_long_rows(int64_t d, const struct source *source)
{
    return d > LONG_ROW && source->column_stride == 1;
}

/* How many rows ahead to prefetch. */
INLINE int64_t lead_for(int64_t d)
{
    return d > LONG_ROW ? 1 : d > 32 ? 4 : d > 8 ? 16 : 48;
}

#endif
