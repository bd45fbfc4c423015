/* One round of Boruvka's algorithm: each component finds its lightest edge to another. */
#ifndef MST_ROUND_H
#define MST_ROUND_H

#include "mst/edges.h"
#include "points/finder.h"

#include <stdatomic.h>

/* The best edge that a component has so far, which is the head of `point`'s list. */
struct choice {
    _Atomic int32_t point; /* negative while this rank has none */
    /* The weight of some edge that leaves it. A race can leave it too high, which only costs time.
     */
    _Atomic double bound;
};

struct round {
    struct finder *finder;
    int32_t *components; /* of each point, numbered from 0 */
    int64_t count;       /* of components */
    struct choice *choices;
    /* For each point of this rank, a weight that none of its edges to outsiders is below: that of
     * the edge to the head of its list, if it has one. */
    double *weights;
    int32_t *seekers; /* room for this rank's points */
};

/* Afterwards, the best of the ranks' choices for each component is its lightest edge. */
clustr_status clu_choose_edges(clustr_context *context, struct round *round);

static inline int32_t head_of(const struct round *round, int32_t point)
{
    return list_of(&round->finder->lists, point)[0];
}

static inline double *weight_of(const struct round *round, int32_t point)
{
    return &round->weights[point - round->finder->lists.begin];
}

#endif
