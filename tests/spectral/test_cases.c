/* Inputs that break other libraries, and the rules for components. */
#include "eigen/oracle.h"

#include <pthread.h>

static clustr_context *context;

static void assert_labels(struct result result, const char *expected)
{
    for (int i = 0; expected[i]; i++)
        assert_int_equal(result.labels[i], expected[i] == '.' ? -1 : expected[i] - '0');
}

static void separate_triangles(void **state)
{
    (void)state;
    struct sample sample = {0};
    for (int i = 0; i < 3; i++)
        append(&sample, clique(3));
    for (; sample.n <= 10; sample.n++) /* the second time, with a lone vertex */
        for (int64_t k = 2; k <= 4; k++) {
            const struct result result = cluster(context, sample, k, DEFAULTS);
            if (k < 4)
                assert_labels(result, k == 2 ? "000111111" : "000111222");
            assert_close(result.report.ncut, k < 4 ? 0 : 1.5, 1e-12);
            assert_eigenvalues(result.values, (double[]){0, 0, 0, 1.5}, k);
            assert_embedding(sample, 0, result);
            assert_int_equal(result.report.components, 3);
            assert_int_equal(result.report.grouped, k == 2);
            assert_int_equal(result.report.unlabelled, sample.n - 9);
            free_result(result);
        }
    free(sample.edges);
}

static void a_cycle_with_each_solver(void **state)
{
    (void)state;
    const struct sample cycle = torus(1, 20);
    for (int64_t solver = CLUSTR_SOLVER_AUTO; solver <= CLUSTR_SOLVER_BLOCK; solver++) {
        const struct result result = cluster(context, cycle, 5, OPTIONS(.solver = solver));
        assert_eigenvalues(result.values, (double[]){0, 0.048943, 0.048943, 0.190983, 0.190983}, 5);
        free_result(result);
    }
    free(cycle.edges);
}

static void a_long_path(void **state)
{
    (void)state;
    const struct sample sample = path(2000);
    struct result result = cluster(context, sample, 2, DEFAULTS);
    assert_close(result.values[1], 1.2349e-6, 1e-4);
    for (int i = 0; i < 2000; i++)
        assert_int_equal(result.labels[i], i >= 1000);
    clustr_graph *graph = graph_of(context, sample);
    assert_fails(context, cluster_into(context, graph, OPTIONS(.max_steps = 1), &result),
                 CLUSTR_NOT_CONVERGED, "did not converge in 1 steps");
    const clustr_spectral_options arpack = OPTIONS(.max_steps = 1, .solver = CLUSTR_SOLVER_ARPACK);
    assert_fails(context, cluster_into(context, graph, arpack, &result), CLUSTR_NOT_CONVERGED,
                 "ARPACK");
    clustr_graph_destroy(graph);
    free_result(result);
    free(sample.edges);
}

static void check_every_k(struct sample sample, int64_t solver)
{
    double *expected = dense_eigenvalues(sample, 0);
    for (int64_t k = 1; k <= sample.n && expected[k - 1] < 2.5; k++) {
        const struct result result = cluster(context, sample, k, OPTIONS(.solver = solver));
        assert_eigenvalues(result.values, expected, k);
        assert_embedding(sample, 0, result);
        free_result(result);
    }
    free(expected);
    free(sample.edges);
}

static void every_small_graph_and_every_k(void **state)
{
    (void)state;
    const struct sample all = clique(5);
    for (int64_t solver = CLUSTR_SOLVER_AUTO; solver <= CLUSTR_SOLVER_BLOCK; solver++) {
        for (int chosen = 1; chosen < 1 << all.count; chosen++) {
            struct sample sample = {.n = 5};
            for (int i = 0; i < all.count; i++)
                if (chosen >> i & 1)
                    add_edge(&sample, all.edges[i].u, all.edges[i].v, 1);
            check_every_k(sample, solver);
        }
        check_every_k(star(12), solver);
        check_every_k(clique(12), solver);
    }
    free(all.edges);
}

