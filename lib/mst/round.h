/* One round of Boruvka's algorithm: each component finds its lightest edge to another. */
#ifndef MST_ROUND_H
#define MST_ROUND_H

#include "mst/heads.h"

#include <stdatomic.h>

/* Larger blocks have less border, and smaller ones fit a faster cache. */
enum {
    BLOCK_POINTS = 4096
};

/* The best edge that a component has so far: from `point` to its head. */
struct choice {
    _Atomic int32_t point; /* negative while there is none */
    /* The weight of some edge that leaves it, as an ordered integer. A race can leave it higher
     * than it need be, which only costs time. */
    _Atomic int64_t bound;
};

struct round {
    struct finder *finder;
    int32_t *components; /* of each point, numbered from 0 */
    int64_t count;       /* of components */
    struct choice *choices;
    struct heads heads;
    /* This rank's points, in blocks: those with some list left, and those that must seek. */
    int32_t *listed, *listed_counts;
    int32_t *seekers, *seeker_counts;
};

/* Sets the components, heads and lists after the rounds that blocks can run alone, and appends the
 * edges of those. The arrays but `choices` must be there. */
clustr_status clu_join_in_blocks(clustr_context *context, struct round *round,
                                 struct forest *forest);

/* Leaves each component's lightest edge as its choice, on every rank. */
clustr_status clu_choose_edges(clustr_context *context, struct round *round);

/* Sends the first `count` of `seekers` on quests: a few of them as scouts, or else all the rest. */
clustr_status clu_send_seekers(clustr_context *context, const struct round *round, int64_t count,
                               bool scouts);

static inline int64_t own_points(const struct round *round)
{
    return round->finder->lists.end - round->finder->lists.begin;
}

static inline double bound_of(const struct round *round, int32_t point)
{
    const struct choice *choice = &round->choices[round->components[point]];
    return ordered_to_double(atomic_load_explicit(&choice->bound, memory_order_relaxed));
}

static inline void lower_bound(const struct round *round, int32_t point)
{
    _Atomic int64_t *bound = &round->choices[round->components[point]].bound;
    const int64_t before = atomic_load_explicit(bound, memory_order_relaxed);
    const int64_t weight = double_to_ordered(round->heads.weights[point]);
    atomic_store_explicit(bound, MIN(before, weight), memory_order_relaxed);
}

static inline bool may_win(const struct round *round, int32_t point)
{
    return round->heads.weights[point] <= bound_of(round, point);
}

/* The point's head and weight must then stay as they are for the rest of the round. */
static inline void offer(const struct round *round, int32_t point)
{
    struct choice *choice = &round->choices[round->components[point]];
    int32_t rival = atomic_load_explicit(&choice->point, memory_order_acquire);
    while (rival < 0 ||
           edge_precedes(head_edge(&round->heads, point), head_edge(&round->heads, rival)))
        if (atomic_compare_exchange_weak(&choice->point, &rival, point))
            return;
}

#endif
