/* Lloyd's algorithm, as a state that the local search can disturb and run on. */
#ifndef KMEANS_LLOYD_H
#define KMEANS_LLOYD_H

#include "kmeans/assignment.h"

#include <clustr/kmeans.h>

/* Between these calls, each row has its nearest centre, and the sums are counted. */
struct lloyd {
    const struct dataset *data;
    int64_t k;
    struct assignment assignment;
    struct sums sums;
    double tolerance;
    double threshold; /* the tolerance in the frame's units, from the first step on */
    int64_t max_steps;
    int64_t steps, stop;
};

/* Takes over `centers`. */
clustr_status clu_lloyd_create(clustr_context *context, const struct dataset *data, double *centers,
                               int64_t k, const clustr_kmeans_options *options,
                               struct lloyd *lloyd);

/* Takes steps until it has a reason to stop. */
clustr_status clu_lloyd_run(clustr_context *context, struct lloyd *lloyd);

/* Puts the centres somewhere else. */
clustr_status clu_lloyd_jump(clustr_context *context, struct lloyd *lloyd, const double *centers);

/* The inertia with distances times `scale`, and the weights as the dataset has scaled them. */
clustr_status clu_lloyd_inertia(clustr_context *context, const struct lloyd *lloyd, double scale,
                                double *inertia);

/* Gives each empty cluster one of the rows farthest from their centres. In empty.c. */
clustr_status clu_fill_empty(clustr_context *context, struct lloyd *lloyd);

#endif