static void crumbs_do_not_use_up_the_clusters(void **state)
{
    (void)state;
    struct sample sample = barbell(8, 0);
    append(&sample, path(2));
    append(&sample, path(3));
    struct result result = cluster(context, sample, 2, DEFAULTS);
    assert_labels(result, "0000000011111111.....");
    assert_int_equal(result.report.crumbs, 2);
    assert_int_equal(result.report.components, 3);
    free_result(result);
    result = cluster(context, sample, 2, OPTIONS(.keep_crumbs = 1));
    assert_labels(result, "000000000000000011111");
    assert_true(result.report.grouped && result.report.crumbs == 0);
    free_result(result);

    for (int i = 0; i < 60; i++) /* now they hold over half of the volume */
        append(&sample, path(2));
    result = cluster(context, sample, 2, DEFAULTS);
    assert_true(result.report.grouped && result.report.unlabelled == 0);
    free_result(result);
    free(sample.edges);
}

static void the_least_eigenvalues_of_all_components_decide(void **state)
{
    (void)state;
    struct sample sample = clique(6);
    append(&sample, barbell(4, 0));
    const struct result result = cluster(context, sample, 3, DEFAULTS);
    assert_labels(result, "00000011112222");
    free_result(result);
    check_every_k(sample, CLUSTR_SOLVER_AUTO);
}

static void cora_whole(void **state)
{
    (void)state;
    const struct sample cora = real_graph("cora");
    const struct result result = cluster(context, cora, 7, DEFAULTS);
    assert_int_equal(result.report.components, 78);
    assert_int_equal(result.report.crumbs, 77);
    assert_int_equal(result.report.unlabelled, 2708 - 2485);
    free_result(result);
    free(cora.edges);
}

struct rerun {
    const clustr_graph *graph;
    clustr_context *context;
    int64_t solver;
    struct result result;
    clustr_status status;
};

static void *rerun(void *argument)
{
    struct rerun *run = argument;
    run->status =
        cluster_into(run->context, run->graph, OPTIONS(.solver = run->solver), &run->result);
    return NULL;
}

static void the_same_bits_again_and_from_four_threads(void **state)
{
    (void)state;
    const struct sample sample = planted(3, 200, 4, 4);
    clustr_graph *graph = graph_of(context, sample);
    for (int64_t solver = CLUSTR_SOLVER_LAPACK; solver <= CLUSTR_SOLVER_BLOCK; solver++) {
        const struct result first = cluster(context, sample, 4, OPTIONS(.solver = solver));
        struct rerun runs[4];
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            runs[i] = (struct rerun){graph, new_context(1, CLUSTR_ISA_BEST), solver,
                                     new_result(sample.n, 4), 0};
        for (int i = 0; i < 50; i++) {
            rerun(runs);
            assert_same_result(runs->result, first, sample.n);
        }
        for (int i = 0; i < 4; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, rerun, &runs[i]), 0);
        for (int i = 0; i < 4; i++) {
            assert_int_equal(pthread_join(threads[i], NULL), 0);
            assert_ok(runs[i].context, runs[i].status);
            assert_same_result(runs[i].result, first, sample.n);
            free_result(runs[i].result);
            clustr_context_destroy(runs[i].context);
        }
        free_result(first);
    }
    clustr_graph_destroy(graph);
    free(sample.edges);
}

static void a_triangle_with_a_pendant_vertex(void **state)
{
    (void)state;
    struct sample sample = clique(3);
    add_edge(&sample, 2, 3, 1);
    const struct result result = cluster(context, sample, 3, DEFAULTS);
    for (int i = 0; i < 4; i++)
        assert_close(result.embedding[3 * i], 1 / sqrt(8), 1e-15);
    assert_true(result.report.residual < 1e-14);
    assert_embedding(sample, 0, result);
    free_result(result);
    free(sample.edges);
}

static void a_loop_counts_once(void **state)
{
    (void)state;
    struct sample sample = clique(3);
    for (int i = 0; i < 3; i++)
        add_edge(&sample, i, i, 1);
    const struct result result = cluster(context, sample, 3, DEFAULTS);
    assert_eigenvalues(result.values, (double[]){0, 1, 1}, 3);
    assert_close(result.report.ncut, 2, 1e-15);
    free_result(result);
    add_edge(&sample, 3, 3, 2); /* a component of one vertex */
    check_every_k(sample, CLUSTR_SOLVER_BLOCK);
}

