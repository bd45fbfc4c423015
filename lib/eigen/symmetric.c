#include "eigen/symmetric.h"

#include <cblas.h>
#include <lapacke.h>

/* Applies I - factor v v' on both sides of the leading `size` rows of a lower triangle. */
static void reflect(double *matrix, int64_t m, int size, const double *v, double factor, double *w)
{
    for (int i = 0; i < size; i++) {
        w[i] = factor * cblas_ddot(i + 1, matrix + i * m, 1, v, 1);
        cblas_daxpy(i, factor * v[i], matrix + i * m, 1, w, 1);
    }
    cblas_daxpy(size, -factor / 2 * cblas_ddot(size, w, 1, v, 1), v, 1, w, 1);
    for (int i = 0; i < size; i++) {
        cblas_daxpy(i + 1, -v[i], w, 1, matrix + i * m, 1);
        cblas_daxpy(i + 1, -w[i], v, 1, matrix + i * m, 1);
    }
}

/* Householder's reduction, from the last row up. A row is left holding its reflector. */
static void tridiagonalise(double *matrix, int m, double *diagonal, double *beside, double *factors,
                           double *work)
{
    for (int i = m - 1; i > 0; i--) {
        double *row = matrix + (int64_t)i * m;
        LAPACKE_dlarfg_work(i, &row[i - 1], row, 1, &factors[i]);
        diagonal[i] = row[i];
        beside[i - 1] = row[i - 1];
        row[i - 1] = 1;
        reflect(matrix, m, i, row, factors[i], work);
    }
    diagonal[0] = matrix[0];
}

/* Turns vectors of the tridiagonal form into those of the matrix. */
static void reflect_back(const double *matrix, int m, const double *factors, int count,
                         double *vectors)
{
    for (int i = 1; i < m; i++)
        for (int64_t j = 0; j < count; j++) {
            const double *reflector = matrix + (int64_t)i * m;
            const double along = cblas_ddot(i, reflector, 1, vectors + j * m, 1);
            cblas_daxpy(i, -factors[i] * along, reflector, 1, vectors + j * m, 1);
        }
}

clustr_status clu_symmetric_eigen(clustr_context *context, double *matrix, int m, int count,
                                  double *values, double *vectors, bool *failed)
{
    const lapack_int work_size = m * m + 4 * m + 1;
    const lapack_int integers_size = 5 * m + 3;
    double *beside;
    double *factors;
    double *work;
    lapack_int *integers;
    ALLOCATE(context, beside, m);
    ALLOCATE(context, factors, m);
    ALLOCATE(context, work, work_size);
    ALLOCATE(context, integers, integers_size);
    tridiagonalise(matrix, m, values, beside, factors, work);
    *failed = LAPACKE_dstedc_work(LAPACK_COL_MAJOR, 'I', m, values, beside, vectors, m, work,
                                  work_size, integers, integers_size) != 0;
    reflect_back(matrix, m, factors, count, vectors);
    return CLUSTR_OK;
}

clustr_status clu_symmetric_least(clustr_context *context, double *matrix, int m, int count,
                                  double *values, double *vectors, bool *failed)
{
    const lapack_int work_size = 20 * m;
    const lapack_int integers_size = 10 * m;
    double *diagonal;
    double *beside;
    double *factors;
    double *work;
    lapack_int *integers;
    ALLOCATE(context, diagonal, m);
    ALLOCATE(context, beside, m);
    ALLOCATE(context, factors, m);
    ALLOCATE(context, work, work_size);
    ALLOCATE(context, integers, integers_size + 2 * m);
    tridiagonalise(matrix, m, diagonal, beside, factors, work);
    lapack_int found = 0;
    const lapack_int info = LAPACKE_dstevr_work(
        LAPACK_COL_MAJOR, 'V', 'I', m, diagonal, beside, 0, 0, 1, count, 0, &found, values, vectors,
        m, integers + integers_size, work, work_size, integers, integers_size);
    *failed = info != 0 || found != count;
    reflect_back(matrix, m, factors, count, vectors);
    return CLUSTR_OK;
}
