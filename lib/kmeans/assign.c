/* New points against centres that are already known. */
#include "kmeans/assignment.h"
#include "kmeans/direct.h"
#include "kmeans/few.h"

#include <clustr/kmeans.h>

#include <math.h>

struct query {
    struct view points, centers;
    int64_t metric;
    double *distances;
};

static clustr_status import_query(clustr_context *context, const clustr_matrix *points,
                                  const clustr_matrix *centers, struct query *query)
{
    TRY(clu_view_import(context, "points", points, &query->points));
    TRY(clu_view_import(context, "centers", centers, &query->centers));
    if (query->centers.n == 0)
        return INVALID(context, "centers has no rows");
    if (query->centers.n > MAX_CENTERS)
        return TOO_LARGE(context, "centers has %" PRId64 " rows; the limit is %" PRId64,
                         query->centers.n, MAX_CENTERS);
    if (query->points.n > 0 && query->points.d != query->centers.d)
        return INVALID(context, "points has %" PRId64 " columns, but centers has %" PRId64,
                       query->points.d, query->centers.d);
    return CLUSTR_OK;
}

struct streaming {
    struct dataset stream;
    struct assignment assignment;
    int64_t *labels;
    double *distances;
    bool *suspect; /* for each worker, whether it saw a value that may be bad */
};

static void assign_block(void *argument, struct span block)
{
    const struct streaming *streaming = argument;
    const struct dataset window = clu_dataset_window(&streaming->stream, block);
    if (window.values.greatest >= upper_bits(MAX_MAGNITUDE))
        streaming->suspect[block.worker] = true;
    if (window.values.greatest > upper_bits(MAX_MAGNITUDE))
        return;
    const struct assignment part =
        clu_assignment_window(&streaming->assignment, &window, block.worker);
    for (int64_t row = 0; streaming->labels && row < window.n; row++)
        streaming->labels[block.begin + row] = label_of(&part, row);
    if (streaming->distances) {
        double *distances = streaming->distances + block.begin;
        clu_assignment_distances(&part, (struct span){0, window.n, 0, block.worker}, distances);
        to_metric(&window.reader, distances, window.n);
    }
}

static clustr_status assign_by_sketches(clustr_context *context, const struct query *query,
                                        int64_t *labels)
{
    const int64_t k = query->centers.n;
    struct streaming streaming = {.labels = labels, .distances = query->distances};
    struct dataset *stream = &streaming.stream;
    double *centers;
    TRY(clu_dataset_stream(context, &query->points, query->metric, k, stream));
    TRY(clu_read_centers(context, "centers", &query->centers, &stream->reader, &centers));
    TRY(clu_assignment_create(context, stream, centers, k, false, &streaming.assignment));
    ALLOCATE_ZEROS(context, streaming.suspect, context->workers);
    TRY(clu_progress(context, "assigning the points", 0, 1));
    struct dataset all = *stream;
    all.n = query->points.n;
    TRY(clu_for_each_block(context, &all, 3 * read_time(stream) + scan_time(stream, k),
                           assign_block, &streaming));
    return clu_reader_check_if(context, &stream->reader, streaming.suspect);
}

/* *squares is NULL where another way must be taken. */
static clustr_status try_few(clustr_context *context, const struct query *query,
                             struct reader *reader, double **squares)
{
    *squares = NULL;
    if (!are_few(query->points.n, query->centers.n))
        return CLUSTR_OK;
    TRY(clu_reader_open(context, "points", &query->points, query->metric, reader));
    return clu_measure_few(context, reader, &query->centers, squares);
}

static void take_least(const struct query *query, const struct reader *reader,
                       const double *squares, int64_t *labels)
{
    for (int64_t row = 0; row < query->points.n; row++, squares += query->centers.n) {
        int64_t nearest = 0;
        for (int64_t center = 1; center < query->centers.n; center++)
            nearest = squares[center] < squares[nearest] ? center : nearest;
        if (labels)
            labels[row] = nearest;
        if (query->distances)
            query->distances[row] = sqrt(squares[nearest]);
    }
    if (query->distances)
        to_metric(reader, query->distances, query->points.n);
}

