#include "mst/mst.h"

#include "base/sized.h"
#include "exec/collective.h"
#include "exec/parallel.h"
#include "exec/sort.h"
#include "mst/disc.h"
#include "mst/solve.h"
#include "points/method.h"

/* Up to here, all the points take no more room than the rest of a shared run. Wider data may have
 * been spread because it fits no rank, so by default it stays spread, and DiSC runs. */
enum {
    MAX_SHARED_COLUMNS = 16
};

clustr_status clu_mst_options(clustr_context *context, const clustr_mst_options *given,
                              clustr_mst_options *options)
{
    TRY(clu_import(&context->error, "options", given, options, sizeof *options));
    if (options->method < CLUSTR_MST_AUTO || options->method > CLUSTR_MST_PRIM)
        return INVALID(context, "method is %" PRId64 ", not a CLUSTR_MST_* value", options->method);
    if (options->method == CLUSTR_MST_TREE && options->metric == CLUSTR_HAMMING)
        return INVALID(context, "the tree method does not serve the Hamming metric");
    if (options->splits < 0 || options->splits > MAX_SPLITS)
        return INVALID(context, "splits is %" PRId64 "; it must be 0 to %d", options->splits,
                       MAX_SPLITS);
    if (options->merge_ways != 0 &&
        (options->merge_ways < 2 || options->merge_ways > MAX_MERGE_WAYS))
        return INVALID(context, "merge_ways is %" PRId64 "; it must be 2 to %d",
                       options->merge_ways, MAX_MERGE_WAYS);
    TRY(clu_require_same(context, "metric", options->metric));
    TRY(clu_require_same(context, "method", options->method));
    TRY(clu_require_same(context, "splits", options->splits));
    return clu_require_same(context, "merge_ways", options->merge_ways);
}

/* Where a kd-tree pays, pairs of splits would cost about s times the work. So the ranks divide its
 * leaves and share one run. Each holds all the points. */
static clustr_status solve_whole(clustr_context *context, struct cloud cloud, int64_t method,
                                 struct forest *forest)
{
    struct parcels all = {0};
    if (clu_ranks(context) > 1) {
        TRY(clu_all_gather(context, cloud.rows, cloud.n, (size_t)cloud.d * sizeof(double), &all));
        cloud.rows = all.items;
        cloud.n = all.starts[clu_ranks(context)];
    }
    ALLOCATE(context, forest->edges, cloud.n - 1);
    TRY(clu_solve(context, &cloud, method, forest));
    clu_free(context, all.items);
    TRY(clu_progress(context, "sorting edges", 0, 0));
    return clu_parallel_sort(context, forest->edges, forest->count);
}

clustr_status clu_mst(clustr_context *context, const struct view *points,
                      const clustr_mst_options *options, struct forest *forest)
{
    *forest = (struct forest){0};
    clustr_mst_options checked;
    TRY(clu_mst_options(context, options, &checked));
    if (points->total == 0)
        return INVALID(context, "points has no rows");
    struct cloud cloud;
    TRY(clu_cloud_prepare(context, "points", points, checked.metric, &cloud));
    if (checked.splits > 0 || checked.method == CLUSTR_MST_DISC)
        return clu_disc(context, &cloud, &checked, forest);
    if (clu_ranks(context) == 1)
        return solve_whole(context, cloud, checked.method, forest);
    int64_t method = checked.method;
    if (method == CLUSTR_MST_AUTO && cloud.d <= MAX_SHARED_COLUMNS)
        TRY(clu_choose_method(context, &cloud, points->total, &method));
    return method == CLUSTR_MST_TREE ? solve_whole(context, cloud, method, forest)
                                     : clu_disc(context, &cloud, &checked, forest);
}

clustr_status clu_mst_of_matrix(clustr_context *context, const clustr_matrix *points,
                                const clustr_mst_options *options, clustr_edge *tree,
                                clustr_mst_report *report, struct forest *forest)
{
    struct view view;
    TRY(clu_check_report(&context->error, report));
    TRY(clu_view_import(context, "points", points, &view));
    TRY(clu_mst(context, &view, options, forest));
    return clu_export_forest(context, forest, NULL, tree, report);
}

clustr_status clustr_mst(clustr_context *context, const clustr_matrix *points,
                         const clustr_mst_options *options, clustr_edge *tree,
                         clustr_mst_report *report)
{
    TRY(clu_begin(context, ON_ALL_RANKS));
    struct forest forest;
    return clu_end(context, clu_mst_of_matrix(context, points, options, tree, report, &forest));
}
