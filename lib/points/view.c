#include "points/view.h"

#include "base/sized.h"
#include "exec/collective.h"
#include "exec/parallel.h"

#include <math.h>

static clustr_status check_shape(clustr_context *context, const char *name,
                                 const clustr_matrix *matrix)
{
    if (matrix->type != CLUSTR_FLOAT64 && matrix->type != CLUSTR_FLOAT32)
        return INVALID(context, "%s->type is %" PRId64 ", not CLUSTR_FLOAT64 or CLUSTR_FLOAT32",
                       name, matrix->type);
    if (matrix->rows < 0 || matrix->columns < (matrix->rows > 0))
        return INVALID(context, "%s has %" PRId64 " rows and %" PRId64 " columns", name,
                       matrix->rows, matrix->columns);
    if (matrix->rows > MAX_ROWS || matrix->columns > MAX_COLUMNS)
        return TOO_LARGE(context,
                         "%s has %" PRId64 " rows and %" PRId64 " columns; the limits are %" PRId64
                         " and %" PRId64,
                         name, matrix->rows, matrix->columns, MAX_ROWS, MAX_COLUMNS);
    return CLUSTR_OK;
}

static clustr_status check_layout(clustr_context *context, const char *name, struct view *view)
{
    const size_t element = view->type == CLUSTR_FLOAT32 ? sizeof(float) : sizeof(double);
    if (!view->data)
        return INVALID(context, "%s->data is NULL", name);
    if ((uintptr_t)view->data % element != 0)
        return INVALID(context, "%s->data is not aligned to its %zu-byte elements", name, element);
    if (view->column_stride == 0)
        view->column_stride = 1;
    if (view->column_stride != 1 && view->row_stride == 0 && view->n > 1)
        return INVALID(context, "%s has a column_stride but no row_stride; column-major has 1",
                       name);
    if (view->row_stride == 0)
        view->row_stride = view->d;
    const double reach = fabs((double)view->column_stride) * (double)view->d +
                         fabs((double)view->row_stride) * (double)view->n;
    if (reach * (double)element >= 0x1p62)
        return TOO_LARGE(context,
                         "the strides of %s, %" PRId64 " and %" PRId64 ", overflow an address",
                         name, view->row_stride, view->column_stride);
    return CLUSTR_OK;
}

static clustr_status place_among_ranks(clustr_context *context, const char *name, struct view *view)
{
    int64_t columns[2] = {view->d, view->n > 0 ? -view->d : -MAX_COLUMNS};
    TRY(clu_all_reduce(context, columns, 2, CLUSTR_REDUCE_MAX));
    if (columns[0] > -columns[1])
        return INVALID(context, "the columns of %s differ between ranks: %" PRId64 " and %" PRId64,
                       name, -columns[1], columns[0]);
    view->d = columns[0];

    int64_t *starts;
    TRY(clu_number(context, view->n, &starts));
    view->first = starts[clu_rank(context)];
    view->total = starts[clu_ranks(context)];
    clu_free(context, starts);
    if (view->total > MAX_ROWS)
        return TOO_LARGE(context, "%s has %" PRId64 " rows over all ranks; the limit is %" PRId64,
                         name, view->total, MAX_ROWS);
    return CLUSTR_OK;
}

clustr_status clu_view_import(clustr_context *context, const char *name,
                              const clustr_matrix *matrix, struct view *view)
{
    if (!matrix)
        return INVALID(context, "%s is NULL", name);
    clustr_matrix ours;
    TRY(clu_import(&context->error, name, matrix, &ours, sizeof ours));
    TRY(check_shape(context, name, &ours));
    *view = (struct view){.data = ours.data,
                          .n = ours.rows,
                          .d = ours.columns,
                          .type = ours.type,
                          .row_stride = ours.row_stride,
                          .column_stride = ours.column_stride};
    if (view->n > 0)
        TRY(check_layout(context, name, view));
    return place_among_ranks(context, name, view);
}

/* Short rows that lie back to back are scanned several at a time, as one row about this wide. */
enum {
    SCAN_WIDTH = 64
};

struct scan {
    const struct view *view;
    int64_t rows_at_once;
    int64_t width;    /* of each of the arrays below */
    double *partials; /* for each worker: lows, highs, and sums that a NaN or infinity poisons */
};

