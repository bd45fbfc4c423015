/* A linkage matrix, checked. Clusters are numbered as in it: n items, then one for each row. */
#ifndef DENDROGRAM_MERGES_H
#define DENDROGRAM_MERGES_H

#include "exec/context.h"

enum column {
    LEFT,
    RIGHT,
    HEIGHT,
    SIZE,
    ROW_LENGTH
};

struct merges {
    const double *linkage;
    int64_t n;
};

clustr_status clu_check_items(clustr_context *context, int64_t n);

clustr_status clu_check_merges(clustr_context *context, struct merges merges);

/* The place of each cluster's first item from the left, for all 2n - 1 clusters, in scratch. */
clustr_status clu_first_places(clustr_context *context, struct merges merges, int32_t **places);

static inline int64_t root_of(struct merges merges)
{
    return 2 * merges.n - 2;
}

static inline int64_t child_of(struct merges merges, int64_t cluster, enum column side)
{
    return (int64_t)merges.linkage[(cluster - merges.n) * ROW_LENGTH + side];
}

static inline double height_of(struct merges merges, int64_t cluster)
{
    return cluster < merges.n ? 0 : merges.linkage[(cluster - merges.n) * ROW_LENGTH + HEIGHT];
}

static inline int64_t size_of(struct merges merges, int64_t cluster)
{
    return cluster < merges.n ? 1
                              : (int64_t)merges.linkage[(cluster - merges.n) * ROW_LENGTH + SIZE];
}

#endif
