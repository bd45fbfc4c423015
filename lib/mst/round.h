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

/* Sends the first `count` of `seekers` on quests: a few of them as scouts, or else all the rest. */
clustr_status clu_send_seekers(clustr_context *context, const struct round *round, int64_t count,
                               bool scouts);

static inline struct keyed head_edge(const struct round *round, int32_t point)
{
    const int32_t *ids = round->finder->ids;
    return edge_of(ids[point], ids[round->heads[point]], round->weights[point]);
}

static inline double bound_of(const struct round *round, int32_t point)
{
    const int64_t bits =
        atomic_load_explicit(&round->choices[round->components[point]].bound, memory_order_relaxed);
    double bound;
    memcpy(&bound, &bits, sizeof bound);
    return bound;
}

/* Weights are not negative, so their bits order as they do. */
static inline int64_t weight_bits(double weight)
{
    int64_t bits;
    memcpy(&bits, &weight, sizeof bits);
    return bits;
}

static inline void lower_bound(const struct round *round, int32_t point)
{
    _Atomic int64_t *bound = &round->choices[round->components[point]].bound;
    const int64_t before = atomic_load_explicit(bound, memory_order_relaxed);
    const int64_t weight = weight_bits(round->weights[point]);
    atomic_store_explicit(bound, MIN(before, weight), memory_order_relaxed);
}

static inline bool may_win(const struct round *round, int32_t point)
{
    return round->weights[point] <= bound_of(round, point);
}

/* The point's head and weight must then stay as they are for the rest of the round. */
static inline void offer(const struct round *round, int32_t point)
{
    struct choice *choice = &round->choices[round->components[point]];
    int32_t rival = atomic_load_explicit(&choice->point, memory_order_acquire);
    while (rival < 0 || edge_precedes(head_edge(round, point), head_edge(round, rival)))
        if (atomic_compare_exchange_weak(&choice->point, &rival, point))
            return;
}

#endif
