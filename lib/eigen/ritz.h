/* The Rayleigh-Ritz step: the best approximate eigenvectors within the span of a few blocks. */
#ifndef EIGEN_RITZ_H
#define EIGEN_RITZ_H

#include "exec/context.h"

struct ritz {
    int64_t size;   /* of the basis, and so of these two symmetric matrices of its inner products */
    double *energy; /* under L */
    double *mass;   /* under M */
    int64_t count;  /* of the vectors to find */
    int64_t width;  /* of their block */
    double scale;   /* about the greatest of their values; positive */
    /* A basis vector is passed over unless this share of its squared length lies outside the span
     * of those before it. */
    double independence;
    double *values;   /* rising */
    double *vectors;  /* `size` rows of coefficients; the columns are orthonormal under M */
    double beyond[2]; /* the least and greatest of the other values, if there are any */
    bool dependent;   /* more basis vectors were passed over than the zeros that pad a block */
    bool broke_down;  /* there are no such vectors, or some numbers were not finite */
};

/* Every rank gets the result of rank 0, as the bits of LAPACK may differ between machines. */
clustr_status clu_rayleigh_ritz(clustr_context *context, struct ritz *ritz);

#endif
