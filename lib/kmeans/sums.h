/* The exact sums of clusters. Only rows that change cluster are touched, in any order. */
#ifndef KMEANS_SUMS_H
#define KMEANS_SUMS_H

#include "kmeans/dataset.h"

struct census {
    int64_t members; /* rows of positive weight */
    int64_t changes; /* of those, since the cluster's mean was last taken */
};

struct sums {
    const struct dataset *data;
    int64_t k;
    struct record_layout layout;
    /* For each worker and cluster. The first worker's take in the others' from time to time. */
    uint64_t *records;
    struct census *partial;

    /* As of clu_sums_count(), over all ranks: */
    struct census *census;
    int64_t changed, empty; /* how many clusters are so */
    /* As of clu_sums_means(), for clusters that have members: */
    double *means, *weights;
};

clustr_status clu_sums_create(clustr_context *context, const struct dataset *data, int64_t k,
                              struct sums *sums);

/* Workers may call this at once. It may overwrite `moves`. */
void clu_sums_move(const struct sums *sums, int64_t worker, struct move *moves, int64_t count);

clustr_status clu_sums_count(clustr_context *context, struct sums *sums);

/* Needs a count since the last move. */
clustr_status clu_sums_means(clustr_context *context, struct sums *sums);

#endif
