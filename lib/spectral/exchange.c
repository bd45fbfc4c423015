/* Gives up the worst cluster for a better one: a single vertex, which on a coarse level is a whole
 * region. No sequence of small moves leads there, and the embedding need not show it: a light
 * region with a low cut may belong to an eigenvalue beyond the first k. */
#include "spectral/refine.h"

#include <math.h>

enum {
    /* On one graph. Each costs a pass over it. */
    MAX_EXCHANGES = 4
};

struct offer {
    double cost; /* how much the cut rises if the vertex leaves its cluster for one of its own */
    int64_t vertex;
};

struct bidding {
    const struct graph *graph;
    struct partition partition;
    double bar;           /* an offer must cost less */
    struct offer *offers; /* the best of each span */
};

static double ratio(struct tally tally)
{
    return tally.cut / tally.volume;
}

static double cost_of_leaving(const struct bidding *job, int64_t vertex)
{
    const struct graph *graph = job->graph;
    const int32_t *labels = job->partition.labels;
    const struct tally old = job->partition.tallies[labels[vertex]];
    struct tally own = {0, graph->volumes[vertex]};
    struct tally rest = {old.cut, old.volume - own.volume};
    if (rest.volume <= LEAST_REMAINDER * old.volume)
        return INFINITY;
    const struct edges edges = edges_of(graph, vertex);
    for (int64_t e = 0; e < edges.count; e++) {
        const int32_t other = edges.ends[e];
        const double weight = other == vertex ? 0 : weight_of(edges, e);
        own.cut += weight;
        if (own.cut >= job->bar * own.volume) /* as it soon is for nearly all */
            return INFINITY;
        rest.cut += labels[other] == labels[vertex] ? weight : -weight;
    }
    return ratio(own) + fmax(ratio(rest), 0) - ratio(old);
}

static void find_offers(void *argument, struct span span)
{
    const struct bidding *job = argument;
    struct offer best = {job->bar, -1};
    for (int64_t vertex = span.begin; vertex < span.end; vertex++) {
        const double cost = cost_of_leaving(job, vertex);
        if (cost < best.cost)
            best = (struct offer){cost, vertex};
    }
    job->offers[span.index] = best;
}

/* The vertex of the best offer, or -1. */
static clustr_status take_offer(clustr_context *context, struct bidding job, int64_t *vertex)
{
    const int64_t grain = grain_for(4);
    const int64_t spans = divide_up(job.graph->n, grain);
    ALLOCATE(context, job.offers, spans);
    TRY(clu_parallel(context, job.graph->n, grain, find_offers, &job));
    struct offer best = {job.bar, -1};
    for (int64_t span = 0; span < spans; span++)
        if (job.offers[span].cost < best.cost)
            best = job.offers[span];
    *vertex = best.vertex;
    return CLUSTR_OK;
}

/* Merges a cluster into the one that it is tied to most. */
static clustr_status dissolve(clustr_context *context, const struct graph *graph,
                              struct partition partition, int32_t cluster)
{
    int32_t *labels = partition.labels;
    double *ties;
    ALLOCATE_ZEROS(context, ties, partition.k);
    for (int64_t row = 0; row < graph->n; row++) {
        const struct edges edges = edges_of(graph, row);
        for (int64_t e = 0; labels[row] == cluster && e < edges.count; e++)
            ties[labels[edges.ends[e]]] += weight_of(edges, e);
        TRY(heartbeat_at_row(context, graph, row));
    }
    int32_t host = cluster == 0;
    for (int32_t other = 0; other < partition.k; other++)
        if (other != cluster && ties[other] > ties[host])
            host = other;
    for (int64_t i = 0; i < graph->n; i++)
        labels[i] = labels[i] == cluster ? host : labels[i];
    return CLUSTR_OK;
}

static clustr_status try_exchange(clustr_context *context, const struct graph *graph,
                                  struct partition partition, bool *made)
{
    int32_t worst = 0;
    for (int32_t cluster = 1; cluster < partition.k; cluster++)
        if (ratio(partition.tallies[cluster]) > ratio(partition.tallies[worst]))
            worst = cluster;
    int64_t vertex;
    TRY(take_offer(context,
                   (struct bidding){graph, partition, ratio(partition.tallies[worst]), NULL},
                   &vertex));
    *made = false;
    if (vertex < 0)
        return CLUSTR_OK;
    struct partition trial;
    TRY(clu_copy_partition(context, graph, partition, &trial));
    TRY(dissolve(context, graph, trial, worst));
    trial.labels[vertex] = worst;
    TRY(clu_tally(context, graph, trial));
    *made = clu_adopt_if_lower(graph, trial, partition);
    return CLUSTR_OK;
}

clustr_status clu_exchange_clusters(clustr_context *context, const struct graph *graph,
                                    struct partition partition)
{
    const uint64_t mark = clu_mark(context);
    bool made = !graph->shared && graph->n > 0;
    for (int i = 0; made && i < MAX_EXCHANGES; i++) {
        TRY(try_exchange(context, graph, partition, &made));
        clu_release(context, mark);
    }
    return CLUSTR_OK;
}
