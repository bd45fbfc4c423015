/* The rows are sorted by cluster, and each meets all rows in that order, so that it needs one
 * running sum whatever the number of clusters.
 *
 * Each pair is measured once, for both of its rows. The rows are cut into bands, and bands a and b
 * meet in round a + b. So a band meets the others in order, and at most one in any round, which
 * lets a round's meetings run at once.
 *
 * Cosine distances are half squares between rows of length 1. Their mean over a cluster follows
 * from the cluster's mean and variance, so no pairs are needed. */
#include "exec/sort.h"
#include "kernels/canonical.h"
#include "kmeans/reader.h"
#include "points/pairs.h"

#include <clustr/score.h>

#include <math.h>

enum {
    TILE = 64, /* so many rows meet as many at once, and all stay in the cache */
    /* A band is up to so many tiles, if rows are short. Wider bands make fewer rounds, but fewer
     * meetings in each for the threads to share. */
    MAX_BAND_TILES = 4,
    BAND_COLUMNS = 256, /* over all its tiles */
    MEANS_TILE = 12     /* rows that meet the means at once */
};

/* Rows that are adjacent once sorted. */
struct run {
    int64_t begin, end;
};

struct silhouette {
    struct reader reader;
    const struct dense_kernels *kernels;
    struct keyed *order; /* labels and rows */
    int64_t cluster_count;
    int64_t band;              /* rows */
    int64_t round, first_band; /* the lowest that takes part in it */

    /* In that order: */
    double *rows, *slabs;
    struct run *clusters; /* each row's own */
    /* Mean distances: to the cluster that a row is meeting, so far; to its own cluster, itself
     * included; and the least to any other. */
    double *running, *inside, *outside;
};

static void read_sorted(const struct silhouette *silhouette, struct run rows, double *out)
{
    const struct reader *reader = &silhouette->reader;
    for (int64_t i = rows.begin; i < rows.end; i++, out += reader->view.d)
        reader->kernels->read(&reader->source, silhouette->order[i].value, 1, out);
}

/* Takes row i's mean distance to the cluster that starts at `begin`. */
static void take_mean(const struct silhouette *silhouette, int64_t i, int64_t begin, double mean)
{
    if (silhouette->clusters[i].begin == begin)
        silhouette->inside[i] = mean;
    else
        silhouette->outside[i] = MIN(silhouette->outside[i], mean);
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
        for (int64_t i = 0; j == cluster.end && i < rows.end - rows.begin; i++) {
            take_mean(silhouette, rows.begin + i, cluster.begin, running[i]);
            running[i] = 0;
        }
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
    for (int64_t row = 0; row < n; row++) {
        order[row] = (struct keyed){labels[row], row};
        TRY(heartbeat_at(context, row));
    }
    TRY(clu_parallel_sort(context, order, n));
    if (n == 0 || order[0].key == order[n - 1].key)
        return INVALID(context, "labels has fewer than two clusters, so there is no silhouette");
    for (struct run cluster = {0, 0}; cluster.begin < n; cluster.begin = cluster.end) {
        while (cluster.end < n && order[cluster.end].key == order[cluster.begin].key)
            TRY(heartbeat_at(context, ++cluster.end));
        for (int64_t i = cluster.begin; i < cluster.end; i++) {
            silhouette->clusters[i] = cluster;
            TRY(heartbeat_at(context, i));
        }
        silhouette->cluster_count++;
    }
    return CLUSTR_OK;
}

static void start_rows(void *argument, struct span span)
{
    const struct silhouette *silhouette = argument;
    const int64_t d = silhouette->reader.view.d;
    read_sorted(silhouette, (struct run){span.begin, span.end}, silhouette->rows + span.begin * d);
    for (int64_t i = span.begin; i < span.end; i++) {
        silhouette->running[i] = 0;
        silhouette->outside[i] = INFINITY;
    }
    clu_slabs_fill((struct slabs){silhouette->slabs + span.begin * d, span.end - span.begin, d},
                   silhouette->rows + span.begin * d);
}

