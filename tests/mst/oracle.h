/* A plain Prim, and the awkward inputs that it judges. */
#ifndef TESTS_MST_ORACLE_H
#define TESTS_MST_ORACLE_H

#include "support/support.h"

struct sample {
    double *rows;
    int64_t n, d;
};

enum flavour {
    UNIFORM,
    CLUSTERED,
    SMALL_CLUSTERS,
    LATTICE,
    FLAGS,
    REPEATS,
    FAR_OFFSETS,
    MIXED_SCALES,
    HEAVY_TAILS,
    NEAR_TIES,
    SENTINELS,
    TINY,
    HUGE_VALUES,
    FLAVOURS
};

/* No row is zero or, for d > 1, constant. */
struct sample make_sample(enum flavour flavour, uint64_t seed, int64_t n, int64_t d);

/* The metric by its textbook formula, in long double. */
double textbook_distance(int64_t metric, const double *a, const double *b, int64_t d);

/* The n x n canonical weights. Whether those are right is tested against the textbook's. */
double *weight_matrix(struct sample sample, int64_t metric);

/* The sorted forest of a matrix, in which infinity is no edge. Returns how many edges it has. */
int64_t plain_prim(const double *weights, int64_t n, clustr_edge *tree);

/* For qsort. */
int compare_doubles(const void *a, const void *b);

void assert_same_edges(const clustr_edge *actual, const clustr_edge *expected, int64_t count);

#endif
