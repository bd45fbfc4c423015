#include "kernels/search/tile.h"

#include "kernels/search/norms.h"

#include <float.h>
#include <math.h>

/* The part of a block whose sums stay in registers: half of them, leaving the rest for operands. */
enum {
    PATCH_VECTORS = 2,
    PATCH_ROWS = VECTOR_REGISTERS / 2 / PATCH_VECTORS
};

static double convert(const double *row, const double *centre, double scale, int64_t d, void *to)
{
    lane_int largest = 0; /* the bits of magnitudes order as they do, and vectorise */
    for (int64_t j = 0; j < d; j++) {
        const real value = (real)((row[j] - centre[j]) * scale);
        ((real *)to)[j] = value;
        lane_int bits;
        memcpy(&bits, &value, sizeof bits);
        bits &= BY_PRECISION(INT32_MAX, INT64_MAX);
        largest = bits > largest ? bits : largest;
    }
    real magnitude;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return magnitude;
}

static void pack(const void *const *rows, int count, int64_t d, void *panel)
{
    const int64_t stretch = 64; /* columns at a time, so that the writes stay in the cache */
    for (int64_t first = 0; first < d; first += stretch)
        for (int column = 0; column < PANEL; column++) {
            const real *row = rows[column < count ? column : count - 1];
            for (int64_t j = first; j < d && j < first + stretch; j++)
                ((real *)panel)[j * PANEL + column] = row[j];
        }
}

static void open_lists(void *bars, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        ((real *)bars)[i] = INFINITY;
}

/* Spare rows of a patch repeat its first row. */
INLINE void measure_patch(struct block *block, enum norm norm, int first_row, int first_column,
                          vreal least[PATCH_VECTORS])
{
    const real *rows[PATCH_ROWS];
    UNROLL
    for (int i = 0; i < PATCH_ROWS; i++)
        rows[i] = block->rows[first_row + i < block->row_count ? first_row + i : first_row];
    const real *panel = (const real *)block->panel + first_column;
    vreal totals[PATCH_ROWS][PATCH_VECTORS] = {0};
    const int64_t d = block->d;
    int64_t j = 0;
    do {
        UNROLL
        for (int i = 0; i < PATCH_ROWS; i++) {
            UNROLL
            for (int v = 0; v < PATCH_VECTORS; v++)
                totals[i][v] = add_column(norm, totals[i][v], load(panel + j * PANEL + v * LANES),
                                          splat(rows[i][j]));
        }
    } while (++j < d);
    real *values = (real *)block->values + first_row * PANEL + first_column;
    UNROLL
    for (int i = 0; i < PATCH_ROWS; i++) {
        UNROLL
        for (int v = 0; v < PATCH_VECTORS; v++) {
            store(values + i * PANEL + v * LANES, totals[i][v]);
            least[v] = minimum(least[v], totals[i][v]);
        }
    }
}

INLINE double measure_with(enum norm norm, struct block *block)
{
    vreal overall = splat(INFINITY);
    for (int column = 0; column < PANEL; column += PATCH_VECTORS * LANES) {
        vreal least[PATCH_VECTORS] = {splat(INFINITY), splat(INFINITY)};
        for (int row = 0; row < block->row_count; row += PATCH_ROWS)
            measure_patch(block, norm, row, column, least);
        for (int v = 0; v < PATCH_VECTORS; v++) {
            store((real *)block->column_least + column + v * LANES, least[v]);
            overall = minimum(overall, least[v]);
        }
    }
    return least_lane(overall);
}

static double measure(struct block *block)
{
    return WITH_NORM(block->norm, measure_with, block);
}

INLINE const real *row_of(const struct block *block, int row)
{
    return (const real *)block->values + row * PANEL;
}

INLINE real value_at(const void *values, int index)
{
    real value;
    memcpy(&value, (const real *)values + index, sizeof value);
    return value;
}

/* A bit for each of PANEL values that is below the one bar, or below its own. */
INLINE uint32_t below_bar(const real *values, real bar)
{
    uint32_t below = 0;
    UNROLL
    for (int lane = 0; lane < PANEL; lane += LANES)
        below |= lanes_below(load(values + lane), splat(bar)) << lane;
    return below;
}

INLINE uint32_t below_bars(const real *values, const real *bars)
{
    uint32_t below = 0;
    UNROLL
    for (int lane = 0; lane < PANEL; lane += LANES)
        below |= lanes_below(load(values + lane), load(bars + lane)) << lane;
    return below;
}

INLINE void insert(const struct side *side, int owner, real value, int32_t point)
{
    double *keys = side->keys + owner * side->length;
    const double key = key_of(value, point);
    double before = key;
    for (int i = 0; i < side->length; i++) {
        const double held = keys[i];
        const double offered = before > key ? before : key;
        keys[i] = held < offered ? held : offered;
        before = held;
    }
    ((real *)side->bars)[owner] = (real)key_of(keys[side->length - 1], 0);
}

INLINE void enter_rows(const struct block *block, uint32_t open, const struct side *rows,
                       const struct side *columns)
{
    const real *bars = rows->bars;
    while (open) {
        const int row = take_bit(&open);
        uint32_t below = below_bar(row_of(block, row), bars[row]) & low_bits(block->column_count);
        if (!columns)
            below &= ~(UINT32_C(1) << row);
        while (below) {
            const int column = take_bit(&below);
            insert(rows, row, value_at(row_of(block, row), column),
                   (columns ? columns : rows)->first + column);
        }
    }
}

INLINE void enter_columns(const struct block *block, const struct side *rows,
                          const struct side *columns)
{
    for (int row = 0; row < block->row_count; row++) {
        uint32_t below = below_bars(row_of(block, row), columns->bars);
        for (below &= low_bits(block->column_count); below;) {
            const int column = take_bit(&below);
            insert(columns, column, value_at(row_of(block, row), column), rows->first + row);
        }
    }
}

static void enter(const struct block *block, double least, const struct side *rows,
                  const struct side *columns)
{
    uint32_t open = 0;
    for (int lane = 0; lane < PANEL; lane += LANES)
        open |= lanes_below(splat((real)least), load((const real *)rows->bars + lane)) << lane;
    enter_rows(block, open & low_bits(block->row_count), rows, columns);
    if (columns && below_bars((const real *)block->column_least, columns->bars))
        enter_columns(block, rows, columns);
}

/* Rounding the ceiling to nearest cannot take it below a real that was at or below it. */
static uint32_t within(const struct block *block, int row, double ceiling)
{
    const vreal bar = splat(ceiling < BY_PRECISION(FLT_MAX, DBL_MAX) ? (real)ceiling : INFINITY);
    uint32_t columns = 0;
    for (int lane = 0; lane < PANEL; lane += LANES)
        columns |= lanes_at_most(load(row_of(block, row) + lane), bar) << lane;
    return columns & low_bits(block->column_count);
}

static double nearest(const struct block *block, int row, uint32_t columns)
{
    double best = INFINITY;
    for (columns &= low_bits(block->column_count); columns;) {
        const int column = take_bit(&columns);
        const double key = key_of(value_at(row_of(block, row), column), column);
        best = key < best ? key : best;
    }
    return best;
}

const struct tile_kernels KERNEL_TABLE(tile) = {sizeof(real), convert, pack,   open_lists,
                                                measure,      enter,   within, nearest};
