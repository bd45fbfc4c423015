/* The basis is made orthonormal under L + scale M, which bounds both L and M. So the rounding in
 * their products grows by 1 / independence at most, however far apart the energies lie. */
#include "eigen/ritz.h"

#include "eigen/symmetric.h"
#include "exec/collective.h"

#include <cblas.h>
#include <math.h>

struct basis {
    int count;
    int64_t *kept;
    double *factor; /* Cholesky's, a row of `size` for each kept vector */
};

static double bounding(const struct ritz *ritz, int64_t i, int64_t j)
{
    return ritz->energy[i * ritz->size + j] + ritz->scale * ritz->mass[i * ritz->size + j];
}

static void choose_basis(const struct ritz *ritz, struct basis *basis)
{
    basis->count = 0;
    for (int64_t i = 0; i < ritz->size; i++) {
        double *row = basis->factor + basis->count * ritz->size;
        double outside = bounding(ritz, i, i);
        for (int j = 0; j < basis->count; j++) {
            const double *earlier = basis->factor + j * ritz->size;
            const double overlap = cblas_ddot(j, row, 1, earlier, 1);
            row[j] = (bounding(ritz, i, basis->kept[j]) - overlap) / earlier[j];
            outside -= row[j] * row[j];
        }
        if (outside > 0 && outside > ritz->independence * bounding(ritz, i, i)) {
            row[basis->count] = sqrt(outside);
            basis->kept[basis->count++] = i;
        }
    }
}

/* Replaces each of `count` rows of `matrix` by its product with the inverse of the factor, or of
 * the factor's transpose. */
static void divide(const struct ritz *ritz, const struct basis *basis, bool transposed,
                   int64_t count, double *matrix)
{
    for (int64_t i = 0; i < count; i++)
        cblas_dtrsv(CblasRowMajor, CblasLower, transposed ? CblasTrans : CblasNoTrans, CblasNonUnit,
                    basis->count, basis->factor, (int)ritz->size, matrix + i * basis->count, 1);
}

/* Leaves the solutions of energy c = share (energy + scale mass) c in `solutions`, a row each. */
static clustr_status solve_shares(clustr_context *context, struct ritz *ritz,
                                  const struct basis *basis, double *solutions, double *shares)
{
    const int64_t m = basis->count;
    double *matrix;
    ALLOCATE(context, matrix, m * m);
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < m; j++)
            solutions[i * m + j] = ritz->energy[basis->kept[i] * ritz->size + basis->kept[j]];
    divide(ritz, basis, false, m, solutions);
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < m; j++)
            matrix[i * m + j] = solutions[j * m + i];
    divide(ritz, basis, false, m, matrix);
    TRY(clu_symmetric_eigen(context, matrix, (int)m, (int)ritz->count, shares, solutions,
                            &ritz->broke_down));
    ritz->broke_down |= !(shares[ritz->count - 1] < 1);
    divide(ritz, basis, true, ritz->count, solutions);
    return CLUSTR_OK;
}

static bool all_finite(const double *values, int64_t count)
{
    bool finite = true;
    for (int64_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

static clustr_status solve(clustr_context *context, struct ritz *ritz)
{
    const int64_t size = ritz->size;
    struct basis basis;
    double *matrix;
    double *shares;
    ALLOCATE(context, basis.kept, size);
    ALLOCATE(context, basis.factor, size * size);
    ALLOCATE(context, matrix, size * size);
    ALLOCATE(context, shares, size);
    choose_basis(ritz, &basis);
    ritz->broke_down = basis.count < ritz->count || !all_finite(ritz->energy, size * size) ||
                       !all_finite(ritz->mass, size * size);
    if (!ritz->broke_down)
        TRY(solve_shares(context, ritz, &basis, matrix, shares));
    for (int64_t j = 0; !ritz->broke_down && j < ritz->count; j++) {
        const double mass = (1 - shares[j]) / ritz->scale;
        ritz->values[j] = shares[j] / mass;
        for (int i = 0; i < basis.count; i++)
            ritz->vectors[j * size + basis.kept[i]] = matrix[j * basis.count + i] / sqrt(mass);
    }
    for (int i = 0; i < 2 && !ritz->broke_down && basis.count > ritz->count; i++) {
        const double share = shares[i == 0 ? ritz->count : basis.count - 1];
        ritz->beyond[i] = share < 1 ? ritz->scale * share / (1 - share) : 2;
    }
    return CLUSTR_OK;
}

clustr_status clu_rayleigh_ritz(clustr_context *context, struct ritz *ritz)
{
    const uint64_t mark = clu_mark(context);
    memset(ritz->values, 0, (size_t)ritz->count * sizeof *ritz->values);
    memset(ritz->vectors, 0, (size_t)(ritz->count * ritz->size) * sizeof *ritz->vectors);
    ritz->beyond[0] = ritz->beyond[1] = 0;
    ritz->broke_down = false;
    if (clu_rank(context) == 0)
        TRY(solve(context, ritz));
    clu_release(context, mark);
    double facts[] = {ritz->beyond[0], ritz->beyond[1], ritz->broke_down};
    TRY(clu_all_reduce_doubles(context, facts, COUNT_OF(facts), CLUSTR_REDUCE_SUM));
    memcpy(ritz->beyond, facts, sizeof ritz->beyond);
    ritz->broke_down = facts[2] > 0;
    TRY(clu_all_reduce_doubles(context, ritz->values, ritz->count, CLUSTR_REDUCE_SUM));
    return clu_all_reduce_doubles(context, ritz->vectors, ritz->count * ritz->size,
                                  CLUSTR_REDUCE_SUM);
}
