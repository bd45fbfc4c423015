#include "kernels/assign/dense.h"

#include "base/numbers.h"
#include "kernels/canonical.h"
#include "kernels/simd.h"

#include <float.h>

/* Adds a term to the unevaluated sum high + low (Knuth's two-sum). */
INLINE void add_exactly(double term, double *high, double *low)
{
    const double sum = *high + term;
    const double taken = sum - *high;
    *low += (*high - (sum - taken)) + (term - taken);
    *high = sum;
}

/* Turns `count` fixed-point sums into pairs of doubles. Each half of a limb converts exactly. */
INLINE void collapse(const struct grid *grid, const uint64_t *sums, int64_t count,
                     double *restrict high, double *restrict low)
{
    for (int64_t j = 0; j < count; j++)
        high[j] = low[j] = 0;
    for (int64_t limb = 0; limb < grid->limbs; limb++) {
        const double unit = grid->units[limb];
        for (int64_t j = 0; j < count; j++) {
            const uint64_t sum = sums[limb * count + j];
            const int32_t upper = (int32_t)((sum + (UINT64_C(1) << 31)) >> 32);
            add_exactly(upper * 0x1p32 * unit, &high[j], &low[j]);
            add_exactly((int32_t)sum * unit, &high[j], &low[j]);
        }
    }
}

/* The quotient is corrected by its remainder, so that the mean of equal rows is that row. */
static double mean(const struct record_layout *layout, const uint64_t *record, int64_t members,
                   double *mean, double *buffer)
{
    double weight = (double)members;
    double weight_low = 0;
    if (layout->weight.limbs > 0)
        collapse(&layout->weight, record, 1, &weight, &weight_low);
    collapse(&layout->rows, record + layout->weight.limbs, layout->d, mean, buffer);
    const double grow = 1 / layout->rows.shrink;
    for (int64_t j = 0; j < layout->d; j++) {
        const double quotient = mean[j] / weight;
        const double left = fma(-quotient, weight, mean[j]) + buffer[j] - quotient * weight_low;
        mean[j] = (quotient + left / weight) * grow;
    }
    return weight;
}

enum {
    TILE_ROWS = VECTOR_REGISTERS / (CANONICAL_STRIPES + 2)
};

/* A product with -1 is exact, so the bits are the same either way. Where adders and multipliers are
 * separate units, taking turns keeps both busy. */
INLINE vreal add_square(vreal sum, double value, vreal others, bool by_multiplier)
{
    const vreal difference =
        by_multiplier ? multiply_add(others, splat(-1), splat(value)) : value - others;
    return sum + difference * difference;
}

/* canonical_scaled_square() at scale 1, from `height` rows to a vector of others. */
INLINE void tile_squares(int height, const double *rows, int64_t d, const double *others,
                         vreal squares[TILE_ROWS])
{
    vreal s[TILE_ROWS][CANONICAL_STRIPES] = {0};
    int64_t j = 0;
    for (; j + CANONICAL_STRIPES <= d; j += CANONICAL_STRIPES) {
        UNROLL
        for (int stripe = 0; stripe < CANONICAL_STRIPES; stripe++) {
            const vreal column = load_once(others + (j + stripe) * SLAB);
            UNROLL
            for (int i = 0; i < height; i++)
                s[i][stripe] =
                    add_square(s[i][stripe], rows[i * d + j + stripe], column, stripe % 2);
        }
    }
    UNROLL
    for (int i = 0; i < height; i++)
        squares[i] = ((s[i][0] + s[i][4]) + (s[i][2] + s[i][6])) +
                     ((s[i][1] + s[i][5]) + (s[i][3] + s[i][7]));
    for (; j < d; j++) {
        UNROLL
        for (int i = 0; i < height; i++)
            squares[i] = add_square(squares[i], rows[i * d + j], load(others + j * SLAB), false);
    }
}

struct two_least {
    vreal first, second;
    vint place;
};

/* From a vector of a slab's rows to `count` centres: those in `order`, or the first if it is NULL.
 */
INLINE struct two_least two_least_squares(int64_t d, const double *lanes, const double *centers,
                                          const int32_t *order, int64_t count)
{
    struct two_least least = {splat(INFINITY), splat(INFINITY), {0}};
    for (int64_t i = 0; i < count; i++) {
        vreal squares[TILE_ROWS];
        tile_squares(1, centers + (order ? order[i] : i) * d, d, lanes, squares);
        least.place = if_less_int(squares[0], least.first, splat_int(i), least.place);
        least.second = minimum(least.second, maximum(least.first, squares[0]));
        least.first = minimum(least.first, squares[0]);
    }
    return least;
}

INLINE void nearest_lanes(int64_t d, const double *slab, const double *centers,
                          const int32_t *order, int64_t count, struct nearest_two *nearest)
{
    for (int lane = 0; lane < SLAB; lane += LANES) {
        const struct two_least least = two_least_squares(d, slab + lane, centers, order, count);
        store(nearest->first + lane, least.first);
        store(nearest->second + lane, least.second);
        store_ints(nearest->place + lane, least.place);
    }
}

static void nearest_two(const double *slab, int64_t d, const double *centers, const int32_t *order,
                        int64_t count, struct nearest_two *nearest)
{
    WITH_COLUMNS(d, nearest_lanes, slab, centers, order, count, nearest);
}

/* The lanes whose square is too small or large for canonical_distance() to trust, or is NaN. */
INLINE unsigned out_of_range(vreal squares)
{
    return ~(lanes_at_most(splat(0x1p-900), squares) & lanes_at_most(squares, splat(DBL_MAX))) &
           ((1U << LANES) - 1);
}

