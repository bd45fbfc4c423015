/* Exact minimum spanning trees.
 *
 * A tree is edges with u < v, sorted by (weight, u, v). That order also breaks ties, so there is
 * just one right tree, and its bits are the same by any method, executor and processor. */
#ifndef CLUSTR_MST_H
#define CLUSTR_MST_H

#include <clustr/context.h>
#include <clustr/data.h>
#include <clustr/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Methods change how long a call takes, never its result. */
enum {
    CLUSTR_MST_AUTO = 0,
    CLUSTR_MST_TREE = 1,  /* Boruvka on a kd-tree: near-linear in few dimensions; not for Hamming */
    CLUSTR_MST_TILES = 2, /* Boruvka on tiles of all pairs: quadratic, in any dimension */
    CLUSTR_MST_DISC = 3,  /* DiSC: a tree for each pair of splits, then a K-way merge */
    CLUSTR_MST_PRIM = 4   /* Prim on every pair: quadratic, and quickest for a few hundred rows */
};

typedef struct clustr_mst_options {
    size_t size;
    int64_t metric; /* default CLUSTR_EUCLIDEAN */
    int64_t method; /* a CLUSTR_MST_*; on several ranks, tiles and Prim run within DiSC */
    /* DiSC's s, up to 256; the default balances the ranks. Setting it selects DiSC, and `method`
     * then says how each part is solved. */
    int64_t splits;
    int64_t merge_ways; /* DiSC's K, from 2 to 256; default 4 */
} clustr_mst_options;

typedef struct clustr_mst_report {
    size_t size;
    double weight;     /* the sum of the edges */
    int64_t edges;     /* how many there are: fewer than n - 1 in a forest */
    int64_t method;    /* for points, the CLUSTR_MST_* that ran */
    int64_t splits;    /* DiSC's s, if it ran */
    int64_t distances; /* this rank's work, in pairs compared; it can vary between runs */
} clustr_mst_report;

/* The tree of n >= 1 points: n - 1 edges. Every rank that gives a buffer gets all of them. */
CLUSTR_API clustr_status clustr_mst(clustr_context *context, const clustr_matrix *points,
                                    const clustr_mst_options *options, clustr_edge *tree,
                                    clustr_mst_report *report);

/* The calls below work within one process, whatever the context's communicator. Where the result
 * may be a forest, pass a report: its `edges` says how much of `tree` was written. */

/* Distances between items 0 to n - 1, from `data` or from `measure`: set one of them. No distance
 * may be NaN or negative, but in `data` by a rounding error, which counts as zero. Zero is an edge,
 * and infinity is none. */
typedef struct clustr_distances {
    size_t size;
    int64_t items;
    /* By default SciPy's condensed form: (0, 1), (0, 2), ..., (n - 2, n - 1). */
    const void *data;
    int64_t type; /* CLUSTR_FLOAT64 (the default) or CLUSTR_FLOAT32 */
    /* Nonzero if `data` is a square matrix. Its diagonal must be zero and its halves equal, both
     * to within rounding; the upper half counts. */
    int64_t square;
    int64_t row_stride;    /* of a square matrix, as in clustr_matrix */
    int64_t column_stride; /* of either form */
    /* Called once for each pair u < v, from as many threads at once as the context has. */
    double (*measure)(void *user, int64_t u, int64_t v);
    void *user;
} clustr_distances;

/* The tree or forest of n >= 1 items: up to n - 1 edges. */
CLUSTR_API clustr_status clustr_mst_of_distances(clustr_context *context,
                                                 const clustr_distances *distances,
                                                 clustr_edge *tree, clustr_mst_report *report);

/* The tree or forest of a sparse matrix of distances, in which a stored zero is an edge: up to
 * rows - 1 edges. Repeated and one-sided entries are read as in clustr_graph_from_csr(). */
CLUSTR_API clustr_status clustr_mst_of_csr(clustr_context *context, const clustr_csr *distances,
                                           clustr_edge *tree, clustr_mst_report *report);

/* The tree or forest of an edge list whose ids are any integers. `tree` needs room for `count`
 * edges, or for one less than there are ids, and may be `edges` itself.
 *
 * This is also DiSC's reduce step: given trees of parts back to back, it merges them. */
CLUSTR_API clustr_status clustr_mst_of_edges(clustr_context *context, const clustr_edge *edges,
                                             int64_t count, clustr_edge *tree,
                                             clustr_mst_report *report);

/* DiSC's map step, for any MapReduce engine: the tree of `points` or, given `others` too, the tree
 * of just the edges between the two sets. Each row has a distinct id, under which it is reported.
 * There is one edge less than there are rows in all, and none if a set is empty. */
CLUSTR_API clustr_status clustr_mst_of_part(clustr_context *context, const clustr_matrix *points,
                                            const int64_t *ids, const clustr_matrix *others,
                                            const int64_t *other_ids,
                                            const clustr_mst_options *options, clustr_edge *tree,
                                            clustr_mst_report *report);

#ifdef __cplusplus
}
#endif

#endif
