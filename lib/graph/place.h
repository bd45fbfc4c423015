/* Chooses a rank for each vertex, so that the ranks have equal work and few edges between them,
 * however the input was spread and numbered. */
#ifndef GRAPH_PLACE_H
#define GRAPH_PLACE_H

#include "graph/graph.h"

/* Sets `placed` to the graph in a good spread, with the route there; a small graph goes to rank 0.
 * If it is well spread already, `placed` is the graph itself, and the route has no rows. */
clustr_status clu_place_graph(clustr_context *context, const struct graph *graph,
                              struct graph *placed, struct route *route);

#endif
