#include "kmeans/dataset.h"

#include "exec/collective.h"
#include "kmeans/frame.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Smaller blocks keep more threads busy on few rows; larger ones fill the tiles better. */
    MIN_BLOCK_ROWS = 64,
    BLOCKS_PER_WORKER = 4,
    /* In a block of a stream: its rows and sketches stay in the second-level cache. */
    STREAM_VALUES = 1 << 15,
    /* Between 2 to the power of plus and minus this, squares need no scaling. */
    MODERATE_EXPONENT = 200
};

/* The most products for one block, which bounds how long a cancel can take. */
static const double BLOCK_PRODUCTS = 2e9;

static clustr_status import_weights(clustr_context *context, const double *weights,
                                    struct dataset *data)
{
    /* Maxima over the ranks: some rank has weights; some lacks them; the greatest; minus
     * the least. */
    double seen[4] = {weights != NULL, !weights && data->n > 0, 0, -INFINITY};
    for (int64_t row = 0; weights && row < data->n; row++) {
        if (!(weights[row] >= 0 && weights[row] < INFINITY))
            return INVALID(context,
                           "weights has %g for row %" PRId64 "; each must be finite and 0 or more",
                           weights[row], data->reader.view.first + row);
        seen[2] = MAX(seen[2], weights[row]);
        seen[3] = weights[row] > 0 ? MAX(seen[3], -weights[row]) : seen[3];
        TRY(heartbeat_at(context, row));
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

static void pad_lengths(struct sketches sketches, int64_t count)
{
    for (int64_t row = count; row % STRIP != 0; row++)
        sketches.lengths[row] = 0;
}

clustr_status clu_sketches_create(clustr_context *context, int64_t count, int64_t d,
                                  struct sketches *sketches)
{
    sketches->width = sketch_width(d);
    ALLOCATE(context, sketches->words, count * sketches->width + SPARE_WORDS);
    ALLOCATE(context, sketches->lengths, round_up(count, STRIP));
    memset(sketches->words + count * sketches->width, 0, SPARE_WORDS * sizeof(union word));
    pad_lengths(*sketches, count);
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
    sketching->seen[span.index] = data->reader.kernels->sketch(
        &data->reader.source, span.begin, span.end - span.begin, data->frame,
        sketches_from(data->sketches, span.begin), true, buffer_of(&data->reader, span.worker));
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

static int64_t block_size(const clustr_context *context, const struct view *points, int64_t k)
{
    const int64_t prompt = (int64_t)(BLOCK_PRODUCTS / (double)k / (double)(points->d + 16));
    const int64_t shared =
        divide_up(points->n, context->workers > 1 ? BLOCKS_PER_WORKER * context->workers : 1);
    return round_up(MIN(MAX(MIN(prompt, shared), MIN_BLOCK_ROWS), BLOCK_ROWS), MAX_TILE_ROWS);
}

/* All but the sketches. */
static clustr_status open_dataset(clustr_context *context, const struct view *points,
                                  int64_t metric, const double *weights, int64_t k,
                                  struct dataset *data)
{
    *data = (struct dataset){.n = points->n,
                             .d = points->d,
                             .filter = filter_kernels(context->max_isa),
                             .dense = dense_kernels(context->max_isa),
                             .center_kernels = rows_kernels(context->max_isa, CLUSTR_FLOAT64),
                             .block = block_size(context, points, k)};
    TRY(clu_progress(context, "checking the input", 0, 1));
    TRY(clu_reader_open(context, "points", points, metric, &data->reader));
    TRY(import_weights(context, weights, data));
    TRY(clu_fit_frame(context, &data->reader, data->weighted, &data->frame));
    data->cost_scale = abs(ilogb(data->frame.scale)) > MODERATE_EXPONENT ? data->frame.scale : 1;
    return CLUSTR_OK;
}

clustr_status clu_dataset_create(clustr_context *context, const struct view *points, int64_t metric,
                                 const double *weights, int64_t k, struct dataset *data)
{
    TRY(open_dataset(context, points, metric, weights, k, data));
    return sketch_points(context, data);
}

clustr_status clu_dataset_stream(clustr_context *context, const struct view *points, int64_t metric,
                                 int64_t k, struct dataset *stream)
{
    TRY(open_dataset(context, points, metric, NULL, k, stream));
    stream->block =
        MIN(stream->block, round_up(divide_up(STREAM_VALUES, stream->d), MAX_TILE_ROWS));
    stream->n = place_in_stream(stream, context->workers);
    return clu_sketches_create(context, stream->n, stream->d, &stream->sketches);
}

struct dataset clu_dataset_window(const struct dataset *stream, struct span block)
{
    struct dataset window = *stream;
    struct reader *reader = &window.reader;
    window.n = block.end - block.begin;
    window.sketches = sketches_from(stream->sketches, place_in_stream(stream, block.worker));
    reader->source.data = (const char *)reader->source.data +
                          block.begin * reader->source.row_stride * value_bytes(reader);
    if (reader->source.lengths)
        reader->source.lengths += block.begin;
    window.values =
        reader->kernels->sketch(&reader->source, 0, window.n, window.frame, window.sketches, false,
                                buffer_of(reader, block.worker));
    pad_lengths(window.sketches, window.n);
    return window;
}

clustr_status clu_panel_create(clustr_context *context, int64_t d, int64_t slots,
                               struct panel *panel)
{
    *panel = (struct panel){.slots = slots, .group_size = slots, .groups = 1};
    if (is_long(sketch_width(d)))
        ALLOCATE_ZEROS(context, panel->strips, round_up(slots, STRIP) * sketch_width(d));
    return clu_sketches_create(context, slots, d, &panel->sketches);
}

void clu_sketch_doubles(const struct dataset *data, const struct view *rows, struct frame frame,
                        struct sketches out, int64_t worker)
{
    const struct source source = source_of(rows);
    data->center_kernels->sketch(&source, 0, rows->n, frame, out, false,
                                 buffer_of(&data->reader, worker));
}

void clu_panel_put(const struct panel *panel, const struct dataset *data, int64_t slot,
                   const double *centers, int64_t count, int64_t worker)
{
    const struct view rows = view_of_doubles(centers, count, data->d);
    clu_sketch_doubles(data, &rows, data->frame, sketches_from(panel->sketches, slot), worker);
    clu_panel_interleave(panel, slot, count);
}

void clu_panel_interleave(const struct panel *panel, int64_t slot, int64_t count)
{
    for (int64_t end = slot + count; panel->strips && slot < end; slot++) {
        const struct sketches sketch = sketches_from(panel->sketches, slot);
        int32_t *strip = strip_word(panel, slot, 0);
        for (int64_t word = FIRST_PAIR_WORD; word < sketch.width; word++)
            strip[word * STRIP] = sketch.words[word].bits;
    }
}

void clu_panel_seal(struct panel *panel)
{
    float longest = 0;
    for (int64_t slot = 0; slot < panel->slots; slot++)
        longest = MAX(longest, panel->sketches.lengths[slot]);
    panel->longest = longest;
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
