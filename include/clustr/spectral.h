/* Normalized-cut spectral clustering, after Shi and Malik. */
#ifndef CLUSTR_SPECTRAL_H
#define CLUSTR_SPECTRAL_H

#include <clustr/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /* LAPACK for small components and the block solver for the rest; if that stalls, ARPACK. */
    CLUSTR_SOLVER_AUTO = 0,
    CLUSTR_SOLVER_LAPACK = 1, /* dense, for components of up to 16,384 vertices */
    CLUSTR_SOLVER_ARPACK = 2, /* in one process; across ranks, for up to 2^26 edges */
    CLUSTR_SOLVER_BLOCK = 3
};

typedef struct clustr_spectral_options {
    size_t size;
    uint64_t seed;
    /* Added to every degree, which keeps the tendrils of a social graph from being its clusters;
     * negative for the mean degree. It turns refinement off. The default adds nothing. */
    double regularization;
    /* Nonzero stops after k-means on the embedding, without lowering the normalized cut further. */
    int64_t skip_refinement;
    /* Nonzero clusters tiny components too, instead of labelling them -1. */
    int64_t keep_crumbs;
    /* For clustr_spectral(): as in clustr_graph_options. */
    int64_t neighbors;
    int64_t solver;    /* a CLUSTR_SOLVER_* */
    int64_t max_steps; /* of the block solver, or restarts of ARPACK; default 1000 */
    double tolerance;  /* the relative error allowed in an eigenvalue; default 1e-4 */
} clustr_spectral_options;

typedef struct clustr_spectral_report {
    size_t size;
    double ncut;        /* of the labels; 0 without them */
    double residual;    /* the largest |(D - W) z - lambda D z|, in the norm of 1 / D */
    int64_t solver;     /* the CLUSTR_SOLVER_* of the largest component; AUTO if none was needed */
    int64_t steps;      /* of that solver */
    int64_t components; /* with edges, crumbs included */
    int64_t crumbs;     /* components that were set aside */
    int64_t unlabelled; /* vertices with label -1 */
    int64_t grouped;    /* 1 if more than k components were left, so that none was split */
    int64_t lopsided;   /* 1 if half the clusters are tiny: consider `regularization` */
    /* How many of the eigenvalues lie below their widest gap, not counting a gap after the first.
     * If k is at most 2 or the count of components, they show no such gap, and it is k. */
    int64_t suggested_k;
} clustr_spectral_report;

/* Cuts a graph into k clusters, numbered in order of first vertex. Vertices without edges get the
 * label -1. So do crumbs: components of under 1 / (10 k) of the volume each, if together they hold
 * under half of it.
 *
 * `eigenvalues` takes the k least of (D - W) z = lambda D z in rising order. `embedding` takes
 * their vectors, with z' D z = 1, in one row of k for each of this rank's vertices; the rows of
 * vertices that were set aside are zero. Each component that takes part has its least one among
 * them, even where regularization lifts that above another's second. If no rank passes `labels`,
 * only those are computed: to have a k suggested, call it so with a k above any that you expect. */
CLUSTR_API clustr_status clustr_spectral_of_graph(clustr_context *context,
                                                  const clustr_graph *graph, int64_t k,
                                                  const clustr_spectral_options *options,
                                                  int64_t *labels, double *eigenvalues,
                                                  double *embedding,
                                                  clustr_spectral_report *report);

/* The same on the neighbour graph of points, but every point gets a cluster: where that graph has
 * more than k pieces, crumbs join the nearest piece, and the rest are grouped by their distance.
 * Copies of a row are left out of the graph and get the first one's label, unless k is above the
 * number of distinct rows. */
CLUSTR_API clustr_status clustr_spectral(clustr_context *context, const clustr_matrix *points,
                                         int64_t k, const clustr_spectral_options *options,
                                         int64_t *labels, double *eigenvalues, double *embedding,
                                         clustr_spectral_report *report);

/* The normalized cut of any labelling: the sum over its clusters of the weight that leaves the
 * cluster, divided by its members' degrees. A negative label belongs to no cluster. */
CLUSTR_API clustr_status clustr_ncut(clustr_context *context, const clustr_graph *graph,
                                     const int64_t *labels, double *ncut);

#ifdef __cplusplus
}
#endif

#endif
