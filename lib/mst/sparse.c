/* The forest of a sparse graph of distances, by Kruskal's algorithm. */
#include "base/sized.h"
#include "graph/ids.h"
#include "graph/matrix.h"
#include "mst/distances.h"
#include "mst/edges.h"

#include <math.h>

/* `forest` has room for it. */
static void add_edge(struct forest *forest, int32_t u, int32_t v, double weight)
{
    forest->edges[forest->count] = edge_of(u, v, weight);
    forest->count += weight < INFINITY;
}

static clustr_status span_edges(clustr_context *context, const clustr_edge *edges, int64_t count,
                                clustr_edge *tree, clustr_mst_report *report)
{
    TRY(clu_check_report(&context->error, report));
    if (count < 0 || (count > 0 && !edges))
        return INVALID(context, "count is %" PRId64 ", and edges is%s NULL", count,
                       edges ? " not" : "");
    struct forest forest = {0};
    struct id_map map;
    ALLOCATE(context, forest.edges, count);
    const struct id_list ends = {(const int64_t *)edges, count, 2, sizeof *edges / sizeof edges->u};
    TRY(clu_id_map_create(context, ends, &map));
    for (const clustr_edge *edge = edges; count-- > 0; edge++) {
        TRY(heartbeat_at(context, count));
        if (!(edge->weight >= 0))
            return clu_bad_distance(context, edge->u, edge->v, edge->weight);
        add_edge(&forest, index_of(&map, edge->u), index_of(&map, edge->v), edge->weight);
    }
    clu_id_map_close(context, &map);
    TRY(clu_kruskal(context, &forest, map.count));
    return clu_export_forest(context, &forest, map.ids, tree, report);
}

clustr_status clustr_mst_of_edges(clustr_context *context, const clustr_edge *edges, int64_t count,
                                  clustr_edge *tree, clustr_mst_report *report)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, span_edges(context, edges, count, tree, report));
}

static clustr_status span_matrix(clustr_context *context, const clustr_csr *distances,
                                 clustr_edge *tree, clustr_mst_report *report)
{
    struct sparse_matrix matrix;
    struct graph graph;
    TRY(clu_check_report(&context->error, report));
    TRY(clu_import_csr(context, distances, &matrix));
    matrix.distances = true;
    TRY(clu_read_matrix(context, matrix, &graph));
    struct forest forest = {0};
    ALLOCATE(context, forest.edges, graph.offsets[graph.n]);
    for (int32_t row = 0; row < graph.n; row++) {
        const struct edges edges = edges_of(&graph, row);
        for (int64_t e = 0; e < edges.count; e++) {
            TRY(heartbeat_at(context, graph.offsets[row] + e));
            if (edges.ends[e] > row)
                add_edge(&forest, row, edges.ends[e], weight_of(edges, e));
        }
    }
    TRY(clu_kruskal(context, &forest, graph.n));
    return clu_export_forest(context, &forest, NULL, tree, report);
}

clustr_status clustr_mst_of_csr(clustr_context *context, const clustr_csr *distances,
                                clustr_edge *tree, clustr_mst_report *report)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, span_matrix(context, distances, tree, report));
}
