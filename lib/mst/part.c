/* DiSC's map step as a public call: the tree of rows that have ids of their own. */
#include "base/sized.h"
#include "exec/parallel.h"
#include "exec/sort.h"
#include "mst/mst.h"
#include "mst/solve.h"

struct part {
    struct cloud sides[2];
    const int64_t *ids[2];
    int64_t n;
};

static clustr_status import_side(clustr_context *context, const clustr_matrix *matrix,
                                 int64_t metric, struct part *part, int side)
{
    const char *name = side == 0 ? "points" : "others";
    struct view view;
    TRY(clu_view_import(context, name, matrix, &view));
    if (view.n > 0 && !part->ids[side])
        return INVALID(context, "%s is NULL", side == 0 ? "ids" : "other_ids");
    if (part->n > 0 && view.n > 0 && view.d != part->sides[0].d)
        return INVALID(context, "points has %" PRId64 " columns, but others has %" PRId64,
                       part->sides[0].d, view.d);
    part->n += view.n;
    if (part->n > MAX_ROWS)
        return TOO_LARGE(context, "points and others have %" PRId64 " rows; the limit is %" PRId64,
                         part->n, MAX_ROWS);
    return clu_cloud_prepare(context, name, &view, metric, &part->sides[side]);
}

/* Makes one cloud with each side in order of id. Its own ids are places in `sorted_ids`. */
static clustr_status combine_sides(clustr_context *context, const struct part *part,
                                   struct cloud *cloud, int64_t *sorted_ids)
{
    const struct cloud *sides = part->sides;
    struct keyed *by_id;
    ALLOCATE(context, by_id, part->n);
    for (int64_t i = 0; i < part->n; i++)
        by_id[i] =
            (struct keyed){i < sides[0].n ? part->ids[0][i] : part->ids[1][i - sides[0].n], i};
    TRY(clu_parallel_sort(context, by_id, part->n));

    const int64_t d = sides[0].d;
    double *rows;
    int32_t *ids;
    ALLOCATE(context, rows, part->n * d);
    ALLOCATE(context, ids, part->n);
    TRY(clu_touch(context, rows, part->n * d * (int64_t)sizeof *rows));
    int64_t next[2] = {0, sides[0].n};
    for (int32_t i = 0; i < part->n; i++) {
        TRY(heartbeat_at(context, i));
        if (i > 0 && by_id[i].key == by_id[i - 1].key)
            return INVALID(context, "two rows have the id %" PRId64, by_id[i].key);
        const int side = by_id[i].value >= sides[0].n;
        const double *row = cloud_row(&sides[side], by_id[i].value - side * sides[0].n);
        memcpy(rows + next[side] * d, row, (size_t)d * sizeof *rows);
        ids[next[side]++] = i;
        sorted_ids[i] = by_id[i].key;
    }
    *cloud = (struct cloud){.rows = rows,
                            .n = part->n,
                            .d = d,
                            .metric = sides[0].metric,
                            .divide = sides[1].n > 0 ? sides[0].n : 0,
                            .ids = ids,
                            .magnitude = MAX(sides[0].magnitude, sides[1].magnitude)};
    /* The sides' own spreads say nothing of how far apart they lie. */
    const struct view both = view_of_doubles(rows, part->n, d);
    struct extent extent;
    TRY(clu_view_scan(context, "points", &both, &extent));
    for (int64_t j = 0; j < d; j++)
        cloud->spread = MAX(cloud->spread, extent.high[j] - extent.low[j]);
    return CLUSTR_OK;
}

static clustr_status solve_part(clustr_context *context, const clustr_matrix *const matrices[2],
                                struct part part, const clustr_mst_options *options,
                                clustr_edge *tree, clustr_mst_report *report)
{
    clustr_mst_options checked;
    TRY(clu_check_report(&context->error, report));
    TRY(clu_mst_options(context, options, &checked));
    TRY(import_side(context, matrices[0], checked.metric, &part, 0));
    if (matrices[1])
        TRY(import_side(context, matrices[1], checked.metric, &part, 1));
    struct forest forest = {0};
    int64_t *ids = NULL;
    if (part.sides[0].n > 0 && (!matrices[1] || part.sides[1].n > 0)) {
        struct cloud cloud;
        ALLOCATE(context, ids, part.n);
        ALLOCATE(context, forest.edges, part.n - 1);
        TRY(combine_sides(context, &part, &cloud, ids));
        const int64_t method = checked.method == CLUSTR_MST_DISC ? CLUSTR_MST_AUTO : checked.method;
        TRY(clu_solve(context, &cloud, method, &forest));
        TRY(clu_parallel_sort(context, forest.edges, forest.count));
    }
    return clu_export_forest(context, &forest, ids, tree, report);
}

clustr_status clustr_mst_of_part(clustr_context *context, const clustr_matrix *points,
                                 const int64_t *ids, const clustr_matrix *others,
                                 const int64_t *other_ids, const clustr_mst_options *options,
                                 clustr_edge *tree, clustr_mst_report *report)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    const clustr_matrix *const matrices[2] = {points, others};
    const struct part part = {.ids = {ids, other_ids}};
    return clu_end(context, solve_part(context, matrices, part, options, tree, report));
}
