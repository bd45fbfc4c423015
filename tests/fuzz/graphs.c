/* Graphs from every form of input, and their spectra against dense LAPACK's. */
#include "eigen/oracle.h"
#include "input.h"

#include <float.h>

enum {
    MAX_VERTICES = 120 /* the default solver changes well below this */
};

static clustr_spectral_options take_options(struct input *input)
{
    clustr_spectral_options options = {.size = or_wild_size(input, sizeof options)};
    options.seed = (uint64_t)take(input, 256);
    options.regularization = take(input, 4) ? 0 : take_value(input) - 1;
    options.skip_refinement = or_wild(input, take(input, 2));
    options.keep_crumbs = or_wild(input, take(input, 2));
    options.neighbors = or_wild(input, take(input, 12));
    options.solver = or_wild(input, take(input, CLUSTR_SOLVER_BLOCK + 1));
    options.max_steps = turns_wild(input) ? take(input, 5) - 1 : 0;
    options.tolerance = turns_wild(input) ? take_value(input) : 0;
    return options;
}

/* Only a solver that was forced or hurried may give up. */
static bool solved(struct input *input, clustr_spectral_options options, clustr_status status)
{
    if (status == CLUSTR_NOT_CONVERGED &&
        (options.solver || options.max_steps || options.tolerance))
        return false;
    return succeeded(input, status);
}

static int64_t place_of(const clustr_graph *graph, int64_t id)
{
    int64_t place = 0;
    while (clustr_graph_ids(graph)[place] != id)
        place++;
    return place;
}

/* The graph's edges, between the places of their ids. */
static struct sample sample_of(struct input *input, const clustr_graph *graph)
{
    struct sample sample = {clustr_graph_size(graph), clustr_graph_edges(graph, NULL), NULL};
    sample.edges = ROOM(input, clustr_edge, sample.count);
    clustr_graph_edges(graph, sample.edges);
    for (clustr_edge *edge = sample.edges; edge < sample.edges + sample.count; edge++) {
        assert_true(edge->u <= edge->v && edge->weight > 0 && edge->weight < INFINITY);
        *edge = (clustr_edge){place_of(graph, edge->u), place_of(graph, edge->v), edge->weight};
    }
    return sample;
}

/* Whether the oracles' plain arithmetic is safe from overflow and underflow. */
static bool is_tame(struct sample sample)
{
    for (int64_t i = 0; i < sample.count; i++)
        if (sample.edges[i].weight < 1e-100 || sample.edges[i].weight > 1e100)
            return false;
    return true;
}

/* Otherwise some components were left out, or had their turn for being components. */
static bool has_least_eigenvalues(clustr_spectral_options options, clustr_spectral_report report)
{
    const bool plain = options.regularization == 0;
    return !report.crumbs && options.tolerance == 0 &&
           (plain || (options.regularization > 0 && report.components == 1));
}

static void assert_finite(struct result result, int64_t n)
{
    assert_int_equal(count_clusters(result.labels, n), result.k);
    assert_true(result.report.ncut >= 0 && result.report.ncut <= (double)result.k + 1e-9);
    for (int64_t j = 0; j < result.k; j++)
        assert_true(result.values[j] >= (j ? result.values[j - 1] : 0) && result.values[j] < 2.001);
    for (int64_t i = 0; i < n * result.k; i++)
        assert_true(isfinite(result.embedding[i]));
}

static void fuzz_spectral(struct input *input, clustr_spectral_options options, int64_t k,
                          clustr_graph *graph, struct sample sample)
{
    struct result result = new_result(sample.n, k);
    input->wild = true; /* fewer than k vertices may be left */
    if (solved(input, options, cluster_into(input->context, graph, options, &result))) {
        assert_finite(result, sample.n);
        double ncut;
        assert_ok(input->context, clustr_ncut(input->context, graph, result.labels, &ncut));
        assert_true(fabs(ncut - result.report.ncut) < 1e-9);
        if (is_tame(sample))
            assert_true(fabs(ncut - plain_ncut(sample, result.labels)) < 1e-9);
        if (is_tame(sample) && has_least_eigenvalues(options, result.report)) {
            double *expected = dense_eigenvalues(sample, options.regularization);
            assert_eigenvalues(result.values, expected, k);
            free(expected);
        }
    }
    free_result(result);
    clustr_graph_destroy(graph);
}

