/* A block of approximate eigenvectors, and the locally optimal step that improves it (Knyazev). */
#ifndef EIGEN_SUBSPACE_H
#define EIGEN_SUBSPACE_H

#include "eigen/precondition.h"
#include "eigen/ritz.h"
#include "eigen/solvers.h"

struct subspace {
    const struct eigenproblem *problem;
    struct laplacian laplacian;
    int64_t active; /* columns; on a tiny graph, those beyond are zero */
    double volume;  /* of the whole graph */
    void *x;        /* the vectors */
    void *p;        /* their last step */
    struct correction correction;
    int64_t parts; /* how many of x, w and p the next step spans; the caller may lower it */
    double *values;
    double *norms; /* of the residuals */

    struct ritz ritz;
    double *sums;    /* from clu_grams() */
    double *carried; /* products that are known without a pass over the blocks */
    double *offset;  /* that centres the new vectors */
    void *converted;
};

/* Leaves x for the caller to fill. */
clustr_status clu_subspace_create(clustr_context *context, const struct eigenproblem *problem,
                                  int64_t type, struct subspace *subspace);

/* Updates the residuals and their norms. */
clustr_status clu_subspace_measure(clustr_context *context, struct subspace *subspace);

/* Moves to the best vectors in the span of x, and from the second step on also of the corrections
 * w, and from the third of p. It needs the residuals, and changes nothing if ritz.broke_down. */
clustr_status clu_subspace_step(clustr_context *context, struct subspace *subspace);

#endif
