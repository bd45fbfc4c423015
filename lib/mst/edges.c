#include "mst/edges.h"

#include "base/sized.h"
#include "base/union_find.h"
#include "exec/parallel.h"
#include "exec/sort.h"

enum {
    /* How many edges ahead their ends' sets are fetched. */
    LOOKAHEAD = 16
};

clustr_status clu_kruskal(clustr_context *context, struct forest *forest, int64_t n)
{
    struct keyed *edges = forest->edges;
    TRY(clu_parallel_sort(context, edges, forest->count));
    int32_t *sets;
    ALLOCATE(context, sets, n);
    sets_reset(sets, n);
    int64_t kept = 0;
    for (int64_t i = 0; i < forest->count && kept < n - 1; i++) {
        TRY(heartbeat_at(context, i));
        const struct keyed ahead = edges[MIN(i + LOOKAHEAD, forest->count - 1)];
        __builtin_prefetch(&sets[edge_u(ahead)]);
        __builtin_prefetch(&sets[edge_v(ahead)]);
        if (sets_unite(sets, edge_u(edges[i]), edge_v(edges[i])))
            edges[kept++] = edges[i];
    }
    forest->count = kept;
    clu_free(context, sets);
    return CLUSTR_OK;
}

clustr_status clu_export_forest(clustr_context *context, const struct forest *forest,
                                const int64_t *ids, clustr_edge *tree, clustr_mst_report *report)
{
    clustr_mst_report ours = {.edges = forest->count,
                              .method = forest->method,
                              .splits = forest->splits,
                              .distances = forest->distances};
    for (int64_t i = 0; (tree || report) && i < forest->count; i++) {
        TRY(heartbeat_at(context, i));
        const int32_t u = edge_u(forest->edges[i]);
        const int32_t v = edge_v(forest->edges[i]);
        const double weight = edge_weight(forest->edges[i]);
        if (tree)
            tree[i] = (clustr_edge){ids ? ids[u] : u, ids ? ids[v] : v, weight};
        ours.weight += weight;
    }
    clu_export(report, &ours, sizeof ours);
    return CLUSTR_OK;
}
