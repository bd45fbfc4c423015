/* Single-linkage dendrograms and their cuts. */
#ifndef CLUSTR_LINKAGE_H
#define CLUSTR_LINKAGE_H

#include <clustr/mst.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The single-linkage dendrogram of n >= 1 points, as SciPy's linkage matrix: n - 1 rows of
 * (left, right, height, size) in rising height. Points are clusters 0 to n - 1, row i makes
 * cluster n + i, and left < right. Every rank that gives a buffer gets the whole matrix. */
CLUSTR_API clustr_status clustr_linkage(clustr_context *context, const clustr_matrix *points,
                                        const clustr_mst_options *options, double *linkage,
                                        clustr_mst_report *report);

/* The calls below work within one process, whatever the context's communicator. */

/* The same matrix from `count` edges, in any order, that form a tree or a forest on the items 0 to
 * n - 1. The trees of a forest join at infinity. */
CLUSTR_API clustr_status clustr_linkage_from_mst(clustr_context *context, const clustr_edge *edges,
                                                 int64_t count, int64_t n, double *linkage);

/* Cuts a dendrogram of n items into exactly k clusters, ties or not, by undoing its last k - 1
 * merges. The n labels count from 0 in order of first item. */
CLUSTR_API clustr_status clustr_cut_count(clustr_context *context, const double *linkage, int64_t n,
                                          int64_t k, int64_t *labels);

/* Cuts a dendrogram so that what merges at `height` or below stays together. */
CLUSTR_API clustr_status clustr_cut_height(clustr_context *context, const double *linkage,
                                           int64_t n, double height, int64_t *labels,
                                           int64_t *clusters);

#ifdef __cplusplus
}
#endif

#endif
