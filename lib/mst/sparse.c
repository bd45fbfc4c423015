/* The forest of a sparse graph of distances, by Kruskal's algorithm. */
#include "base/sized.h"
#include "exec/sort.h"
#include "mst/distances.h"
#include "mst/edges.h"

#include <math.h>

/* Ids that span no more than this many integers an edge are numbered by subtraction. */
enum {
    DENSE_IDS_PER_EDGE = 4
};

/* Puts a number for each end of each edge in `ends`, rising with the ids, and lists those. */
static clustr_status number_by_sorting(clustr_context *context, const clustr_edge *edges,
                                       int64_t count, int32_t *ends, int64_t **ids, int64_t *n)
{
    struct keyed *by_id;
    ALLOCATE(context, by_id, 2 * count);
    for (int64_t end = 0; end < 2 * count; end++)
        by_id[end] = (struct keyed){end % 2 ? edges[end / 2].v : edges[end / 2].u, end};
    TRY(clu_parallel_sort(context, by_id, 2 * count));
    *n = 0;
    for (int64_t i = 0; i < 2 * count; i++) {
        *n += i == 0 || by_id[i].key != by_id[i - 1].key;
        if (*n > MAX_ROWS)
            return TOO_LARGE(context, "edges has more than %" PRId64 " ids", MAX_ROWS);
        ends[by_id[i].value] = (int32_t)(*n - 1);
    }
    ALLOCATE(context, *ids, *n);
    for (int64_t i = 0; i < 2 * count; i++)
        (*ids)[ends[by_id[i].value]] = by_id[i].key;
    clu_free(context, by_id);
    return CLUSTR_OK;
}

static clustr_status number_ends(clustr_context *context, const clustr_edge *edges, int64_t count,
                                 int32_t *ends, int64_t **ids, int64_t *n)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (int64_t i = 0; i < count; i++) {
        least = MIN(least, MIN(edges[i].u, edges[i].v));
        most = MAX(most, MAX(edges[i].u, edges[i].v));
    }
    if ((uint64_t)most - (uint64_t)least >= (uint64_t)MIN(DENSE_IDS_PER_EDGE * count, MAX_ROWS))
        return number_by_sorting(context, edges, count, ends, ids, n);
    *n = most - least + 1;
    ALLOCATE(context, *ids, *n);
    for (int64_t i = 0; i < *n; i++)
        (*ids)[i] = least + i;
    for (int64_t i = 0; i < count; i++) {
        ends[2 * i] = (int32_t)(edges[i].u - least);
        ends[2 * i + 1] = (int32_t)(edges[i].v - least);
    }
    return CLUSTR_OK;
}

static clustr_status merge_edges(clustr_context *context, const clustr_edge *edges, int64_t count,
                                 clustr_edge *tree, clustr_mst_report *report)
{
    TRY(clu_check_report(&context->error, report));
    if (count < 0 || (count > 0 && !edges))
        return INVALID(context, "count is %" PRId64 ", and edges is%s NULL", count,
                       edges ? " not" : "");
    struct forest forest = {0};
    int32_t *ends;
    int64_t *ids;
    int64_t n;
    ALLOCATE(context, forest.edges, count);
    ALLOCATE(context, ends, 2 * count);
    TRY(number_ends(context, edges, count, ends, &ids, &n));
    for (int64_t i = 0; i < count; i++) {
        if (!(edges[i].weight >= 0))
            return clu_bad_distance(context, edges[i].u, edges[i].v, edges[i].weight);
        forest.edges[forest.count] = edge_of(ends[2 * i], ends[2 * i + 1], edges[i].weight);
        forest.count += edges[i].weight < INFINITY;
    }
    clu_free(context, ends);
    TRY(clu_kruskal(context, &forest, n));
    clu_export_forest(&forest, ids, tree, report);
    return CLUSTR_OK;
}

clustr_status clustr_mst_of_edges(clustr_context *context, const clustr_edge *edges, int64_t count,
                                  clustr_edge *tree, clustr_mst_report *report)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, merge_edges(context, edges, count, tree, report));
}
