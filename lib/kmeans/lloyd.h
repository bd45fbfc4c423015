/* Lloyd's algorithm, as a state that the local search can disturb and run on. */
#ifndef KMEANS_LLOYD_H
#define KMEANS_LLOYD_H

#include "kmeans/assignment.h"
#include "kmeans/momentum.h"

#include <clustr/kmeans.h>

#define DEFAULT_TOLERANCE 1e-4

/* Between these calls, each row has its nearest centre, and the sums are counted. */
struct lloyd {
    const struct dataset *data;
    int64_t k;
    struct assignment assignment;
    struct sums sums;
    bool plain; /* no momentum */
    struct momentum momentum;
    double tolerance; /* 0 to stop by what the steps gain */
    /* In the frame's units, from the first step on: */
    double threshold; /* of the tolerance */
    double squares;   /* the rows' weighted squares about the origin */
    double variation; /* and about their mean */
    double inertia;   /* as last measured in this run, or infinite */
    bool slow;        /* the last step was within the threshold */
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
