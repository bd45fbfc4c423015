#include "spectral/ncut.h"

#include "graph/handle.h"

#include <clustr/spectral.h>

struct cutting {
    const struct graph *graph;
    const struct table_kernels *kernels;
    const int32_t *labels;
    double *leaving; /* the weight from each vertex to other clusters */
};

/* For a graph that is not complete. */
static double weight_leaving(struct edges edges, const int32_t *labels, int32_t own)
{
    if (!edges.weights) {
        int32_t count = 0;
        for (int64_t e = 0; e < edges.count; e++)
            count += labels[edges.ends[e]] != own;
        return count;
    }
    double sum = 0;
    for (int64_t e = first_foreign(edges, labels, own); e < edges.count; e++)
        sum += edges.weights[e] * (labels[edges.ends[e]] != own);
    return sum;
}

static double weight_leaving_in_table(const struct cutting *job, int64_t vertex)
{
    const int32_t own = job->labels[vertex];
    struct bins bins = {.count = 3, .bounds = {INT32_MIN, own, own + 1, INT32_MAX}};
    job->kernels->add_to_bins(table_row(job->graph, vertex), job->labels, 0, job->graph->n, &bins);
    return bins.sums[0] + bins.sums[2];
}

static void find_leaving(void *argument, struct span span)
{
    const struct cutting *job = argument;
    const struct graph graph = *job->graph;
    for (int64_t row = span.begin; row < span.end; row++)
        job->leaving[row] =
            graph.complete ? weight_leaving_in_table(job, row)
                           : weight_leaving(edges_of(&graph, row), job->labels, job->labels[row]);
}

static clustr_status tally_own(clustr_context *context, const struct graph *graph,
                               const int32_t *labels, int64_t k, struct tally *tallies)
{
    struct cutting job = {graph, table_kernels(context->max_isa), labels, NULL};
    ALLOCATE(context, job.leaving, graph->n);
    TRY(clu_parallel(context, graph->n, row_grain(graph, 1), find_leaving, &job));
    TRY(clu_zero(context, tallies, k * (int64_t)sizeof *tallies));
    for (int64_t i = 0; i < graph->n; i++) {
        TRY(heartbeat_at(context, i));
        if (labels[i] >= 0) {
            tallies[labels[i]].cut += job.leaving[i];
            tallies[labels[i]].volume += graph->volumes[i];
        }
    }
    clu_free(context, job.leaving);
    return CLUSTR_OK;
}

clustr_status clu_tally(clustr_context *context, const struct graph *graph,
                        struct partition partition)
{
    TRY(clu_graph_share(context, graph, partition.labels, sizeof *partition.labels));
    TRY(tally_own(context, graph, partition.labels, partition.k, partition.tallies));
    return clu_all_reduce_doubles(context, (double *)partition.tallies, 2 * partition.k,
                                  CLUSTR_REDUCE_SUM);
}

static void copy(const struct graph *graph, struct partition from, struct partition to)
{
    memcpy(to.labels, from.labels, (size_t)graph->n * sizeof *to.labels);
    memcpy(to.tallies, from.tallies, (size_t)from.k * sizeof *to.tallies);
}

clustr_status clu_copy_partition(clustr_context *context, const struct graph *graph,
                                 struct partition partition, struct partition *copied)
{
    copied->k = partition.k;
    ALLOCATE(context, copied->labels, graph->n + graph->ghosts);
    ALLOCATE(context, copied->tallies, partition.k);
    copy(graph, partition, *copied);
    return CLUSTR_OK;
}

bool clu_adopt_if_lower(const struct graph *graph, struct partition trial, struct partition best)
{
    bool lower = ncut_of(trial) < ncut_of(best);
    for (int64_t i = 0; i < trial.k; i++)
        lower &= trial.tallies[i].volume > 0;
    if (lower)
        copy(graph, trial, best);
    return lower;
}

/* The caller's labels are any integers, so each rank tallies those that it sees. */
static clustr_status tally_any_labels(clustr_context *context, const struct graph *graph,
                                      const int64_t *labels, struct id_map *seen,
                                      struct tally **tallies)
{
    const int64_t count = graph->n + graph->ghosts;
    int64_t *wide;
    int32_t *indices;
    ALLOCATE(context, wide, count);
    ALLOCATE(context, indices, count);
    TRY(clu_copy(context, wide, labels, graph->n * (int64_t)sizeof *wide));
    TRY(clu_graph_share(context, graph, wide, sizeof *wide));
    TRY(clu_id_map_create(context, plain_ids(wide, count), seen));
    for (int64_t i = 0; i < count; i++) {
        TRY(heartbeat_at(context, i));
        indices[i] = wide[i] < 0 ? -1 : index_of(seen, wide[i]);
    }
    ALLOCATE(context, *tallies, seen->count);
    return tally_own(context, graph, indices, seen->count, *tallies);
}

static clustr_status find_ncut(clustr_context *context, const clustr_graph *graph,
                               const int64_t *labels, double *ncut)
{
    TRY(clu_check_graph(context, graph));
    if (!labels && graph->graph.n > 0)
        return INVALID(context, "labels is NULL");
    struct id_map map;
    struct tally *tallies;
    TRY(tally_any_labels(context, &graph->graph, labels, &map, &tallies));
    struct parcels all_labels;
    struct parcels all_tallies;
    TRY(clu_all_gather(context, map.ids, map.count, sizeof *map.ids, &all_labels));
    TRY(clu_all_gather(context, tallies, map.count, sizeof *tallies, &all_tallies));
    const struct id_list list = plain_ids(all_labels.items, all_labels.starts[clu_ranks(context)]);
    TRY(clu_id_map_create(context, list, &map));
    ALLOCATE_ZEROS(context, tallies, map.count);
    const struct tally *parts = all_tallies.items;
    for (int64_t i = 0; i < list.count; i++) {
        TRY(heartbeat_at(context, i));
        struct tally *tally = &tallies[index_of(&map, list.words[i])];
        tally->cut += parts[i].cut;
        tally->volume += parts[i].volume;
    }
    if (ncut)
        *ncut = ncut_of((struct partition){map.count, NULL, tallies});
    return CLUSTR_OK;
}

clustr_status clustr_ncut(clustr_context *context, const clustr_graph *graph, const int64_t *labels,
                          double *ncut)
{
    TRY(clu_begin(context, ON_ALL_RANKS));
    return clu_end(context, find_ncut(context, graph, labels, ncut));
}
