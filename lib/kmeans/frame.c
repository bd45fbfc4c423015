#include "kmeans/frame.h"

#include "base/random.h"
#include "base/sort.h"
#include "exec/collective.h"
#include "kernels/canonical.h"

enum {
    /* One row in SAMPLE_DIVISOR is looked at, within these limits. More put the origin nearer the
     * mean, and so tighten the margins where all centres are near that too. */
    SAMPLE_DIVISOR = 64,
    MIN_SAMPLE = 16,
    MAX_SAMPLE = 256,
    /* The anchor is a row of the pair that is this far from the closest pair to the farthest. */
    CLOSE_PAIR_DIVISOR = 8,
    /* Rows that are so many times farther away than that pair is apart, such as those that hold a
     * fill value, do not set the scale, even if they are the majority. */
    WIDEST_SPREAD = 1 << 20,
    OUTLIER_FACTOR = 4 /* times the typical distance */
};

struct sample {
    int64_t count, d;
    double *rows;
    const double *anchor; /* one of them, amid others that differ from it */
    double distances[MAX_SAMPLE];
};

/* Sample row i is drawn from part i of `total` rows. */
static int64_t place_of(const struct sample *sample, int64_t i, int64_t total)
{
    return (i * total + random_below(0, (uint64_t)i, total)) / sample->count;
}

static clustr_status fetch(clustr_context *context, const struct reader *reader,
                           const int32_t *rows, struct sample *sample)
{
    TRY(clu_reader_share(context, reader, rows, sample->count, sample->rows));
    return clu_are_good(sample->rows, sample->count * sample->d)
               ? CLUSTR_OK
               : clu_reader_check(context, reader);
}

static bool same_row(const double *a, const double *b, int64_t d)
{
    int64_t j = 0;
    while (j < d && a[j] == b[j])
        j++;
    return j == d;
}

/* A row that makes up a quarter of the sample or more, or NULL. */
static const double *common_row(const struct sample *sample)
{
    const int64_t d = sample->d;
    for (int64_t i = 0; i < sample->count; i += divide_up(sample->count, MIN_SAMPLE)) {
        int64_t copies = 0;
        for (int64_t other = 0; other < sample->count; other++)
            copies += same_row(sample->rows + i * d, sample->rows + other * d, d);
        if (4 * copies >= sample->count)
            return sample->rows + i * d;
    }
    return NULL;
}

static bool is_telling(const struct reader *reader, int64_t row, const double *common)
{
    double *values = buffer_of(reader, 0);
    if (common)
        reader->kernels->read(&reader->source, row, 1, values);
    return weight_of(&reader->source, row) > 0 &&
           !(common && same_row(values, common, reader->view.d));
}

/* Draws again from the rows that have weight and are no copies of `common`, if there are any. */
static clustr_status draw_telling(clustr_context *context, const struct reader *reader,
                                  const double *common, struct sample *sample)
{
    int64_t own = 0;
    int64_t *starts;
    for (int64_t row = 0; row < reader->view.n; row++) {
        own += is_telling(reader, row, common);
        TRY(heartbeat_at(context, row));
    }
    TRY(clu_number(context, own, &starts));
    const int64_t total = starts[clu_ranks(context)];
    if (total == 0)
        return CLUSTR_OK;
    int32_t rows[MAX_SAMPLE];
    int32_t row = -1;
    for (int64_t i = 0, passed = 0; i < sample->count; i++) {
        const int64_t place = place_of(sample, i, total) - starts[clu_rank(context)];
        while (place < own && passed <= place) {
            passed += is_telling(reader, ++row, common);
            TRY(heartbeat_at(context, row));
        }
        rows[i] = place >= 0 && place < own ? row : -1;
    }
    return fetch(context, reader, rows, sample);
}

