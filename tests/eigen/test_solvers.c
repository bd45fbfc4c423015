/* Each solver against dense LAPACK, or against eigenvalues that are known. */
#include "eigen/eigen.h"
#include "oracle.h"

static void check_solver(struct sample sample, int64_t k, clustr_spectral_options options,
                         const double *expected)
{
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    const struct result result = cluster(context, sample, k, options);
    assert_eigenvalues(result.values, expected, k);
    assert_embedding(sample, options.regularization, result);
    if (options.solver != CLUSTR_SOLVER_AUTO)
        assert_int_equal(result.report.solver, options.solver);
    free_result(result);
    clustr_context_destroy(context);
}

/* These two free the sample. */
static void check_regularised(struct sample sample, int64_t k, double tau)
{
    double *expected = dense_eigenvalues(sample, tau);
    for (int64_t solver = CLUSTR_SOLVER_LAPACK; solver <= CLUSTR_SOLVER_BLOCK; solver++)
        check_solver(sample, k, OPTIONS(.solver = solver, .regularization = tau), expected);
    free(expected);
    free(sample.edges);
}

static void check_all(struct sample sample, int64_t k)
{
    check_regularised(sample, k, 0);
}

static void repeated_eigenvalues_are_all_found(void **state)
{
    (void)state;
    for (int64_t k = 2; k <= 14; k += 3) {
        check_all(torus(1, 200), k);
        check_all(torus(15, 15), k);
        check_all(hypercube(8), k);
        check_all(star(150), k);
        check_all(clique(60), k);
    }
}

static void trees_and_barbells(void **state)
{
    (void)state;
    for (int64_t k = 2; k <= 20; k += 6) {
        check_all(random_tree((uint64_t)k, 300), k);
        check_all(barbell(40, 60), k);
        check_all(planted((uint64_t)k, 300, 4, 5), k);
    }
}

static void weights_over_twelve_orders_of_magnitude(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        const int64_t k = 4 * (int64_t)seed - 2;
        check_all(reweighted(torus(1, 130), seed, 12), k);
        check_all(reweighted(torus(11, 11), seed, 12), k);
        check_all(reweighted(random_tree(seed, 130), seed, 12), k);
        check_all(reweighted(hypercube(7), seed, 12), k);
    }
}

/* Heavy tails make outliers, whose degrees and eigenvalues span hundreds of orders of magnitude. */
static void gaussian_affinities_with_outliers(void **state)
{
    (void)state;
    enum {
        N = 250
    };
    for (uint64_t seed = 0; seed < 6; seed++) {
        double x[2 * N];
        for (uint64_t i = 0; i < COUNT_OF(x); i++)
            x[i] = random_normal(seed, i) / (0.2 + random_unit(~seed, i));
        struct sample sample = {0};
        for (int u = 0; u < N; u++)
            for (int v = u + 1; v < N; v++)
                add_edge(&sample, u, v,
                         1e-250 + exp(-4 * (pow(x[u] - x[v], 2) + pow(x[N + u] - x[N + v], 2))));
        double *expected = dense_eigenvalues(sample, 0);
        check_solver(sample, 2 + 3 * (int64_t)seed, DEFAULTS, expected);
        free(expected);
        free(sample.edges);
    }
}

static void regularised_degrees(void **state)
{
    (void)state;
    check_regularised(planted(1, 240, 3, 4), 3, 8);
    check_regularised(torus(12, 12), 6, 0.001);
    check_regularised(reweighted(random_tree(2, 150), 2, 3), 5, 1);
    check_regularised(clique(4), 4, 3);
    check_regularised(reweighted(torus(1, 200), 3, 12), 4, 500);
}

static void the_scale_of_the_weights_does_not_matter(void **state)
{
    (void)state;
    const double scales[] = {1e-310, 1e-150, 3, 1e299};
    const struct sample plain = lattice(9, 14);
    double *expected = dense_eigenvalues(plain, 0);
    for (int64_t i = 0; i < COUNT_OF(scales); i++) {
        for (int64_t edge = 0; edge < plain.count; edge++)
            plain.edges[edge].weight = scales[i];
        check_solver(plain, 4, DEFAULTS, expected);
    }
    free(expected);
    free(plain.edges);
}

