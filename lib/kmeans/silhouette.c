/* The rows are sorted by cluster, and each meets all rows in that order, so that it needs one
 * running sum whatever the number of clusters.
 *
 * Each pair is measured once, for both of its rows. The rows are cut into bands, and bands a and b
 * meet in round a + b. So a band meets the others in order, and at most one in any round, which
 * lets a round's meetings run at once. */
#include "exec/sort.h"
#include "kmeans/reader.h"

#include <clustr/score.h>

#include <math.h>

enum {
    TILE = 64, /* so many rows meet as many at once, and all stay in the cache */
    /* A band is up to so many tiles, if rows are short. Wider bands make fewer rounds, but fewer
     * meetings in each for the threads to share. */
    MAX_BAND_TILES = 4,
    BAND_COLUMNS = 256 /* over all its tiles */
};

/* Rows that are adjacent once sorted. */
struct run {
    int64_t begin, end;
};

struct silhouette {
    struct reader reader;
    const struct dense_kernels *kernels;
    struct keyed *order;       /* labels and rows */
    int64_t band;              /* rows */
    int64_t round, first_band; /* the lowest that takes part in it */

    /* In that order: */
    double *rows, *slabs;
    struct run *clusters; /* each row's own */
    /* Mean distances: to the cluster that a row is meeting, so far; to its own cluster, itself
     * included; and the least to any other. */
    double *running, *inside, *outside;
};

/* Ends the meeting of some rows with a cluster. */
static void take_means(const struct silhouette *silhouette, struct run rows, struct run cluster)
{
    for (int64_t i = rows.begin; i < rows.end; i++) {
        if (i >= cluster.begin && i < cluster.end)
            silhouette->inside[i] = silhouette->running[i];
        else
            silhouette->outside[i] = MIN(silhouette->outside[i], silhouette->running[i]);
        silhouette->running[i] = 0;
    }
}

/* The distance from the i-th of `rows` to the j-th of `met` is at i * row_step + j * met_step. */
static inline void add_distances(const struct silhouette *silhouette, struct run rows,
                                 struct run met, const double *distances, int64_t row_step,
                                 int64_t met_step)
{
    double *restrict running = silhouette->running + rows.begin;
    for (int64_t j = met.begin; j < met.end;) {
        const struct run cluster = silhouette->clusters[j];
        const double share = 1 / (double)(cluster.end - cluster.begin);
        for (; j < MIN(cluster.end, met.end); j++, distances += met_step)
            for (int64_t i = 0; i < rows.end - rows.begin; i++)
                running[i] += share * distances[i * row_step];
        if (j == cluster.end)
            take_means(silhouette, rows, cluster);
    }
}

static void meet_tiles(const struct silhouette *silhouette, struct run low, struct run high,
                       int64_t worker)
{
    const struct reader *reader = &silhouette->reader;
    const int64_t d = reader->view.d;
    const struct slabs others = {silhouette->slabs + high.begin * d, high.end - high.begin, d};
    double distances[TILE * TILE];
    silhouette->kernels->fused_distances(silhouette->rows + low.begin * d, low.end - low.begin,
                                         others, distances, buffer_of(reader, worker));
    to_metric(reader, distances, (low.end - low.begin) * others.count);
    add_distances(silhouette, high, low, distances, 1, others.count);
    if (low.begin != high.begin)
        add_distances(silhouette, low, high, distances, others.count, 1);
}

static void meet_bands(void *argument, struct span span)
{
    const struct silhouette *silhouette = argument;
    const int64_t n = silhouette->reader.view.n;
    const int64_t band = silhouette->band;
    const int64_t low = (silhouette->first_band + span.index) * band;
    const int64_t high = silhouette->round * band - low;
    for (int64_t i = low; i < MIN(low + band, n); i += TILE)
        for (int64_t j = MAX(high, i); j < MIN(high + band, n); j += TILE)
            meet_tiles(silhouette, (struct run){i, MIN(i + TILE, n)},
                       (struct run){j, MIN(j + TILE, n)}, span.worker);
}