/* `type` is a constant where this is inlined, so that the loop is vectorised for each. */
static inline __attribute__((always_inline)) void
scan_run(const struct scan *scan, double *restrict low, int64_t row, int64_t count, int64_t type)
{
    struct view view = *scan->view;
    view.type = type;
    double *restrict high = low + scan->width;
    double *restrict poison = high + scan->width;
    for (int64_t j = 0; j < count; j++) {
        const double value = view_at(&view, row, j);
        low[j] = MIN(low[j], value);
        high[j] = MAX(high[j], value);
        poison[j] += value * 0;
    }
}

static void scan_rows(void *argument, struct span span)
{
    const struct scan *scan = argument;
    double *partials = scan->partials + 3 * scan->width * span.worker;
    for (int64_t row = span.begin; row < span.end; row += scan->rows_at_once) {
        const int64_t count = MIN(scan->rows_at_once, span.end - row) * scan->view->d;
        if (scan->view->type == CLUSTR_FLOAT32)
            scan_run(scan, partials, row, count, CLUSTR_FLOAT32);
        else
            scan_run(scan, partials, row, count, CLUSTR_FLOAT64);
    }
}

/* Returns whether all values were good. */
static bool combine_partials(const struct scan *scan, int64_t workers, struct extent extent)
{
    const int64_t d = scan->view->d;
    bool good = true;
    for (int64_t j = 0; j < d; j++) {
        extent.low[j] = INFINITY;
        extent.high[j] = -INFINITY;
    }
    for (int64_t worker = 0; worker < workers; worker++) {
        const double *low = scan->partials + 3 * scan->width * worker;
        const double *high = low + scan->width;
        const double *poison = high + scan->width;
        for (int64_t row = 0; row < scan->rows_at_once; row++, low += d, high += d, poison += d)
            for (int64_t j = 0; j < d; j++) {
                /* Adding zero removes the sign of a zero, which would depend on the schedule. */
                extent.low[j] = MIN(extent.low[j], low[j] + 0.0);
                extent.high[j] = MAX(extent.high[j], high[j] + 0.0);
                good &= poison[j] == 0 && low[j] >= -MAX_MAGNITUDE && high[j] <= MAX_MAGNITUDE;
            }
    }
    return good;
}

static clustr_status name_bad_value(clustr_context *context, const char *name,
                                    const struct view *view)
{
    for (int64_t row = 0; row < view->n; row++)
        for (int64_t column = 0; column < view->d; column++) {
            const double value = view_at(view, row, column);
            if (isnan(value))
                return INVALID(context, "%s has NaN in row %" PRId64 ", column %" PRId64, name,
                               view->first + row, column);
            if (fabs(value) > MAX_MAGNITUDE)
                return INVALID(context,
                               "%s has %g in row %" PRId64 ", column %" PRId64
                               "; values must be finite and within %g of zero",
                               name, value, view->first + row, column, MAX_MAGNITUDE);
        }
    return INVALID(context, "%s changed during the call", name);
}

clustr_status clu_view_scan(clustr_context *context, const char *name, const struct view *view,
                            struct extent *extent)
{
    const int64_t d = view->d;
    ALLOCATE(context, extent->low, d);
    ALLOCATE(context, extent->high, d);

    const bool adjacent = d > 0 && view->row_stride == d && view->column_stride == 1;
    struct scan scan = {view, adjacent ? divide_up(SCAN_WIDTH, d) : 1, 0, NULL};
    scan.width = round_up(scan.rows_at_once * d, CACHE_LINE / sizeof(double));
    ALLOCATE(context, scan.partials, 3 * scan.width * context->workers);
    const double initial[3] = {INFINITY, -INFINITY, 0};
    for (int64_t array = 0; array < 3 * context->workers; array++)
        for (int64_t i = 0; i < scan.width; i++)
            scan.partials[array * scan.width + i] = initial[array % 3];

    TRY(clu_parallel(context, view->n, 2 * grain_for(d), scan_rows, &scan));
    if (!combine_partials(&scan, context->workers, *extent))
        return name_bad_value(context, name, view);
    clu_free(context, scan.partials);
    TRY(clu_all_reduce_doubles(context, extent->low, d, CLUSTR_REDUCE_MIN));
    return clu_all_reduce_doubles(context, extent->high, d, CLUSTR_REDUCE_MAX);
}
