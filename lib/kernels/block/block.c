#include "kernels/block/block.h"

#include "kernels/block/strips.h"
#include "kernels/block/sweep.h"

/* Dense products. */

INLINE void add_lanes(double *sums, const vreal *strip, int wide)
{
    real lanes[2 * LANES];
    EACH_VECTOR (v, wide)
        store(lanes + v * LANES, strip[v]);
    for (int lane = 0; lane < wide; lane++)
        sums[lane] += lanes[lane];
}

/* `tall` columns of the left, from `first`, against a strip of the right. */
INLINE void gram_tile(struct product product, struct slab slab, double *sums, int64_t first,
                      int tall, int64_t column, int wide)
{
    const real *left = (const real *)product.left + first;
    vreal tile[SUMS_IN_FLIGHT][2] = {0};
    vreal total[2] = {0};
    for (int64_t row = slab.begin; row < slab.end; row++)
        EACH_VECTOR (v, wide) {
            vreal right = get((const real *)product.right + row * slab.width + column, v, wide);
            if (product.scales)
                right *= ((const real *)product.scales)[row];
            total[v] += right;
            UNROLL
            for (int i = 0; i < tall; i++)
                tile[i][v] = multiply_add(splat(left[row * slab.width + i]), right, tile[i][v]);
        }
    UNROLL
    for (int i = 0; i < tall; i++)
        add_lanes(sums + (first + i) * slab.width + column, tile[i], wide);
    if (first + tall == slab.width)
        add_lanes(sums + slab.width * slab.width + column, total, wide);
}

/* Each value of the left serves two vectors, in as many sums as half the registers hold. */
INLINE void gram_strip(struct product product, struct slab slab, double *sums, int64_t column,
                       int wide)
{
    const int tall = wide > LANES ? VECTOR_REGISTERS / 4 : SUMS_IN_FLIGHT;
    for (int64_t first = product.lower ? column - column % tall : 0; first < slab.width;
         first += tall)
        gram_tile(product, slab, sums, first, tall, column, wide);
}

static void gram(const struct product *product, struct slab slab, double *sums)
{
    if (slab.width == 4)
        gram_tile(*product, slab, sums, 0, 4, 0, 4);
    else
        EACH_STRIP(slab.width, 2 * LANES, gram_strip, *product, slab, sums)
}

INLINE void dots_strip(struct product product, struct slab slab, double *sums, int64_t column,
                       int wide)
{
    vreal sum = {0};
    for (int64_t row = slab.begin; row < slab.end; row++) {
        const int64_t place = row * slab.width + column;
        const real scale = product.scales ? ((const real *)product.scales)[row] : 1;
        sum += get((const real *)product.left + place, 0, wide) * scale *
               get((const real *)product.right + place, 0, wide);
    }
    add_lanes(sums + column, &sum, wide);
}

static void dots(const struct product *product, struct slab slab, double *sums)
{
    EACH_STRIP(slab.width, LANES, dots_strip, *product, slab, sums)
}

INLINE real *place_in(struct matrix matrix, int64_t row, int64_t column)
{
    return (real *)matrix.data + row * matrix.row_stride + column;
}

/* A strip of `tall` rows, from `row`. */
INLINE void multiply_tile(const struct multiplication *job, int64_t row, int tall, int64_t column,
                          int wide)
{
    vreal tile[SUMS_IN_FLIGHT][STRIP_VECTORS];
    UNROLL
    for (int i = 0; i < tall; i++)
        EACH_VECTOR (v, wide)
            tile[i][v] =
                job->base.data ? get(place_in(job->base, row + i, column), v, wide) : splat(0);
    for (int64_t j = 0; j < job->shape.depth; j++) {
        UNROLL
        for (int i = 0; i < tall; i++) {
            const vreal left = splat(*place_in(job->left, row + i, j * job->left.column_stride));
            EACH_VECTOR (v, wide)
                tile[i][v] =
                    multiply_add(left, get(place_in(job->right, j, column), v, wide), tile[i][v]);
        }
    }
    UNROLL
    for (int i = 0; i < tall; i++)
        EACH_VECTOR (v, wide)
            put(place_in(job->out, row + i, column), v, wide, tile[i][v]);
}

INLINE void multiply_strip(const struct multiplication *job, int64_t rows, int64_t column, int wide)
{
    const int tall = wide > LANES ? SUMS_IN_FLIGHT / 2 : SUMS_IN_FLIGHT;
    for (int64_t row = 0; row < rows; row += tall)
        multiply_tile(job, row, tall, column, wide);
}

