/* Small symmetric eigenproblems, on the calling thread alone.
 *
 * LAPACK's own reduction to tridiagonal form wakes OpenBLAS's threads at any size, and they then
 * spin beside ours. So that part is done here, with vector operations, which never do. */
#ifndef EIGEN_SYMMETRIC_H
#define EIGEN_SYMMETRIC_H

#include "exec/context.h"

/* Finds all m values of `matrix`, which it destroys, in rising order, and the unit vectors of the
 * first `count` as rows of `vectors`, which has room for m. */
clustr_status clu_symmetric_eigen(clustr_context *context, double *matrix, int m, int count,
                                  double *values, double *vectors, bool *failed);

/* The same for just the first `count` values. Then `vectors` needs room for no more than those. */
clustr_status clu_symmetric_least(clustr_context *context, double *matrix, int m, int count,
                                  double *values, double *vectors, bool *failed);

#endif
