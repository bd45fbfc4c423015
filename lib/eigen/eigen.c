/* The choice among the solvers, and the gathering that two of them need. */
#include "eigen/laplacian.h"
#include "eigen/solvers.h"
#include "graph/rearrange.h"

#include <math.h>

enum {
    /* The dense solver is the faster up to about this many vertices, and this many more for each
     * vector of a block. */
    DENSE_VERTICES = 40,
    DENSE_VERTICES_PER_VECTOR = 4
};

clustr_status clu_total_mass(clustr_context *context, const struct eigenproblem *problem,
                             double *mass)
{
    double sum = 0;
    for (int64_t i = 0; i < problem->graph->n; i++)
        sum += mass_of(problem, i);
    *mass = sum;
    return clu_all_reduce_doubles(context, mass, 1, CLUSTR_REDUCE_SUM);
}

void clu_null_vector(const struct eigenproblem *problem, double *vector)
{
    const struct graph *graph = problem->graph;
    double volume = 0;
    for (int64_t i = 0; i < graph->n; i++)
        volume += graph->volumes[i];
    for (int64_t i = 0; i < graph->n; i++)
        vector[i] = problem->tau == 0 ? sqrt(graph->volumes[i] / volume) : 0;
}

void clu_store_vectors(const struct eigenproblem *problem, struct matrix vectors,
                       struct eigenpairs *pairs)
{
    const int64_t n = problem->graph->n;
    for (int64_t i = 0; i < n; i++) {
        const double scale = 1 / sqrt(mass_of(problem, i));
        const double *row = (const double *)vectors.data + i * vectors.row_stride;
        for (int64_t j = 0; j < pairs->stride; j++)
            pairs->vectors[i * pairs->stride + j] =
                j < problem->count ? scale * row[j * vectors.column_stride] : 0;
    }
}

static clustr_status allocate_pairs(clustr_context *context, const struct eigenproblem *problem,
                                    struct eigenpairs *pairs)
{
    *pairs = (struct eigenpairs){.stride = block_width(problem)};
    ALLOCATE_ZEROS(context, pairs->values, pairs->stride);
    ALLOCATE(context, pairs->vectors, (problem->graph->n + problem->graph->ghosts) * pairs->stride);
    return CLUSTR_OK;
}

static clustr_status measure_residual(clustr_context *context, const struct eigenproblem *problem,
                                      struct eigenpairs *pairs)
{
    struct laplacian laplacian;
    void *residuals;
    double *norms;
    TRY(clu_laplacian_create(context, problem->graph, problem->tau, CLUSTR_FLOAT64, pairs->stride,
                             &laplacian));
    TRY(clu_block_create(context, &laplacian, &residuals));
    ALLOCATE(context, norms, pairs->stride);
    TRY(clu_residuals(context, &laplacian, pairs->vectors, pairs->values, residuals, norms));
    pairs->residual = 0;
    for (int64_t j = 0; j < problem->count; j++)
        pairs->residual = MAX(pairs->residual, norms[j]);
    return CLUSTR_OK;
}

/* Runs the solver that `pairs` names. */
static clustr_status run_solver(clustr_context *context, const struct eigenproblem *problem,
                                struct eigenpairs *pairs, bool *stalled)
{
    if (pairs->solver == CLUSTR_SOLVER_BLOCK)
        return clu_solve_in_blocks(context, problem, pairs, stalled);
    if (pairs->solver == CLUSTR_SOLVER_LAPACK)
        TRY(clu_solve_densely(context, problem, pairs));
    else
        TRY(clu_solve_with_arpack(context, problem, pairs));
    TRY(clu_polish(context, problem, pairs, stalled));
    return measure_residual(context, problem, pairs);
}

