/* The local search that follows Lloyd's algorithm. */
#ifndef KMEANS_SEARCH_H
#define KMEANS_SEARCH_H

#include "kmeans/lloyd.h"

/* Moves centres from where they are least needed to where they are needed most, with the steps that
 * `lloyd` has left. `inertia` gets the result's, at the dataset's cost scale; it is never higher
 * than the one before. */
clustr_status clu_search(clustr_context *context, struct lloyd *lloyd, double *inertia,
                         int64_t *swaps);

#endif
