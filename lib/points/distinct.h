/* Repeated rows. A search can prune nothing among equal rows, so it runs on one of each. */
#ifndef POINTS_DISTINCT_H
#define POINTS_DISTINCT_H

#include "points/cloud.h"

struct distinct {
    struct cloud cloud; /* the first row of each kind on each side, under its own id */
    int32_t *kind_of;   /* for each original row, its row in `cloud` */
};

/* Finds the distinct rows, in scratch. */
clustr_status clu_distinct(clustr_context *context, const struct cloud *cloud,
                           struct distinct *distinct);

/* Estimates from a sample whether repeats are common enough to slow a search down. */
clustr_status clu_has_many_repeats(clustr_context *context, const struct cloud *cloud, bool *many);

#endif