static clustr_status measure_pairs(clustr_context *context, struct silhouette *silhouette)
{
    const struct view *view = &silhouette->reader.view;
    TRY(clu_reader_check(context, &silhouette->reader));
    ALLOCATE(context, silhouette->rows, view->n * view->d);
    ALLOCATE(context, silhouette->slabs, round_up(view->n, SLAB) * view->d);
    ALLOCATE(context, silhouette->running, view->n);
    TRY(clu_parallel(context, view->n, round_up(grain_for(10 + view->d), SLAB), start_rows,
                     silhouette));
    return meet_all(context, silhouette);
}

static clustr_status look_up_pairs(clustr_context *context, struct silhouette *silhouette)
{
    const int64_t n = silhouette->reader.view.n;
    struct cloud cloud;
    double *weights;
    double *sorted;
    TRY(clu_cloud_prepare(context, "points", &silhouette->reader.view, CLUSTR_EUCLIDEAN, &cloud));
    TRY(clu_weigh_pairs(context, &cloud, &weights));
    ALLOCATE_ZEROS(context, silhouette->running, n);
    ALLOCATE(context, sorted, n);
    for (int64_t i = 0; i < n; i++) {
        TRY(clu_heartbeat(context));
        for (int64_t j = 0; j < n; j++)
            sorted[j] = weights[silhouette->order[i].value * n + silhouette->order[j].value];
        silhouette->outside[i] = INFINITY;
        add_distances(silhouette, (struct run){i, i + 1}, (struct run){0, n}, sorted, 0, 1);
    }
    return CLUSTR_OK;
}

struct summaries {
    const struct silhouette *silhouette;
    struct slabs means;
    double *variances;
    int64_t *begins; /* of the clusters */
    double *tiles;   /* of rows, one for each worker */
};

/* Sums are taken about the cluster's first row, so that they keep the digits of a tight one.
 * `first` and `sums` have room for a row. */
static clustr_status summarize(clustr_context *context, const struct summaries *summaries,
                               int64_t index, double *restrict first, double *restrict sums)
{
    const struct silhouette *silhouette = summaries->silhouette;
    const struct run cluster = silhouette->clusters[summaries->begins[index]];
    const int64_t d = summaries->means.d;
    const double size = (double)(cluster.end - cluster.begin);
    double *row = buffer_of(&silhouette->reader, 0);
    double squares = 0;
    read_sorted(silhouette, (struct run){cluster.begin, cluster.begin + 1}, first);
    memset(sums, 0, (size_t)d * sizeof *sums);
    for (int64_t i = cluster.begin; i < cluster.end; i++) {
        read_sorted(silhouette, (struct run){i, i + 1}, row);
        squares += canonical_scaled_square(row, first, d, 1);
        for (int64_t j = 0; j < d; j++)
            sums[j] += row[j] - first[j];
        if (i % grain_for(d) == 0)
            TRY(clu_heartbeat(context));
    }
    for (int64_t j = 0; j < d; j++) {
        summaries->means.values[slab_place(index, j, d)] = first[j] + sums[j] / size;
        squares -= sums[j] * sums[j] / size;
    }
    summaries->variances[index] = MAX(squares, 0) / size;
    return CLUSTR_OK;
}

static void meet_means(const struct summaries *summaries, struct run rows, int64_t worker)
{
    const struct silhouette *silhouette = summaries->silhouette;
    const int64_t d = summaries->means.d;
    double *tile = summaries->tiles + worker * MEANS_TILE * d;
    read_sorted(silhouette, rows, tile);
    for (int64_t i = rows.begin; i < rows.end; i++)
        silhouette->outside[i] = INFINITY;
    for (int64_t first = 0; first < summaries->means.count; first += TILE) {
        const struct slabs some = {summaries->means.values + first * d,
                                   MIN(TILE, summaries->means.count - first), d};
        double distances[MEANS_TILE * TILE];
        const double *distance = distances;
        silhouette->kernels->fused_distances(tile, rows.end - rows.begin, some, distances,
                                             buffer_of(&silhouette->reader, worker));
        for (int64_t i = rows.begin; i < rows.end; i++)
            for (int64_t cluster = first; cluster < first + some.count; cluster++, distance++)
                take_mean(silhouette, i, summaries->begins[cluster],
                          (*distance * *distance + summaries->variances[cluster]) / 2);
    }
}

