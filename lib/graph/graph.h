/* An undirected graph in compressed rows, which are spread over the ranks.
 *
 * A rank calls its own vertices 0 to n - 1, and their neighbours on other ranks, the ghosts, n and
 * up. A vertex's "number" counts through all ranks. One process is the case without ghosts. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "exec/parallel.h"
#include "graph/ids.h"
#include "graph/route.h"
#include "kernels/block/table.h"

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

    /* A complete graph is a dense matrix in one process. It is connected, but some of its weights
     * may be 0. Its rows share one list of columns, and it may have `floats` for weights. So
     * read it by edges_of(). It is never placed, moved or cut into parts. */
    const float *floats;
    bool complete;

    bool shared;     /* among several ranks */
    int64_t *starts; /* the numbering, as from clu_number() */
    int64_t first;
    int64_t total, total_entries; /* on all ranks */
    struct route halo;            /* delivers the ghosts' values */
};

static inline int64_t row_length(const struct graph *graph, int64_t vertex)
{
    return graph->offsets[vertex + 1] - graph->offsets[vertex];
}

static inline bool is_weighted(const struct graph *graph)
{
    return graph->weights || graph->floats;
}

/* One row, whichever way the graph holds it. */
struct edges {
    int64_t count;
    const int32_t *ends;
    const double *weights;
    const float *floats;
};

static inline struct edges edges_of(const struct graph *graph, int64_t vertex)
{
    const int64_t first = graph->offsets[vertex];
    return (struct edges){row_length(graph, vertex), graph->columns + (graph->complete ? 0 : first),
                          graph->weights ? graph->weights + first : NULL,
                          graph->floats ? graph->floats + first : NULL};
}

static inline double weight_of(struct edges edges, int64_t i)
{
    return edges.weights ? edges.weights[i] : edges.floats ? edges.floats[i] : 1;
}

/* The weights of a complete graph, from those of this vertex on. */
static inline struct reals table_row(const struct graph *graph, int64_t vertex)
{
    const struct edges edges = edges_of(graph, vertex);
    return (struct reals){edges.weights, edges.floats};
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

/* heartbeat_at() for a serial loop over rows, which may be long. */
static inline clustr_status heartbeat_at_row(clustr_context *context, const struct graph *graph,
                                             int64_t row)
{
    const int64_t long_row = 1024;
    return heartbeat_at(context, row_length(graph, row) < long_row ? row : 0);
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
