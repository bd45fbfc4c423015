#include "kmeans/frame.h"

#include "base/random.h"
#include "base/sort.h"
#include "kernels/canonical.h"

enum {
    /* One row in SAMPLE_DIVISOR is looked at, within these limits. More put the origin nearer the
     * mean, and so tighten the margins where all centres are near that too. */
    SAMPLE_DIVISOR = 64,
    MIN_SAMPLE = 9,
    MAX_SAMPLE = 256,
    OUTLIER_FACTOR = 4 /* times the median distance */
};

struct sample {
    int64_t count, d;
    double *rows;
    double *anchor; /* amid the bulk of them */
    double distances[MAX_SAMPLE];
};

static clustr_status draw_sample(clustr_context *context, const struct reader *reader,
                                 struct sample *sample)
{
    const int64_t total = reader->view.total;
    int32_t rows[MAX_SAMPLE];
    sample->count = MIN(MAX(total / SAMPLE_DIVISOR, MIN_SAMPLE), MAX_SAMPLE);
    sample->d = reader->view.d;
    for (int64_t i = 0; i < sample->count; i++)
        rows[i] =
            own_row(reader, (i * total + random_below(0, (uint64_t)i, total)) / sample->count);
    ALLOCATE(context, sample->rows, sample->count * sample->d);
    TRY(clu_reader_share(context, reader, rows, sample->count, sample->rows));
    for (int64_t i = 0; i < sample->count * sample->d; i++)
        if (!(fabs(sample->rows[i]) <= MAX_MAGNITUDE))
            return clu_reader_check(context, reader);
    return CLUSTR_OK;
}

static double median_of_three(double a, double b, double c)
{
    const double lower = MIN(a, b);
    const double higher = MAX(a, b);
    const double capped = MIN(higher, c);
    return MAX(lower, capped);
}

/* Column by column, Tukey's median of three medians of three rows. */
static void find_anchor(const struct sample *sample)
{
    const int64_t stride = sample->count / MIN_SAMPLE * sample->d;
    for (int64_t j = 0; j < sample->d; j++) {
        const double *column = sample->rows + j;
        double medians[3];
        for (int i = 0; i < 3; i++)
            medians[i] = median_of_three(column[i * stride], column[(i + 3) * stride],
                                         column[(i + 6) * stride]);
        sample->anchor[j] = median_of_three(medians[0], medians[1], medians[2]);
    }
}

/* The median of the distances from the anchor, zeros aside; 0 if there are no others. */
static double typical_distance(struct sample *sample)
{
    struct keyed sorted[MAX_SAMPLE];
    struct keyed spare[MAX_SAMPLE];
    int64_t count = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        sample->distances[i] =
            canonical_distance(sample->rows + i * sample->d, sample->anchor, sample->d);
        sorted[count] = (struct keyed){double_to_ordered(sample->distances[i]), i};
        count += sample->distances[i] > 0;
    }
    clu_sort(sorted, spare, count);
    return count > 0 ? ordered_to_double(sorted[(count - 1) / 2].key) : 0;
}

/* Outliers count as if they were at the anchor. */
static void average(const struct sample *sample, double typical, double *restrict mean)
{
    const double share = 1 / (double)sample->count;
    memcpy(mean, sample->anchor, (size_t)sample->d * sizeof *mean);
    for (int64_t i = 0; i < sample->count; i++)
        if (sample->distances[i] <= OUTLIER_FACTOR * typical)
            for (int64_t j = 0; j < sample->d; j++)
                mean[j] += share * (sample->rows[i * sample->d + j] - sample->anchor[j]);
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

clustr_status clu_fit_frame(clustr_context *context, const struct reader *reader,
                            struct frame *frame)
{
    ALLOCATE(context, frame->origin, reader->view.d);
    const uint64_t mark = clu_mark(context);
    struct sample sample;
    ALLOCATE(context, sample.anchor, reader->view.d);
    TRY(draw_sample(context, reader, &sample));
    find_anchor(&sample);
    double typical = typical_distance(&sample);
    average(&sample, typical, frame->origin);
    if (typical == 0 && !reader->spherical)
        TRY(widest_column(context, reader, &typical));
    frame->scale = typical > 0 ? scale_for(typical) : 1;
    clu_release(context, mark);
    return CLUSTR_OK;
}
