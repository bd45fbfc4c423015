/* The rows are sorted by cluster. A few at a time, side by side in slabs, they meet all rows in
 * that order, so that each needs one running sum whatever the number of clusters. */
#include "exec/sort.h"
#include "kmeans/reader.h"

#include <clustr/score.h>

#include <math.h>

enum {
    /* Rows that are scored together, and rows that they meet at once; both stay in the cache. */
    SCORED_ROWS = 64,
    MET_ROWS = 48
};

struct silhouette {
    struct reader reader;
    const struct dense_kernels *kernels;
    struct keyed *order; /* labels and rows */
    double *rows;        /* in that order */
    double *slabs;       /* the same */
    double *values;      /* by the caller's rows */
};

static void copy_rows(void *argument, struct span span)
{
    const struct silhouette *silhouette = argument;
    const struct reader *reader = &silhouette->reader;
    for (int64_t i = span.begin; i < span.end; i++)
        reader->kernels->read(&reader->source, silhouette->order[i].value, 1,
                              silhouette->rows + i * reader->view.d);
}

/* Each scored row's mean distance to the rows from `begin` to `end`. */
static void mean_distances(const struct silhouette *silhouette, struct slabs scored, int64_t begin,
                           int64_t end, int64_t worker, double *restrict means)
{
    const double share = 1 / (double)(end - begin);
    memset(means, 0, SCORED_ROWS * sizeof *means);
    for (int64_t first = begin; first < end; first += MET_ROWS) {
        const int64_t count = MIN(MET_ROWS, end - first);
        double distances[MET_ROWS * SCORED_ROWS];
        silhouette->kernels->fused_distances(silhouette->rows + first * scored.d, count, scored,
                                             distances, buffer_of(&silhouette->reader, worker));
        to_metric(&silhouette->reader, distances, count * scored.count);
        for (int64_t met = 0; met < count; met++)
            for (int64_t i = 0; i < scored.count; i++)
                means[i] += share * distances[met * scored.count + i];
    }
}

static void score_rows(void *argument, struct span span)
{
    const struct silhouette *silhouette = argument;
    const struct view *view = &silhouette->reader.view;
    const struct slabs scored = {silhouette->slabs + span.begin * view->d, span.end - span.begin,
                                 view->d};
    double inside[SCORED_ROWS] = {0}; /* or negative, for a row that is alone */
    double outside[SCORED_ROWS];
    for (int64_t i = 0; i < SCORED_ROWS; i++)
        outside[i] = INFINITY;
    for (int64_t begin = 0, end = 0; begin < view->n; begin = end) {
        while (end < view->n && silhouette->order[end].key == silhouette->order[begin].key)
            end++;
        const double size = (double)(end - begin);
        double means[SCORED_ROWS];
        mean_distances(silhouette, scored, begin, end, span.worker, means);
        for (int64_t i = 0; i < scored.count; i++)
            if (span.begin + i < begin || span.begin + i >= end)
                outside[i] = MIN(outside[i], means[i]);
            else
                inside[i] = size > 1 ? means[i] * (size / (size - 1)) : -1;
    }
    for (int64_t i = 0; i < scored.count; i++)
        silhouette->values[silhouette->order[span.begin + i].value] =
            inside[i] < 0 || inside[i] == outside[i]
                ? 0
                : (outside[i] - inside[i]) / MAX(inside[i], outside[i]);
}

static clustr_status sort_by_cluster(clustr_context *context, const int64_t *labels,
                                     struct silhouette *silhouette)
{
    const struct view *view = &silhouette->reader.view;
    ALLOCATE(context, silhouette->order, view->n);
    for (int64_t row = 0; row < view->n; row++)
        silhouette->order[row] = (struct keyed){labels[row], row};
    TRY(clu_parallel_sort(context, silhouette->order, view->n));
    if (view->n == 0 || silhouette->order[0].key == silhouette->order[view->n - 1].key)
        return INVALID(context, "labels has fewer than two clusters, so there is no silhouette");
    struct slabs slabs;
    ALLOCATE(context, silhouette->rows, view->n * view->d);
    TRY(clu_parallel(context, view->n, grain_for(10 + view->d), copy_rows, silhouette));
    TRY(clu_slabs_create(context, silhouette->rows, view->n, view->d, &slabs));
    silhouette->slabs = slabs.values;
    return CLUSTR_OK;
}

static clustr_status score(clustr_context *context, const clustr_matrix *points,
                           const int64_t *labels, int64_t metric, double *values, double *mean)
{
    struct view view;
    struct silhouette silhouette = {.kernels = dense_kernels(context->max_isa), .values = values};
    TRY(clu_view_import(context, "points", points, &view));
    if (!labels)
        return INVALID(context, "labels is NULL");
    TRY(clu_reader_open(context, "points", &view, metric, &silhouette.reader));
    TRY(clu_reader_check(context, &silhouette.reader));
    TRY(sort_by_cluster(context, labels, &silhouette));
    if (!values)
        ALLOCATE(context, silhouette.values, view.n);
    TRY(clu_progress(context, "measuring distances", 0, 1));
    TRY(clu_parallel(context, view.n, SCORED_ROWS, score_rows, &silhouette));
    double sum = 0;
    for (int64_t row = 0; row < view.n; row++)
        sum += silhouette.values[row];
    if (mean)
        *mean = sum / (double)view.n;
    return CLUSTR_OK;
}

clustr_status clustr_silhouette(clustr_context *context, const clustr_matrix *points,
                                const int64_t *labels, int64_t metric, double *values, double *mean)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, score(context, points, labels, metric, values, mean));
}
