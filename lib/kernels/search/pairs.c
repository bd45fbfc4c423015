#include "kernels/search/pairs.h"

#include "kernels/search/exact.h"

enum {
    /* The pairs whose sums are in registers at once. */
    TILE_A = 4,
    TILE_B = VECTOR_REGISTERS / 8,
    /* So many columns of both groups stay in the first-level cache while the tiles go over them. */
    STRETCH = 256
};

struct tally {
    const struct row_group *a, *b;
    double stripes[PAIR_GROUP][PAIR_GROUP][CANONICAL_STRIPES];
};

/* Takes one vector of stripes, from column `begin` on, for the tile at rows i and j. */
INLINE void add_tile(enum norm norm, struct tally *tally, int i, int j, int64_t begin, int64_t end)
{
    const int64_t stripe = begin % CANONICAL_STRIPES;
    vreal sums[TILE_A * TILE_B];
    UNROLL
    for (int k = 0; k < TILE_A * TILE_B; k++)
        sums[k] = load(&tally->stripes[i + k / TILE_B][j + k % TILE_B][stripe]);
    for (int64_t column = begin; column < end; column += CANONICAL_STRIPES) {
        vreal b[TILE_B];
        UNROLL
        for (int k = 0; k < TILE_B; k++)
            b[k] = load_once(tally->b->rows[j + k] + column);
        UNROLL
        for (int row = 0; row < TILE_A; row++) {
            const vreal a = load_once(tally->a->rows[i + row] + column);
            UNROLL
            for (int k = 0; k < TILE_B; k++)
                sums[row * TILE_B + k] = add_exactly(norm, sums[row * TILE_B + k], a, b[k]);
        }
    }
    UNROLL
    for (int k = 0; k < TILE_A * TILE_B; k++)
        store(&tally->stripes[i + k / TILE_B][j + k % TILE_B][stripe], sums[k]);
}

INLINE double finish(enum norm norm, const struct tally *tally, int i, int j, int64_t d)
{
    vreal stripes[CANONICAL_STRIPES];
    for (int stripe = 0; stripe < CANONICAL_STRIPES; stripe++)
        stripes[stripe] = splat(tally->stripes[i][j][stripe]);
    vreal total = total_of_stripes(norm, stripes);
    for (int64_t column = d - d % CANONICAL_STRIPES; column < d; column++)
        total = add_exactly(norm, total, splat(tally->a->rows[i][column]),
                            splat(tally->b->rows[j][column]));
    return total[0];
}

INLINE void totals_with(enum norm norm, struct tally *tally, int64_t d,
                        double totals[PAIR_GROUP][PAIR_GROUP])
{
    const int64_t whole = d - d % CANONICAL_STRIPES;
    for (int64_t begin = 0; begin < whole; begin += STRETCH) {
        const int64_t end = begin + STRETCH < whole ? begin + STRETCH : whole;
        for (int i = 0; i < PAIR_GROUP; i += TILE_A)
            for (int j = 0; j < PAIR_GROUP; j += TILE_B)
                for (int stripe = 0; stripe < CANONICAL_STRIPES; stripe += LANES)
                    add_tile(norm, tally, i, j, begin + stripe, end);
    }
    for (int i = 0; i < PAIR_GROUP; i++)
        for (int j = 0; j < PAIR_GROUP; j++)
            totals[i][j] = finish(norm, tally, i, j, d);
}

static void find_totals(enum norm norm, const struct row_group *a, const struct row_group *b,
                        int64_t d, double totals[PAIR_GROUP][PAIR_GROUP])
{
    struct tally tally = {a, b, {{{0}}}};
    WITH_NORM(norm, totals_with, &tally, d, totals);
}

const struct pairs_kernels KERNEL_TABLE(pairs) = {find_totals};
