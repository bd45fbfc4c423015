/* k-means: greedy k-means++, Lloyd's algorithm, and a local search that mends misplaced centres. */
#ifndef CLUSTR_KMEANS_H
#define CLUSTR_KMEANS_H

#include <clustr/context.h>
#include <clustr/data.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CLUSTR_SEEDING_GREEDY = 0, /* greedy k-means++ */
    CLUSTR_SEEDING_RANDOM = 1  /* k different rows, drawn by weight */
};

typedef struct clustr_kmeans_options {
    size_t size;
    /* CLUSTR_EUCLIDEAN, or CLUSTR_COSINE for spherical k-means: rows count by their direction
     * alone, centres have length 1, and the inertia adds up 1 - cos in place of squares. */
    int64_t metric;
    /* One for each of this rank's rows: finite, not negative, and not all zero. Default 1 each. */
    const double *weights;
    /* k rows of d to start from. The result is then Lloyd's, step for step: there is one start, no
     * momentum and no local search. */
    const double *initial_centers;
    int64_t seeding; /* a CLUSTR_SEEDING_* */
    uint64_t seed;
    /* Seeded starts, of which the one of least inertia is kept; default 1. */
    int64_t starts;
    /* For each start, the local search included; default 300. */
    int64_t max_steps;
    /* Stop when the centres' squared moves add up to at most this times the mean variance of the
     * columns. If negative, run until no label moves. The default is 1e-4 for given centres, and
     * otherwise to stop when steps lower the inertia too little to be worth their time. */
    double tolerance;
    /* If nonzero, stop after Lloyd's algorithm. */
    int64_t skip_search;
} clustr_kmeans_options;

enum {
    CLUSTR_STOP_SETTLED = 0,   /* another step would change nothing */
    CLUSTR_STOP_TOLERANCE = 1, /* the last steps did less than the tolerance asks */
    CLUSTR_STOP_MAX_STEPS = 2
};

/* About the start that was kept. */
typedef struct clustr_kmeans_report {
    size_t size;
    double inertia;   /* the weighted sum of squared distances to the returned centres */
    int64_t steps;    /* each moves the centres, and then assigns the rows */
    int64_t stop;     /* a CLUSTR_STOP_* */
    int64_t clusters; /* centres that have rows of positive weight */
    int64_t swaps;    /* centres that the local search moved to another cluster */
} clustr_kmeans_report;

/* Groups n points of d columns around k centres, for k up to n and 2^24. `labels` takes one label
 * for each of this rank's rows, and `centers` k rows of d.
 *
 * A tie goes to the centre of lower index. A cluster that has become empty takes the row that is
 * farthest from its centre; if all rows lie on centres, it stays empty and its centre stays put. */
CLUSTR_API clustr_status clustr_kmeans(clustr_context *context, const clustr_matrix *points,
                                       int64_t k, const clustr_kmeans_options *options,
                                       int64_t *labels, double *centers,
                                       clustr_kmeans_report *report);

/* The next two work within one process, whatever the context's communicator. `metric` is
 * CLUSTR_EUCLIDEAN or CLUSTR_COSINE, whose distance is 1 - cos. */

/* The nearest of `centers` for each point, and the distance to it. */
CLUSTR_API clustr_status clustr_kmeans_assign(clustr_context *context, const clustr_matrix *points,
                                              const clustr_matrix *centers, int64_t metric,
                                              int64_t *labels, double *distances);

/* The distance from each point to each centre: n rows of k. */
CLUSTR_API clustr_status clustr_kmeans_distances(clustr_context *context,
                                                 const clustr_matrix *points,
                                                 const clustr_matrix *centers, int64_t metric,
                                                 double *distances);

#ifdef __cplusplus
}
#endif

#endif
