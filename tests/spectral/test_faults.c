/* Failed allocations and cancelling, at every point of every path. */
#include "eigen/oracle.h"
#include "exec/collective.h"

struct task {
    struct sample sample;
    int64_t k;
    clustr_spectral_options options;
};

static clustr_status cluster_part(clustr_context *context, int64_t rank, void *argument)
{
    const struct task *task = argument;
    const struct sample part = part_for_rank(task->sample, rank, context->communicator.ranks);
    clustr_graph *graph;
    TRY(clustr_graph_from_edges(context, part.edges, part.count, &graph));
    struct result result = new_result(clustr_graph_size(graph), task->k);
    clustr_status status = cluster_into(context, graph, task->options, &result);
    if (status == CLUSTR_OK)
        status = clustr_ncut(context, graph, result.labels, &result.report.ncut);
    free_result(result);
    clustr_graph_destroy(graph);
    return status;
}

static clustr_status cluster_whole(clustr_context *context, void *argument)
{
    return cluster_part(context, 0, argument);
}

static void each_solver_survives(void **state)
{
    (void)state;
    for (int64_t solver = CLUSTR_SOLVER_LAPACK; solver <= CLUSTR_SOLVER_BLOCK; solver++) {
        struct task task = {reweighted(lattice(2, 30), 1, 1), 3, OPTIONS(.solver = solver)};
        assert_survives_faults(cluster_whole, &task, 2);
        free(task.sample.edges);
    }
}

static clustr_status cluster_dense_input(clustr_context *context, void *argument)
{
    const clustr_matrix points = matrix_of(argument, 60, 2);
    const clustr_matrix square = matrix_of((const double[]){0, 1, 0, 0}, 2, 2);
    int64_t labels[60];
    clustr_graph *graph;
    TRY(clustr_graph_from_dense(context, &square, &graph));
    clustr_graph_destroy(graph);
    return clustr_spectral(context, &points, 2, NULL, labels, NULL, NULL, NULL);
}

static void dense_input_survives(void **state)
{
    (void)state;
    double *rows = uniform_points(1, 60, 2);
    for (int i = 0; i < 60; i++)
        rows[2 * i] += 10 * (i % 3);
    assert_survives_faults(cluster_dense_input, rows, 1);
    free(rows);
}

static void ranks_fail_together(void **state)
{
    (void)state;
    struct task task = {barbell(4, 1), 2, OPTIONS(.solver = CLUSTR_SOLVER_ARPACK)};
    assert_ranks_survive_faults(2, cluster_part, &task);
    free(task.sample.edges);
}

/* Too large to try every allocation. Rank 0 also has stretches in which it works alone. */
static void ranks_fail_together_on_a_spread_graph(void **state)
{
    (void)state;
    enum {
        TRIES = 12
    };
    struct task task = {shuffled(lattice(100, 280), 1), 2, DEFAULTS};
    struct rank_outcome *whole =
        run_on_ranks((struct team){.ranks = 2, .threads = 1}, cluster_part, &task);
    for (int try = 1; try <= TRIES; try++) {
        const struct team team = {.ranks = 2,
                                  .threads = 1,
                                  .faulty_rank = try % 2,
                                  .fail_at = whole[try % 2].memory.calls * try / (TRIES + 1)};
        struct rank_outcome *outcomes = run_on_ranks(team, cluster_part, &task);
        assert_int_equal(outcomes->status, CLUSTR_OUT_OF_MEMORY);
        free(outcomes);
    }
    free(whole);
    free(task.sample.edges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_solver_survives),
        cmocka_unit_test(dense_input_survives),
        cmocka_unit_test(ranks_fail_together),
        cmocka_unit_test(ranks_fail_together_on_a_spread_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
