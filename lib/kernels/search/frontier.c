#include "kernels/search/frontier.h"

#include "kernels/canonical.h"
#include "kernels/search/norms.h"

INLINE vreal combine(enum norm norm, vreal a, vreal b)
{
    return norm == LARGEST_SIZE ? maximum(a, b) : a + b;
}

INLINE vreal add_unfused(enum norm norm, vreal total, const double *values, const double *row,
                         int64_t j)
{
    const vreal a = load(values + j * FRONTIER_GROUP);
    const vreal b = splat(row[j]);
    return norm == SUM_OF_SQUARES ? total + (a - b) * (a - b) : add_column(norm, total, a, b);
}

/* Each lane adds up in the canonical order. */
INLINE vreal canonical_totals(enum norm norm, const double *values, const double *row, int64_t d)
{
    vreal total = {0};
    int64_t j = 0;
    if (d >= CANONICAL_STRIPES) {
        vreal stripes[CANONICAL_STRIPES] = {0};
        for (; j + CANONICAL_STRIPES <= d; j += CANONICAL_STRIPES) {
            UNROLL
            for (int i = 0; i < CANONICAL_STRIPES; i++)
                stripes[i] = add_unfused(norm, stripes[i], values, row, j + i);
        }
        UNROLL
        for (int half = CANONICAL_STRIPES / 2; half > 0; half /= 2) {
            UNROLL
            for (int i = 0; i < half; i++)
                stripes[i] = combine(norm, stripes[i], stripes[i + half]);
        }
        total = stripes[0];
    }
    for (; j < d; j++)
        total = add_unfused(norm, total, values, row, j);
    return total;
}

/* For equal rows, and squares near underflow or overflow. */
static vreal rescaled_roots(const struct frontier *frontier, vreal rows, const double *row)
{
    vreal roots = {0};
    for (int lane = 0; lane < LANES; lane++)
        if (rows[lane] >= 0)
            roots[lane] = canonical_distance(frontier->rows + (int64_t)rows[lane] * frontier->d,
                                             row, frontier->d);
    return roots;
}

INLINE vreal weights_to(const struct frontier *frontier, enum norm norm, int64_t place,
                        const struct newcomer *newcomer)
{
    const double *row = frontier->rows + newcomer->row * frontier->d;
    const vreal rows = load(frontier_at(frontier, place, FRONTIER_ROW));
    const vreal totals =
        canonical_totals(norm, frontier_at(frontier, place, FRONTIER_FIELDS), row, frontier->d);
    vreal weights = frontier->rooted ? square_root(totals) : totals / frontier->divisor;
    const uint32_t awkward =
        lanes_below(totals, splat(CANONICAL_LEAST_SQUARE)) | lanes_at_most(splat(INFINITY), totals);
    if (frontier->rooted && awkward & lanes_at_most(splat(0), rows))
        weights = rescaled_roots(frontier, rows, row);
    weights = if_less(rows, splat((double)newcomer->begin), splat(INFINITY), weights);
    return if_less(rows, splat((double)newcomer->end), weights, splat(INFINITY));
}

INLINE int64_t relax_with(const struct frontier frontier, enum norm norm,
                          const struct newcomer newcomer, int32_t *places)
{
    const vreal id = splat((double)newcomer.id);
    vreal least = splat(INFINITY);
    for (int64_t place = 0; place < frontier.count; place += LANES) {
        const vreal weights = weights_to(&frontier, norm, place, &newcomer);
        const vreal held = load(frontier_at(&frontier, place, FRONTIER_WEIGHT));
        const vreal insiders = load(frontier_at(&frontier, place, FRONTIER_INSIDER));
        const vreal unless_lighter = if_less(held, weights, insiders, minimum(insiders, id));
        store(frontier_at(&frontier, place, FRONTIER_INSIDER),
              if_less(weights, held, id, unless_lighter));
        store(frontier_at(&frontier, place, FRONTIER_WEIGHT), minimum(held, weights));
        least = minimum(least, minimum(held, weights));
    }
    least = splat(least_lane(least));
    int64_t count = 0;
    for (int64_t place = 0; place < frontier.count; place += LANES) {
        uint32_t lanes = lanes_at_most(load(frontier_at(&frontier, place, FRONTIER_WEIGHT)), least);
        while (lanes)
            places[count++] = (int32_t)place + take_bit(&lanes);
    }
    return count;
}

static int64_t relax(const struct frontier *frontier, const struct newcomer *newcomer,
                     int32_t *places)
{
    switch (frontier->norm) {
    case SUM_OF_SQUARES:
        return relax_with(*frontier, SUM_OF_SQUARES, *newcomer, places);
    case SUM_OF_SIZES:
        return relax_with(*frontier, SUM_OF_SIZES, *newcomer, places);
    case LARGEST_SIZE:
        return relax_with(*frontier, LARGEST_SIZE, *newcomer, places);
    default:
        return relax_with(*frontier, COUNT_OF_NONZERO, *newcomer, places);
    }
}

const struct frontier_kernels KERNEL_TABLE(frontier) = {relax};