static void multiply(const struct multiplication *multiplication)
{
    const struct multiplication job = *multiplication;
    const int64_t tiled = job.shape.rows - job.shape.rows % SUMS_IN_FLIGHT;
    EACH_STRIP(job.shape.columns, 2 * LANES, multiply_strip, &job, tiled)
    for (int64_t row = tiled; row < job.shape.rows; row++)
        EACH_STRIP(job.shape.columns, WIDEST_STRIP, multiply_tile, &job, row, 1)
}

/* Between the levels of a multigrid. */

INLINE void add_members_strip(const real *fine, const int32_t *starts, const int32_t *members,
                              struct slab slab, real *coarse, int64_t column, int wide)
{
    for (int64_t row = slab.begin; row < slab.end; row++) {
        vreal sum[STRIP_VECTORS];
        EACH_VECTOR (v, wide)
            sum[v] = splat(0);
        for (int32_t i = starts[row]; i < starts[row + 1]; i++)
            EACH_VECTOR (v, wide)
                sum[v] += get(fine + members[i] * slab.width + column, v, wide);
        EACH_VECTOR (v, wide)
            put(coarse + row * slab.width + column, v, wide, sum[v]);
    }
}

static void add_members(const void *fine, const int32_t *starts, const int32_t *members,
                        struct slab slab, void *coarse)
{
    EACH_STRIP(slab.width, WIDEST_STRIP, add_members_strip, fine, starts, members, slab, coarse)
}

INLINE void add_groups_strip(const real *coarse, const int32_t *groups, real factor,
                             struct slab slab, real *fine, int64_t column, int wide)
{
    for (int64_t row = slab.begin; row < slab.end; row++) {
        const real *from = coarse + groups[row] * slab.width + column;
        real *to = fine + row * slab.width + column;
        EACH_VECTOR (v, wide)
            put(to, v, wide, multiply_add(splat(factor), get(from, v, wide), get(to, v, wide)));
    }
}

static void add_groups(const void *coarse, const int32_t *groups, double factor, struct slab slab,
                       void *fine)
{
    EACH_STRIP(slab.width, WIDEST_STRIP, add_groups_strip, coarse, groups, (real)factor, slab, fine)
}

/* Triangular solves. */

INLINE void substitute_forward(struct substitution factors, int64_t width, real *strip, int wide)
{
    for (int64_t step = 0; step < factors.steps; step++) {
        vreal own[STRIP_VECTORS];
        EACH_VECTOR (v, wide)
            own[v] = get(strip + factors.order[step] * width, v, wide);
        for (int32_t i = factors.starts[step], end = factors.starts[step + 1]; i < end; i++) {
            const vreal share = splat(((const real *)factors.shares)[i]);
            real *later = strip + factors.columns[i] * width;
            EACH_VECTOR (v, wide)
                put(later, v, wide, multiply_add(share, own[v], get(later, v, wide)));
        }
    }
}

INLINE void substitute_back(struct substitution factors, int64_t width, real *strip, int wide)
{
    for (int64_t step = factors.steps - 1; step >= 0; step--) {
        real *own = strip + factors.order[step] * width;
        vreal sum[STRIP_VECTORS];
        EACH_VECTOR (v, wide)
            sum[v] = ((const real *)factors.inverse_pivots)[step] * get(own, v, wide);
        for (int32_t i = factors.starts[step]; i < factors.starts[step + 1]; i++)
            EACH_VECTOR (v, wide)
                sum[v] = multiply_add(splat(((const real *)factors.shares)[i]),
                                      get(strip + factors.columns[i] * width, v, wide), sum[v]);
        EACH_VECTOR (v, wide)
            put(own, v, wide, sum[v]);
    }
}

INLINE void substitute_strip(struct substitution factors, int64_t width, real *block,
                             int64_t column, int wide)
{
    substitute_forward(factors, width, block + column, wide);
    substitute_back(factors, width, block + column, wide);
}

static void substitute(const struct substitution *factors, int64_t width, void *block)
{
    EACH_STRIP(width, WIDEST_STRIP, substitute_strip, *factors, width, block)
}

static void from_doubles(const double *from, int64_t count, void *to)
{
    for (int64_t i = 0; i < count; i++)
        ((real *)to)[i] = (real)(__builtin_fabs(from[i]) < NEGLIGIBLE ? 0 : from[i]);
}

static void to_doubles(const void *from, int64_t count, double *to)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = ((const real *)from)[i];
}

const struct block_kernels KERNEL_TABLE(block) = {
    sizeof(real), sweep_slab, gram,       dots,         multiply,
    add_members,  add_groups, substitute, from_doubles, to_doubles,
};
