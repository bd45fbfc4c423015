/* Small symmetric eigenproblems, on the calling thread alone.
 *
 * LAPACK's reduction to tridiagonal form wakes OpenBLAS's threads at any size, and they then spin
 * beside ours; and it finds one eigenvector at a time. So it finds only the eigenvalues here. */
#ifndef EIGEN_SYMMETRIC_H
#define EIGEN_SYMMETRIC_H

#include "exec/parallel.h"
#include "kernels/block/block.h"

struct symmetric {
    int64_t size;
    double *matrix;  /* whole, in rows of padded(size) that end in zeros; it is destroyed */
    int64_t count;   /* of the vectors to find */
    double *values;  /* all of them, rising */
    double *vectors; /* unit columns, in rows of padded(count) that end in zeros */
    bool failed;
};

/* The values and vectors are in new scratch. */
clustr_status clu_symmetric_eigen(clustr_context *context, struct symmetric *problem);

/* A length that the kernels can work on. */
static inline int64_t padded(int64_t length)
{
    return round_up(length, WIDTH_STEP);
}

/* Of doubles. */
static inline void multiply_small(const clustr_context *context, struct multiplication job)
{
    block_kernels(context->max_isa, CLUSTR_FLOAT64)->multiply(&job);
}

/* The same for one without a base, which may take long enough for the host to cancel. */
clustr_status clu_multiply_promptly(clustr_context *context, struct multiplication job);

/* After a step on a matrix of this size. Those on a small one are not worth a look at the clock. */
static inline clustr_status heartbeat_for(clustr_context *context, int64_t size)
{
    const int64_t small = 256;
    return size < small ? CLUSTR_OK : clu_heartbeat(context);
}

#endif
