/* From a spanning tree to SciPy's linkage matrix: each edge, in rising order, is a merge. */
#include <clustr/linkage.h>

#include "base/union_find.h"
#include "dendrogram/merges.h"
#include "exec/parallel.h"
#include "exec/sort.h"
#include "mst/mst.h"

#include <math.h>

enum {
    /* How many edges ahead their ends are first fetched. */
    LOOKAHEAD = 48,
    EDGES_PER_HEARTBEAT = 1 << 16
};

struct merger {
    const struct forest *forest;
    int64_t n;
    int32_t *sets;
    uint32_t *clusters; /* the number of the cluster under each root */
    double *linkage;
    int64_t rows;
};

static inline void merge(struct merger *merger, int32_t a, int32_t b)
{
    double *row = merger->linkage + ROW_LENGTH * merger->rows;
    const double first = merger->clusters[a];
    const double second = merger->clusters[b];
    const int32_t root = sets_join(merger->sets, a, b);
    row[LEFT] = MIN(first, second);
    row[RIGHT] = MAX(first, second);
    row[SIZE] = sets_size(merger->sets, root);
    merger->clusters[root] = (uint32_t)(merger->n + merger->rows++);
}

static int32_t step_up(const struct merger *merger, int32_t item)
{
    const int32_t parent = merger->sets[item];
    return parent + ((item - parent) & (parent >> 31));
}

/* Each of three edges ahead takes one more step towards its roots than the one beyond it. */
static inline __attribute__((always_inline)) void fetch_ahead(const struct merger *merger,
                                                              const struct keyed *edges)
{
    for (int steps = 0; steps < 3; steps++) {
        const struct keyed edge = edges[LOOKAHEAD - steps * (LOOKAHEAD / 3)];
        int32_t ends[2] = {edge_u(edge), edge_v(edge)};
        for (int end = 0; end < 2; end++) {
            for (int step = 0; step < steps; step++)
                ends[end] = step_up(merger, ends[end]);
            __builtin_prefetch(&merger->sets[ends[end]]);
            __builtin_prefetch(&merger->clusters[ends[end]], 1);
        }
    }
}

/* Apart from the rest, so that the threads share the cost of first touching the caller's pages. */
static void write_heights(void *argument, struct span span)
{
    const struct merger *merger = argument;
    for (int64_t row = span.begin; row < span.end; row++)
        merger->linkage[row * ROW_LENGTH + HEIGHT] =
            row < merger->forest->count ? edge_weight(merger->forest->edges[row]) : INFINITY;
}

static clustr_status write_linkage(clustr_context *context, const struct forest *forest, int64_t n,
                                   double *linkage)
{
    if (!linkage)
        return CLUSTR_OK;
    struct merger merger = {.forest = forest, .n = n, .linkage = linkage};
    ALLOCATE(context, merger.sets, n);
    ALLOCATE(context, merger.clusters, n);
    for (uint32_t item = 0; item < n; item++)
        merger.clusters[item] = item;
    sets_reset(merger.sets, n);
    TRY(clu_parallel(context, n - 1, grain_for(1), write_heights, &merger));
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
        merge(&merger, a, b);
    }
    for (int32_t item = 1; merger.rows < n - 1; item++) {
        const int32_t a = sets_find(merger.sets, 0);
        const int32_t b = sets_find(merger.sets, item);
        if (a != b)
            merge(&merger, a, b);
    }
    return CLUSTR_OK;
}

static clustr_status link_points(clustr_context *context, const clustr_matrix *points,
                                 const clustr_mst_options *options, double *linkage,
                                 clustr_mst_report *report)
{
    struct forest forest;
    TRY(clu_mst_of_matrix(context, points, options, NULL, report, &forest));
    return write_linkage(context, &forest, forest.count + 1, linkage);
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
        TRY(heartbeat_at(context, i));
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

clustr_status clustr_linkage_of_mst(clustr_context *context, const clustr_edge *tree, int64_t count,
                                    int64_t n, double *linkage)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, link_tree(context, tree, count, n, linkage));
}
