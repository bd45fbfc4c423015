/* What must come before OpenBLAS is given a matrix. */
#ifndef EIGEN_BLAS_H
#define EIGEN_BLAS_H

#include "exec/context.h"

/* OpenBLAS maps a large buffer when it first needs one, and tries for ever if a limit on the
 * process forbids that. This fails instead, or else has it take the buffer now. */
clustr_status clu_prepare_blas(clustr_context *context);

#endif
