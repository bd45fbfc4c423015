/* Failed allocations and cancelling, on the paths that only particular graphs take. */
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
    TRY(clustr_graph_from_edges(context, part.edges, part.count, NULL, &graph));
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

/* It takes multigrid and elimination. */
static void a_weighted_strip_survives(void **state)
{
    (void)state;
    struct task task = {reweighted(lattice(3, 100), 1, 1), 2,
                        OPTIONS(.tolerance = 0.1, .skip_refinement = 1)};
    assert_survives_faults(cluster_whole, &task, 1);
    free(task.sample.edges);
}

static clustr_status cluster_pieces(clustr_context *context, void *argument)
{
    const clustr_matrix points = matrix_of(argument, 60, 2);
    int64_t labels[60];
    return clustr_spectral(context, &points, 2, NULL, labels, NULL, NULL, NULL);
}

static void points_in_more_pieces_than_clusters_survive(void **state)
{
    (void)state;
    double *rows = uniform_points(1, 60, 2);
    for (int i = 0; i < 60; i++)
        rows[2 * i] += 10 * (i % 3);
    assert_survives_faults(cluster_pieces, rows, 1);
    free(rows);
}

struct nesting {
    clustr_context *context;
    struct task task;
    bool refused;
};

/* It cancels once it is refused. */
static int32_t solve_again(void *user, const char *stage, double fraction)
{
    (void)stage;
    (void)fraction;
    struct nesting *nesting = user;
    nesting->refused = cluster_whole(nesting->context, &nesting->task) == CLUSTR_INVALID;
    return nesting->refused;
}

static void arpack_refuses_to_run_inside_itself(void **state)
{
    (void)state;
    const clustr_spectral_options arpack = OPTIONS(.solver = CLUSTR_SOLVER_ARPACK);
    struct nesting nesting = {new_context(1, CLUSTR_ISA_BEST), {path(9), 2, arpack}, false};
    struct task slow = {path(20000), 2, arpack};
    clustr_context *outer;
    assert_int_equal(
        clustr_context_create(&CLUSTR_INIT(clustr_context_options, .progress = solve_again,
                                           .progress_user = &nesting),
                              &outer),
        CLUSTR_OK);
    assert_int_equal(cluster_whole(outer, &slow), CLUSTR_CANCELLED);
    assert_non_null(strstr(clustr_context_message(nesting.context), "not re-entrant"));
    assert_ok(nesting.context, cluster_whole(nesting.context, &nesting.task));
    clustr_context_destroy(outer);
    clustr_context_destroy(nesting.context);
    free(nesting.task.sample.edges);
    free(slow.sample.edges);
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
        cmocka_unit_test(a_weighted_strip_survives),
        cmocka_unit_test(points_in_more_pieces_than_clusters_survive),
        cmocka_unit_test(arpack_refuses_to_run_inside_itself),
        cmocka_unit_test(ranks_fail_together_on_a_spread_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
