#include "kmeans/sums.h"

#include "exec/collective.h"

#include <float.h>
#include <math.h>

enum {
    LOWEST_BIT = DBL_MIN_EXP - DBL_MANT_DIG,
    WIDEST_LIMB = DBL_MANT_DIG - 3 /* that a rounder can take, with either sign */
};

/* Terms are below 2^top in magnitude, and multiples of 2^bottom. */
struct bit_range {
    int top, bottom;
};

static struct bit_range range_of(struct magnitudes magnitudes, int precision)
{
    const int top = (int)(magnitudes.greatest >> 20) - (DBL_MAX_EXP - 2);
    const int least_top = (int)(magnitudes.least >> 20) - (DBL_MAX_EXP - 2);
    return (struct bit_range){top, MIN(least_top, top) - precision};
}

static struct grid grid_for(struct bit_range range, int64_t terms)
{
    const int carry_bits = 64 - __builtin_clzll((uint64_t)terms);
    const int limb_bits = MIN(WIDEST_LIMB, 62 - carry_bits);
    const int excess = MAX(0, range.top + carry_bits - (DBL_MAX_EXP - 2));
    struct grid grid = {.shrink = ldexp(1, -excess)};
    for (int unit = range.top; grid.limbs == 0 || unit > MAX(range.bottom, LOWEST_BIT);) {
        unit = MAX(unit - limb_bits, LOWEST_BIT);
        grid.rounders[grid.limbs] = ldexp(0x1.8p52, unit);
        grid.units[grid.limbs++] = ldexp(1, unit - excess);
    }
    return grid;
}

static struct record_layout layout_for(const struct dataset *data)
{
    const struct view *view = &data->reader.view;
    const bool single = view->type == CLUSTR_FLOAT32 && !data->reader.spherical;
    struct bit_range rows = range_of(data->values, single ? FLT_MANT_DIG : DBL_MANT_DIG);
    struct record_layout layout = {.d = data->d};
    if (data->weighted) {
        const struct bit_range weights = range_of(data->weights, DBL_MANT_DIG);
        layout.weight = grid_for(weights, view->total);
        rows = (struct bit_range){rows.top + weights.top, rows.bottom + weights.bottom};
    }
    layout.rows = grid_for(rows, view->total);
    layout.size = layout.weight.limbs + layout.rows.limbs * data->d;
    return layout;
}

static uint64_t *records_of(const struct sums *sums, int64_t worker)
{
    return sums->records + worker * worker_stride(sums->k * sums->layout.size, sizeof(uint64_t));
}

static struct census *partial_of(const struct sums *sums, int64_t worker)
{
    return sums->partial + worker * worker_stride(sums->k, sizeof(struct census));
}

static void clear_records(void *argument, struct span span)
{
    uint64_t *records = argument;
    memset(records + span.begin, 0, (size_t)(span.end - span.begin) * sizeof *records);
}

clustr_status clu_sums_create(clustr_context *context, const struct dataset *data, int64_t k,
                              struct sums *sums)
{
    *sums = (struct sums){.data = data, .k = k, .layout = layout_for(data)};
    const int64_t words = worker_stride(k * sums->layout.size, sizeof(uint64_t));
    ALLOCATE_SIZED(context, sums->records, words, (size_t)context->workers * sizeof(uint64_t));
    ALLOCATE_ZEROS(context, sums->partial,
                   context->workers * worker_stride(k, sizeof(struct census)));
    ALLOCATE(context, sums->census, k);
    ALLOCATE(context, sums->means, k * data->d);
    ALLOCATE_ZEROS(context, sums->weights, k);
    return clu_parallel(context, context->workers * words, 4 * grain_for(1), clear_records,
                        sums->records);
}

void clu_sums_move(const struct sums *sums, int64_t worker, struct move *moves, int64_t count)
{
    const struct reader *reader = &sums->data->reader;
    struct census *partial = partial_of(sums, worker);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        const struct move move = moves[i];
        if (weight_of(&reader->source, move.row) == 0)
            continue;
        moves[kept++] = move;
        partial[move.to].members++;
        partial[move.to].changes++;
        if (move.from >= 0) {
            partial[move.from].members--;
            partial[move.from].changes++;
        }
    }
    reader->kernels->transfer(&reader->source, moves, kept, &sums->layout, records_of(sums, worker),
                              buffer_of(reader, worker));
}