static clustr_status assign(clustr_context *context, const struct query *query, int64_t *labels)
{
    const int64_t k = query->centers.n;
    struct reader reader;
    if (direct_is_faster(query->points.d, k)) {
        double *centers;
        TRY(clu_reader_open(context, "points", &query->points, query->metric, &reader));
        TRY(clu_read_centers(context, "centers", &query->centers, &reader, &centers));
        TRY(clu_progress(context, "assigning the points", 0, 1));
        return clu_assign_directly(context, &reader, centers, k, labels, query->distances);
    }
    double *squares;
    TRY(try_few(context, query, &reader, &squares));
    if (!squares)
        return assign_by_sketches(context, query, labels);
    take_least(query, &reader, squares, labels);
    return CLUSTR_OK;
}

clustr_status clustr_kmeans_assign(clustr_context *context, const clustr_matrix *points,
                                   const clustr_matrix *centers, int64_t metric, int64_t *labels,
                                   double *distances)
{
    struct query query = {.metric = metric, .distances = distances};
    TRY(clu_begin(context, IN_THIS_PROCESS));
    clustr_status status = import_query(context, points, centers, &query);
    if (status == CLUSTR_OK && query.points.n > 0)
        status = assign(context, &query, labels);
    return clu_end(context, status);
}

enum {
    TABLE_TILE =
        48 /* rows that are read at a time, and meet each slab of centres while it is cached */
};

struct tabling {
    struct reader reader;
    const struct dense_kernels *kernels;
    struct slabs centers;
    double *tiles; /* one for each worker */
    double *distances;
    bool *suspect; /* for each worker, whether it saw a distance that a bad value would give */
};

static void table_rows(void *argument, struct span span)
{
    const struct tabling *tabling = argument;
    const struct reader *reader = &tabling->reader;
    double *tile = tabling->tiles + span.worker * TABLE_TILE * reader->view.d;
    for (int64_t first = span.begin; first < span.end; first += TABLE_TILE) {
        const int64_t count = MIN(TABLE_TILE, span.end - first);
        double *out = tabling->distances + first * tabling->centers.count;
        reader->kernels->read(&reader->source, first, count, tile);
        tabling->kernels->distances(tile, count, tabling->centers, out,
                                    buffer_of(reader, span.worker));
        /* A value past the limit is at least a unit in its last place from any centre. */
        for (int64_t i = 0; i < count; i++)
            if (!(out[i * tabling->centers.count] < MAX_MAGNITUDE * 0x1p-54))
                tabling->suspect[span.worker] = true;
        to_metric(reader, out, count * tabling->centers.count);
    }
}

static clustr_status make_table(clustr_context *context, const struct query *query)
{
    const int64_t k = query->centers.n;
    const int64_t d = query->centers.d;
    struct tabling tabling = {.kernels = dense_kernels(context->max_isa),
                              .distances = query->distances};
    double *centers;
    TRY(clu_reader_open(context, "points", &query->points, query->metric, &tabling.reader));
    TRY(clu_read_centers(context, "centers", &query->centers, &tabling.reader, &centers));
    TRY(clu_slabs_create(context, centers, k, d, &tabling.centers));
    ALLOCATE(context, tabling.tiles, context->workers * TABLE_TILE * d);
    ALLOCATE_ZEROS(context, tabling.suspect, context->workers);
    if (!query->distances)
        return clu_reader_check(context, &tabling.reader);
    TRY(clu_progress(context, "measuring distances", 0, 1));
    const int64_t grain = TABLE_TILE * grain_for(TABLE_TILE * k * (16 + d) / 32);
    TRY(clu_parallel(context, query->points.n, grain, table_rows, &tabling));
    return clu_reader_check_if(context, &tabling.reader, tabling.suspect);
}

static clustr_status measure(clustr_context *context, const struct query *query)
{
    struct reader reader;
    double *squares;
    TRY(try_few(context, query, &reader, &squares));
    if (!squares)
        return make_table(context, query);
    const int64_t count = query->distances ? query->points.n * query->centers.n : 0;
    for (int64_t i = 0; i < count; i++)
        query->distances[i] = sqrt(squares[i]);
    to_metric(&reader, query->distances, count);
    return CLUSTR_OK;
}

clustr_status clustr_kmeans_distances(clustr_context *context, const clustr_matrix *points,
                                      const clustr_matrix *centers, int64_t metric,
                                      double *distances)
{
    struct query query = {.metric = metric, .distances = distances};
    TRY(clu_begin(context, IN_THIS_PROCESS));
    clustr_status status = import_query(context, points, centers, &query);
    if (status == CLUSTR_OK && query.points.n > 0)
        status = measure(context, &query);
    return clu_end(context, status);
}
