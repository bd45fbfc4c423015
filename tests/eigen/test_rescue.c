/* What follows a stall. No graph stalls the block solver on every machine, so this program brings
 * one of its own that always does, and the linker leaves the library's out. */
#include "eigen/solvers.h"
#include "exec/collective.h"
#include "oracle.h"

enum {
    K = 4,
    STALLED_AFTER = 77
};

/* A rescuer must not rely on anything that a stall leaves behind. */
clustr_status clu_solve_in_blocks(clustr_context *context, const struct eigenproblem *problem,
                                  struct eigenpairs *pairs, bool *stalled)
{
    (void)context;
    for (int64_t j = 0; j < pairs->stride; j++)
        pairs->values[j] = -1;
    for (int64_t i = 0; i < problem->graph->n * pairs->stride; i++)
        pairs->vectors[i] = NAN;
    pairs->steps = STALLED_AFTER;
    pairs->residual = 1;
    *stalled = true;
    return CLUSTR_OK;
}

/* A hypercube's eigenvalues after 0 are 2 / dimension, as many times as it has dimensions. */
static void assert_rescued(struct result result, int dimension)
{
    const double second = 2.0 / dimension;
    assert_int_equal(result.report.solver, CLUSTR_SOLVER_ARPACK);
    assert_eigenvalues(result.values, (double[K]){0, second, second, second}, K);
    assert_true(result.report.residual < 1e-6);
}

static void arpack_takes_over(void **state)
{
    (void)state;
    const struct sample sample = hypercube(9);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    const struct result result = cluster(context, sample, K, DEFAULTS);
    assert_rescued(result, 9);
    assert_embedding(sample, 0, result);
    free_result(result);
    clustr_context_destroy(context);
    free(sample.edges);
}

struct shared_job {
    struct sample sample;
    struct result results[2];
};

static clustr_status solve_part(clustr_context *context, int64_t rank, void *argument)
{
    struct shared_job *job = argument;
    const struct sample part = part_for_rank(job->sample, rank, clu_ranks(context));
    struct result *result = &job->results[rank];
    clustr_graph *graph;
    TRY(clustr_graph_from_edges(context, part.edges, part.count, NULL, &graph));
    *result = new_result(clustr_graph_size(graph), K);
    const clustr_status status = cluster_into(context, graph, DEFAULTS, result);
    clustr_graph_destroy(graph);
    return status;
}

static void arpack_takes_over_a_component_that_is_spread_over_ranks(void **state)
{
    (void)state;
    struct shared_job job = {.sample = hypercube(14)};
    assert_true(2 * job.sample.count > GATHERED_SIZE);
    assert_ok_on_ranks(COUNT_OF(job.results), solve_part, &job);
    for (int64_t rank = 0; rank < COUNT_OF(job.results); rank++) {
        assert_rescued(job.results[rank], 14);
        free_result(job.results[rank]);
    }
    free(job.sample.edges);
}

/* A host that calls ARPACK itself relies on this. */
static void nothing_takes_over_from_a_solver_that_was_asked_for(void **state)
{
    (void)state;
    const struct sample sample = hypercube(12);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    clustr_graph *graph = graph_of(context, sample);
    assert_fails(context,
                 clustr_spectral_of_graph(context, graph, K,
                                          &OPTIONS(.solver = CLUSTR_SOLVER_BLOCK), NULL, NULL, NULL,
                                          NULL),
                 CLUSTR_NOT_CONVERGED, "stalled after 77 steps");
    clustr_graph_destroy(graph);
    clustr_context_destroy(context);
    free(sample.edges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {

        cmocka_unit_test(arpack_takes_over),
        cmocka_unit_test(arpack_takes_over_a_component_that_is_spread_over_ranks),
        cmocka_unit_test(nothing_takes_over_from_a_solver_that_was_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
