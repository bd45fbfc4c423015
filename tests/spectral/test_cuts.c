/* How low the cuts are, and that they do not depend on the executor. */
#include "eigen/oracle.h"

#include <stdio.h>

static clustr_context *context;

static void any_labelling_has_its_ncut(void **state)
{
    (void)state;
    struct sample sample = reweighted(planted(1, 600, 3, 4), 1, 6);
    add_edge(&sample, 5, 5, 7);
    sample.n++;
    clustr_graph *graph = graph_of(context, sample);
    int64_t *labels = NEW(int64_t, sample.n);
    for (int64_t count = 1; count < sample.n; count *= 7) {
        for (int64_t i = 0; i < sample.n; i++)
            labels[i] = random_below((uint64_t)count, (uint64_t)i, count + 2) - 2;
        const double expected = plain_ncut(sample, labels);
        for (int64_t i = 0; i < sample.n; i++)
            labels[i] *= INT64_C(1) << 50;
        double ncut;
        assert_ok(context, clustr_ncut(context, graph, labels, &ncut));
        assert_close(ncut, expected, 1e-12);
    }
    clustr_graph_destroy(graph);
    free(labels);
    free(sample.edges);
}

static void planted_blocks_are_recovered(void **state)
{
    (void)state;
    const struct sample sample = planted(2, 3000, 6, 12);
    for (int skip = 0; skip < 2; skip++) {
        const struct result result = cluster(context, sample, 6, OPTIONS(.skip_refinement = skip));
        for (int64_t i = 0; i < sample.n; i++)
            assert_int_equal(result.labels[i], i % 6);
        free_result(result);
    }
    free(sample.edges);
}

/* Without refinement, each row of the embedding is nearest to its own cluster's mean. */
static void without_refinement_the_labels_are_those_of_kmeans(void **state)
{
    (void)state;
    const struct sample sample = reweighted(lattice(20, 31), 3, 2);
    const struct result result = cluster(context, sample, 5, OPTIONS(.skip_refinement = 1));
    const clustr_matrix rows = matrix_of(result.embedding, sample.n, 5);
    double means[5][5] = {0};
    double sizes[5] = {0};
    for (int64_t i = 0; i < sample.n; i++)
        sizes[result.labels[i]]++;
    for (int64_t i = 0; i < sample.n * 5; i++)
        means[result.labels[i / 5]][i % 5] += result.embedding[i] / sizes[result.labels[i / 5]];
    const clustr_matrix centres = matrix_of(*means, 5, 5);
    int64_t *nearest = NEW(int64_t, sample.n);
    assert_ok(context,
              clustr_kmeans_assign(context, &rows, &centres, CLUSTR_EUCLIDEAN, nearest, NULL));
    int64_t moved = 0;
    for (int64_t i = 0; i < sample.n; i++)
        moved += nearest[i] != result.labels[i];
    assert_true(moved <= 2); /* k-means stops at a tolerance */
    const struct result refined = cluster(context, sample, 5, DEFAULTS);
    assert_true(refined.report.ncut < 0.9 * result.report.ncut);
    free(nearest);
    free_result(result);
    free_result(refined);
    free(sample.edges);
}

static double least_bisection(struct sample sample)
{
    int64_t labels[16];
    double least = INFINITY;
    for (int side = 1; side < 1 << (sample.n - 1); side++) {
        for (int i = 0; i < sample.n; i++)
            labels[i] = side >> i & 1;
        least = fmin(least, plain_ncut(sample, labels));
    }
    return least;
}

static void small_bisections_are_nearly_always_the_least(void **state)
{
    (void)state;
    int exact = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        const struct sample sample =
            reweighted(seed % 2 ? clique(10) : lattice(3, 4), seed, (double)(seed % 13));
        const struct result result = cluster(context, sample, 2, DEFAULTS);
        const double least = least_bisection(sample);
        assert_true(result.report.ncut <= 1.2 * least);
        exact += result.report.ncut <= least * (1 + 1e-9);
        free_result(result);
        free(sample.edges);
    }
    assert_true(exact >= 57);
}

/* A cluster can then be lighter than the rounding of one vertex that passes through it. */
static void refinement_ends_on_narrow_gaussian_affinities(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 1500; seed++) {
        const int64_t n = 6 + (int64_t)seed % 20;
        double *x = uniform_points(seed, n, 2);
        struct sample sample = {0};
        for (int64_t u = 0; u < n; u++)
            for (int64_t v = u + 1; v < n; v++)
                add_edge(&sample, u, v,
                         1e-300 + exp(-900 * (pow(x[u] - x[v], 2) + pow(x[n + u] - x[n + v], 2))));
        free_result(cluster(context, sample, 2 + (int64_t)seed % 3, DEFAULTS));
        free(sample.edges);
        free(x);
    }
}

/* A light pair of vertices hangs on a mesh. An error that is nothing beside their degrees can make
 * their values dwarf all others. */
