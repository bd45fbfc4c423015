/* The sweep kernel: products with a graph's Laplacian. */
#ifndef KERNELS_BLOCK_SWEEP_H
#define KERNELS_BLOCK_SWEEP_H

#include "base/numbers.h"
#include "kernels/block/block.h"
#include "kernels/block/strips.h"

enum {
    MOST_CHAINS = 4, /* of sums along a sparse row */
    /* Narrow strips read the columns faster than the processor alone fetches them. */
    COLUMNS_AHEAD = 1024,
    LINE_REALS = 64 / sizeof(real),
    /* A table is converted this many columns at a time, while a later chunk is fetched. */
    CHUNK = 64,
    CHUNKS_AHEAD = 2
};

/* What a sweep is compiled for. */
struct variant {
    bool weighted, prefetches;
    int64_t width;
};

INLINE void add_edge(const struct sweep *sweep, const real *x, struct variant variant,
                     int64_t entry, const vreal *own, vreal *sum, int wide)
{
    if (variant.prefetches) {
        const real *soon = x + sweep->columns[entry + sweep->look_ahead] * variant.width;
        UNROLL
        for (int line = 0; line < wide; line += LINE_REALS)
            __builtin_prefetch(soon + line);
    }
    const real *other = x + sweep->columns[entry] * variant.width;
    EACH_VECTOR (v, wide) {
        const vreal difference = own[v] - get(other, v, wide);
        if (variant.weighted)
            sum[v] = multiply_add(splat(((const real *)sweep->weights)[entry]), difference, sum[v]);
        else
            sum[v] += difference;
    }
}

/* One chain of sums would wait on itself, so narrow strips keep several. */
INLINE void add_row(const struct sweep *sweep, const real *x, struct variant variant, int64_t row,
                    const vreal *own, vreal *sum, int wide)
{
    const int chains = wide <= LANES ? MOST_CHAINS : wide <= 2 * LANES ? 2 : 1;
    const int64_t end = sweep->offsets[row + 1];
    int64_t entry = sweep->offsets[row];
    if (chains > 1 && entry + chains <= end) {
        vreal others[MOST_CHAINS][2] = {0};
        for (; entry + chains <= end; entry += chains) {
            if (chains == MOST_CHAINS)
                __builtin_prefetch(sweep->columns + entry + COLUMNS_AHEAD);
            UNROLL
            for (int chain = 0; chain < chains; chain++)
                add_edge(sweep, x, variant, entry + chain, own, chain ? others[chain] : sum, wide);
        }
        UNROLL
        for (int chain = 1; chain < chains; chain++)
            EACH_VECTOR (v, wide)
                sum[v] += others[chain][v];
    }
    for (; entry < end; entry++)
        add_edge(sweep, x, variant, entry, own, sum, wide);
}

/* All of a sweep but the edges, for a strip of the columns. */
struct strip {
    int64_t width, column;
    vreal factor[SWEEP_COEFFICIENTS][STRIP_VECTORS];
};

INLINE void open_strip(const struct sweep *sweep, struct strip *strip, int wide)
{
    const real *coefficients = (const real *)sweep->coefficients + strip->column;
    UNROLL
    for (int i = 0; i < SWEEP_COEFFICIENTS; i++)
        EACH_VECTOR (v, wide)
            strip->factor[i][v] = get(coefficients + i * strip->width, v, wide);
}

INLINE void open_row(const struct sweep *sweep, const struct strip *strip, int64_t row, vreal *own,
                     vreal *sum, int wide)
{
    const int64_t place = row * strip->width + strip->column;
    const vreal mass = splat(((const real *)sweep->masses)[row]);
    EACH_VECTOR (v, wide) {
        own[v] = get((const real *)sweep->x + place, v, wide);
        sum[v] =
            multiply_add(strip->factor[SWEEP_SHIFT][v], mass, splat((real)sweep->leak)) * own[v];
        if (sweep->r)
            sum[v] -= get((const real *)sweep->r + place, v, wide);
    }
}

INLINE void close_row(const struct sweep *sweep, const struct strip *strip, int64_t row,
                      const vreal *own, const vreal *sum, int wide)
{
    const int64_t place = row * strip->width + strip->column;
    const vreal scale = splat(sweep->scales ? ((const real *)sweep->scales)[row] : 1);
    EACH_VECTOR (v, wide) {
        vreal y = strip->factor[SWEEP_KEEP][v] * own[v];
        if (sweep->previous)
            y = multiply_add(strip->factor[SWEEP_CARRY][v],
                             get((const real *)sweep->previous + place, v, wide), y);
        put((real *)sweep->y + place, v, wide,
            multiply_add(strip->factor[SWEEP_GAIN][v] * scale, sum[v], y));
    }
}

INLINE void sweep_strip(struct sweep sweep, struct slab slab, struct variant variant,
                        int64_t column, int wide)
{
    struct strip strip = {.width = variant.width, .column = column};
    open_strip(&sweep, &strip, wide);
    for (int64_t row = slab.begin; row < slab.end; row++) {
        vreal own[STRIP_VECTORS];
        vreal sum[STRIP_VECTORS];
        open_row(&sweep, &strip, row, own, sum, wide);
        add_row(&sweep, (const real *)sweep.x + column, variant, row, own, sum, wide);
        close_row(&sweep, &strip, row, own, sum, wide);
    }
}