/* Rank 0 alone solves. It holds ARPACK's lock between collectives, so no rank waits inside it. */
static clustr_status run_gathered(clustr_context *context, const struct eigenproblem *problem,
                                  struct eigenpairs *pairs, bool *stalled)
{
    struct graph whole;
    struct route route;
    TRY(clu_gather_graph(context, problem->graph, &whole, &route));
    struct eigenproblem gathered = *problem;
    gathered.graph = &whole;
    struct eigenpairs found;
    TRY(allocate_pairs(context, &gathered, &found));
    found.solver = pairs->solver;
    if (clu_rank(context) == 0) {
        clu_set_alone(context, true);
        TRY(run_solver(context, &gathered, &found, stalled));
        clu_set_alone(context, false);
    }
    double facts[] = {found.residual, (double)found.steps, *stalled};
    TRY(clu_all_reduce_doubles(context, facts, COUNT_OF(facts), CLUSTR_REDUCE_SUM));
    pairs->residual = facts[0];
    pairs->steps = (int64_t)facts[1];
    *stalled = facts[2] > 0;
    TRY(clu_all_reduce_doubles(context, found.values, found.stride, CLUSTR_REDUCE_SUM));
    memcpy(pairs->values, found.values, (size_t)found.stride * sizeof *found.values);
    return clu_route_return(context, &route, found.vectors,
                            (size_t)found.stride * sizeof *found.vectors, pairs->vectors);
}

static bool fits_arpack(const struct graph *graph)
{
    return !graph->shared || graph->total_entries / 2 <= MAX_GATHERED_EDGES;
}

static clustr_status attempt(clustr_context *context, const struct eigenproblem *problem,
                             int64_t solver, struct eigenpairs *pairs, bool *stalled)
{
    const struct graph *graph = problem->graph;
    if (solver == CLUSTR_SOLVER_LAPACK && graph->total > MAX_DENSE_VERTICES)
        return TOO_LARGE(context,
                         "a component has %" PRId64 " vertices; the limit for LAPACK is %d",
                         graph->total, MAX_DENSE_VERTICES);
    if (solver == CLUSTR_SOLVER_ARPACK && !fits_arpack(graph))
        return TOO_LARGE(
            context, "a component has %" PRId64 " edges; across ranks, the limit for ARPACK is %d",
            graph->total_entries / 2, MAX_GATHERED_EDGES);
    const uint64_t mark = clu_mark(context);
    pairs->solver = solver;
    *stalled = false;
    if (graph->shared && (solver != CLUSTR_SOLVER_BLOCK || is_small(graph)))
        TRY(run_gathered(context, problem, pairs, stalled));
    else
        TRY(run_solver(context, problem, pairs, stalled));
    clu_release(context, mark);
    return CLUSTR_OK;
}

static int64_t first_choice(const struct eigenproblem *problem)
{
    const int64_t n = problem->graph->total;
    if (problem->solver != CLUSTR_SOLVER_AUTO && n > 1)
        return problem->solver;
    const int64_t dense = DENSE_VERTICES + DENSE_VERTICES_PER_VECTOR * block_width(problem);
    return n <= MIN(dense, MAX_DENSE_VERTICES) ? CLUSTR_SOLVER_LAPACK : CLUSTR_SOLVER_BLOCK;
}

clustr_status clu_eigensolve(clustr_context *context, const struct eigenproblem *problem,
                             struct eigenpairs *pairs)
{
    bool stalled;
    TRY(clu_progress(context, "finding eigenvectors", 0, 0));
    TRY(allocate_pairs(context, problem, pairs));
    TRY(attempt(context, problem, first_choice(problem), pairs, &stalled));

    if (stalled && problem->solver == CLUSTR_SOLVER_AUTO && fits_arpack(problem->graph))
        TRY(attempt(context, problem, CLUSTR_SOLVER_ARPACK, pairs, &stalled));
    if (stalled)
        return FAIL(&context->error, CLUSTR_NOT_CONVERGED,
                    "the eigensolver stalled after %" PRId64 " steps, at a residual of %.3g",
                    pairs->steps, pairs->residual);
    for (int64_t j = 0; j < problem->count; j++)
        pairs->values[j] = MAX(0, pairs->values[j]);
    return CLUSTR_OK;
}
