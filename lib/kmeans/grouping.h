/* How centres are grouped for the lower bounds. Only speed and memory depend on it. */
#ifndef KMEANS_GROUPING_H
#define KMEANS_GROUPING_H

#include "kmeans/dataset.h"

/* `lasting` is false if the bounds will serve one pass only. */
int64_t clu_group_size(const struct dataset *data, int64_t k, bool lasting);

/* Orders k centres so that each run of `group_size` lies close together, and is in order of index.
 */
clustr_status clu_order_centers(clustr_context *context, const struct dataset *data,
                                const double *centers, int64_t k, int64_t group_size,
                                int32_t *order);

#endif