INLINE vreal load_weights(struct reals table, int64_t i)
{
#if KERNEL_BITS == 32
    return table.floats ? load(table.floats + i)
                        : narrowed(load_doubles(table.doubles + i),
                                   load_doubles(table.doubles + i + WIDE_LANES));
#else
    return table.floats ? load_widened(table.floats + i) : load(table.doubles + i);
#endif
}

INLINE void read_chunk(struct reals table, int64_t first, int64_t count, real *restrict chunk)
{
    int64_t j = 0;
    for (; j + LANES <= count; j += LANES) {
        const vreal weights = load_weights(table, first + j);
        store(chunk + j, if_less(weights, splat(NEGLIGIBLE), splat(0), weights));
    }
    for (; j < count; j++)
        chunk[j] = (real)real_at(table, first + j);
}

/* `tall` rows from `top` share each row of x. The slab's last row stands in for those past it. */
INLINE void sweep_table_rows(const struct sweep *sweep, const struct strip *strip, int64_t top,
                             int64_t last, int tall, int wide)
{
    const struct reals table = sweep->table;
    const int64_t n = sweep->order;
    vreal own[TABLE_ROWS][2];
    vreal sum[TABLE_ROWS][2];
    UNROLL
    for (int i = 0; i < tall; i++)
        open_row(sweep, strip, MIN(top + i, last), own[i], sum[i], wide);
    for (int64_t begin = 0; begin < n; begin += CHUNK) {
        const int64_t count = MIN(CHUNK, n - begin);
        real chunks[TABLE_ROWS][CHUNK];
        for (int i = 0; i < tall; i++)
            if (count == CHUNK)
                read_chunk(table, MIN(top + i, last) * n + begin, CHUNK, chunks[i]);
            else
                read_chunk(table, MIN(top + i, last) * n + begin, count, chunks[i]);
        const real *other = (const real *)sweep->x + begin * strip->width + strip->column;
        for (int64_t j = 0; j < count; j++, other += strip->width)
            EACH_VECTOR (v, wide) {
                if (v == 0)
                    ask_for(table, (top + (j & (tall - 1))) * n + begin + CHUNKS_AHEAD * CHUNK + j);
                UNROLL
                for (int i = 0; i < tall; i++)
                    sum[i][v] = multiply_add(splat(chunks[i][j]), own[i][v] - get(other, v, wide),
                                             sum[i][v]);
            }
    }
    UNROLL
    for (int i = 0; i < tall; i++)
        if (top + i <= last)
            close_row(sweep, strip, top + i, own[i], sum[i], wide);
}

/* The rows and their sums take half of the registers. */
INLINE void sweep_table_strip(const struct sweep *sweep, struct slab slab, int64_t column, int wide)
{
    const int tall = VECTOR_REGISTERS / (wide > LANES ? 8 : 4);
    struct strip strip = {.width = slab.width, .column = column};
    open_strip(sweep, &strip, wide);
    for (int64_t top = slab.begin; top < slab.end; top += tall)
        sweep_table_rows(sweep, &strip, top, slab.end - 1, tall, wide);
}

INLINE void sweep_strip_from_zero(struct sweep sweep, struct slab slab, int64_t column, int wide)
{
    const real *gain = (const real *)sweep.coefficients + SWEEP_GAIN * slab.width + column;
    for (int64_t row = slab.begin; row < slab.end; row++) {
        const int64_t place = row * slab.width + column;
        const vreal scale = splat(sweep.scales ? -((const real *)sweep.scales)[row] : -1);
        EACH_VECTOR (v, wide)
            put((real *)sweep.y + place, v, wide,
                get(gain, v, wide) * scale * get((const real *)sweep.r + place, v, wide));
    }
}

/* The narrowest rows cost so little that finding them by a multiplication would show. */
INLINE void sweep_variant(const struct sweep *sweep, struct slab slab, bool weighted,
                          bool prefetches)
{
    if (slab.width == 4)
        sweep_strip(*sweep, slab, (struct variant){weighted, prefetches, 4}, 0, 4);
    else
        EACH_STRIP(slab.width, WIDEST_STRIP, sweep_strip, *sweep, slab,
                   (struct variant){weighted, prefetches, slab.width})
}

static void sweep_slab(const struct sweep *sweep, struct slab slab)
{
    if (!sweep->x) {
        EACH_STRIP(slab.width, WIDEST_STRIP, sweep_strip_from_zero, *sweep, slab)
    } else if (sweep->order > 0) {
        EACH_STRIP(slab.width, 2 * LANES, sweep_table_strip, sweep, slab)
    } else if (sweep->weights && sweep->look_ahead) {
        sweep_variant(sweep, slab, true, true);
    } else if (sweep->weights) {
        sweep_variant(sweep, slab, true, false);
    } else if (sweep->look_ahead) {
        sweep_variant(sweep, slab, false, true);
    } else {
        sweep_variant(sweep, slab, false, false);
    }
}

#endif
