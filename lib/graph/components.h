/* Connected components, and an order of the vertices in which neighbours lie close together. */
#ifndef GRAPH_COMPONENTS_H
#define GRAPH_COMPONENTS_H

#include "graph/graph.h"

/* What breadth-first searches among a rank's own vertices find. */
struct pieces {
    int32_t *order;
    int64_t count;
    int32_t *starts; /* of each piece in `order`; a piece begins with its lowest vertex */
    int32_t *depths; /* of the searches */
};

clustr_status clu_find_pieces(clustr_context *context, const struct graph *graph,
                              struct pieces *pieces);

struct component {
    int64_t first; /* the number of its lowest vertex */
    int64_t size;
    double volume;
    int64_t depth; /* of its deepest piece: a hint of its diameter */
};

/* A vertex without edges is in none. */
struct components {
    int64_t count;
    struct component *list; /* of all ranks, by rising `first` */
    int32_t *of;            /* each own vertex's component, or -1 */
    int32_t *order;         /* of the own vertices, as in struct pieces */
};

clustr_status clu_find_components(clustr_context *context, const struct graph *graph,
                                  struct components *components);

/* Lists the own vertices of a component in an order that makes products with it fast. */
clustr_status clu_list_component(clustr_context *context, const struct graph *graph,
                                 const struct components *components, int64_t component,
                                 int32_t **vertices, int64_t *count);

#endif