static void outliers_do_not_hide_the_best_threshold(void **state)
{
    (void)state;
    for (int64_t side = 6; side <= 16; side += 2) {
        struct sample sample = lattice(side, side);
        append(&sample, lattice(side, side));
        add_edge(&sample, 0, side * side, 1e-9);
        const int64_t pair = sample.n;
        add_edge(&sample, pair, pair + 1, 1e-100);
        add_edge(&sample, 1, pair, 1e-103);
        const struct result result = cluster(context, sample, 2, DEFAULTS);
        assert_close(result.report.ncut, 2e-9 / (double)(4 * side * (side - 1)), 1e-6);
        free_result(result);
        free(sample.edges);
    }
}

/* The second vector runs along the strip, and is flat on the clique that hangs from its middle. */
static void a_better_cluster_is_found_beyond_the_embedding(void **state)
{
    (void)state;
    struct sample sample = lattice(9, 61);
    const int64_t first = sample.n;
    append(&sample, clique(8));
    add_edge(&sample, 4 * 61 + 30, first, 0.4);
    const struct result result = cluster(context, sample, 2, DEFAULTS);
    for (int64_t i = 0; i < sample.n; i++)
        assert_int_equal(result.labels[i], i >= first);
    assert_true(fabs(result.embedding[2 * first + 1]) < 0.01 * fabs(result.embedding[1]));
    free_result(result);
    free(sample.edges);
}

static void real_networks_are_cut_lower_than_published(void **state)
{
    (void)state;
    const struct {
        const char *name;
        int64_t k;
        double second, ncut;
    } cases[] = {{"powergrid", 2, 2.71021e-4, 0.00327},
                 {"internet", 2, 0.0193629, 0.0295},
                 {"blogcatalog3", 2, 0.431569, 0.586},
                 {"4elt", 16, 1.31333e-4, 0.343}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        const struct sample sample = real_graph(cases[i].name);
        const struct result result = cluster(context, sample, cases[i].k, DEFAULTS);
        assert_close(result.values[1], cases[i].second, i == 0 ? 2e-6 : 1e-4);
        assert_true(result.report.ncut <= cases[i].ncut);
        assert_embedding(sample, 0, result);
        free_result(result);
        free(sample.edges);
    }
}

/* On the vertices that have a label. */
static double rand_index(const char *name, struct result result, int64_t n)
{
    char file[1024];
    char line[32];
    (void)snprintf(file, sizeof file, "%s/graphs/%s.labels", getenv("CLUSTR_TEST_DATA"), name);
    FILE *stream = fopen(file, "r");
    assert_non_null(stream);
    int64_t *truth = NEW(int64_t, n);
    int64_t count = 0;
    for (int64_t i = 0; i < n && fgets(line, sizeof line, stream); i++) {
        truth[count] = strtoll(line, NULL, 10);
        result.labels[count] = result.labels[i];
        count += result.labels[i] >= 0;
    }
    (void)fclose(stream);
    double index;
    assert_ok(context, clustr_adjusted_rand(context, truth, result.labels, count, &index));
    free(truth);
    return index;
}

static void regularisation_finds_communities(void **state)
{
    (void)state;
    const struct {
        const char *name;
        int64_t k;
        double index;
    } cases[] = {{"polblogs", 2, 0.78}, {"email-eu-core", 42, 0.40}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        const struct sample sample = real_graph(cases[i].name);
        const struct result result =
            cluster(context, sample, cases[i].k, OPTIONS(.regularization = -1));
        assert_true(rand_index(cases[i].name, result, sample.n) >= cases[i].index);
        free_result(result);
        free(sample.edges);
    }
}

static void executors_give_the_same_bits(void **state)
{
    (void)state;
    const struct sample samples[] = {reweighted(shuffled(lattice(90, 130), 1), 1, 1),
                                     planted(4, 8000, 5, 8)};
    for (int64_t i = 0; i < COUNT_OF(samples); i++) {
        const struct result first = cluster(context, samples[i], 5, DEFAULTS);
        for (int variant = 1; variant < CONTEXT_VARIANTS; variant++) {
            clustr_context *other = new_context_variant(variant);
            const struct result result = cluster(other, samples[i], 5, DEFAULTS);
            if (variant < FIRST_ISA_VARIANT)
                assert_same_result(result, first, samples[i].n);
            assert_eigenvalues(result.values, first.values, 5);
            free_result(result);
            clustr_context_destroy(other);
        }
        free_result(first);
        free(samples[i].edges);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_labelling_has_its_ncut),
        cmocka_unit_test(planted_blocks_are_recovered),
        cmocka_unit_test(without_refinement_the_labels_are_those_of_kmeans),
        cmocka_unit_test(small_bisections_are_nearly_always_the_least),
        cmocka_unit_test(refinement_ends_on_narrow_gaussian_affinities),
        cmocka_unit_test(outliers_do_not_hide_the_best_threshold),
        cmocka_unit_test(a_better_cluster_is_found_beyond_the_embedding),
        cmocka_unit_test(real_networks_are_cut_lower_than_published),
        cmocka_unit_test(regularisation_finds_communities),
        cmocka_unit_test(executors_give_the_same_bits),
    };
    context = new_context(1, CLUSTR_ISA_BEST);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    clustr_context_destroy(context);
    return failures;
}
