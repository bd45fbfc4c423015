#include "graph/rearrange.h"

enum {
    /* The rows are read in no order, so each is asked for this many rows early. */
    LOOK_AHEAD = 8
};

struct copying {
    const struct graph *from;
    const int32_t *rows; /* of `from`, for each of `to` */
    const int32_t *map;  /* of the columns */
    struct graph *to;
};

static void measure_rows(void *argument, struct span span)
{
    const struct copying *job = argument;
    for (int64_t i = span.begin; i < span.end; i++) {
        job->to->offsets[i + 1] = row_length(job->from, job->rows[i]);
        job->to->volumes[i] = job->from->volumes[job->rows[i]];
    }
}

static void copy_rows(void *argument, struct span span)
{
    const struct copying *job = argument;
    const struct graph from = *job->from;
    const struct graph to = *job->to;
    for (int64_t i = span.begin; i < span.end; i++) {
        __builtin_prefetch(from.offsets + job->rows[MIN(i + 2 * LOOK_AHEAD, to.n - 1)]);
        const int64_t soon = from.offsets[job->rows[MIN(i + LOOK_AHEAD, to.n - 1)]];
        __builtin_prefetch(from.columns + soon);
        if (from.weights)
            __builtin_prefetch(from.weights + soon);
        const int64_t shift = from.offsets[job->rows[i]] - to.offsets[i];
        for (int64_t entry = to.offsets[i]; entry < to.offsets[i + 1]; entry++) {
            to.columns[entry] = job->map[from.columns[entry + shift]];
            if (from.weights)
                to.weights[entry] = from.weights[entry + shift];
        }
    }
}

static clustr_status copy(clustr_context *context, struct copying job)
{
    TRY(clu_parallel(context, job.to->n, grain_for(4), measure_rows, &job));
    TRY(clu_graph_reserve(context, job.from->weights != NULL, job.to));
    return clu_parallel(context, job.to->n, row_grain(job.to, 1), copy_rows, &job);
}

clustr_status clu_subgraph(clustr_context *context, const struct graph *graph,
                           const int32_t *vertices, int64_t count, struct graph *part)
{
    int32_t *map;
    ALLOCATE(context, map, graph->n + graph->ghosts);
    memset(map, -1, (size_t)graph->n * sizeof *map);
    for (int32_t i = 0; i < count; i++)
        map[vertices[i]] = i;
    TRY(clu_graph_derive(context, graph, map, count, part));
    TRY(copy(context, (struct copying){graph, vertices, map, part}));
    clu_free(context, map);
    return CLUSTR_OK;
}

/* The numbers that the own vertices and ghosts of `graph` have in `moved`. */
static clustr_status find_new_numbers(clustr_context *context, const struct graph *graph,
                                      const struct route *route, const struct graph *moved,
                                      int32_t *map)
{
    int32_t *numbers;
    ALLOCATE(context, numbers, moved->n);
    for (int64_t i = 0; i < moved->n; i++)
        numbers[i] = (int32_t)(moved->first + i);
    TRY(clu_route_return(context, route, numbers, sizeof *numbers, map));
    return clu_graph_share(context, graph, map, sizeof *map);
}

/* The rows in the order in which they are sent, with their columns renumbered. */
static clustr_status pack_rows(clustr_context *context, const struct graph *graph,
                               const struct route *route, const struct graph *moved,
                               struct graph *packed)
{
    int32_t *map;
    ALLOCATE(context, map, graph->n + graph->ghosts);
    TRY(find_new_numbers(context, graph, route, moved, map));
    TRY(clu_graph_create(context, graph->n, packed));
    return copy(context, (struct copying){graph, route->rows, map, packed});
}

static clustr_status send_entries(clustr_context *context, const struct graph *graph,
                                  const struct route *route, struct graph *moved)
{
    const uint64_t mark = clu_mark(context);
    struct graph packed;
    TRY(pack_rows(context, graph, route, moved, &packed));
    int64_t *out;
    int64_t *in;
    ALLOCATE(context, out, clu_ranks(context) + 1);
    ALLOCATE(context, in, clu_ranks(context) + 1);
    for (int64_t rank = 0; rank <= clu_ranks(context); rank++) {
        out[rank] = packed.offsets[route->sent[rank]];
        in[rank] = moved->offsets[route->received[rank]];
    }
    TRY(clu_exchange(context, (struct parcels){packed.columns, out}, sizeof *moved->columns,
                     (struct parcels){moved->columns, in}));
    if (moved->weights)
        TRY(clu_exchange(context, (struct parcels){packed.weights, out}, sizeof *moved->weights,
                         (struct parcels){moved->weights, in}));
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_move_graph(clustr_context *context, const struct graph *graph,
                             const int32_t *destinations, struct graph *moved, struct route *route)
{
    TRY(clu_route_assign(context, destinations, graph->n, route));
    TRY(clu_graph_create(context, route->received[clu_ranks(context)], moved));
    int64_t *lengths;
    ALLOCATE(context, lengths, graph->n);
    for (int64_t i = 0; i < graph->n; i++)
        lengths[i] = row_length(graph, i);
    TRY(clu_route_send(context, route, lengths, sizeof *lengths, moved->offsets + 1));
    clu_free(context, lengths);
    TRY(clu_route_send(context, route, graph->volumes, sizeof *graph->volumes, moved->volumes));
    TRY(clu_graph_reserve(context, graph->weights != NULL, moved));
    TRY(send_entries(context, graph, route, moved));
    return clu_graph_link(context, moved);
}

clustr_status clu_gather_graph(clustr_context *context, const struct graph *graph,
                               struct graph *gathered, struct route *route)
{
    TRY(clu_move_graph(context, graph, NULL, gathered, route));
    gathered->shared = false;
    gathered->first = 0;
    gathered->total = gathered->starts[1] = gathered->n;
    gathered->total_entries = gathered->offsets[gathered->n];
    return CLUSTR_OK;
}
