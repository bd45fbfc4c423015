/* Copies of a graph with its vertices in other places. */
#ifndef GRAPH_REARRANGE_H
#define GRAPH_REARRANGE_H

#include "graph/graph.h"

/* The graph on the listed own vertices, in that order. The lists of all ranks must together hold
 * whole components. */
clustr_status clu_subgraph(clustr_context *context, const struct graph *graph,
                           const int32_t *vertices, int64_t count, struct graph *part);

/* Moves each vertex to a rank. `route` takes values from the old places to the new. */
clustr_status clu_move_graph(clustr_context *context, const struct graph *graph,
                             const int32_t *destinations, struct graph *moved, struct route *route);

/* Moves all to rank 0, in order, as a graph of that process alone. Other ranks get an empty one. */
clustr_status clu_gather_graph(clustr_context *context, const struct graph *graph,
                               struct graph *gathered, struct route *route);

#endif
