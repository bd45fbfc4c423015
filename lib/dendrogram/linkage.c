/* From a spanning tree to SciPy's linkage matrix: each edge, in rising order, is a merge. */
#include <clustr/linkage.h>

#include "base/sized.h"
#include "base/union_find.h"
#include "dendrogram/merges.h"
#include "exec/parallel.h"
#include "exec/sort.h"
#include "mst/mst.h"

#include <math.h>

enum {
    /* How many edges ahead their ends are fetched; their parents follow at half that. */
    LOOKAHEAD = 32,
    EDGES_PER_HEARTBEAT = 1 << 16
};

struct merger {
    int64_t n;
    int32_t *sets;
    uint32_t *clusters; /* the number of the cluster under each root that has merged */
    double *linkage;
    int64_t rows;
};

static double cluster_of(const struct merger *merger, int32_t root)
{
    return sets_size(merger->sets, root) > 1 ? merger->clusters[root] : (uint32_t)root;
}

static int32_t merge(struct merger *merger, int32_t a, int32_t b, double height)
{
    double *row = merger->linkage + ROW_LENGTH * merger->rows;
    const double first = cluster_of(merger, a);
    const double second = cluster_of(merger, b);
    const int32_t root = sets_join(merger->sets, a, b);
    row[LEFT] = MIN(first, second);
    row[RIGHT] = MAX(first, second);
    row[HEIGHT] = height;
    row[SIZE] = sets_size(merger->sets, root);
    merger->clusters[root] = (uint32_t)(merger->n + merger->rows++);
    return root;
}

static void fetch_ahead(const struct merger *merger, const struct keyed *edges)
{
    const int32_t far[2] = {edge_u(edges[LOOKAHEAD]), edge_v(edges[LOOKAHEAD])};
    const int32_t near[2] = {edge_u(edges[LOOKAHEAD / 2]), edge_v(edges[LOOKAHEAD / 2])};
    for (int end = 0; end < 2; end++) {
        __builtin_prefetch(&merger->sets[far[end]]);
        const int32_t above = merger->sets[near[end]] < 0 ? near[end] : merger->sets[near[end]];
        __builtin_prefetch(&merger->sets[above]);
        __builtin_prefetch(&merger->clusters[above]);
    }
}

static clustr_status write_linkage(clustr_context *context, const struct forest *forest, int64_t n,
                                   double *linkage)
{
    if (!linkage)
        return CLUSTR_OK;
    struct merger merger = {.n = n, .linkage = linkage};
    ALLOCATE(context, merger.sets, n);
    ALLOCATE(context, merger.clusters, n);
    sets_reset(merger.sets, n);
    for (int64_t i = 0; i < forest->count; i++) {
        if (i % EDGES_PER_HEARTBEAT == 0)
            TRY(clu_progress(context, "building the dendrogram", (double)i / (double)n,
                             (double)i / (double)n));
        if (i + LOOKAHEAD < forest->count)
            fetch_ahead(&merger, forest->edges + i);
        const struct keyed edge = forest->edges[i];
        const int32_t a = sets_find(merger.sets, edge_u(edge));
        const int32_t b = sets_find(merger.sets, edge_v(edge));
        if (a == b)
            return INVALID(context, "the edges are no forest: (%d, %d) closes a cycle",
                           (int)edge_u(edge), (int)edge_v(edge));
        merge(&merger, a, b, edge_weight(edge));
    }
    for (int32_t item = 1; merger.rows < n - 1; item++) {
        const int32_t a = sets_find(merger.sets, 0);
        const int32_t b = sets_find(merger.sets, item);
        if (a != b)
            merge(&merger, a, b, INFINITY);
    }
    return CLUSTR_OK;
}

static clustr_status link_points(clustr_context *context, const clustr_matrix *points,
                                 const clustr_mst_options *options, double *linkage,
                                 clustr_mst_report *report)
{
    struct view view;
    struct forest forest;
    TRY(clu_check_report(&context->error, report));
    TRY(clu_view_import(context, "points", points, &view));
    TRY(clu_mst(context, &view, options, &forest));
    clu_export_forest(&forest, NULL, NULL, report);
    return write_linkage(context, &forest, view.total, linkage);
}

clustr_status clustr_linkage(clustr_context *context, const clustr_matrix *points,
                             const clustr_mst_options *options, double *linkage,
                             clustr_mst_report *report)
{
    TRY(clu_begin(context, ON_ALL_RANKS));
    return clu_end(context, link_points(context, points, options, linkage, report));
}

static clustr_status link_tree(clustr_context *context, const clustr_edge *tree, int64_t count,
                               int64_t n, double *linkage)
{
    TRY(clu_check_items(context, n));
    if (count < 0 || count >= n)
        return INVALID(context,
                       "count is %" PRId64 "; a forest of %" PRId64 " items has fewer edges", count,
                       n);
    if (count > 0 && !tree)
        return INVALID(context, "tree is NULL");
    struct forest forest = {.count = count};
    ALLOCATE(context, forest.edges, count);
    bool sorted = true;
    for (int64_t i = 0; i < count; i++) {
        const clustr_edge edge = tree[i];
        if (MIN(edge.u, edge.v) < 0 || MAX(edge.u, edge.v) >= n || !(edge.weight >= 0))
            return INVALID(context,
                           "edge %" PRId64 " is (%" PRId64 ", %" PRId64
                           ", %g); its ends must be 0 to "
                           "%" PRId64 ", and its weight not negative or NaN",
                           i, edge.u, edge.v, edge.weight, n - 1);
        forest.edges[i] = edge_of((int32_t)edge.u, (int32_t)edge.v, edge.weight);
        sorted &= i == 0 || edge_precedes(forest.edges[i - 1], forest.edges[i]);
    }
    if (!sorted)
        TRY(clu_parallel_sort(context, forest.edges, count));
    return write_linkage(context, &forest, n, linkage);
}

clustr_status clustr_linkage_from_mst(clustr_context *context, const clustr_edge *tree,
                                      int64_t count, int64_t n, double *linkage)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, link_tree(context, tree, count, n, linkage));
}
