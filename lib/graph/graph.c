#include "graph/graph.h"

clustr_status clu_graph_create(clustr_context *context, int64_t n, struct graph *graph)
{
    *graph = (struct graph){.n = n, .shared = clu_ranks(context) > 1};
    TRY(clu_number(context, n, &graph->starts));
    graph->first = graph->starts[clu_rank(context)];
    graph->total = graph->starts[clu_ranks(context)];
    if (graph->total > MAX_ROWS)
        return TOO_LARGE(context, "there are %" PRId64 " vertices; the limit is %" PRId64,
                         graph->total, MAX_ROWS);
    ALLOCATE_ZEROS(context, graph->offsets, n + 1);
    ALLOCATE(context, graph->volumes, n);
    return CLUSTR_OK;
}

clustr_status clu_graph_reserve(clustr_context *context, bool weighted, struct graph *graph)
{
    for (int64_t i = 0; i < graph->n; i++)
        graph->offsets[i + 1] += graph->offsets[i];
    graph->total_entries = graph->offsets[graph->n];
    graph->weights = NULL;
    ALLOCATE(context, graph->columns, graph->total_entries);
    if (weighted)
        ALLOCATE(context, graph->weights, graph->total_entries);
    return clu_all_reduce(context, &graph->total_entries, 1, CLUSTR_REDUCE_SUM);
}

/* Replaces numbers of vertices by own vertices and ghosts, and plans the halo. -1 stays. */
static clustr_status localise(clustr_context *context, int32_t *numbers, int64_t count,
                              struct graph *graph)
{
    const int64_t first = graph->first;
    const uint64_t n = (uint64_t)graph->n;
    int64_t *foreign;
    int64_t foreign_count = 0;
    ALLOCATE(context, foreign, count + 1);
    for (int64_t i = 0; i < count; i++) {
        foreign[foreign_count] = numbers[i];
        foreign_count += ((uint64_t)(numbers[i] - first) >= n) & (numbers[i] >= 0);
    }
    struct id_map ghosts;
    TRY(clu_id_map_create(context, plain_ids(foreign, foreign_count), &ghosts));
    for (int64_t i = 0; i < foreign_count; i++)
        foreign[i] = graph->n + index_of(&ghosts, foreign[i]);
    /* Without branches: in a graph without locality, each would be a toss of a coin. */
    for (int64_t i = 0, next = 0; i < count; i++) {
        const int64_t own = numbers[i] < 0 ? -1 : numbers[i] - first;
        const int64_t is_ghost = ((uint64_t)own >= n) & (numbers[i] >= 0);
        numbers[i] = (int32_t)(own + is_ghost * (foreign[next] - own));
        next += is_ghost;
    }
    clu_free(context, foreign);
    clu_id_map_close(context, &ghosts);
    graph->ghosts = ghosts.count;
    TRY(clu_route_request(context, graph->starts, ghosts.ids, ghosts.count, &graph->halo));
    clu_free(context, ghosts.ids);
    return CLUSTR_OK;
}

clustr_status clu_graph_link(clustr_context *context, struct graph *graph)
{
    if (!graph->shared)
        return CLUSTR_OK;
    return localise(context, graph->columns, graph->offsets[graph->n], graph);
}

clustr_status clu_graph_derive(clustr_context *context, const struct graph *source, int32_t *map,
                               int64_t n, struct graph *graph)
{
    TRY(clu_graph_create(context, n, graph));
    if (!graph->shared)
        return CLUSTR_OK;
    TRY(clu_graph_share(context, source, map, sizeof *map));
    int32_t *ghosts = map + source->n;
    for (int64_t rank = 0; rank < clu_ranks(context); rank++)
        for (int64_t i = source->halo.received[rank]; i < source->halo.received[rank + 1]; i++)
            if (ghosts[i] >= 0)
                ghosts[i] += (int32_t)graph->starts[rank];
    return localise(context, ghosts, source->ghosts, graph);
}

clustr_status clu_graph_share(clustr_context *context, const struct graph *graph, void *values,
                              size_t size)
{
    if (!graph->shared)
        return CLUSTR_OK;
    return clu_route_send(context, &graph->halo, values, size, (char *)values + graph->n * size);
}
