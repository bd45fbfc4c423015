/* Two ways to turn a block of residuals r into corrections w. They use `spare` as scratch, and may
 * trade it for w. */
#ifndef EIGEN_PRECONDITION_H
#define EIGEN_PRECONDITION_H

#include "eigen/laplacian.h"

struct correction {
    void *r, *w, *spare;
};

/* Estimates of the block's last eigenvalue, the next, and the highest of all. */
struct landmarks {
    double last, next, highest;
};

/* Chebyshev iteration on (L - value M) w = r in each column, over the spectrum beyond the block. */
clustr_status clu_chebyshev(clustr_context *context, const struct laplacian *laplacian,
                            const double *values, struct landmarks known,
                            struct correction *correction);

struct multigrid;

clustr_status clu_multigrid_create(clustr_context *context, const struct laplacian *laplacian,
                                   struct multigrid **multigrid);

/* One cycle on (L + shift D) w = r. The shift is positive. */
clustr_status clu_multigrid_cycle(clustr_context *context, struct multigrid *multigrid,
                                  double shift, struct correction *correction);

#endif
