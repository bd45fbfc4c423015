/* A graph from a list of edges with arbitrary ids, any part of which may be on any rank. */
#include "exec/sort.h"
#include "graph/assemble.h"
#include "graph/handle.h"

#include <math.h>

enum {
    /* How many ids each rank offers for choosing the ranks' ranges: more makes them more even. */
    SAMPLES = 64
};

struct edge_list {
    const clustr_edge *edges;
    int64_t count;
    struct id_map map; /* of the ids in this part of the list */
    int32_t *numbers;  /* of those, where other ranks have ids too */
};

struct checking {
    const clustr_edge *edges;
    struct verdict {
        int64_t bad; /* the first edge that is, or -1 */
        bool weighted;
    } * verdicts; /* of each span */
};

static void check_span(void *argument, struct span span)
{
    const struct checking *job = argument;
    struct verdict verdict = {-1, false};
    for (int64_t i = span.begin; i < span.end && verdict.bad < 0; i++) {
        const double weight = job->edges[i].weight;
        verdict.weighted |= weight != 1;
        if (!(weight >= 0 && weight <= MAX_AFFINITY))
            verdict.bad = i;
    }
    job->verdicts[span.index] = verdict;
}

static clustr_status check_weights(clustr_context *context, const struct edge_list *list,
                                   int64_t *weighted)
{
    const int64_t grain = grain_for(1);
    struct checking job = {list->edges, NULL};
    ALLOCATE(context, job.verdicts, divide_up(list->count, grain));
    TRY(clu_parallel(context, list->count, grain, check_span, &job));
    *weighted = false;
    for (int64_t span = 0; span < divide_up(list->count, grain); span++) {
        const struct verdict verdict = job.verdicts[span];
        if (verdict.bad >= 0) {
            const clustr_edge edge = list->edges[verdict.bad];
            return INVALID(context,
                           "the edge between %" PRId64 " and %" PRId64
                           " has weight %g; an affinity must be from 0 to %g",
                           edge.u, edge.v, edge.weight, MAX_AFFINITY);
        }
        *weighted |= verdict.weighted;
    }
    return clu_all_reduce(context, weighted, 1, CLUSTR_REDUCE_MAX);
}

/* Cuts the ids into a range for each rank, at the quantiles of a sample. A sampled id stands for
 * as many as its value says. Sets where each range starts among this rank's ids. */
static clustr_status split_ids(clustr_context *context, const struct id_map *map, int64_t *starts)
{
    const int64_t ranks = clu_ranks(context);
    struct keyed own[SAMPLES];
    const int64_t count = MIN(SAMPLES, map->count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t begin = part_start(map->count, count, i);
        const int64_t length = part_start(map->count, count, i + 1) - begin;
        const int64_t pick = random_below((uint64_t)clu_rank(context), (uint64_t)i, length);
        own[i] = (struct keyed){map->ids[begin + pick], length};
    }
    struct parcels all;
    TRY(clu_all_gather(context, own, count, sizeof *own, &all));
    struct keyed *sample = all.items;
    TRY(clu_parallel_sort(context, sample, all.starts[ranks]));
    int64_t total = 0;
    for (int64_t i = 0; i < all.starts[ranks]; i++)
        total += sample[i].value;
    for (int64_t rank = 1, next = 0, passed = 0, id = 0; rank <= ranks; rank++) {
        while (passed < part_start(total, ranks, rank))
            passed += sample[next++].value;
        while (id < map->count && (passed == total || map->ids[id] < sample[next].key))
            id++;
        starts[rank] = id;
    }
    return CLUSTR_OK;
}

/* Each id goes to the rank of its range, which numbers it and answers. */
static clustr_status number_over_ranks(clustr_context *context, struct edge_list *list,
                                       clustr_graph *made)
{
    struct parcels asked = {.items = list->map.ids};
    ALLOCATE_ZEROS(context, asked.starts, clu_ranks(context) + 1);
    TRY(split_ids(context, &list->map, asked.starts));
    struct parcels arrived;
    TRY(clu_all_to_all(context, asked, sizeof(int64_t), &arrived));
    const struct id_list ids = plain_ids(arrived.items, arrived.starts[clu_ranks(context)]);
    struct id_map own;
    TRY(clu_id_map_create(context, ids, &own));
    made->ids = own.ids;
    TRY(clu_graph_create(context, own.count, &made->graph));

    int32_t *answers;
    ALLOCATE(context, answers, ids.count);
    ALLOCATE(context, list->numbers, list->map.count);
    for (int64_t i = 0; i < ids.count; i++)
        answers[i] = (int32_t)made->graph.first + index_of(&own, ids.words[i]);
    TRY(clu_exchange(context, (struct parcels){answers, arrived.starts}, sizeof *answers,
                     (struct parcels){list->numbers, asked.starts}));
    clu_id_map_close(context, &own);
    clu_free(context, answers);
    clu_free(context, arrived.items);
    return CLUSTR_OK;
}

static clustr_status number_vertices(clustr_context *context, struct edge_list *list,
                                     clustr_graph *made)
{
    const struct id_list ends = {(const int64_t *)list->edges, list->count, 2, 3};
    TRY(clu_id_map_create(context, ends, &list->map));
    if (clu_ranks(context) > 1)
        return number_over_ranks(context, list, made);
    made->ids = list->map.ids;
    return clu_graph_create(context, list->map.count, &made->graph);
}

static void read_edges(const void *data, int64_t begin, int64_t end, struct arc *arcs)
{
    const struct edge_list list = *(const struct edge_list *)data;
    for (const clustr_edge *edge = list.edges + begin; edge < list.edges + end; edge++) {
        const int32_t u = index_of(&list.map, edge->u);
        const int32_t v = index_of(&list.map, edge->v);
        *arcs++ = (struct arc){list.numbers ? list.numbers[u] : u,
                               list.numbers ? list.numbers[v] : v, fabs(edge->weight)};
    }
}

static clustr_status build_from_edges(clustr_context *context, const void *input,
                                      clustr_graph *made)
{
    struct edge_list list = *(const struct edge_list *)input;
    if (list.count < 0)
        return INVALID(context, "count is %" PRId64 "; it cannot be negative", list.count);
    if (list.count > PTRDIFF_MAX / (int64_t)sizeof(clustr_edge))
        return TOO_LARGE(context, "the size of %" PRId64 " edges overflows", list.count);
    if (list.count > 0 && !list.edges)
        return INVALID(context, "edges is NULL");
    int64_t weighted;
    TRY(check_weights(context, &list, &weighted));
    TRY(number_vertices(context, &list, made));
    const struct arc_source source = {read_edges, &list, list.count, .weighted = weighted};
    return clu_assemble(context, source, &made->graph);
}

clustr_status clustr_graph_from_edges(clustr_context *context, const clustr_edge *edges,
                                      int64_t count, const clustr_graph_options *options,
                                      clustr_graph **graph)
{
    const struct edge_list list = {.edges = edges, .count = count};
    return clu_publish_graph(context, build_from_edges, &list, options, graph);
}
