/* The weights of all pairs, for a few long rows such as samples of many genes. */
#ifndef POINTS_PAIRS_H
#define POINTS_PAIRS_H

#include "points/cloud.h"

/* Whether weighing all pairs of n rows takes less than preparing them for any other way. */
bool clu_are_few_and_long(int64_t n, int64_t d);

static inline bool has_few_long_rows(const struct cloud *cloud)
{
    return !cloud->divide && clu_are_few_and_long(cloud->n, cloud->d);
}

/* The n by n canonical weights of a cloud without a divide, in scratch. */
clustr_status clu_weigh_pairs(clustr_context *context, const struct cloud *cloud, double **weights);

#endif
