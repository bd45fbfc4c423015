/* The normalized cut of a labelling. */
#ifndef SPECTRAL_NCUT_H
#define SPECTRAL_NCUT_H

#include "graph/graph.h"

struct tally {
    double cut, volume;
};

/* Tallies k clusters over all ranks. `labels` are below k, or negative for none; it has room for
 * the ghosts', which this brings up to date. */
clustr_status clu_tally(clustr_context *context, const struct graph *graph, int32_t *labels,
                        int64_t k, struct tally *tallies);

static inline double ncut_of(const struct tally *tallies, int64_t k)
{
    double sum = 0;
    for (int64_t i = 0; i < k; i++)
        sum += tallies[i].volume > 0 ? tallies[i].cut / tallies[i].volume : 0;
    return sum;
}

#endif
