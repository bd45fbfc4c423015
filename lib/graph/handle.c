#include "graph/handle.h"

#include "base/sized.h"

#include <float.h>
#include <math.h>

struct weighing {
    const struct graph *graph;
    double (*extremes)[2]; /* of each span: the largest weight, and minus the least */
    double factor;
};

static void find_extremes(void *argument, struct span span)
{
    const struct weighing *job = argument;
    double largest = 0;
    double least = INFINITY;
    for (int64_t entry = span.begin; entry < span.end; entry++) {
        largest = MAX(largest, job->graph->weights[entry]);
        least = MIN(least, job->graph->weights[entry]);
    }
    job->extremes[span.index][0] = largest;
    job->extremes[span.index][1] = -least;
}

/* Also drops weights that are all equal to the scale. */
static clustr_status choose_scale(clustr_context *context, struct graph *graph, double *scale)
{
    *scale = 1;
    if (!graph->weights)
        return CLUSTR_OK;
    const int64_t grain = grain_for(1);
    const int64_t spans = divide_up(graph->offsets[graph->n], grain);
    struct weighing job = {.graph = graph};
    ALLOCATE(context, job.extremes, spans);
    TRY(clu_parallel(context, graph->offsets[graph->n], grain, find_extremes, &job));
    double extremes[2] = {DBL_MIN, -INFINITY};
    for (int64_t span = 0; span < spans; span++)
        for (int i = 0; i < 2; i++)
            extremes[i] = MAX(extremes[i], job.extremes[span][i]);
    TRY(clu_all_reduce_doubles(context, extremes, 2, CLUSTR_REDUCE_MAX));
    if (extremes[0] > DBL_MAX)
        return INVALID(context, "repeated entries of the matrix add up to infinity");
    *scale = ldexp(1, ilogb(extremes[0]) & ~1);
    if (extremes[0] == *scale && -extremes[1] == *scale && !graph->complete) {
        clu_free(context, graph->weights);
        graph->weights = NULL;
    }
    return CLUSTR_OK;
}

static void scale_and_add_rows(void *argument, struct span span)
{
    const struct weighing *job = argument;
    const struct graph *graph = job->graph;
    double *weights = graph->weights;
    for (int64_t row = span.begin; row < span.end; row++) {
        double sum = weights ? 0 : (double)row_length(graph, row);
        for (int64_t entry = graph->offsets[row]; weights && entry < graph->offsets[row + 1];
             entry++) {
            const double least = weights[entry] > 0 ? DBL_MIN : 0; /* an edge stays one */
            weights[entry] = MAX(weights[entry] * job->factor, least);
            sum += weights[entry];
        }
        graph->volumes[row] = sum;
    }
}

static clustr_status weigh(clustr_context *context, clustr_graph *made)
{
    TRY(choose_scale(context, &made->graph, &made->scale));
    struct weighing job = {.graph = &made->graph, .factor = 1 / made->scale};
    return clu_parallel(context, made->graph.n, row_grain(&made->graph, 1), scale_and_add_rows,
                        &job);
}

static clustr_status name_vertices(clustr_context *context, clustr_graph *made)
{
    const struct graph *graph = &made->graph;
    const int64_t *given = made->ids;
    ALLOCATE(context, made->ids, graph->n + graph->ghosts);
    for (int64_t i = 0; i < graph->n; i++)
        made->ids[i] = given ? given[i] : graph->first + i;
    return clu_graph_share(context, graph, made->ids, sizeof *made->ids);
}

clustr_status clu_build_graph(clustr_context *context, graph_builder build, const void *input,
                              const clustr_graph_options *options, clustr_graph *made)
{
    *made = (clustr_graph){.rank = clu_rank(context), .ranks = clu_ranks(context)};
    TRY(clu_import(&context->error, "options", options, &made->options, sizeof made->options));
    TRY(clu_progress(context, "building the graph", 0, 0));
    TRY(build(context, input, made));
    if (made->scale == 0)
        TRY(weigh(context, made));
    return name_vertices(context, made);
}

static clustr_status build_to_keep(clustr_context *context, graph_builder build, const void *input,
                                   const clustr_graph_options *options, clustr_graph **graph)
{
    if (!graph)
        return INVALID(context, "graph is NULL");
    clustr_graph *made;
    ALLOCATE(context, made, 1);
    TRY(clu_build_graph(context, build, input, options, made));
    const struct graph *rows = &made->graph;
    const void *blocks[] = {
        made,          made->ids,    rows->offsets,   rows->columns,   rows->weights,
        rows->volumes, rows->starts, rows->halo.rows, rows->halo.sent, rows->halo.received};
    made->arena.allocator = context->scratch.allocator;
    for (int64_t i = 0; i < COUNT_OF(blocks); i++)
        if (blocks[i] && blocks[i] != made->borrowed)
            clu_arena_move(&context->scratch, &made->arena, blocks[i]);
    *graph = made;
    return CLUSTR_OK;
}

clustr_status clu_publish_graph(clustr_context *context, graph_builder build, const void *input,
                                const clustr_graph_options *options, clustr_graph **graph)
{
    if (graph)
        *graph = NULL;
    TRY(clu_begin(context, ON_ALL_RANKS));
    const clustr_status status =
        clu_end(context, build_to_keep(context, build, input, options, graph));
    if (status != CLUSTR_OK && graph) { /* another rank may have failed last */
        clustr_graph_destroy(*graph);
        *graph = NULL;
    }
    return status;
}

clustr_status clu_check_graph(clustr_context *context, const clustr_graph *graph)
{
    if (!graph)
        return INVALID(context, "graph is NULL");
    if (graph->rank != clu_rank(context) || graph->ranks != clu_ranks(context))
        return INVALID(context,
                       "graph was made on rank %" PRId64 " of %" PRId64
                       ", but the context is rank %" PRId64 " of %" PRId64,
                       graph->rank, graph->ranks, clu_rank(context), clu_ranks(context));
    TRY(clu_require_same(context, "the graph's size", graph->graph.total));
    return clu_require_same(context, "the graph's count of entries", graph->graph.total_entries);
}

int64_t clustr_graph_size(const clustr_graph *graph)
{
    return graph ? graph->graph.n : 0;
}

const int64_t *clustr_graph_ids(const clustr_graph *graph)
{
    return graph ? graph->ids : NULL;
}

int64_t clustr_graph_edges(const clustr_graph *graph, clustr_edge *edges)
{
    int64_t count = 0;
    for (int64_t row = 0; row < clustr_graph_size(graph); row++) {
        const struct edges own = edges_of(&graph->graph, row);
        for (int64_t i = 0; i < own.count; i++) {
            const clustr_edge edge = {graph->ids[row], graph->ids[own.ends[i]],
                                      weight_of(own, i) * graph->scale};
            const bool listed = edge.u <= edge.v && weight_of(own, i) > 0;
            if (edges && listed)
                edges[count] = edge;
            count += listed;
        }
    }
    return count;
}

void clustr_graph_destroy(clustr_graph *graph)
{
    if (!graph)
        return;
    struct arena arena = graph->arena; /* the graph lies in it */
    clu_arena_release(&arena, 0);
}
