/* k-means. */
#ifndef CLUSTR_KMEANS_H
#define CLUSTR_KMEANS_H

#include <clustr/context.h>
#include <clustr/data.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct clustr_kmeans_options {
    size_t size;
    uint64_t seed;
    /* k rows of d to start from. The default is greedy k-means++. */
    const double *initial_centers;
    /* Seeded starts, of which the one of least inertia is kept; default 1. */
    int64_t starts;
    /* Default 300. */
    int64_t max_steps;
    /* Stop when the centres' squared moves add up to at most this times the mean variance of the
     * columns; default 1e-4. If negative, run until no label moves. */
    double tolerance;
} clustr_kmeans_options;

enum {
    CLUSTR_STOP_SETTLED = 0,   /* no label moved */
    CLUSTR_STOP_TOLERANCE = 1, /* the centres moved less than the tolerance */
    CLUSTR_STOP_MAX_STEPS = 2
};

typedef struct clustr_kmeans_report {
    size_t size;
    double inertia; /* the sum of squared distances to the returned centres */
    int64_t steps;
    int64_t stop;     /* a CLUSTR_STOP_* */
    int64_t clusters; /* centres that have points: below k only with too few distinct rows */
} clustr_kmeans_report;

/* Groups n points of d columns around k centres. `labels` takes one label for each of this rank's
 * rows, and `centers` k rows of d. A tie goes to the centre of lower index. */
CLUSTR_API clustr_status clustr_kmeans(clustr_context *context, const clustr_matrix *points,
                                       int64_t k, const clustr_kmeans_options *options,
                                       int64_t *labels, double *centers,
                                       clustr_kmeans_report *report);

/* The nearest of `centers` for each point, and the Euclidean distance to it. Works within one
 * process, whatever the context's communicator. */
CLUSTR_API clustr_status clustr_kmeans_assign(clustr_context *context, const clustr_matrix *points,
                                              const clustr_matrix *centers, int64_t *labels,
                                              double *distances);

#ifdef __cplusplus
}
#endif

#endif
