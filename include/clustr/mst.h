/* Exact minimum spanning trees. */
#ifndef CLUSTR_MST_H
#define CLUSTR_MST_H

#include <clustr/context.h>
#include <clustr/data.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CLUSTR_MST_AUTO = 0,
    CLUSTR_MST_TREE = 1,  /* Boruvka on a kd-tree: near-linear in few dimensions */
    CLUSTR_MST_TILES = 2, /* Boruvka on tiles of all pairs: quadratic, in any dimension */
    CLUSTR_MST_DISC = 3   /* DiSC: a tree for each pair of splits, then a K-way merge */
};

/* These change how long a call takes, never its result. */
typedef struct clustr_mst_options {
    size_t size;
    int64_t method;     /* a CLUSTR_MST_* */
    int64_t splits;     /* DiSC's s, up to 1024; the default balances the ranks */
    int64_t merge_ways; /* DiSC's K, from 2; default 4 */
} clustr_mst_options;

typedef struct clustr_mst_report {
    size_t size;
    double weight;     /* the sum of the tree's edges */
    int64_t edges;     /* how many it has */
    int64_t method;    /* the CLUSTR_MST_* that ran */
    int64_t distances; /* pairs that this rank compared, in any precision */
} clustr_mst_report;

/* The Euclidean minimum spanning tree of n >= 1 points: n - 1 edges with u < v, sorted by
 * (weight, u, v). That order also breaks ties, so there is just one right tree, and its bits are
 * the same on any executor and processor. Every rank that gives a buffer gets the whole tree. */
CLUSTR_API clustr_status clustr_mst(clustr_context *context, const clustr_matrix *points,
                                    const clustr_mst_options *options, clustr_edge *edges,
                                    clustr_mst_report *report);

#ifdef __cplusplus
}
#endif

#endif
