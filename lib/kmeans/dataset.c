#include "kmeans/dataset.h"

#include "base/random.h"
#include "exec/collective.h"
#include "kernels/canonical.h"

#include <stdlib.h>

enum {
    /* The frame is fitted to this many rows, a power of three. It needs only be roughly right, and
     * changes how long a call takes, never a label. */
    FRAME_SAMPLE = 27,
    /* A block's sketches should stay in the second-level cache while the centres pass by. */
    BLOCK_BYTES = 1 << 18,
    /* Smaller blocks keep more threads busy on few rows; larger ones fill the tiles better. */
    MIN_BLOCK_ROWS = 128,
    MIN_BLOCKS = 16,
    MODERATE_EXPONENT = 200
};

static uint32_t upper_bits(double magnitude)
{
    return (uint32_t)(double_to_ordered(magnitude) >> 32);
}

/* The power of two that takes a positive value to about 1, or as near as stays finite. */
static double scale_for(double value)
{
    return ldexp(1, MIN(-ilogb(value) - 1, 1000));
}

static clustr_status import_weights(clustr_context *context, const double *weights,
                                    struct dataset *data)
{
    /* Maxima over the ranks: some rank has weights; some lacks them; the greatest; minus the least.
     */
    double seen[4] = {weights != NULL, !weights && data->n > 0, 0, -INFINITY};
    for (int64_t row = 0; weights && row < data->n; row++) {
        if (!(weights[row] >= 0 && weights[row] < INFINITY))
            return INVALID(context,
                           "weights has %g for row %" PRId64 "; each must be finite and 0 or more",
                           weights[row], data->reader.view.first + row);
        seen[2] = MAX(seen[2], weights[row]);
        seen[3] = weights[row] > 0 ? MAX(seen[3], -weights[row]) : seen[3];
    }
    TRY(clu_all_reduce_doubles(context, seen, COUNT_OF(seen), CLUSTR_REDUCE_MAX));
    data->weighted = seen[0] != 0;
    if (!data->weighted)
        return CLUSTR_OK;
    if (seen[1] != 0)
        return INVALID(context, "weights is NULL on some ranks that have rows, but not on all");
    if (seen[2] == 0)
        return INVALID(context, "the weights are all zero");
    const double scale = scale_for(seen[2]);
    data->reader.source.weights = weights;
    data->reader.source.weight_scale = scale;
    data->weights = (struct magnitudes){upper_bits(-seen[3] * scale), upper_bits(seen[2] * scale)};
    return CLUSTR_OK;
}

static clustr_status read_sample(clustr_context *context, const struct dataset *data,
                                 double *sample)
{
    const struct reader *reader = &data->reader;
    int32_t rows[FRAME_SAMPLE];
    for (int i = 0; i < FRAME_SAMPLE; i++) {
        const double place = (i + random_unit(0, (uint64_t)i)) / FRAME_SAMPLE;
        rows[i] = own_row(reader, (int64_t)(place * (double)reader->view.total));
    }
    TRY(clu_reader_share(context, reader, rows, FRAME_SAMPLE, sample));
    for (int64_t i = 0; i < FRAME_SAMPLE * data->d; i++)
        if (!(fabs(sample[i]) <= MAX_MAGNITUDE))
            return clu_reader_check(context, reader);
    return CLUSTR_OK;
}

/* Column by column, the median of three rows, of three such medians, and so on: a few outliers
 * cannot move it. The rows are left in `sample`, in no order, and `spare` has room for a third. */
static void find_origin(const double *sample, int64_t d, double *spare)
{
    const double *rows = sample;
    for (int64_t count = FRAME_SAMPLE / 3; count > 0; count /= 3, rows = spare)
        for (int64_t i = 0; i < count * d; i++) {
            const double a = rows[i];
            const double b = rows[i + count * d];
            const double c = rows[i + 2 * count * d];
            const double higher = MAX(a, b);
            const double lower = MIN(a, b);
            spare[i] = MAX(lower, MIN(higher, c));
        }
}