static clustr_status meet_all(clustr_context *context, struct silhouette *silhouette)
{
    const struct view *view = &silhouette->reader.view;
    silhouette->band = TILE * MIN(divide_up(BAND_COLUMNS, view->d), MAX_BAND_TILES);
    const int64_t bands = divide_up(view->n, silhouette->band);
    const double share = 2 / ((double)bands * (double)(bands + 1)); /* of one meeting */
    for (int64_t round = 0, done = 0; round < 2 * bands - 1; round++) {
        silhouette->round = round;
        silhouette->first_band = MAX(0, round - (bands - 1));
        const int64_t meetings = round / 2 - silhouette->first_band + 1;
        TRY(clu_progress(context, "measuring distances", share * (double)done,
                         MIN(share * (double)(done + meetings), 1)));
        TRY(clu_parallel(context, meetings, 1, meet_bands, silhouette));
        done += meetings;
    }
    return CLUSTR_OK;
}

static double value_of(const struct silhouette *silhouette, int64_t i)
{
    const double size = (double)(silhouette->clusters[i].end - silhouette->clusters[i].begin);
    if (size == 1)
        return 0;
    const double inside = silhouette->inside[i] * (size / (size - 1));
    const double outside = silhouette->outside[i];
    return inside == outside ? 0 : (outside - inside) / MAX(inside, outside);
}

static clustr_status sort_by_cluster(clustr_context *context, const int64_t *labels,
                                     struct silhouette *silhouette)
{
    const int64_t n = silhouette->reader.view.n;
    ALLOCATE(context, silhouette->order, n);
    ALLOCATE(context, silhouette->clusters, n);
    struct keyed *order = silhouette->order;
    for (int64_t row = 0; row < n; row++)
        order[row] = (struct keyed){labels[row], row};
    TRY(clu_parallel_sort(context, order, n));
    if (n == 0 || order[0].key == order[n - 1].key)
        return INVALID(context, "labels has fewer than two clusters, so there is no silhouette");
    for (struct run cluster = {0, 0}; cluster.begin < n; cluster.begin = cluster.end) {
        while (cluster.end < n && order[cluster.end].key == order[cluster.begin].key)
            cluster.end++;
        for (int64_t i = cluster.begin; i < cluster.end; i++)
            silhouette->clusters[i] = cluster;
    }
    return CLUSTR_OK;
}

static void start_rows(void *argument, struct span span)
{
    const struct silhouette *silhouette = argument;
    const struct reader *reader = &silhouette->reader;
    const int64_t d = reader->view.d;
    for (int64_t i = span.begin; i < span.end; i++) {
        reader->kernels->read(&reader->source, silhouette->order[i].value, 1,
                              silhouette->rows + i * d);
        silhouette->running[i] = 0;
        silhouette->outside[i] = INFINITY;
    }
    clu_slabs_fill((struct slabs){silhouette->slabs + span.begin * d, span.end - span.begin, d},
                   silhouette->rows + span.begin * d);
}

static clustr_status prepare(clustr_context *context, struct silhouette *silhouette)
{
    const struct view *view = &silhouette->reader.view;
    ALLOCATE(context, silhouette->rows, view->n * view->d);
    ALLOCATE(context, silhouette->slabs, round_up(view->n, SLAB) * view->d);
    ALLOCATE(context, silhouette->running, view->n);
    ALLOCATE(context, silhouette->inside, view->n);
    ALLOCATE(context, silhouette->outside, view->n);
    return clu_parallel(context, view->n, round_up(grain_for(10 + view->d), SLAB), start_rows,
                        silhouette);
}

static clustr_status score(clustr_context *context, const clustr_matrix *points,
                           const int64_t *labels, int64_t metric, double *values, double *mean)
{
    struct view view;
    struct silhouette silhouette = {.kernels = dense_kernels(context->max_isa)};
    TRY(clu_view_import(context, "points", points, &view));
    if (!labels)
        return INVALID(context, "labels is NULL");
    TRY(clu_reader_open(context, "points", &view, metric, &silhouette.reader));
    TRY(clu_reader_check(context, &silhouette.reader));
    TRY(sort_by_cluster(context, labels, &silhouette));
    TRY(prepare(context, &silhouette));
    if (!values)
        ALLOCATE(context, values, view.n);
    TRY(meet_all(context, &silhouette));
    for (int64_t i = 0; i < view.n; i++)
        values[silhouette.order[i].value] = value_of(&silhouette, i);
    double sum = 0;
    for (int64_t row = 0; row < view.n; row++)
        sum += values[row];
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
