/* The neighbour graph of points. */
#ifndef SPECTRAL_AFFINITY_H
#define SPECTRAL_AFFINITY_H

#include "graph/handle.h"

struct neighbourhood {
    const clustr_matrix *points;
    int64_t neighbours; /* 0 for the default */
    /* If `firsts` is given and there are at least k distinct rows, copies are left without edges,
     * and *firsts is set to the number of each own row's first copy. It is NULL if there are none
     * such. */
    int64_t k;
    int32_t **firsts;
};

/* The builder for a struct neighbourhood. */
clustr_status clu_build_from_points(clustr_context *context, const void *input, clustr_graph *made);

#endif
