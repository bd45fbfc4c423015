/* Scores for any labelling. Each distinct label, negative ones included, is a cluster. These calls
 * work within one process, whatever the context's communicator. */
#ifndef CLUSTR_SCORE_H
#define CLUSTR_SCORE_H

#include <clustr/context.h>
#include <clustr/data.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rousseeuw's silhouette, (b - a) / max(a, b), where a is a point's mean distance to the rest of
 * its cluster and b its least mean distance to another; 0 for a point that is alone in its cluster.
 * `values` takes one for each point. There must be at least two clusters.
 *
 * `metric` is CLUSTR_EUCLIDEAN or CLUSTR_COSINE. All pairs count, in linear memory. The time grows
 * as n^2 d for the first, and as n k d for the second. */
CLUSTR_API clustr_status clustr_silhouette(clustr_context *context, const clustr_matrix *points,
                                           const int64_t *labels, int64_t metric, double *values,
                                           double *mean);

/* Hubert and Arabie's adjusted Rand index of two labellings of n items: 1 if they are the same
 * partition, and near 0 if they are unrelated. */
CLUSTR_API clustr_status clustr_adjusted_rand(clustr_context *context, const int64_t *first,
                                              const int64_t *second, int64_t n, double *index);

#ifdef __cplusplus
}
#endif

#endif