INLINE bool nearest_rows(int64_t d, const double *rows, int64_t count, const double *centers,
                         int64_t k, double *squares, int64_t *labels)
{
    unsigned odd = 0;
    for (int64_t row = 0; row < count; row += LANES) {
        double slab[MAX_SHORT_COLUMNS * SLAB];
        for (int64_t j = 0; j < d; j++)
            store(slab + j * SLAB, load_strided(rows + row * d + j, d));
        const struct two_least least = two_least_squares(d, slab, centers, NULL, k);
        store(squares + row, least.first);
        store_ints(labels + row, least.place);
        odd |= out_of_range(least.first);
    }
    return odd == 0;
}

static bool nearest(const double *rows, int64_t count, int64_t d, const double *centers, int64_t k,
                    double *squares, int64_t *labels)
{
    return WITH_COLUMNS(d, nearest_rows, rows, count, centers, k, squares, labels);
}

/* For the lanes whose square was zero or out of range. */
static __attribute__((noinline)) vreal mend(vreal roots, unsigned lanes, const double *row,
                                            int64_t d, const double *others, double *buffer)
{
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        for (int64_t j = 0; j < d; j++)
            buffer[j] = others[j * SLAB + lane];
        roots[lane] = canonical_distance(row, buffer, d);
    }
    return roots;
}

/* Stores the distances from a row to a vector of the others, from `first` on. */
INLINE void store_roots(vreal squares, const double *row, struct slabs others, int64_t first,
                        double *out, double *buffer)
{
    vreal roots = square_root(squares);
    const unsigned odd = out_of_range(squares);
    if (odd)
        roots =
            mend(roots, odd, row, others.d, others.values + slab_place(first, 0, others.d), buffer);
    if (first + LANES <= others.count)
        store(out + first, roots);
    else
        for (int lane = 0; lane < others.count - first; lane++)
            out[first + lane] = roots[lane];
}

INLINE void tile_distances(int height, const double *rows, struct slabs others, int64_t first,
                           double *out, double *buffer)
{
    vreal squares[TILE_ROWS];
    tile_squares(height, rows, others.d, others.values + slab_place(first, 0, others.d), squares);
    UNROLL
    for (int i = 0; i < height; i++)
        store_roots(squares[i], rows + i * others.d, others, first, out + i * others.count, buffer);
}

static void distances_from(int64_t first, const double *rows, int64_t count, struct slabs others,
                           double *out, double *buffer)
{
    for (; first < others.count; first += LANES) {
        int64_t i = 0;
        for (; i + TILE_ROWS <= count; i += TILE_ROWS)
            tile_distances(TILE_ROWS, rows + i * others.d, others, first, out + i * others.count,
                           buffer);
        for (; i < count; i++)
            tile_distances(1, rows + i * others.d, others, first, out + i * others.count, buffer);
    }
}

static void distances(const double *rows, int64_t count, struct slabs others, double *out,
                      double *buffer)
{
    distances_from(0, rows, count, others, out, buffer);
}

/* With one sum for each pair, a tile can be larger, and loads less for each product. */
enum {
    FUSED_ROWS = 4,
    FUSED_VECTORS = VECTOR_REGISTERS / 2 / FUSED_ROWS
};

INLINE void fused_tile(const double *rows, struct slabs others, int64_t first, double *out,
                       double *buffer)
{
    const int64_t d = others.d;
    const double *lanes[FUSED_VECTORS];
    vreal sums[FUSED_ROWS][FUSED_VECTORS] = {0};
    for (int v = 0; v < FUSED_VECTORS; v++)
        lanes[v] = others.values + slab_place(first + v * LANES, 0, d);
    for (int64_t j = 0; j < d; j++) {
        vreal column[FUSED_VECTORS];
        UNROLL
        for (int v = 0; v < FUSED_VECTORS; v++)
            column[v] = load_once(lanes[v] + j * SLAB);
        UNROLL
        for (int pair = 0; pair < FUSED_ROWS * FUSED_VECTORS; pair++) {
            const int i = pair / FUSED_VECTORS;
            const int v = pair % FUSED_VECTORS;
            const vreal difference = rows[i * d + j] - column[v];
            sums[i][v] = multiply_add(difference, difference, sums[i][v]);
        }
    }
    UNROLL
    for (int pair = 0; pair < FUSED_ROWS * FUSED_VECTORS; pair++) {
        const int i = pair / FUSED_VECTORS;
        const int v = pair % FUSED_VECTORS;
        store_roots(sums[i][v], rows + i * d, others, first + v * LANES, out + i * others.count,
                    buffer);
    }
}

/* What does not fill a tile goes the other way. */
static void fused_distances(const double *rows, int64_t count, struct slabs others, double *out,
                            double *buffer)
{
    const int64_t tiled = count / FUSED_ROWS * FUSED_ROWS;
    int64_t first = 0;
    for (; first + FUSED_VECTORS * LANES <= others.count; first += FUSED_VECTORS * LANES)
        for (int64_t i = 0; i < tiled; i += FUSED_ROWS)
            fused_tile(rows + i * others.d, others, first, out + i * others.count, buffer);
    distances_from(first, rows, tiled, others, out, buffer);
    distances(rows + tiled * others.d, count - tiled, others, out + tiled * others.count, buffer);
}

const struct dense_kernels KERNEL_TABLE(dense) = {mean, nearest_two, nearest, distances,
                                                  fused_distances};
