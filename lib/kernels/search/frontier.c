#include "kernels/search/frontier.h"

#include "kernels/search/exact.h"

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
                stripes[i] = add_exactly(norm, stripes[i], load(values + (j + i) * FRONTIER_GROUP),
                                         splat(row[j + i]));
        }
        total = total_of_stripes(norm, stripes);
    }
    for (; j < d; j++)
        total = add_exactly(norm, total, load(values + j * FRONTIER_GROUP), splat(row[j]));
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

INLINE int64_t relax_with(enum norm norm, const struct frontier frontier,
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
    return WITH_NORM(frontier->norm, relax_with, *frontier, *newcomer, places);
}

const struct frontier_kernels KERNEL_TABLE(frontier) = {relax};
