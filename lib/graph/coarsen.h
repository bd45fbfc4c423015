/* Groups a rank's vertices, and merges each group into one vertex of a coarser graph. */
#ifndef GRAPH_COARSEN_H
#define GRAPH_COARSEN_H

#include "graph/graph.h"

struct groups {
    int64_t count;
    int32_t *of;      /* each vertex's group; there is room for the ghosts' */
    int32_t *starts;  /* of each group in `members` */
    int32_t *members; /* these two are set by clu_contract() */
};

/* For multigrid: a group is a vertex with the neighbours that are strongly tied to it. */
clustr_status clu_aggregate(clustr_context *context, const struct graph *graph,
                            struct groups *groups);

/* For moving whole regions between clusters: a group is a few vertices of one label that are tied
 * closely for their volume. The seed varies the choice. */
clustr_status clu_match(clustr_context *context, const struct graph *graph, const int32_t *labels,
                        uint64_t seed, struct groups *groups);

/* Edges between two groups add up, and so do volumes. Edges within a group are dropped. */
clustr_status clu_contract(clustr_context *context, const struct graph *graph,
                           struct groups *groups, struct graph *coarse);

#endif
