/* Plain k-means to check against, awkward data, and a short way to call the real thing. */
#ifndef TESTS_KMEANS_ORACLE_H
#define TESTS_KMEANS_ORACLE_H

#include "support/support.h"

#define OPTIONS(...) CLUSTR_INIT(clustr_kmeans_options, __VA_ARGS__)

struct fit {
    int64_t n, d, k;
    int64_t *labels;
    double *centers;
    clustr_kmeans_report report;
};

struct fit new_fit(int64_t n, int64_t d, int64_t k);
void free_fit(struct fit fit);

/* Asserts success. A NULL context means a serial one. */
struct fit fit_points(clustr_context *context, clustr_matrix points, int64_t k,
                      clustr_kmeans_options options);

void assert_same_fit(struct fit a, struct fit b);

/* Labels are those of the nearest centres, and the inertia is theirs. `weights` may be NULL. */
void assert_consistent(const double *points, const double *weights, struct fit fit);

/* By every squared distance in float64, rescaled where that leaves its range. */
int64_t plain_nearest(const double *point, const double *centers, int64_t k, int64_t d);

/* One step of Lloyd's algorithm from labels that belong to `centers`, with the rule for empty
 * clusters. The sums are in extended precision. */
void plain_step(const double *points, const double *weights, struct fit *fit);

enum awkwardness {
    PLAIN,
    CLUSTERED,
    LATTICE,   /* full of ties and repeats */
    NEAR_TIES, /* the same, off by the last few bits */
    HUGE_OFFSET,
    TIGHT_AND_FAR, /* clusters a billionth as wide as they are apart */
    OUTLIERS,
    HUGE_SCALE,
    TINY_SCALE,
    SUBNORMAL,
    MIXED_COLUMNS,
    MIXED_ROWS,
    MOSTLY_CONSTANT,
    AWKWARDNESSES
};

double *awkward_points(enum awkwardness kind, uint64_t seed, int64_t n, int64_t d);

/* Rounds values in place to float32's precision and range, and returns them as that. */
float *round_to_float(double *values, int64_t count);

#endif
