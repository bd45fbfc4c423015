/* One round of Boruvka's algorithm: each component finds its lightest edge to another. */
#ifndef MST_ROUND_H
#define MST_ROUND_H

#include "mst/edges.h"
#include "points/finder.h"

#include <stdatomic.h>

/* The best edge that a component has so far: from `point` to its head. */
struct choice {
    _Atomic int32_t point; /* negative while there is none */
    /* The bits of the weight of some edge that leaves it. A race can leave it higher than it need
     * be, which only costs time. */
    _Atomic int64_t bound;
};

struct round {
    struct finder *finder;
    int32_t *components; /* of each point, numbered from 0 */
    int64_t count;       /* of components */
    struct choice *choices;
    /* While a point's head is an outsider, it is the nearest one, at that weight. Otherwise no
     * outsider is nearer than that weight. */
    int32_t *heads;
    double *weights;
    /* This rank's points, in spans: those with some list left, and those that must seek. */
    int32_t *listed, *listed_counts;
    int32_t *seekers, *seeker_counts;
};

/* Makes each point a component, in scratch. */
clustr_status clu_first_round(clustr_context *context, struct finder *finder, struct round *round);

/* Leaves each component's lightest edge as its choice, on every rank. */
clustr_status clu_choose_edges(clustr_context *context, struct round *round);

static inline struct keyed head_edge(const struct round *round, int32_t point)
{
    const int32_t *ids = round->finder->ids;
    return edge_of(ids[point], ids[round->heads[point]], round->weights[point]);
}

#endif
