/* Lowering the normalized cut of a labelling into k clusters, none of which is or becomes empty.
 * `labels` has room for the ghosts'. */
#ifndef SPECTRAL_REFINE_H
#define SPECTRAL_REFINE_H

#include "spectral/ncut.h"

struct partition {
    int64_t k;
    int32_t *labels;
    struct tally *tallies;
};

/* Moves regions of every size, on ever coarser graphs. It sets the tallies itself. */
clustr_status clu_refine(clustr_context *context, const struct graph *graph, uint64_t seed,
                         struct partition partition);

/* Moves single vertices. The tallies must be right, and stay so. */
clustr_status clu_move_vertices(clustr_context *context, const struct graph *graph,
                                struct partition partition);

#endif
