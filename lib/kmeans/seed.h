/* The first centres. Draws go by the key and the rows' global order, never by the executor. */
#ifndef KMEANS_SEED_H
#define KMEANS_SEED_H

#include "kmeans/dataset.h"

/* Fills `centers` with k of the rows, by a CLUSTR_SEEDING_* method. If fewer than k different rows
 * have weight, the first is repeated. */
clustr_status clu_seed(clustr_context *context, const struct dataset *data, int64_t k,
                       int64_t method, uint64_t key, double *centers);

#endif
