#include "kmeans/reader.h"

#include "exec/collective.h"
#include "kernels/canonical.h"

#include <clustr/kmeans.h>

enum {
    LENGTH_BATCH = 256 /* rows for one call of the kernel */
};

struct measuring {
    const struct reader *reader;
    double *lengths;
    bool *suspect; /* for each worker, whether it saw a length that a bad row would have */
};

/* As unit_value() takes it, given the plain square. */
static double length_of(const struct reader *reader, const double *row, double square)
{
    if (scale_to_retry(square) == 1)
        return sqrt(square);
    const double length = canonical_distance(row, reader->zeros, reader->view.d);
    if (!(length < 1 / TINY_ROW_LIFT))
        return length;
    return -sqrt(canonical_scaled_square(row, reader->zeros, reader->view.d, TINY_ROW_LIFT));
}

static void measure_rows(void *argument, struct span span)
{
    const struct measuring *measuring = argument;
    const struct reader *reader = measuring->reader;
    double *buffer = buffer_of(reader, span.worker);
    for (int64_t first = span.begin; first < span.end; first += LENGTH_BATCH) {
        const int64_t count = MIN(LENGTH_BATCH, span.end - first);
        double *lengths = measuring->lengths + first;
        struct pairing pairings[LENGTH_BATCH];
        for (int64_t i = 0; i < count; i++)
            pairings[i] = (struct pairing){(int32_t)(first + i), 0};
        reader->kernels->squares(&reader->source, pairings, count, reader->zeros, 1, lengths,
                                 buffer);
        for (int64_t i = 0; i < count; i++) {
            if (scale_to_retry(lengths[i]) != 1)
                reader->kernels->read(&reader->source, first + i, 1, buffer);
            lengths[i] = length_of(reader, buffer, lengths[i]);
            if (!(lengths[i] <= MAX_MAGNITUDE))
                measuring->suspect[span.worker] = true;
        }
    }
}

static clustr_status refuse_zero_row(clustr_context *context, const char *name, int64_t row)
{
    return INVALID(context, "row %" PRId64 " of %s is zero, so it has no cosine distance", row,
                   name);
}

static clustr_status find_lengths(clustr_context *context, struct reader *reader)
{
    const struct view *view = &reader->view;
    struct measuring measuring = {.reader = reader};
    ALLOCATE(context, measuring.lengths, view->n);
    ALLOCATE_ZEROS(context, measuring.suspect, context->workers);
    TRY(clu_parallel(context, view->n, grain_for(4 + view->d / 8), measure_rows, &measuring));
    TRY(clu_reader_check_if(context, reader, measuring.suspect));
    for (int64_t row = 0; row < view->n; row++) {
        if (measuring.lengths[row] == 0)
            return refuse_zero_row(context, reader->name, view->first + row);
        TRY(heartbeat_at(context, row));
    }
    reader->source.lengths = measuring.lengths;
    return CLUSTR_OK;
}

clustr_status clu_reader_open(clustr_context *context, const char *name, const struct view *view,
                              int64_t metric, struct reader *reader)
{
    if (metric != CLUSTR_EUCLIDEAN && metric != CLUSTR_COSINE)
        return INVALID(context,
                       "metric is %" PRId64 "; here it must be CLUSTR_EUCLIDEAN or CLUSTR_COSINE",
                       metric);
    double *zeros;
    ALLOCATE_ZEROS(context, zeros, view->d);
    *reader = (struct reader){.name = name,
                              .view = *view,
                              .source = source_of(view),
                              .spherical = metric == CLUSTR_COSINE,
                              .kernels = rows_kernels(context->max_isa, view->type),
                              .zeros = zeros};
    ALLOCATE(context, reader->buffers, context->workers * buffer_size(view->d));
    return reader->spherical ? find_lengths(context, reader) : CLUSTR_OK;
}

