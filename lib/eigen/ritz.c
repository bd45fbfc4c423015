/* The basis is made orthonormal under L + scale M, which bounds both L and M. So the rounding in
 * their products grows by 1 / independence at most, however far apart the energies lie. */
#include "eigen/ritz.h"

#include "eigen/symmetric.h"
#include "exec/collective.h"
#include "exec/parallel.h"

#include <math.h>

enum {
    /* A triangle is multiplied so many columns at a time. */
    STRIP = 2 * WIDTH_STEP
};

/* An orthonormal basis, as columns of coefficients. */
struct basis {
    int64_t count;
    double *columns; /* in rows of padded(count) */
};

/* Cholesky's method on the rows of the bounding matrix, each followed by that of the identity,
 * where the coefficients of an orthonormal vector then appear. This makes row `count` from vector
 * i, and returns whether that is independent enough. */
static bool add_row(const clustr_context *context, const struct ritz *ritz, double *rows,
                    int64_t count, int64_t i)
{
    const int64_t size = ritz->size;
    const int64_t stride = padded(2 * size);
    double *row = rows + count * stride;
    const int64_t first = i - i % WIDTH_STEP;
    const int64_t end = padded(size + i + 1);
    memset(row, 0, (size_t)stride * sizeof *row);
    for (int64_t j = i; j < size; j++)
        row[j] = -(ritz->energy[i * size + j] + ritz->scale * ritz->mass[i * size + j]);
    row[size + i] = -1;
    const double square = -row[i];
    const struct matrix negated = by_rows(row + first, 0);
    multiply_small(context, (struct multiplication){{1, count, end - first},
                                                    by_columns(rows + i, stride),
                                                    by_rows(rows + first, stride),
                                                    negated,
                                                    negated});
    const double outside = -row[i];
    const double scale = -1 / sqrt(outside);
    for (int64_t j = first; j < end; j++)
        row[j] *= scale;
    return outside > 0 && outside > ritz->independence * square;
}

static clustr_status choose_basis(clustr_context *context, const struct ritz *ritz,
                                  struct basis *basis)
{
    const int64_t size = ritz->size;
    double *rows;
    ALLOCATE(context, rows, size * padded(2 * size));
    basis->count = 0;
    for (int64_t i = 0; i < size; i++) {
        basis->count += add_row(context, ritz, rows, basis->count, i);
        TRY(heartbeat_for(context, size));
    }
    ALLOCATE_ZEROS(context, basis->columns, size * padded(basis->count));
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j < basis->count; j++)
            basis->columns[i * padded(basis->count) + j] = rows[j * padded(2 * size) + size + i];
    clu_free(context, rows);
    return CLUSTR_OK;
}

/* Sets a strip of columns of the energy in the basis, down to the diagonal. No vector has a
 * coefficient beyond the one that it was made from. */
static void transform_columns(const clustr_context *context, const struct ritz *ritz,
                              const struct basis *basis, int64_t begin, double *half,
                              double *matrix)
{
    const int64_t stride = padded(basis->count);
    const int64_t columns = MIN(STRIP, stride - begin);
    const int64_t rows = MIN(basis->count, begin + columns);
    const int64_t reach = rows + ritz->size - basis->count;
    multiply_small(context, (struct multiplication){{reach, reach, columns},
                                                    by_rows(ritz->energy, ritz->size),
                                                    by_rows(basis->columns + begin, stride),
                                                    .out = by_rows(half, STRIP)});
    multiply_small(context, (struct multiplication){{rows, reach, columns},
                                                    by_columns(basis->columns, stride),
                                                    by_rows(half, STRIP),
                                                    .out = by_rows(matrix + begin, stride)});
}

/* Solves energy c = share (energy + scale mass) c in the basis. */
static clustr_status solve_shares(clustr_context *context, const struct ritz *ritz,
                                  const struct basis *basis, struct symmetric *shares)
{
    const int64_t stride = padded(basis->count);
    double *half;
    *shares = (struct symmetric){.size = basis->count, .count = ritz->count};
    ALLOCATE_ZEROS(context, shares->matrix, basis->count * stride);
    ALLOCATE(context, half, ritz->size * STRIP);
    for (int64_t begin = 0; begin < stride; begin += STRIP) {
        transform_columns(context, ritz, basis, begin, half, shares->matrix);
        TRY(heartbeat_for(context, begin));
    }
    for (int64_t i = 0; i < basis->count; i++)
        for (int64_t j = 0; j < i; j++)
            shares->matrix[i * stride + j] = shares->matrix[j * stride + i];
    return clu_symmetric_eigen(context, shares);
}

static double value_of(const struct ritz *ritz, double share)
{
    return share < 1 ? ritz->scale * share / (1 - share) : 2;
}

static clustr_status solve(clustr_context *context, struct ritz *ritz)
{
    struct basis basis;
    struct symmetric shares;
    TRY(choose_basis(context, ritz, &basis));
    ritz->dependent = basis.count < ritz->size / ritz->width * ritz->count;
    ritz->broke_down = basis.count < ritz->count;
    if (ritz->broke_down)
        return CLUSTR_OK;
    TRY(solve_shares(context, ritz, &basis, &shares));
    ritz->broke_down = shares.failed || !(shares.values[ritz->count - 1] < 1);
    if (ritz->broke_down)
        return CLUSTR_OK;
    const int64_t stride = padded(ritz->count);
    for (int64_t j = 0; j < ritz->count; j++) {
        ritz->values[j] = value_of(ritz, shares.values[j]);
        const double scale = sqrt(ritz->scale / (1 - shares.values[j]));
        for (int64_t i = 0; i < basis.count; i++)
            shares.vectors[i * stride + j] *= scale;
    }
    if (basis.count > ritz->count) {
        ritz->beyond[0] = value_of(ritz, shares.values[ritz->count]);
        ritz->beyond[1] = value_of(ritz, shares.values[basis.count - 1]);
    }
    return clu_multiply_promptly(
        context, (struct multiplication){{ritz->size, basis.count, MIN(stride, ritz->width)},
                                         by_rows(basis.columns, padded(basis.count)),
                                         by_rows(shares.vectors, stride),
                                         .out = by_rows(ritz->vectors, ritz->width)});
}

clustr_status clu_rayleigh_ritz(clustr_context *context, struct ritz *ritz)
{
    const uint64_t mark = clu_mark(context);
    memset(ritz->values, 0, (size_t)ritz->count * sizeof *ritz->values);
    memset(ritz->vectors, 0, (size_t)(ritz->size * ritz->width) * sizeof *ritz->vectors);
    ritz->beyond[0] = ritz->beyond[1] = 0;
    ritz->dependent = ritz->broke_down = false;
    if (clu_rank(context) == 0)
        TRY(solve(context, ritz));
    clu_release(context, mark);
    double facts[] = {ritz->beyond[0], ritz->beyond[1], ritz->broke_down, ritz->dependent};
    TRY(clu_all_reduce_doubles(context, facts, COUNT_OF(facts), CLUSTR_REDUCE_SUM));
    memcpy(ritz->beyond, facts, sizeof ritz->beyond);
    ritz->broke_down = facts[2] > 0;
    ritz->dependent = facts[3] > 0;
    TRY(clu_all_reduce_doubles(context, ritz->values, ritz->count, CLUSTR_REDUCE_SUM));
    return clu_all_reduce_doubles(context, ritz->vectors, ritz->size * ritz->width,
                                  CLUSTR_REDUCE_SUM);
}