clustr_status clu_sums_count(clustr_context *context, struct sums *sums)
{
    struct census *census = sums->census;
    memcpy(census, partial_of(sums, 0), (size_t)sums->k * sizeof *census);
    for (int64_t worker = 1; worker < context->workers; worker++) {
        const struct census *partial = partial_of(sums, worker);
        for (int64_t cluster = 0; cluster < sums->k; cluster++) {
            census[cluster].members += partial[cluster].members;
            census[cluster].changes += partial[cluster].changes;
        }
    }
    TRY(clu_all_reduce(context, (int64_t *)census, 2 * sums->k, CLUSTR_REDUCE_SUM));
    sums->changed = sums->empty = 0;
    for (int64_t cluster = 0; cluster < sums->k; cluster++) {
        sums->changed += census[cluster].changes > 0;
        sums->empty += census[cluster].members == 0;
    }
    return CLUSTR_OK;
}

struct averaging {
    const struct sums *sums;
    int64_t workers;
    int32_t *changed;
    uint64_t *shared; /* among ranks, the records of those; otherwise NULL */
};

/* Moves all that the workers have for a cluster into the first one's record. */
static const uint64_t *fold_workers(const struct averaging *averaging, int64_t cluster)
{
    const struct sums *sums = averaging->sums;
    const int64_t size = sums->layout.size;
    uint64_t *record = records_of(sums, 0) + cluster * size;
    partial_of(sums, 0)[cluster].changes = 0;
    for (int64_t worker = 1; worker < averaging->workers; worker++) {
        if (partial_of(sums, worker)[cluster].changes == 0)
            continue;
        partial_of(sums, worker)[cluster].changes = 0;
        uint64_t *restrict part = records_of(sums, worker) + cluster * size;
        for (int64_t i = 0; i < size; i++) {
            record[i] += part[i];
            part[i] = 0;
        }
    }
    return record;
}

static void pack_records(void *argument, struct span span)
{
    const struct averaging *averaging = argument;
    const int64_t size = averaging->sums->layout.size;
    for (int64_t i = span.begin; i < span.end; i++)
        memcpy(averaging->shared + i * size, fold_workers(averaging, averaging->changed[i]),
               (size_t)size * sizeof(uint64_t));
}

static void take_means(void *argument, struct span span)
{
    const struct averaging *averaging = argument;
    const struct sums *sums = averaging->sums;
    for (int64_t i = span.begin; i < span.end; i++) {
        const int64_t cluster = averaging->changed[i];
        const int64_t members = sums->census[cluster].members;
        const uint64_t *record = averaging->shared ? averaging->shared + i * sums->layout.size
                                                   : fold_workers(averaging, cluster);
        sums->weights[cluster] =
            members == 0 ? 0
                         : sums->data->dense->mean(&sums->layout, record, members,
                                                   sums->means + cluster * sums->layout.d,
                                                   buffer_of(&sums->data->reader, span.worker));
    }
}

clustr_status clu_sums_means(clustr_context *context, struct sums *sums)
{
    const uint64_t mark = clu_mark(context);
    const int64_t size = sums->layout.size;
    const int64_t grain = grain_for(20 + size / 2);
    struct averaging averaging = {sums, context->workers, NULL, NULL};
    ALLOCATE(context, averaging.changed, sums->changed);
    for (int32_t cluster = 0, count = 0; cluster < sums->k; cluster++)
        if (sums->census[cluster].changes > 0)
            averaging.changed[count++] = cluster;
    if (clu_ranks(context) > 1) {
        ALLOCATE(context, averaging.shared, sums->changed * size);
        TRY(clu_parallel(context, sums->changed, grain, pack_records, &averaging));
        TRY(clu_all_reduce(context, (int64_t *)averaging.shared, sums->changed * size,
                           CLUSTR_REDUCE_SUM));
    }
    TRY(clu_parallel(context, sums->changed, grain, take_means, &averaging));
    clu_release(context, mark);
    return CLUSTR_OK;
}