static void meet_all_means(void *argument, struct span span)
{
    for (int64_t first = span.begin; first < span.end; first += MEANS_TILE)
        meet_means(argument, (struct run){first, MIN(first + MEANS_TILE, span.end)}, span.worker);
}

static clustr_status measure_means(clustr_context *context, const struct silhouette *silhouette)
{
    const int64_t n = silhouette->reader.view.n;
    const int64_t d = silhouette->reader.view.d;
    const int64_t k = silhouette->cluster_count;
    struct summaries summaries = {silhouette, {NULL, k, d}, NULL, NULL, NULL};
    ALLOCATE_ZEROS(context, summaries.means.values, round_up(k, SLAB) * d);
    ALLOCATE(context, summaries.variances, k);
    ALLOCATE(context, summaries.begins, k);
    ALLOCATE(context, summaries.tiles, context->workers * MEANS_TILE * d);
    for (int64_t cluster = 0, begin = 0; cluster < k; cluster++) {
        summaries.begins[cluster] = begin;
        TRY(summarize(context, &summaries, cluster, summaries.tiles, summaries.tiles + d));
        begin = silhouette->clusters[begin].end;
    }
    TRY(clu_progress(context, "measuring distances", 0, 1));
    const int64_t grain = MEANS_TILE * grain_for(MEANS_TILE * (k + 16) * (d + 16) / 32);
    return clu_parallel(context, n, grain, meet_all_means, &summaries);
}

static clustr_status take_values(clustr_context *context, const struct silhouette *silhouette,
                                 double *values, double *mean)
{
    const int64_t n = silhouette->reader.view.n;
    if (!values)
        ALLOCATE(context, values, n);
    for (int64_t i = 0; i < n; i++) {
        values[silhouette->order[i].value] = value_of(silhouette, i);
        TRY(heartbeat_at(context, i));
    }
    double sum = 0;
    for (int64_t row = 0; row < n; row++) {
        sum += values[row];
        TRY(heartbeat_at(context, row));
    }
    if (mean)
        *mean = sum / (double)n;
    return CLUSTR_OK;
}

static clustr_status score(clustr_context *context, const clustr_matrix *points,
                           const int64_t *labels, int64_t metric, double *values, double *mean)
{
    struct view view;
    struct silhouette silhouette = {.kernels = dense_kernels(context->max_isa)};
    TRY(clu_view_import(context, "points", points, &view));
    if (!labels)
        return INVALID(context, "labels is NULL");
    TRY(clu_progress(context, "sorting the labels", 0, 0));
    TRY(clu_reader_open(context, "points", &view, metric, &silhouette.reader));
    TRY(sort_by_cluster(context, labels, &silhouette));
    ALLOCATE(context, silhouette.inside, view.n);
    ALLOCATE(context, silhouette.outside, view.n);
    if (metric == CLUSTR_COSINE)
        TRY(measure_means(context, &silhouette));
    else if (clu_are_few_and_long(view.n, view.d))
        TRY(look_up_pairs(context, &silhouette));
    else
        TRY(measure_pairs(context, &silhouette));
    return take_values(context, &silhouette, values, mean);
}

clustr_status clustr_silhouette(clustr_context *context, const clustr_matrix *points,
                                const int64_t *labels, int64_t metric, double *values, double *mean)
{
    TRY(clu_begin(context, IN_THIS_PROCESS));
    return clu_end(context, score(context, points, labels, metric, values, mean));
}
