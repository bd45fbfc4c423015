/* The weights of all pairs, for a few long rows such as samples of many genes. */
#ifndef POINTS_PAIRS_H
#define POINTS_PAIRS_H

#include "points/cloud.h"

/* Whether weighing all pairs takes less than preparing the rows for any search. */
bool clu_has_few_long_rows(const struct cloud *cloud);

/* The n by n canonical weights of a cloud without a divide, in scratch. */
clustr_status clu_weigh_pairs(clustr_context *context, const struct cloud *cloud, double **weights);

#endif
