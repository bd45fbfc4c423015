/* The forms that data takes: dense matrices, their metrics, and edges. */
#ifndef CLUSTR_DATA_H
#define CLUSTR_DATA_H

#include <clustr/base.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CLUSTR_FLOAT64 = 0,
    CLUSTR_FLOAT32 = 1
};

/* A view of the caller's array, with one point a row. Element (i, j) is
 * data[i * row_stride + j * column_stride]: strides count elements, and may be negative.
 *
 * Limits: 2^31 - 2^16 rows over all ranks, 2^24 columns, and finite values of magnitude up to
 * 1e300. A rank without rows may leave `data` NULL and `columns` 0. */
typedef struct clustr_matrix {
    size_t size;
    const void *data;
    int64_t rows;
    int64_t columns;
    int64_t type;          /* CLUSTR_FLOAT64 (the default) or CLUSTR_FLOAT32 */
    int64_t row_stride;    /* default: columns; 1 for a column-major array */
    int64_t column_stride; /* default: 1; any other needs a row_stride too */
} clustr_matrix;

/* Metrics, as SciPy defines them. */
enum {
    CLUSTR_EUCLIDEAN = 0,
    CLUSTR_SQEUCLIDEAN = 1, /* values must be within 1e150 of zero */
    CLUSTR_CITYBLOCK = 2,
    CLUSTR_CHEBYSHEV = 3,
    CLUSTR_COSINE = 4,      /* no row may be zero */
    CLUSTR_CORRELATION = 5, /* no row may be constant */
    CLUSTR_HAMMING = 6      /* the fraction of columns that differ */
};

/* An undirected edge. Edges come in arrays, so this struct has no size and will never grow. */
typedef struct clustr_edge {
    int64_t u;
    int64_t v;
    double weight;
} clustr_edge;

#ifdef __cplusplus
}
#endif

#endif