/* The median of the sample's distances from the origin, zeros aside; 0 if there are no others. */
static double typical_length(const double *sample, const double *origin, int64_t d)
{
    double lengths[FRAME_SAMPLE] = {0};
    int count = 0;
    for (int i = 0; i < FRAME_SAMPLE; i++) {
        const double length = canonical_distance(sample + i * d, origin, d);
        if (length == 0)
            continue;
        int place = count++;
        for (; place > 0 && lengths[place - 1] > length; place--)
            lengths[place] = lengths[place - 1];
        lengths[place] = length;
    }
    return lengths[MAX(count - 1, 0) / 2];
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

static clustr_status fit_frame(clustr_context *context, struct dataset *data)
{
    const int64_t d = data->d;
    ALLOCATE(context, data->frame.origin, d);
    const uint64_t mark = clu_mark(context);
    double *sample;
    ALLOCATE(context, sample, (FRAME_SAMPLE + FRAME_SAMPLE / 3) * d);
    TRY(read_sample(context, data, sample));
    find_origin(sample, d, sample + FRAME_SAMPLE * d);
    memcpy(data->frame.origin, sample + FRAME_SAMPLE * d, (size_t)d * sizeof *sample);
    double length = typical_length(sample, data->frame.origin, d);
    if (length == 0 && !data->reader.spherical)
        TRY(widest_column(context, &data->reader, &length));
    data->frame.scale = length > 0 ? scale_for(length) : 1;
    data->cost_scale = abs(ilogb(data->frame.scale)) > MODERATE_EXPONENT ? data->frame.scale : 1;
    clu_release(context, mark);
    return CLUSTR_OK;
}

clustr_status clu_sketches_create(clustr_context *context, int64_t count, int64_t d,
                                  struct sketches *sketches)
{
    const int64_t padded = round_up(count, STRIP);
    sketches->pairs = divide_up(d, 2);
    ALLOCATE(context, sketches->values, 2 * sketches->pairs * count);
    ALLOCATE(context, sketches->steps, padded);
    ALLOCATE(context, sketches->squares, padded);
    for (int64_t row = count; row < padded; row++)
        sketches->steps[row] = sketches->squares[row] = 0;
    return CLUSTR_OK;
}

struct sketching {
    const struct dataset *data;
    struct magnitudes *seen; /* in each block */
};

static void sketch_block(void *argument, struct span span)
{
    const struct sketching *sketching = argument;
    const struct dataset *data = sketching->data;
    struct magnitudes seen = NO_MAGNITUDES;
    data->reader.kernels->sketch(&data->reader.source, span.begin, span.end - span.begin,
                                 data->frame, sketches_from(data->sketches, span.begin), &seen,
                                 buffer_of(&data->reader, span.worker));
    sketching->seen[span.index] = seen;
}

/* This is also the check of the values, which so costs no pass of its own. */
static clustr_status sketch_points(clustr_context *context, struct dataset *data)
{
    const int64_t blocks = divide_up(data->n, data->block);
    struct sketching sketching = {data, NULL};
    TRY(clu_sketches_create(context, data->n, data->d, &data->sketches));
    ALLOCATE(context, sketching.seen, blocks);
    TRY(clu_for_each_block(context, data, 2 * read_time(data), sketch_block, &sketching));
    int64_t maxima[2] = {-(int64_t)UINT32_MAX, 0};
    for (int64_t block = 0; block < blocks; block++) {
        maxima[0] = MAX(maxima[0], -(int64_t)sketching.seen[block].least);
        maxima[1] = MAX(maxima[1], sketching.seen[block].greatest);
    }
    clu_free(context, sketching.seen);
    TRY(clu_all_reduce(context, maxima, 2, CLUSTR_REDUCE_MAX));
    data->values = (struct magnitudes){(uint32_t)-maxima[0], (uint32_t)maxima[1]};
    if (data->values.greatest >= upper_bits(MAX_MAGNITUDE))
        return clu_reader_check(context, &data->reader);
    return CLUSTR_OK;
}

static int64_t block_size(int64_t n, int64_t d)
{
    const int64_t rows = MIN(BLOCK_BYTES / (d * (int64_t)sizeof(int16_t)), n / MIN_BLOCKS);
    return round_up(MIN(MAX(rows, MIN_BLOCK_ROWS), BLOCK_ROWS), STRIP);
}

clustr_status clu_dataset_create(clustr_context *context, const struct view *points, int64_t metric,
                                 const double *weights, struct dataset *data)
{
    *data = (struct dataset){.n = points->n,
                             .d = points->d,
                             .filter = filter_kernels(context->max_isa),
                             .center_kernels = rows_kernels(context->max_isa, CLUSTR_FLOAT64),
                             .block = block_size(points->n, points->d)};
    TRY(clu_progress(context, "checking the input", 0, 1));
    TRY(clu_reader_open(context, "points", points, metric, &data->reader));
    TRY(import_weights(context, weights, data));
    TRY(fit_frame(context, data));
    return sketch_points(context, data);
}

struct blocks {
    int64_t size;
    span_task task;
    void *argument;
};

static void run_blocks(void *argument, struct span span)
{
    const struct blocks *blocks = argument;
    for (int64_t begin = span.begin; begin < span.end; begin += blocks->size)
        blocks->task(blocks->argument, (struct span){begin, MIN(begin + blocks->size, span.end),
                                                     begin / blocks->size, span.worker});
}

clustr_status clu_for_each_block(clustr_context *context, const struct dataset *data,
                                 double nanoseconds, span_task task, void *argument)
{
    struct blocks blocks = {data->block, task, argument};
    const int64_t grain = grain_for((int64_t)(nanoseconds * (double)data->block)) * data->block;
    return clu_parallel(context, data->n, grain, run_blocks, &blocks);
}
