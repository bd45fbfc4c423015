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

/* What the rows cost at their centres, with the weights as the dataset has scaled them. */
struct costs {
    double scale; /* of the distances; set by the caller */
    double inertia;
    float *squares; /* if not NULL, of each row, in the frame's units */
};

clustr_status clu_lloyd_costs(clustr_context *context, const struct lloyd *lloyd,
                              struct costs *costs);

/* Gives each empty cluster one of the rows farthest from their centres. In empty.c. */
clustr_status clu_fill_empty(clustr_context *context, struct lloyd *lloyd);

#endif
