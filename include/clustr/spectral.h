/* Normalized-cut spectral clustering, after Shi and Malik. */
#ifndef CLUSTR_SPECTRAL_H
#define CLUSTR_SPECTRAL_H

#include <clustr/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CLUSTR_SOLVER_AUTO = 0,
    CLUSTR_SOLVER_LAPACK = 1,
    CLUSTR_SOLVER_ARPACK = 2,
    CLUSTR_SOLVER_BLOCK = 3
};

typedef struct clustr_spectral_options {
    size_t size;
    uint64_t seed;
    int64_t solver;         /* a CLUSTR_SOLVER_* */
    int64_t max_iterations; /* of the eigensolver */
    /* Added to every degree; negative for the mean degree. The default adds nothing. */
    double regularization;
    /* Nonzero clusters tiny components too, instead of labelling them -1. */
    int64_t keep_crumbs;
} clustr_spectral_options;

typedef struct clustr_spectral_report {
    size_t size;
    double ncut;
    double residual;    /* the largest among the eigenpairs */
    int64_t solver;     /* the CLUSTR_SOLVER_* that ran */
    int64_t iterations; /* of the eigensolver */
    int64_t components; /* with edges, crumbs included */
    int64_t crumbs;     /* components that were set aside */
    int64_t unlabelled; /* vertices with label -1 */
} clustr_spectral_report;

/* Cuts a graph into k clusters. `eigenvalues` takes the k least of (D - W) z = lambda D z in rising
 * order, and `embedding` their vectors, in one row of k for each of this rank's vertices. Without
 * `labels`, only those are computed. */
CLUSTR_API clustr_status clustr_spectral(clustr_context *context, const clustr_graph *graph,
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
