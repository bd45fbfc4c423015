#include "mst/distances.h"

#include "base/sized.h"
#include "exec/sort.h"

#include <math.h>

clustr_status clu_bad_distance(clustr_context *context, int64_t u, int64_t v, double value)
{
    if (isnan(value))
        return INVALID(context, "the distance between %" PRId64 " and %" PRId64 " is NaN", u, v);
    return INVALID(context, "the distance between %" PRId64 " and %" PRId64 " is negative: %g", u,
                   v, value);
}

static clustr_status check_layout(clustr_context *context, clustr_distances *matrix)
{
    if (matrix->type != CLUSTR_FLOAT64 && matrix->type != CLUSTR_FLOAT32)
        return INVALID(context,
                       "distances->type is %" PRId64 ", not CLUSTR_FLOAT64 or CLUSTR_FLOAT32",
                       matrix->type);
    const size_t size = matrix->type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
    if ((uintptr_t)matrix->data % size != 0)
        return INVALID(context, "distances->data is not aligned to its %zu-byte elements", size);
    if (matrix->column_stride == 0)
        matrix->column_stride = 1;
    if (matrix->square && matrix->column_stride != 1 && matrix->row_stride == 0 &&
        matrix->items > 1)
        return INVALID(context,
                       "distances has a column_stride but no row_stride; column-major has 1");
    const double n = (double)matrix->items;
    const double reach =
        (fabs((double)matrix->column_stride) * n + fabs((double)matrix->row_stride)) * n;
    if (reach * (double)size >= 0x1p62)
        return TOO_LARGE(context,
                         "a matrix of %" PRId64 " items overflows an address at its strides",
                         matrix->items);
    if (matrix->row_stride == 0)
        matrix->row_stride = matrix->items;
    return CLUSTR_OK;
}

static clustr_status import_distances(clustr_context *context, const clustr_distances *given,
                                      clustr_distances *ours)
{
    if (!given)
        return INVALID(context, "distances is NULL");
    TRY(clu_import(&context->error, "distances", given, ours, sizeof *ours));
    if (ours->items < 1)
        return INVALID(context, "distances->items is %" PRId64 "; it must be at least 1",
                       ours->items);
    if (ours->items > MAX_ROWS)
        return TOO_LARGE(context, "distances->items is %" PRId64 "; the limit is %" PRId64,
                         ours->items, MAX_ROWS);
    if (ours->data && ours->measure)
        return INVALID(context, "distances has both data and measure; choose one");
    if (!ours->data)
        return ours->measure || ours->items == 1
                   ? CLUSTR_OK
                   : INVALID(context, "distances->data and distances->measure are both NULL");
    TRY(check_layout(context, ours));
    return ours->square ? clu_check_square(context, ours) : CLUSTR_OK;
}

static clustr_status find_tree(clustr_context *context, const clustr_distances *given,
                               clustr_edge *tree, clustr_mst_report *report)
{
    clustr_distances distances;
    struct forest forest = {0};
    TRY(clu_check_report(&context->error, report));
    TRY(import_distances(context, given, &distances));
    ALLOCATE(context, forest.edges, distances.items - 1);
    TRY(distances.data ? clu_sweep_matrix(context, &distances, &forest)
                       : clu_span_callback(context, &distances, &forest));
    TRY(clu_parallel_sort(context, forest.edges, forest.count));
    return clu_export_forest(context, &forest, NULL, tree, report);
}

clustr_status clustr_mst_of_distances(clustr_context *context, const clustr_distances *distances,
                                      clustr_edge *tree, clustr_mst_report *report)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, find_tree(context, distances, tree, report));
}