/* An edge too light for float64 beside the heaviest is kept at the least weight that fits. */
static void assert_weights(struct sample sample, const double *expected)
{
    const int64_t n = sample.n;
    int64_t count = 0;
    double heaviest = 0;
    for (int64_t i = 0; i < n * n; i++) {
        count += i / n <= i % n && expected[i] > 0;
        heaviest = fmax(heaviest, expected[i]);
    }
    assert_int_equal(sample.count, count);
    for (const clustr_edge *edge = sample.edges; edge < sample.edges + count; edge++) {
        const double weight = expected[edge->u * n + edge->v];
        assert_true(fabs(edge->weight - weight) <= 1e-4 * weight + heaviest * DBL_MIN);
    }
}

static void fuzz_csr(struct input *input)
{
    const clustr_spectral_options options = take_options(input);
    const int64_t k = 1 + take(input, 8);
    const int64_t n = 1 + take(input, MAX_VERTICES);
    double *sums = ROOM(input, double, n *n);
    const clustr_csr matrix = take_csr(input, n, sums);
    const clustr_graph_options keeping =
        CLUSTR_INIT(clustr_graph_options, .lasting = take(input, 2));
    clustr_graph *graph;
    if (!succeeded(input, clustr_graph_from_csr(input->context, &matrix, &keeping, &graph)))
        return;
    const struct sample sample = sample_of(input, graph);
    assert_int_equal(sample.n, n);
    assert_weights(sample, sums);
    fuzz_spectral(input, options, k, graph, sample);
}

static void fuzz_dense(struct input *input)
{
    const clustr_spectral_options options = take_options(input);
    const int64_t n = 1 + take(input, 8);
    const int64_t k = 1 + take(input, n);
    const struct table table = take_table(input, n, n + turns_wild(input));
    double *weights = ROOM(input, double, n *n);
    for (int64_t i = 0; i < n * n; i++) {
        const double mirrored = table.rows[i % n * n + i / n];
        weights[i] = fmax(table.rows[i], mirrored);
        input->wild |= table.rows[i] != mirrored;
    }
    const clustr_graph_options keeping =
        CLUSTR_INIT(clustr_graph_options, .lasting = take(input, 2));
    clustr_graph *graph;
    if (!succeeded(input, clustr_graph_from_dense(input->context, &table.matrix, &keeping, &graph)))
        return;
    const struct sample sample = sample_of(input, graph);
    assert_weights(sample, weights);
    fuzz_spectral(input, options, k, graph, sample);
}

static void fuzz_edges(struct input *input)
{
    const clustr_spectral_options options = take_options(input);
    const int64_t k = 1 + take(input, 8);
    const int64_t count = take(input, 200);
    const clustr_edge *edges = take_edges(input, 1 + take(input, MAX_VERTICES), count);
    clustr_graph *graph;
    if (!succeeded(input, clustr_graph_from_edges(input->context, edges, or_wild(input, count),
                                                  NULL, &graph)))
        return;
    const struct sample sample = sample_of(input, graph);
    const int64_t n = sample.n;
    double *weights = ROOM(input, double, n *n);
    for (int64_t i = 0; i < count; i++) {
        const int64_t u = place_of(graph, edges[i].u);
        const int64_t v = place_of(graph, edges[i].v);
        weights[u * n + v] = weights[v * n + u] = fmax(weights[u * n + v], edges[i].weight);
    }
    assert_weights(sample, weights);
    fuzz_spectral(input, options, k, graph, sample);
}

static void fuzz_points(struct input *input)
{
    const clustr_spectral_options options = take_options(input);
    const int64_t wanted = take(input, 8);
    const struct table points = take_points(input);
    const int64_t k = 1 + wanted % points.n;
    input->wild |= points.n == 1;
    struct result result = new_result(points.n, k);
    if (solved(input, options,
               clustr_spectral(input->context, &points.matrix, or_wild(input, k), &options,
                               result.labels, result.values, result.embedding, &result.report))) {
        assert_finite(result, points.n);
        for (int64_t i = 0; i < points.n; i++)
            assert_in_range(result.labels[i], 0, k - 1);
    }
    free_result(result);
    clustr_graph *graph;
    const clustr_graph_options joining =
        CLUSTR_INIT(clustr_graph_options, .neighbors = options.neighbors);
    if (succeeded(input,
                  clustr_graph_from_points(input->context, &points.matrix, &joining, &graph)))
        assert_int_equal(sample_of(input, graph).n, points.n);
    clustr_graph_destroy(graph);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const fuzzed_call calls[] = {fuzz_csr, fuzz_dense, fuzz_edges, fuzz_points};
    return fuzz_one_of(calls, COUNT_OF(calls), data, size);
}
