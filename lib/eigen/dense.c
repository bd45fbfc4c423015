/* LAPACK on the whole matrix of the symmetric form. */
#include "eigen/solvers.h"
#include "eigen/symmetric.h"

#include <lapacke.h>
#include <math.h>

enum {
    /* Up to this order, waking OpenBLAS's threads costs more than they save. */
    SMALL_MATRIX = 200
};

/* The constant solution is moved here, past all others, which are at most 2. */
static const double OUT_OF_THE_WAY = 3;

static clustr_status fill_matrix(clustr_context *context, const struct eigenproblem *problem,
                                 double *matrix)
{
    const struct graph *graph = problem->graph;
    const int64_t n = graph->n;
    double *null;
    double *roots;
    ALLOCATE(context, null, n);
    ALLOCATE(context, roots, n);
    clu_null_vector(problem, null);
    for (int64_t i = 0; i < n; i++)
        roots[i] = sqrt(mass_of(problem, i));
    for (int64_t i = 0; i < n; i++) {
        double *row = matrix + i * n;
        for (int64_t j = 0; j < n; j++)
            row[j] = OUT_OF_THE_WAY * null[i] * null[j];
        row[i] += 1;
        for (int64_t entry = graph->offsets[i]; entry < graph->offsets[i + 1]; entry++) {
            const int32_t j = graph->columns[entry];
            row[j] -= weight_at(graph, entry) / roots[i] / roots[j];
        }
        TRY(clu_heartbeat(context));
    }
    return CLUSTR_OK;
}

/* The same as clu_symmetric_least(), with OpenBLAS's blocks and threads. */
static clustr_status solve_large(clustr_context *context, double *matrix, lapack_int n,
                                 lapack_int count, double *values, double *vectors, bool *failed)
{
    /* What dsyevr asks for, with blocks of 64. */
    const lapack_int work_size = (64 + 6) * n;
    const lapack_int integers_size = 10 * n;
    double *work;
    lapack_int *integers;
    ALLOCATE(context, work, work_size);
    ALLOCATE(context, integers, integers_size + 2 * n);
    lapack_int found = 0;
    const lapack_int info = LAPACKE_dsyevr_work(
        LAPACK_COL_MAJOR, 'V', 'I', 'L', n, matrix, n, 0, 0, 1, count, 0, &found, values, vectors,
        n, integers + integers_size, work, work_size, integers, integers_size);
    *failed = info != 0 || found != count;
    return CLUSTR_OK;
}

clustr_status clu_solve_densely(clustr_context *context, const struct eigenproblem *problem,
                                struct eigenpairs *pairs)
{
    const int n = (int)problem->graph->n;
    const int count = (int)problem->count;
    double *matrix;
    double *values;
    double *vectors;
    bool failed;
    ALLOCATE(context, matrix, (int64_t)n * n);
    ALLOCATE(context, values, n);
    ALLOCATE_ZEROS(context, vectors, (int64_t)n * count);
    TRY(fill_matrix(context, problem, matrix));
    if (n <= SMALL_MATRIX)
        TRY(clu_symmetric_least(context, matrix, n, count, values, vectors, &failed));
    else
        TRY(solve_large(context, matrix, n, count, values, vectors, &failed));
    if (failed)
        return FAIL(&context->error, CLUSTR_NOT_CONVERGED, "LAPACK did not find the eigenvectors");
    memcpy(pairs->values, values, (size_t)count * sizeof *values);
    clu_store_vectors(problem, vectors, pairs);
    pairs->steps = 0;
    return CLUSTR_OK;
}
