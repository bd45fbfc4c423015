/* Two ways to turn a block of residuals r into corrections w. Both use `spare` as scratch. */
#ifndef EIGEN_PRECONDITION_H
#define EIGEN_PRECONDITION_H

#include "eigen/laplacian.h"

struct correction {
    void *r, *w, *spare;
};

/* Chebyshev iteration on (L - value M) w = r in each column, over the spectrum above `edge`. It may
 * trade w for the spare block. `spread` is the standard deviation of the whole spectrum. */
clustr_status clu_chebyshev(clustr_context *context, const struct laplacian *laplacian,
                            const double *values, double edge, double spread,
                            struct correction *correction);

struct multigrid;

clustr_status clu_multigrid_create(clustr_context *context, const struct laplacian *laplacian,
                                   struct multigrid **multigrid);

/* One cycle on (D - W + shift M) w = r. The shift is positive. */
clustr_status clu_multigrid_cycle(clustr_context *context, struct multigrid *multigrid,
                                  double shift, const struct correction *correction);

#endif