/* Too large for the oracle: the eigenvalues of a ring are 1 - cos(2 pi j / n). */
static void multigrid_resolves_a_long_ring(void **state)
{
    (void)state;
    const struct sample ring = shuffled(torus(1, 30000), 1);
    double expected[4];
    for (int j = 0; j < 4; j++)
        expected[j] = 2 * pow(sin(M_PI * ceil(j / 2.0) / (double)ring.n), 2);
    check_solver(ring, 4, OPTIONS(.max_steps = 60), expected);
    free(ring.edges);
}

static void a_tighter_tolerance_is_met(void **state)
{
    (void)state;
    const struct sample sample = reweighted(lattice(15, 22), 5, 2);
    double *expected = dense_eigenvalues(sample, 0);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    for (int64_t solver = CLUSTR_SOLVER_ARPACK; solver <= CLUSTR_SOLVER_BLOCK; solver++) {
        const struct result result =
            cluster(context, sample, 5, OPTIONS(.solver = solver, .tolerance = 1e-9));
        for (int j = 1; j < 5; j++)
            assert_close(result.values[j], expected[j], 1e-9);
        free_result(result);
    }
    clustr_context_destroy(context);
    free(expected);
    free(sample.edges);
}

/* A solver weighs its error at a vertex by the degree, which leaves this one almost free. */
static void an_outlier_lies_where_its_neighbour_does(void **state)
{
    (void)state;
    struct sample sample = barbell(50, 20);
    const int64_t outlier = sample.n;
    add_edge(&sample, 3, outlier, 1e-120);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    for (int64_t solver = CLUSTR_SOLVER_LAPACK; solver <= CLUSTR_SOLVER_BLOCK; solver++) {
        const struct result result = cluster(context, sample, 2, OPTIONS(.solver = solver));
        assert_close(result.embedding[2 * outlier + 1], result.embedding[2 * 3 + 1], 1e-3);
        assert_int_equal(result.labels[outlier], 0);
        assert_int_equal(result.labels[outlier - 1], 1);
        free_result(result);
    }
    clustr_context_destroy(context);
    free(sample.edges);
}

static void lapack_refuses_a_large_component(void **state)
{
    (void)state;
    const struct sample sample = path(MAX_DENSE_VERTICES + 1);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    clustr_graph *graph = graph_of(context, sample);
    assert_fails(context,
                 clustr_spectral_of_graph(context, graph, 2,
                                          &OPTIONS(.solver = CLUSTR_SOLVER_LAPACK), NULL, NULL,
                                          NULL, NULL),
                 CLUSTR_TOO_LARGE, "16385 vertices");
    clustr_graph_destroy(graph);
    clustr_context_destroy(context);
    free(sample.edges);
}

/* Outliers give values far below the block's last, and the rest crowd near 1. The products that
 * the steps carry then drift, and float32 can miss the least value without a large residual. */
static void the_block_solver_resolves_kernels_of_heavy_tailed_points(void **state)
{
    (void)state;
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    for (uint64_t seed = 0; seed < 120; seed++) {
        const int64_t n = 90 + random_below(seed, 0, 50);
        const int64_t k = 2 + (int64_t)seed % 15;
        double x[2 * 140];
        for (uint64_t i = 0; i < 2 * (uint64_t)n; i++)
            x[i] = random_normal(seed, 1 + i) * pow(random_unit(seed, 999 + i) + 0.01, -0.3);
        struct sample sample = {0};
        for (int64_t u = 0; u < n; u++)
            for (int64_t v = u + 1 - (int64_t)seed % 2; v < n; v++) {
                const double square = pow(x[u] - x[v], 2) + pow(x[n + u] - x[n + v], 2);
                add_edge(&sample, u, v, 1e-200 + exp(-square * (seed % 4 < 2 ? 0.1 : 1)));
            }
        double *expected = dense_eigenvalues(sample, 0);
        const struct result result =
            cluster(context, sample, k, OPTIONS(.solver = CLUSTR_SOLVER_BLOCK));
        assert_eigenvalues(result.values, expected, k);
        free_result(result);
        free(expected);
        free(sample.edges);
    }
    clustr_context_destroy(context);
}

/* One step takes their values from 1 to far below the rest. */
static void the_block_solver_resolves_nearly_separate_cliques(void **state)
{
    (void)state;
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    for (int64_t test = 0; test < 12; test++) {
        const int64_t cliques = 2 + 3 * (test % 4);
        const double weak = (const double[]){1e-8, 1e-6, 1e-4}[test % 3];
        struct sample sample = {0};
        for (int64_t u = 0; u < 150; u++)
            for (int64_t v = 0; v < u; v++)
                add_edge(&sample, v, u, weak + ((u - v) % cliques == 0));
        double *expected = dense_eigenvalues(sample, 0);
        const struct result result =
            cluster(context, sample, 16, OPTIONS(.solver = CLUSTR_SOLVER_BLOCK));
        assert_eigenvalues(result.values, expected, 16);
        free_result(result);
        free(expected);
        free(sample.edges);
    }
    clustr_context_destroy(context);
}

