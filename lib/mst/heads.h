/* Each point's nearest outsider, as far as its list shows. */
#ifndef MST_HEADS_H
#define MST_HEADS_H

#include "mst/edges.h"
#include "points/finder.h"

/* While a point's head is an outsider, it is the nearest one, at that weight. Otherwise no outsider
 * is nearer than that weight. A point whose list has run out is its own head. */
struct heads {
    const struct finder *finder;
    int32_t *points;
    double *weights;
};

/* The components of `count` points from `first` on. If those are not all, one more label follows,
 * which stands for the rest. */
struct window {
    const int32_t *labels;
    int32_t first, count;
};

static inline int32_t label_in(struct window window, int32_t point)
{
    return window.labels[MIN((uint32_t)(point - window.first), (uint32_t)window.count)];
}

static inline struct keyed head_edge(const struct heads *heads, int32_t point)
{
    const int32_t *ids = heads->finder->ids;
    return edge_of(ids[point], ids[heads->points[point]], heads->weights[point]);
}

/* Moves on the heads of those listed points that have become insiders. `spare` has room for all. */
void clu_refresh_heads(struct heads heads, struct window window, const int32_t *listed,
                       int32_t count, int32_t *spare);

/* Removes the points whose lists have run out, and returns how many are left. */
int32_t clu_drop_exhausted(struct heads heads, int32_t *listed, int32_t count);

#endif
