/* The graph that a caller holds, and the frame around the public calls that make one. */
#ifndef GRAPH_HANDLE_H
#define GRAPH_HANDLE_H

#include "graph/graph.h"

#include <clustr/graph.h>

#define MAX_AFFINITY 1e300

struct clustr_graph {
    struct graph graph;
    /* The caller's weights are ours times this power of 4, which brings the largest near 1.
     * So no sum overflows, and square roots scale exactly. */
    double scale;
    int64_t *ids;         /* of the own vertices and the ghosts */
    const void *borrowed; /* the array of the graph, if any, that is the caller's */
    clustr_graph_options options;
    int64_t rank, ranks;
    struct arena arena;
};

/* Makes, in scratch, the linked rows of `made->graph` from `input`. It may also set the ids of the
 * own vertices, which are otherwise their numbers; and the scale, if it sets the volumes too. */
typedef clustr_status (*graph_builder)(clustr_context *context, const void *input,
                                       clustr_graph *made);

/* Runs a builder and completes the graph, in scratch. */
clustr_status clu_build_graph(clustr_context *context, graph_builder build, const void *input,
                              const clustr_graph_options *options, clustr_graph *made);

/* The same as a whole public call, whose graph outlives it. */
clustr_status clu_publish_graph(clustr_context *context, graph_builder build, const void *input,
                                const clustr_graph_options *options, clustr_graph **graph);

/* Checks that the caller's graph was made on the ranks of this context. */
clustr_status clu_check_graph(clustr_context *context, const clustr_graph *graph);

#endif
