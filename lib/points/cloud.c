#include "points/cloud.h"

#include "base/random.h"
#include "exec/parallel.h"

/* With MAX_COLUMNS, this keeps every squared distance finite. */
static const double MAX_SQUARED_MAGNITUDE = 1e150;

static double sum_of_sizes(const double *a, const double *b, int64_t d)
{
    double stripes[CANONICAL_STRIPES] = {0};
    int64_t j = 0;
    for (; j + CANONICAL_STRIPES <= d; j += CANONICAL_STRIPES)
        for (int stripe = 0; stripe < CANONICAL_STRIPES; stripe++)
            stripes[stripe] += fabs(a[j + stripe] - b[j + stripe]);
    double sum = canonical_sum_of_stripes(stripes);
    for (; j < d; j++)
        sum += fabs(a[j] - b[j]);
    return sum;
}

static double largest_size(const double *a, const double *b, int64_t d)
{
    double largest = 0;
    for (int64_t j = 0; j < d; j++)
        largest = MAX(largest, fabs(a[j] - b[j]));
    return largest;
}

static double count_differing(const double *a, const double *b, int64_t d)
{
    int64_t differing = 0;
    for (int64_t j = 0; j < d; j++)
        differing += a[j] != b[j];
    return (double)differing;
}

double clu_other_weight(int64_t metric, const double *a, const double *b, int64_t d)
{
    switch (norm_of(metric)) {
    case SUM_OF_SIZES:
        return sum_of_sizes(a, b, d);
    case LARGEST_SIZE:
        return largest_size(a, b, d);
    case COUNT_OF_NONZERO:
        return count_differing(a, b, d) / divisor_of(metric, d);
    default:
        return canonical_scaled_square(a, b, d, 1) / divisor_of(metric, d);
    }
}

struct copy {
    const struct view *view;
    int64_t metric;
    double *rows;
    const double *origin;
};

/* Taking away the first value first loses nothing to an offset, and makes a constant row zero. */
static void centre(double *row, int64_t d)
{
    const double first = row[0];
    double stripes[CANONICAL_STRIPES] = {0};
    int64_t j = 0;
    for (; j + CANONICAL_STRIPES <= d; j += CANONICAL_STRIPES)
        for (int stripe = 0; stripe < CANONICAL_STRIPES; stripe++)
            stripes[stripe] += row[j + stripe] - first;
    double sum = canonical_sum_of_stripes(stripes);
    for (; j < d; j++)
        sum += row[j] - first;
    const double mean = sum / (double)d;
    for (j = 0; j < d; j++)
        row[j] = row[j] - first - mean;
}

/* The length or mean of a row near underflow would itself be rounded. */
static void lift_tiny(double *row, int64_t d)
{
    for (int64_t j = 0; j < d; j++)
        if (fabs(row[j]) >= 0x1p-900)
            return;
    for (int64_t j = 0; j < d; j++)
        row[j] *= 0x1p900;
}

/* A row without a direction comes out as NaN. */
static void copy_rows(void *argument, struct span span)
{
    const struct copy *copy = argument;
    const int64_t d = copy->view->d;
    for (int64_t i = span.begin; i < span.end; i++) {
        double *row = copy->rows + i * d;
        memmove(row, view_row(copy->view, i, row), (size_t)d * sizeof *row);
        if (!needs_unit_rows(copy->metric))
            continue;
        lift_tiny(row, d);
        if (copy->metric == CLUSTR_CORRELATION)
            centre(row, d);
        const double length = canonical_distance(row, copy->origin, d);
        for (int64_t j = 0; j < d; j++)
            row[j] /= length;
    }
}

static clustr_status copy_view(clustr_context *context, const char *name, const struct view *view,
                               struct cloud *cloud)
{
    struct copy copy = {.view = view, .metric = cloud->metric};
    double *origin;
    ALLOCATE(context, copy.rows, view->n * view->d);
    ALLOCATE_ZEROS(context, origin, view->d);
    copy.origin = origin;
    TRY(clu_parallel(context, view->n, grain_for(view->d), copy_rows, &copy));
    cloud->rows = copy.rows;
    if (!needs_unit_rows(cloud->metric))
        return CLUSTR_OK;
    cloud->magnitude = cloud->spread = 2;
    const bool cosine = cloud->metric == CLUSTR_COSINE;
    for (int64_t row = 0; row < view->n; row++)
        if (isnan(cloud_row(cloud, row)[0]))
            return INVALID(context, "row %" PRId64 " of %s is %s, so it has no %s distance",
                           view->first + row, name, cosine ? "zero" : "constant",
                           cosine ? "cosine" : "correlation");
    return CLUSTR_OK;
}

clustr_status clu_cloud_prepare(clustr_context *context, const char *name, const struct view *view,
                                int64_t metric, struct cloud *cloud)
{
    if (metric < CLUSTR_EUCLIDEAN || metric > CLUSTR_HAMMING)
        return INVALID(context, "metric is %" PRId64 ", which is not one of the library's", metric);
    struct extent extent;
    TRY(clu_view_scan(context, name, view, &extent));
    *cloud = (struct cloud){.rows = view->data, .n = view->n, .d = view->d, .metric = metric};
    for (int64_t j = 0; j < view->d; j++) {
        const double largest = MAX(-extent.low[j], extent.high[j]);
        if (metric == CLUSTR_SQEUCLIDEAN && largest > MAX_SQUARED_MAGNITUDE)
            return INVALID(context,
                           "column %" PRId64 " of %s reaches %g; under sqeuclidean, values must be "
                           "within %g of zero",
                           j, name, largest, MAX_SQUARED_MAGNITUDE);
        cloud->magnitude = MAX(cloud->magnitude, largest);
        cloud->spread = MAX(cloud->spread, extent.high[j] - extent.low[j]);
    }
    const bool ready = view->type == CLUSTR_FLOAT64 && view->column_stride == 1 &&
                       view->row_stride == view->d && !needs_unit_rows(metric);
    return ready ? CLUSTR_OK : copy_view(context, name, view, cloud);
}

int64_t clu_sample_row(int64_t n, int64_t count, int64_t i)
{
    const int64_t begin = i * n / count;
    return begin + random_below(0, (uint64_t)i, (i + 1) * n / count - begin);
}

clustr_status clu_cloud_sample(clustr_context *context, const struct cloud *cloud, int64_t count,
                               struct cloud *sample)
{
    count = MIN(count, cloud->n);
    double *rows;
    ALLOCATE(context, rows, count * cloud->d);
    for (int64_t i = 0; i < count; i++)
        memcpy(rows + i * cloud->d, cloud_row(cloud, clu_sample_row(cloud->n, count, i)),
               (size_t)cloud->d * sizeof *rows);
    *sample = *cloud;
    sample->rows = rows;
    sample->n = count;
    sample->divide = 0;
    sample->ids = NULL;
    return CLUSTR_OK;
}
