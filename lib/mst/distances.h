/* Trees of the caller's distances: in a matrix, which is never copied, or from a callback. */
#ifndef MST_DISTANCES_H
#define MST_DISTANCES_H

#include "mst/edges.h"

#include <clustr/mst.h>

/* Each appends the forest's edges, in any order, to room for n - 1. The input has been imported,
 * and its strides filled in. */
clustr_status clu_sweep_matrix(clustr_context *context, const clustr_distances *matrix,
                               struct forest *forest);
clustr_status clu_span_callback(clustr_context *context, const clustr_distances *callback,
                                struct forest *forest);

/* Checks that the diagonal is zero and the halves agree. */
clustr_status clu_check_square(clustr_context *context, const clustr_distances *matrix);

/* The error for a distance that is negative or NaN. */
clustr_status clu_bad_distance(clustr_context *context, int64_t u, int64_t v, double value);

/* The share of a distance, or of a typical one, that may be put down to rounding. */
static inline double rounding_allowed(int64_t type)
{
    return type == CLUSTR_FLOAT32 ? 1e-4 : 1e-8;
}

static inline double element_at(const void *data, int64_t type, int64_t index)
{
    return type == CLUSTR_FLOAT32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

/* Where the pair u < v lies in a condensed matrix of n items. */
static inline int64_t condensed_index(int64_t n, int64_t u, int64_t v)
{
    return u * (2 * n - u - 3) / 2 + v - 1;
}

#endif
