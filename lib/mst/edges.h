/* Edges between items numbered in 32 bits. An edge is a `struct keyed`, so sorting edges puts them
 * in the order that defines the tree: by weight, then smaller end, then larger end. */
#ifndef MST_EDGES_H
#define MST_EDGES_H

#include "base/sort.h"
#include "exec/context.h"

#include <clustr/mst.h>

static inline struct keyed edge_of(int32_t a, int32_t b, double weight)
{
    /* Adding zero makes -0 into 0. */
    return (struct keyed){double_to_ordered(weight + 0.0), (int64_t)MIN(a, b) << 32 | MAX(a, b)};
}

static inline int32_t edge_u(struct keyed edge)
{
    return (int32_t)(edge.value >> 32);
}

static inline int32_t edge_v(struct keyed edge)
{
    return (int32_t)(edge.value & INT32_MAX);
}

static inline double edge_weight(struct keyed edge)
{
    return ordered_to_double(edge.key);
}

static inline bool edge_precedes(struct keyed a, struct keyed b)
{
    return a.key < b.key || (a.key == b.key && a.value < b.value);
}

/* A spanning tree or forest in scratch, and what it took to find. */
struct forest {
    struct keyed *edges;
    int64_t count;
    int64_t method, splits, distances;
};

/* Kruskal's algorithm in place: leaves the sorted minimum spanning forest of edges on n items. */
clustr_status clu_kruskal(clustr_context *context, struct forest *forest, int64_t n);

/* Gives the caller a sorted forest and its report; either may be NULL. Item i is reported as
 * ids[i], which must rise, or as i if `ids` is NULL. */
clustr_status clu_export_forest(clustr_context *context, const struct forest *forest,
                                const int64_t *ids, clustr_edge *tree, clustr_mst_report *report);

#endif
