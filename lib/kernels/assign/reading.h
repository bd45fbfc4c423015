/* For rows.c: the ways to get at the caller's rows, and to fetch them early. */
#ifndef KERNELS_ASSIGN_READING_H
#define KERNELS_ASSIGN_READING_H

#include "base/numbers.h"
#include "kernels/assign/rows.h"
#include "kernels/canonical.h"
#include "kernels/simd.h"

#include <stdbool.h>

typedef uint64_t vbits __attribute__((vector_size(VECTOR_BYTES)));

INLINE uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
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
            out[j] = unit_value(out[j], length);
    }
}

INLINE bool is_usable_in_place(const struct source *source)
{
    return source->column_stride == 1 && !source->lengths;
}

INLINE bool lies_flat(const struct source *source)
{
    return is_usable_in_place(source) && source->row_stride == source->d;
}

/* Adjacent values, which are widened as they are used. */
struct row {
    const void *values;
    bool narrow;       /* float32; a constant */
    const real *ahead; /* is fetched meanwhile, since processors drop part of a long burst */
};

INLINE double value_at(struct row row, int64_t j)
{
    return row.narrow ? ((const float *)row.values)[j] : ((const double *)row.values)[j];
}

INLINE vdouble vector_at(struct row row, int64_t j)
{
    __builtin_prefetch(row.ahead + j, 0, 2);
    return row.narrow ? load_widened((const float *)row.values + j)
                      : load_doubles((const double *)row.values + j);
}

/* Calls function(d, narrow, ...) with constants for short rows, and for float32 rows that need no
 * copy if `in_place`. */
#define WITH_ROWS(d, in_place, function, ...)                                                      \
    (KERNEL_BITS == 32 && (d) >= CANONICAL_STRIPES && (in_place)                                   \
         ? function(d, KERNEL_BITS == 32, __VA_ARGS__)                                             \
         : WITH_COLUMNS(d, function, false, __VA_ARGS__))

/* Rows that are needed far apart are seldom in the cache, and the processor cannot foresee them. */
INLINE void prefetch_ends(int64_t d, const struct source *source, int64_t row)
{
    __builtin_prefetch(values_of(source, row));
    __builtin_prefetch(values_of(source, row) + (d - 1) * source->column_stride);
}

/* It starts to fetch the row `later`. */
INLINE struct row row_of(int64_t d, bool narrow, const struct source *source, int64_t row,
                         int64_t later, double *buffer)
{
    const real *ahead = values_of(source, later);
    prefetch_ends(d, source, later);
    if (narrow || (KERNEL_BITS == 64 && is_usable_in_place(source)))
        return (struct row){values_of(source, row), narrow, ahead};
    copy_row(d, source, row, buffer);
    return (struct row){buffer, false, ahead};
}

/* How many rows ahead to fetch: enough to fill a wait for memory, and few enough to stay cached. */
INLINE int64_t lead_for(int64_t d)
{
    return d > 128 ? 3 : d > 32 ? 8 : d > 8 ? 16 : 48;
}

/* canonical_scaled_square(), in vectors. */
INLINE double square_to(int64_t d, struct row row, const double *center, double scale)
{
    double sum = 0;
    int64_t j = 0;
    if (d >= CANONICAL_STRIPES) {
        vdouble sums[CANONICAL_STRIPES / WIDE_LANES] = {0};
        while (j + CANONICAL_STRIPES <= d) {
            UNROLL
            for (int v = 0; v < CANONICAL_STRIPES / WIDE_LANES; v++, j += WIDE_LANES) {
                const vdouble difference = (vector_at(row, j) - load_doubles(center + j)) * scale;
                sums[v] += difference * difference;
            }
        }
        double s[CANONICAL_STRIPES];
        memcpy(s, sums, sizeof s);
        sum = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    }
    for (; j < d; j++) {
        const double difference = (value_at(row, j) - center[j]) * scale;
        sum += difference * difference;
    }
    return sum;
}

#endif
