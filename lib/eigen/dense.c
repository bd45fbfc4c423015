/* LAPACK on the whole matrix of the symmetric form. */
#include "eigen/blas.h"
#include "eigen/solvers.h"
#include "eigen/symmetric.h"

#include <lapacke.h>
#include <math.h>

enum {
    /* Up to this order, waking OpenBLAS's threads costs more than they save. */
    SMALL_MATRIX = 400
};

/* The constant solution is moved here, past all others, which are at most 2. */
static const double OUT_OF_THE_WAY = 3;

static clustr_status fill_matrix(clustr_context *context, const struct eigenproblem *problem,
                                 double *matrix)
{
    const struct graph *graph = problem->graph;
    const int64_t n = graph->n;
    double *null;
    double *scales;
    ALLOCATE_ZEROS(context, null, padded(n));
    ALLOCATE(context, scales, n);
    clu_null_vector(problem, null);
    for (int64_t i = 0; i < n; i++)
        scales[i] = 1 / sqrt(mass_of(problem, i));
    for (int64_t i = 0; i < n; i++) {
        double *row = matrix + i * padded(n);
        for (int64_t j = 0; j < padded(n); j++)
            row[j] = OUT_OF_THE_WAY * null[i] * null[j];
        row[i] += 1;
        const struct edges edges = edges_of(graph, i);
        for (int64_t e = 0; e < edges.count; e++) {
            const int32_t j = edges.ends[e];
            row[j] -= weight_of(edges, e) * scales[i] * scales[j];
        }
        TRY(heartbeat_for(context, n));
    }
    return CLUSTR_OK;
}

/* As clu_symmetric_eigen(), with OpenBLAS's blocks and threads, but the vectors are rows. */
static clustr_status solve_large(clustr_context *context, struct symmetric *dense)
{
    const lapack_int n = (lapack_int)dense->size;
    const lapack_int count = (lapack_int)dense->count;
    /* What dsyevr asks for, with blocks of 64. */
    const lapack_int work_size = (64 + 6) * n;
    const lapack_int integers_size = 10 * n;
    double *work;
    lapack_int *integers;
    ALLOCATE(context, dense->values, n);
    ALLOCATE_ZEROS(context, dense->vectors, dense->size * count);
    ALLOCATE(context, work, work_size);
    ALLOCATE(context, integers, integers_size + 2 * n);
    TRY(clu_prepare_blas(context));
    lapack_int found = 0;
    const lapack_int info = LAPACKE_dsyevr_work(
        LAPACK_COL_MAJOR, 'V', 'I', 'L', n, dense->matrix, (lapack_int)padded(n), 0, 0, 1, count, 0,
        &found, dense->values, dense->vectors, n, integers + integers_size, work, work_size,
        integers, integers_size);
    dense->failed = info != 0 || found != count;
    return CLUSTR_OK;
}

clustr_status clu_solve_densely(clustr_context *context, const struct eigenproblem *problem,
                                struct eigenpairs *pairs)
{
    const int64_t n = problem->graph->n;
    const bool small = n <= SMALL_MATRIX;
    struct symmetric dense = {.size = n, .count = problem->count};
    ALLOCATE(context, dense.matrix, n * padded(n));
    TRY(fill_matrix(context, problem, dense.matrix));
    TRY(small ? clu_symmetric_eigen(context, &dense) : solve_large(context, &dense));
    if (dense.failed)
        return FAIL(&context->error, CLUSTR_NOT_CONVERGED, "LAPACK did not find the eigenvectors");
    memcpy(pairs->values, dense.values, (size_t)dense.count * sizeof *dense.values);
    clu_store_vectors(
        problem, small ? by_rows(dense.vectors, padded(dense.count)) : by_columns(dense.vectors, n),
        pairs);
    pairs->steps = 0;
    return CLUSTR_OK;
}
