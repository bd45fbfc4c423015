/* What it would gain to split a cluster in two. Costs are in the units of the search's inertia. */
#ifndef KMEANS_SPLIT_H
#define KMEANS_SPLIT_H

#include "kmeans/lloyd.h"

struct splits {
    int64_t count;
    int32_t *clusters;
    double *gains;
    double *halves; /* two centres for each */
};

/* By how much the inertia grows when two clusters merge (Ward), given their squared distance. */
static inline double merge_cost(double weight, double other_weight, double square)
{
    const double both = weight + other_weight;
    return weight > 0 && other_weight > 0 ? weight / both * other_weight * square : 0;
}

/* Tries 2-means on the most promising clusters, but on none that is unlikely to gain `least_gain`.
 * The result is in scratch. */
clustr_status clu_try_splits(clustr_context *context, const struct lloyd *lloyd,
                             const struct costs *costs, double least_gain, struct splits *splits);

#endif
