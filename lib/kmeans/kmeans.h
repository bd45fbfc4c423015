/* k-means for the layers above. */
#ifndef KMEANS_KMEANS_H
#define KMEANS_KMEANS_H

#include "points/view.h"

#include <clustr/kmeans.h>

/* The caller's buffers, of which either may be NULL, and the report. */
struct kmeans_result {
    int64_t *labels;
    double *centers;
    clustr_kmeans_report report;
};

/* clustr_kmeans() inside a call that is under way. It leaves no scratch behind. */
clustr_status clu_kmeans(clustr_context *context, const struct view *points, int64_t k,
                         const clustr_kmeans_options *options, struct kmeans_result *result);

#endif