/* Every pair is joined, and `extra` more if it is in one of so many blocks. */
static struct sample blocks_on_a_constant(uint64_t seed, int64_t n, int64_t blocks, double extra)
{
    struct sample sample = {0};
    for (int64_t u = 0; u < n; u++)
        for (int64_t v = u; v < n; v++)
            add_edge(&sample, u, v,
                     1 + extra * (random_below(seed, (uint64_t)u, blocks) ==
                                  random_below(seed, (uint64_t)v, blocks)));
    return sample;
}

static void a_few_eigenvalues_below_a_crowd_at_one(void **state)
{
    (void)state;
    for (int64_t k = 2; k <= 20; k += 6)
        check_all(blocks_on_a_constant(1, 300, 2, 5e-4), k);
}

/* Its steps soon work on rounding alone, in which the constant solution must not grow. */
static void a_smooth_kernel_has_few_eigenvalues_below_one(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct sample sample = {0};
        for (uint64_t u = 0; u < 65; u++)
            for (uint64_t v = u; v < 65; v++)
                add_edge(&sample, (int64_t)u, (int64_t)v,
                         exp(-pow(random_unit(seed, u) - random_unit(seed, v), 2)));
        check_all(sample, 12 + (int64_t)seed % 3 * 8);
    }
}

/* Now and then the random start all but misses one of the four. */
static void close_eigenvalues_far_below_a_crowd(void **state)
{
    (void)state;
    const struct sample sample = blocks_on_a_constant(2, 160, 4, 1e6);
    double *expected = dense_eigenvalues(sample, 4e6);
    for (uint64_t seed = 0; seed < 100; seed++)
        check_solver(sample, seed % 2 ? 6 : 2, OPTIONS(.regularization = 4e6, .seed = seed),
                     expected);
    free(expected);
    free(sample.edges);
}

/* On a kernel that is the identity but for a few pairs, it may start again inside a run. */
static void arpack_repeats_itself(void **state)
{
    (void)state;
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    for (uint64_t seed = 0; seed < 12; seed++) {
        const int64_t n = 330;
        double *points = uniform_points(seed, n, 2);
        struct sample sample = {0};
        for (int64_t u = 0; u < n; u++)
            for (int64_t v = u; v < n; v++) {
                const double distance =
                    hypot(points[2 * u] - points[2 * v], points[2 * u + 1] - points[2 * v + 1]);
                add_edge(&sample, u, v, exp(-fmin(1900 * distance, 500)));
            }
        free(points);
        const struct result first =
            cluster(context, sample, 2, OPTIONS(.solver = CLUSTR_SOLVER_ARPACK));
        const struct result again =
            cluster(context, sample, 2, OPTIONS(.solver = CLUSTR_SOLVER_ARPACK));
        assert_same_result(first, again, sample.n);
        free_result(first);
        free_result(again);
        free(sample.edges);
    }
    clustr_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_block_solver_resolves_nearly_separate_cliques),
        cmocka_unit_test(the_block_solver_resolves_kernels_of_heavy_tailed_points),
        cmocka_unit_test(a_few_eigenvalues_below_a_crowd_at_one),
        cmocka_unit_test(close_eigenvalues_far_below_a_crowd),
        cmocka_unit_test(a_smooth_kernel_has_few_eigenvalues_below_one),
        cmocka_unit_test(arpack_repeats_itself),
        cmocka_unit_test(repeated_eigenvalues_are_all_found),
        cmocka_unit_test(trees_and_barbells),
        cmocka_unit_test(weights_over_twelve_orders_of_magnitude),
        cmocka_unit_test(gaussian_affinities_with_outliers),
        cmocka_unit_test(regularised_degrees),
        cmocka_unit_test(the_scale_of_the_weights_does_not_matter),
        cmocka_unit_test(multigrid_resolves_a_long_ring),
        cmocka_unit_test(a_tighter_tolerance_is_met),
        cmocka_unit_test(an_outlier_lies_where_its_neighbour_does),
        cmocka_unit_test(lapack_refuses_a_large_component),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
