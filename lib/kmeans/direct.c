#include "kmeans/direct.h"

#include "kernels/canonical.h"
#include "kmeans/dataset.h"

enum {
    BATCH_ROWS = 128 /* at most; they stay in the first-level cache */
};
_Static_assert(MIN_BUFFER >= SLAB * MAX_SHORT_COLUMNS, "a buffer must hold a slab of rows");

struct direct {
    const struct reader *reader;
    const struct dense_kernels *kernels;
    const double *centers;
    int64_t k;
    int64_t *labels;
    double *distances;
    bool *suspect; /* for each worker, whether it saw a square that a bad value would give */
};

/* For a row whose least square is out of range, and is in range at `scale`. */
static int64_t nearest_at_scale(const struct direct *direct, const double *row, double scale)
{
    const int64_t d = direct->reader->view.d;
    double least = INFINITY;
    int64_t label = 0;
    for (int64_t center = 0; center < direct->k; center++) {
        const double *values = direct->centers + center * d;
        if (scale_to_retry(canonical_scaled_square(row, values, d, 1)) != scale)
            continue;
        const double square = canonical_scaled_square(row, values, d, scale);
        label = square < least ? center : label;
        least = MIN(square, least);
    }
    return label;
}

/* Puts right a row whose least square is out of range, and returns its distance. A value that is
 * not finite or is too large makes all squares NaN or infinite, and so comes here too. */
static double mend(const struct direct *direct, const double *row, double square, int64_t *label,
                   int64_t worker)
{
    const int64_t d = direct->reader->view.d;
    if (square == 0 && memcmp(row, direct->centers + *label * d, (size_t)d * sizeof *row) == 0)
        return 0;
    if (!isfinite(square))
        direct->suspect[worker] = true;
    *label = nearest_at_scale(direct, row, scale_to_retry(square));
    return canonical_distance(row, direct->centers + *label * d, d);
}

static void assign_batch(const struct direct *direct, int64_t first, int64_t count, int64_t worker)
{
    const struct reader *reader = direct->reader;
    const int64_t d = reader->view.d;
    double *rows = buffer_of(reader, worker);
    double squares[BATCH_ROWS];
    double distances[BATCH_ROWS];
    int64_t labels[BATCH_ROWS];
    reader->kernels->read(&reader->source, first, count, rows);
    memset(rows + count * d, 0, (size_t)((round_up(count, SLAB) - count) * d) * sizeof *rows);
    const bool in_range =
        direct->kernels->nearest(rows, count, d, direct->centers, direct->k, squares, labels);
    for (int64_t i = 0; direct->distances && i < count; i++)
        distances[i] = sqrt(squares[i]);
    for (int64_t i = 0; !in_range && i < count; i++)
        if (scale_to_retry(squares[i]) != 1)
            distances[i] = mend(direct, rows + i * d, squares[i], &labels[i], worker);
    if (direct->distances)
        to_metric(reader,
                  memcpy(direct->distances + first, distances, (size_t)count * sizeof *distances),
                  count);
    if (direct->labels)
        memcpy(direct->labels + first, labels, (size_t)count * sizeof *labels);
}

static void assign_rows(void *argument, struct span span)
{
    const struct direct *direct = argument;
    const int64_t batch = MIN(MIN_BUFFER / direct->reader->view.d / SLAB * SLAB, BATCH_ROWS);
    for (int64_t first = span.begin; first < span.end; first += batch)
        assign_batch(direct, first, MIN(batch, span.end - first), span.worker);
}

clustr_status clu_assign_directly(clustr_context *context, const struct reader *reader,
                                  const double *centers, int64_t k, int64_t *labels,
                                  double *distances)
{
    struct direct direct = {reader, dense_kernels(context->max_isa), centers, k, labels, distances,
                            NULL};
    const int64_t batch_time = BATCH_ROWS * (reader->view.d + 2) * (k + 6) / 32;
    ALLOCATE_ZEROS(context, direct.suspect, context->workers);
    TRY(clu_parallel(context, reader->view.n, BATCH_ROWS * grain_for(batch_time), assign_rows,
                     &direct));
    return clu_reader_check_if(context, reader, direct.suspect);
}
