/* Graphs from dense input. */
#ifndef SPECTRAL_AFFINITY_H
#define SPECTRAL_AFFINITY_H

#include "graph/handle.h"

struct neighbourhood {
    const clustr_matrix *points;
    int64_t neighbours; /* 0 for the default */
};

/* The builder for a struct neighbourhood. Every vertex gets an edge. */
clustr_status clu_build_from_points(clustr_context *context, const void *input, clustr_graph *made);

#endif
