/* Lowering the normalized cut of a labelling into k clusters, none of which is or becomes empty.
 * Its tallies must be right, and stay so. */
#ifndef SPECTRAL_REFINE_H
#define SPECTRAL_REFINE_H

#include "spectral/ncut.h"

/* What is left of a cluster must have this share of its volume, or its tally would be all noise. */
#define LEAST_REMAINDER 1e-9

/* What may move. */
enum effort {
    VERTICES,
    REGIONS /* of every size, on ever coarser graphs */
};

clustr_status clu_refine(clustr_context *context, const struct graph *graph, uint64_t seed,
                         enum effort effort, struct partition partition);

/* Makes clusters of single vertices, in place of worse ones. It leaves a shared graph alone. */
clustr_status clu_exchange_clusters(clustr_context *context, const struct graph *graph,
                                    struct partition partition);

/* Moves single vertices. */
clustr_status clu_move_vertices(clustr_context *context, const struct graph *graph,
                                struct partition partition);

#endif
