/* Matrices in every precision and layout. */
#ifndef TESTS_SUPPORT_TABLES_H
#define TESTS_SUPPORT_TABLES_H

#include "support/support.h"

/* Ways for a matrix to lie in memory. */
enum layout {
    ROW_MAJOR,
    COLUMN_MAJOR,
    PADDED,   /* with gaps between rows and between columns */
    REVERSED, /* both strides negative */
    LAYOUTS
};

/* The same values twice: as plain rows for an oracle, and as a matrix for the library. */
struct table {
    double *rows;
    int64_t n, d;
    clustr_matrix matrix;
    void *storage; /* of the matrix: no longer than it must be, and NaN in the gaps */
    size_t bytes;
};

/* Takes over `rows`, and rounds them to `type`, a CLUSTR_FLOAT*. */
struct table new_table(double *rows, int64_t n, int64_t d, int64_t type, enum layout layout);
void free_table(struct table table);

/* A rank's even share of a matrix whose strides are set. */
clustr_matrix rows_of_rank(clustr_matrix whole, int64_t rank, int64_t ranks);

/* Adds bytes to a hash, by which results are compared. */
uint64_t digest_of(uint64_t digest, const void *bytes, size_t count);

#endif