/* Copies of one row say nothing of the scale at which the others differ. */
static clustr_status draw_sample(clustr_context *context, const struct reader *reader,
                                 bool weighted, struct sample *sample)
{
    const int64_t total = reader->view.total;
    int32_t rows[MAX_SAMPLE];
    sample->count = MIN(MAX(total / SAMPLE_DIVISOR, MIN_SAMPLE), MAX_SAMPLE);
    sample->d = reader->view.d;
    ALLOCATE(context, sample->rows, sample->count * sample->d);
    for (int64_t i = 0; i < sample->count; i++)
        rows[i] = own_row(reader, place_of(sample, i, total));
    TRY(weighted ? draw_telling(context, reader, NULL, sample)
                 : fetch(context, reader, rows, sample));
    const double *common = common_row(sample);
    return common ? draw_telling(context, reader, common, sample) : CLUSTR_OK;
}

/* The row whose distance is 1 / `divisor` of the way up the positive ones; row 0 if there
 * is none. */
static int64_t quantile_row(const struct sample *sample, int64_t divisor)
{
    struct keyed sorted[MAX_SAMPLE];
    struct keyed spare[MAX_SAMPLE];
    int64_t count = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        sorted[count] = (struct keyed){double_to_ordered(sample->distances[i]), i};
        count += sample->distances[i] > 0;
    }
    clu_sort(sorted, spare, count);
    return count > 0 ? sorted[(count - 1) / divisor].value : 0;
}

/* Sets the anchor and the distances from it, and returns a typical one; 0 if all rows are equal. */
static double find_anchor(struct sample *sample)
{
    const int64_t d = sample->d;
    for (int64_t i = 0; i < sample->count; i++)
        sample->distances[i] =
            canonical_distance(sample->rows + i * d, sample->rows + (i + 1) % sample->count * d, d);
    const int64_t anchor = quantile_row(sample, CLOSE_PAIR_DIVISOR);
    const double close = sample->distances[anchor];
    sample->anchor = sample->rows + anchor * d;
    for (int64_t i = 0; i < sample->count; i++)
        sample->distances[i] = canonical_distance(sample->rows + i * d, sample->anchor, d);
    return fmin(sample->distances[quantile_row(sample, 2)], WIDEST_SPREAD * close);
}

/* The mean of the rows that are no outliers. */
static void average(const struct sample *sample, double typical, double *restrict mean)
{
    int64_t count = 0;
    memset(mean, 0, (size_t)sample->d * sizeof *mean);
    for (int64_t i = 0; i < sample->count; i++) {
        if (sample->distances[i] > OUTLIER_FACTOR * typical)
            continue;
        count++;
        for (int64_t j = 0; j < sample->d; j++)
            mean[j] += sample->rows[i * sample->d + j] - sample->anchor[j];
    }
    for (int64_t j = 0; j < sample->d; j++)
        mean[j] = sample->anchor[j] + mean[j] / (double)count;
}

static clustr_status widest_column(clustr_context *context, const struct reader *reader,
                                   double *width)
{
    struct extent extent;
    TRY(clu_view_scan(context, reader->name, &reader->view, &extent));
    for (int64_t j = 0; j < reader->view.d; j++)
        *width = MAX(*width, extent.high[j] - extent.low[j]);
    return CLUSTR_OK;
}

clustr_status clu_fit_frame(clustr_context *context, const struct reader *reader, bool weighted,
                            struct frame *frame)
{
    double *origin;
    ALLOCATE(context, origin, reader->view.d);
    float *narrow = NULL;
    if (reader->view.type == CLUSTR_FLOAT32 && !reader->spherical)
        ALLOCATE(context, narrow, reader->view.d);
    *frame = (struct frame){origin, 1, narrow};
    const uint64_t mark = clu_mark(context);
    struct sample sample;
    TRY(draw_sample(context, reader, weighted, &sample));
    double typical = find_anchor(&sample);
    average(&sample, typical, origin);
    for (int64_t j = 0; narrow && j < reader->view.d; j++)
        origin[j] = narrow[j] = (float)origin[j];
    if (typical == 0 && !reader->spherical)
        TRY(widest_column(context, reader, &typical));
    frame->scale = typical > 0 ? scale_for(typical) : 1;
    clu_release(context, mark);
    return CLUSTR_OK;
}
