/* Sparse undirected graphs of affinities. */
#ifndef CLUSTR_GRAPH_H
#define CLUSTR_GRAPH_H

#include <clustr/context.h>
#include <clustr/data.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A graph keeps its own copy of the input (but see `lasting`), and never changes. With a
 * communicator, each rank holds some of the vertices. Affinities are from 0, which is no edge, to
 * 1e300. A graph has at most 2^31 - 2^16 vertices. */
typedef struct clustr_graph clustr_graph;

/* Types of indices. They differ from those of values, so that one is never taken for the other. */
enum {
    CLUSTR_INT64 = 2,
    CLUSTR_INT32 = 3
};

/* A view of a square matrix in compressed sparse rows. With a communicator, it holds this rank's
 * rows, and columns are numbered over all ranks. */
typedef struct clustr_csr {
    size_t size;
    int64_t rows;
    const void *offsets; /* rows + 1 of index_type */
    const void *columns; /* of index_type, in any order */
    const void *values;  /* of value_type; NULL makes every entry 1 */
    int64_t index_type;  /* CLUSTR_INT64 (the default) or CLUSTR_INT32 */
    int64_t value_type;  /* CLUSTR_FLOAT64 (the default) or CLUSTR_FLOAT32 */
} clustr_csr;

typedef struct clustr_graph_options {
    size_t size;
    int64_t neighbors; /* of each point; default 10 */
    /* Nonzero promises that a matrix stays as it is for as long as its graph exists. The graph may
     * then read it in place, which saves time and memory. */
    int64_t lasting;
} clustr_graph_options;

/* Vertex i is row i. Repeated entries add up, and an entry stored on one side only is mirrored.
 * Two sides that differ beyond rounding are an error. */
CLUSTR_API clustr_status clustr_graph_from_csr(clustr_context *context, const clustr_csr *matrix,
                                               const clustr_graph_options *options,
                                               clustr_graph **graph);

/* The same for a dense square matrix of affinities. */
CLUSTR_API clustr_status clustr_graph_from_dense(clustr_context *context,
                                                 const clustr_matrix *matrix,
                                                 const clustr_graph_options *options,
                                                 clustr_graph **graph);

/* Joins each point to its exact nearest neighbours, with affinities that are scaled by the spacing
 * around both ends, so that there is no width to tune. A repeated row is joined to its first copy
 * alone. Vertex i is row i. */
CLUSTR_API clustr_status clustr_graph_from_points(clustr_context *context,
                                                  const clustr_matrix *points,
                                                  const clustr_graph_options *options,
                                                  clustr_graph **graph);

/* The vertices are the ids that appear, which can be any integers, in rising order. Direction is
 * dropped, and a pair given more than once keeps its largest weight. Each rank brings any part of
 * the list. */
CLUSTR_API clustr_status clustr_graph_from_edges(clustr_context *context, const clustr_edge *edges,
                                                 int64_t count, const clustr_graph_options *options,
                                                 clustr_graph **graph);

/* How many vertices this rank holds. Labels and embeddings have a row for each. */
CLUSTR_API int64_t clustr_graph_size(const clustr_graph *graph);

/* Their ids, valid as long as the graph is. */
CLUSTR_API const int64_t *clustr_graph_ids(const clustr_graph *graph);

/* Lists the edges from this rank's vertices to those of equal or higher id, in rising order of
 * (u, v), and returns their count. With `edges` NULL, it only counts. */
CLUSTR_API int64_t clustr_graph_edges(const clustr_graph *graph, clustr_edge *edges);

/* NULL is allowed. A graph may outlive its context, but not the context's allocator. */
CLUSTR_API void clustr_graph_destroy(clustr_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
