/* Single-linkage dendrograms, and what can be read from a dendrogram. */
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
CLUSTR_API clustr_status clustr_linkage_of_mst(clustr_context *context, const clustr_edge *tree,
                                               int64_t count, int64_t n, double *linkage);

/* Succeeds if `linkage` is a dendrogram of n items, of any kind of linkage, and otherwise names the
 * row that is wrong. The calls below begin with this check. */
CLUSTR_API clustr_status clustr_linkage_check(clustr_context *context, const double *linkage,
                                              int64_t n);

/* Cuts into exactly k clusters, ties or not, by undoing the last k - 1 merges. In every cut, the n
 * labels count from 0 in order of first item. */
CLUSTR_API clustr_status clustr_cut_count(clustr_context *context, const double *linkage, int64_t n,
                                          int64_t k, int64_t *labels);

/* Undoes merges until k clusters have at least `min_size` items. The items of smaller groups are
 * noise, with label -1, so that a few outliers do not use up the k clusters. */
CLUSTR_API clustr_status clustr_cut_min_size(clustr_context *context, const double *linkage,
                                             int64_t n, int64_t k, int64_t min_size,
                                             int64_t *labels);

/* Cuts so that what merges at `height` or below stays together. */
CLUSTR_API clustr_status clustr_cut_height(clustr_context *context, const double *linkage,
                                           int64_t n, double height, int64_t *labels,
                                           int64_t *clusters);

/* Lays the dendrogram out. `order` takes the n items from left to right. `positions` takes a place
 * along that axis for each of the 2n - 1 clusters: an item's index in `order`, and for a merge the
 * middle of its children's. With the heights, those are the coordinates for drawing. */
CLUSTR_API clustr_status clustr_leaf_order(clustr_context *context, const double *linkage,
                                           int64_t n, int64_t *order, double *positions);

/* The height at which each pair of items first shares a cluster: n(n - 1)/2 values, condensed. */
CLUSTR_API clustr_status clustr_cophenetic(clustr_context *context, const double *linkage,
                                           int64_t n, double *distances);

/* The dendrogram as Newick text, one line for each tree of a forest. Branch lengths are differences
 * of height. `names` has n strings, which are quoted as needed; NULL names items by number.
 *
 * As with snprintf, `text` takes at most `capacity` bytes, the closing NUL among them, and *length
 * is the length of the whole text without it. */
CLUSTR_API clustr_status clustr_newick(clustr_context *context, const double *linkage, int64_t n,
                                       const char *const *names, char *text, int64_t capacity,
                                       int64_t *length);

#ifdef __cplusplus
}
#endif

#endif