static clustr_status check_values(clustr_context *context, const char *name,
                                  const struct view *view)
{
    const uint64_t mark = clu_mark(context);
    struct extent extent;
    TRY(clu_view_scan(context, name, view, &extent));
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_reader_check(clustr_context *context, const struct reader *reader)
{
    return check_values(context, reader->name, &reader->view);
}

clustr_status clu_reader_check_if(clustr_context *context, const struct reader *reader,
                                  const bool *suspect)
{
    int64_t any = 0;
    for (int64_t worker = 0; worker < context->workers; worker++)
        any |= suspect[worker];
    TRY(clu_all_reduce(context, &any, 1, CLUSTR_REDUCE_MAX));
    return any ? clu_reader_check(context, reader) : CLUSTR_OK;
}

/* The bits of a row, plus zeros from the other ranks. */
clustr_status clu_reader_share(clustr_context *context, const struct reader *reader,
                               const int32_t *rows, int64_t count, double *out)
{
    const int64_t d = reader->view.d;
    for (int64_t i = 0; i < count; i++)
        if (rows[i] >= 0)
            reader->kernels->read(&reader->source, rows[i], 1, out + i * d);
        else
            memset(out + i * d, 0, (size_t)d * sizeof *out);
    return clu_all_reduce(context, (int64_t *)out, count * d, CLUSTR_REDUCE_SUM);
}

static bool is_about_one(double length)
{
    return fabs(length - 1) <= 0x1p-46;
}

bool clu_normalize(const struct reader *reader, double *center)
{
    const int64_t d = reader->view.d;
    const double length =
        length_of(reader, center, canonical_scaled_square(center, reader->zeros, d, 1));
    if (length != 0 && !is_about_one(length))
        for (int64_t j = 0; j < d; j++)
            center[j] = unit_value(center[j], length);
    return length != 0;
}

clustr_status clu_reader_open_centers(clustr_context *context, const struct view *view,
                                      const struct reader *points, struct reader *reader)
{
    TRY(clu_reader_open(context, "centers", view,
                        points->spherical ? CLUSTR_COSINE : CLUSTR_EUCLIDEAN, reader));
    double *lengths = (double *)reader->source.lengths;
    bool all_one = true;
    for (int64_t row = 0; lengths && row < view->n; row++) {
        lengths[row] = is_about_one(lengths[row]) ? 1 : lengths[row];
        all_one &= lengths[row] == 1;
    }
    reader->source.lengths = all_one ? NULL : lengths;
    return CLUSTR_OK;
}

bool clu_are_good(const double *values, int64_t count)
{
    const uint64_t limit = (uint64_t)double_to_ordered(MAX_MAGNITUDE);
    uint64_t borrows = 0; /* by their bits, which vectorises and takes NaN for the largest */
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        borrows |= limit - (bits & INT64_MAX);
    }
    return borrows <= INT64_MAX;
}

struct copying {
    struct source source;
    const struct rows_kernels *kernels;
    double *rows;
    _Atomic bool suspect;
};

static void copy_centers(void *argument, struct span span)
{
    struct copying *copying = argument;
    const int64_t count = span.end - span.begin;
    double *rows = copying->rows + span.begin * copying->source.d;
    copying->kernels->read(&copying->source, span.begin, count, rows);
    if (!clu_are_good(rows, count * copying->source.d))
        copying->suspect = true;
}

clustr_status clu_read_centers(clustr_context *context, const char *name, const struct view *view,
                               const struct reader *points, double **centers)
{
    ALLOCATE(context, *centers, view->n * view->d);
    struct copying copying = {source_of(view), rows_kernels(context->max_isa, view->type), *centers,
                              false};
    TRY(clu_parallel(context, view->n, grain_for(view->d), copy_centers, &copying));
    if (copying.suspect) {
        const bool alone = clu_set_alone(context, true);
        TRY(check_values(context, name, view));
        clu_set_alone(context, alone);
    }
    for (int64_t row = 0; points->spherical && row < view->n; row++)
        if (!clu_normalize(points, *centers + row * view->d))
            return refuse_zero_row(context, name, row);
    return CLUSTR_OK;
}

void clu_slabs_fill(struct slabs slabs, const double *rows)
{
    for (int64_t first = 0; first < slabs.count; first += SLAB)
        for (int64_t j = 0; j < slabs.d; j++)
            for (int64_t row = first; row < first + SLAB; row++)
                *slabs.values++ = rows[MIN(row, slabs.count - 1) * slabs.d + j];
}

clustr_status clu_slabs_create(clustr_context *context, const double *rows, int64_t count,
                               int64_t d, struct slabs *slabs)
{
    *slabs = (struct slabs){NULL, count, d};
    ALLOCATE(context, slabs->values, round_up(count, SLAB) * d);
    clu_slabs_fill(*slabs, rows);
    return CLUSTR_OK;
}