static void regularisation_passes_over_a_tail(void **state)
{
    (void)state;
    struct sample sample = clique(20);
    append(&sample, clique(20));
    for (int i = 0; i < 20; i++)
        add_edge(&sample, i, 20 + i, 1);
    for (int i = 39; i < 49; i++)
        add_edge(&sample, i, i + 1, 1);
    const struct result plain = cluster(context, sample, 2, DEFAULTS);
    const struct result regularised = cluster(context, sample, 2, OPTIONS(.regularization = -1));
    for (int i = 0; i < 50; i++) {
        assert_int_equal(plain.labels[i], i >= 40);
        assert_int_equal(regularised.labels[i], i >= 20);
    }
    assert_close(plain.report.ncut, 0.0539, 1e-3);
    assert_true(plain.report.lopsided && !regularised.report.lopsided);
    double *expected = dense_eigenvalues(sample, 820.0 / 50);
    assert_eigenvalues(regularised.values, expected, 2);
    free(expected);
    free_result(plain);
    free_result(regularised);
    free(sample.edges);
}

static void the_eigengap_suggests_k(void **state)
{
    (void)state;
    for (int64_t blocks = 2; blocks <= 8; blocks += 3) {
        const struct sample sample = planted(1, 200 * blocks, blocks, 10);
        clustr_graph *graph = graph_of(context, sample);
        clustr_spectral_report report = CLUSTR_INIT(clustr_spectral_report, .ncut = 1);
        assert_ok(context,
                  clustr_spectral_of_graph(context, graph, 12, NULL, NULL, NULL, NULL, &report));
        assert_int_equal(report.suggested_k, blocks);
        assert_true(report.ncut == 0);
        clustr_graph_destroy(graph);
        free(sample.edges);
    }
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    struct sample sample = path(4);
    sample.n++;
    clustr_graph *graph = graph_of(context, sample);
    const struct {
        int64_t k;
        clustr_spectral_options options;
        const char *words;
    } cases[] = {{0, DEFAULTS, "k is 0"},
                 {5, DEFAULTS, "only 4 vertices that are not set aside"},
                 {INT64_MAX, DEFAULTS, "only 4 vertices"},
                 {2, OPTIONS(.solver = 4), "solver is 4"},
                 {2, OPTIONS(.max_steps = -1), "max_steps is -1"},
                 {2, OPTIONS(.tolerance = NAN), "tolerance is nan"},
                 {2, OPTIONS(.regularization = INFINITY), "regularization is inf"},
                 {2, OPTIONS(.regularization = 1e200), "regularization is 1e+200"}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(context,
                     clustr_spectral_of_graph(context, graph, cases[i].k, &cases[i].options, NULL,
                                              NULL, NULL, NULL),
                     CLUSTR_INVALID, cases[i].words);
    assert_fails(context, clustr_spectral_of_graph(context, NULL, 2, NULL, NULL, NULL, NULL, NULL),
                 CLUSTR_INVALID, "graph is NULL");
    assert_fails(context, clustr_ncut(context, graph, NULL, NULL), CLUSTR_INVALID,
                 "labels is NULL");
    clustr_graph_destroy(graph);
    assert_ok(context, clustr_graph_from_edges(context, NULL, 0, NULL, &graph));
    assert_fails(context, clustr_spectral_of_graph(context, graph, 1, NULL, NULL, NULL, NULL, NULL),
                 CLUSTR_INVALID, "only 0 vertices");
    clustr_graph_destroy(graph);
    free(sample.edges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separate_triangles),
        cmocka_unit_test(a_cycle_with_each_solver),
        cmocka_unit_test(a_long_path),
        cmocka_unit_test(every_small_graph_and_every_k),
        cmocka_unit_test(crumbs_do_not_use_up_the_clusters),
        cmocka_unit_test(the_least_eigenvalues_of_all_components_decide),
        cmocka_unit_test(cora_whole),
        cmocka_unit_test(the_same_bits_again_and_from_four_threads),
        cmocka_unit_test(a_triangle_with_a_pendant_vertex),
        cmocka_unit_test(a_loop_counts_once),
        cmocka_unit_test(regularisation_passes_over_a_tail),
        cmocka_unit_test(the_eigengap_suggests_k),
        cmocka_unit_test(bad_arguments_are_named),
    };
    context = new_context(1, CLUSTR_ISA_BEST);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    clustr_context_destroy(context);
    return failures;
}
