/* The normalized cut of a labelling. */
#ifndef SPECTRAL_NCUT_H
#define SPECTRAL_NCUT_H

#include "graph/graph.h"

struct tally {
    double cut, volume;
};

struct partition {
    int64_t k;
    int32_t *labels; /* below k, or negative for none; there is room for the ghosts' */
    struct tally *tallies;
};

/* The first edge that leads out of a cluster, or their count. */
static inline int64_t first_foreign(struct edges edges, const int32_t *labels, int32_t cluster)
{
    int64_t e = 0;
    while (e < edges.count && labels[edges.ends[e]] == cluster)
        e++;
    return e;
}

/* Sets the tallies, over all ranks, and brings the ghosts' labels up to date. */
clustr_status clu_tally(clustr_context *context, const struct graph *graph,
                        struct partition partition);

static inline double ncut_of(struct partition partition)
{
    double sum = 0;
    for (const struct tally *it = partition.tallies; it < partition.tallies + partition.k; it++)
        sum += it->volume > 0 ? it->cut / it->volume : 0;
    return sum;
}

/* Into new scratch. */
clustr_status clu_copy_partition(clustr_context *context, const struct graph *graph,
                                 struct partition partition, struct partition *copied);

/* Copies `trial` over `best` if it has the lower cut and no cluster is empty, and says whether. */
bool clu_adopt_if_lower(const struct graph *graph, struct partition trial, struct partition best);

#endif
