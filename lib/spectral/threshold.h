/* Rounding by thresholds, the two-way method of Shi and Malik. */
#ifndef SPECTRAL_THRESHOLD_H
#define SPECTRAL_THRESHOLD_H

#include "eigen/eigen.h"

/* From one cluster, each of the first k - 1 vectors in turn splits the cluster, at the threshold,
 * that raises the normalized cut least. `labels` has room for the ghosts'. If some vector
 * splits none, which the first always does, the last clusters are empty. */
clustr_status clu_split_by_thresholds(clustr_context *context, const struct graph *graph,
                                      const struct eigenpairs *pairs, int64_t k, int32_t *labels);

#endif
