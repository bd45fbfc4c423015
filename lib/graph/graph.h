/* An undirected graph in compressed rows, which are spread over the ranks.
 *
 * A rank calls its own vertices 0 to n - 1, and their neighbours on other ranks, the ghosts, n and
 * up. A vertex's "number" counts through all ranks. One process is the case without ghosts. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "exec/parallel.h"
#include "graph/ids.h"
#include "graph/route.h"

enum {
    /* A graph of up to this many vertices and entries costs less to work on in one process than to
     * talk about. */
    GATHERED_SIZE = 1 << 17
};

struct graph {
    int64_t n, ghosts;
    int64_t *offsets; /* of each row, and the end of the last */
    int32_t *columns; /* each edge is in both its rows, and a loop is there once */
    double *weights;  /* positive; NULL if all are 1 */
    double *volumes;  /* the sum of the row, or of the rows that were merged into it */

    bool shared;     /* among several ranks */
    int64_t *starts; /* the numbering, as from clu_number() */
    int64_t first;
    int64_t total, total_entries; /* on all ranks */
    struct route halo;            /* delivers the ghosts' values */
};

static inline double weight_at(const struct graph *graph, int64_t entry)
{
    return graph->weights ? graph->weights[entry] : 1;
}

static inline int64_t row_length(const struct graph *graph, int64_t vertex)
{
    return graph->offsets[vertex + 1] - graph->offsets[vertex];
}

static inline int64_t size_of(const struct graph *graph)
{
    return graph->total + graph->total_entries;
}

static inline bool is_small(const struct graph *graph)
{
    return size_of(graph) <= GATHERED_SIZE;
}

/* A grain of rows, for work of about `nanoseconds` an entry. */
static inline int64_t row_grain(const struct graph *graph, int64_t nanoseconds)
{
    return grain_for(nanoseconds * (2 + graph->offsets[graph->n] / MAX(1, graph->n)));
}

/* Starts a graph of which this rank holds n vertices, with zeroed offsets. */
clustr_status clu_graph_create(clustr_context *context, int64_t n, struct graph *graph);

/* Turns the lengths of the rows, in offsets[1] onward, into offsets, and allocates the entries. */
clustr_status clu_graph_reserve(clustr_context *context, bool weighted, struct graph *graph);

/* Turns columns that hold vertices' numbers into own vertices and ghosts. */
clustr_status clu_graph_link(clustr_context *context, struct graph *graph);

/* Starts a graph of n own vertices that is made from `source` without moving any. `map` gives what
 * becomes of each own vertex of the source, or -1; the same is filled in for its ghosts. */
clustr_status clu_graph_derive(clustr_context *context, const struct graph *source, int32_t *map,
                               int64_t n, struct graph *graph);

/* `values` has `size` bytes for each own vertex and ghost. Sets the ghosts' from their owners. */
clustr_status clu_graph_share(clustr_context *context, const struct graph *graph, void *values,
                              size_t size);

#endif
