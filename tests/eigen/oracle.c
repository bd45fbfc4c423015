#include "oracle.h"

#include <lapacke.h>

struct result new_result(int64_t n, int64_t k)
{
    return (struct result){k, NEW(int64_t, n), NEW(double, k), NEW(double, n *k),
                           CLUSTR_INIT(clustr_spectral_report, .ncut = -1)};
}

void free_result(struct result result)
{
    free(result.labels);
    free(result.values);
    free(result.embedding);
}

void assert_same_result(struct result a, struct result b, int64_t n)
{
    assert_memory_equal(a.labels, b.labels, (size_t)n * sizeof *a.labels);
    assert_memory_equal(a.values, b.values, (size_t)a.k * sizeof *a.values);
    assert_memory_equal(a.embedding, b.embedding, (size_t)(n * a.k) * sizeof *a.embedding);
}

clustr_status cluster_into(clustr_context *context, const clustr_graph *graph,
                           clustr_spectral_options options, struct result *result)
{
    return clustr_spectral_of_graph(context, graph, result->k, &options, result->labels,
                                    result->values, result->embedding, &result->report);
}

struct result cluster(clustr_context *context, struct sample sample, int64_t k,
                      clustr_spectral_options options)
{
    clustr_graph *graph = graph_of(context, sample);
    struct result result = new_result(sample.n, k);
    assert_ok(context, cluster_into(context, graph, options, &result));
    clustr_graph_destroy(graph);
    int64_t seen = 0;
    int64_t unlabelled = 0;
    for (int64_t i = 0; i < sample.n; i++) {
        assert_true(result.labels[i] >= -1 && result.labels[i] <= seen);
        seen += result.labels[i] == seen;
        unlabelled += result.labels[i] == -1;
    }
    assert_int_equal(seen, k);
    assert_int_equal(unlabelled, result.report.unlabelled);
    assert_close(result.report.ncut, plain_ncut(sample, result.labels), 1e-10);
    return result;
}

static double *masses_of(struct sample sample, double tau)
{
    double *masses = NEW(double, sample.n);
    for (const clustr_edge *edge = sample.edges; edge < sample.edges + sample.count; edge++) {
        masses[edge->u] += edge->weight;
        masses[edge->v] += edge->u != edge->v ? edge->weight : 0;
    }
    for (int64_t i = 0; i < sample.n; i++)
        masses[i] += masses[i] > 0 ? tau : 0;
    return masses;
}

/* A vertex without edges gets the eigenvalue 3, which is above all others. */
double *dense_eigenvalues(struct sample sample, double tau)
{
    const int n = (int)sample.n;
    double *masses = masses_of(sample, tau);
    double *matrix = NEW(double, sample.n *n);
    double *values = NEW(double, n);
    for (int64_t i = 0; i < n; i++)
        matrix[i * n + i] = masses[i] > 0 ? 1 : 3;
    for (const clustr_edge *edge = sample.edges; edge < sample.edges + sample.count; edge++)
        matrix[MIN(edge->u, edge->v) * n + MAX(edge->u, edge->v)] -=
            edge->weight / sqrt(masses[edge->u]) / sqrt(masses[edge->v]);
    assert_int_equal(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', n, matrix, n, values), 0);
    free(masses);
    free(matrix);
    return values;
}

void assert_eigenvalues(const double *actual, const double *expected, int64_t count)
{
    for (int64_t j = 0; j < count; j++)
        if (!(fabs(actual[j] - expected[j]) <= fmax(1e-4 * expected[j], 1e-12)))
            fail_msg("eigenvalue %d is %.10g, not %.10g", (int)j, actual[j], expected[j]);
}

static double residual_of(struct sample sample, const double *masses, const double *z, int64_t k,
                          double value)
{
    double *r = NEW(double, sample.n);
    for (const clustr_edge *edge = sample.edges; edge < sample.edges + sample.count; edge++) {
        r[edge->u] -= edge->weight * z[edge->v * k];
        r[edge->v] -= edge->u != edge->v ? edge->weight * z[edge->u * k] : 0;
    }
    double square = 0;
    for (int64_t i = 0; i < sample.n; i++)
        if (masses[i] > 0)
            square += pow((r[i] + (1 - value) * masses[i] * z[i * k]) / sqrt(masses[i]), 2);
    free(r);
    return sqrt(square);
}

void assert_embedding(struct sample sample, double tau, struct result result)
{
    const int64_t k = result.k;
    double *masses = masses_of(sample, tau);
    for (int64_t a = 0; a < k; a++) {
        for (int64_t b = 0; b <= a; b++) {
            double product = 0;
            for (int64_t i = 0; i < sample.n; i++)
                product += masses[i] * result.embedding[i * k + a] * result.embedding[i * k + b];
            assert_true(fabs(product - (a == b)) <= 1e-6);
        }
        const double residual =
            residual_of(sample, masses, result.embedding + a, k, result.values[a]);
        if (!(residual <= 2 * result.report.residual + 1e-6 && residual < 1e-2))
            fail_msg("a residual is %g, and %g is reported", residual, result.report.residual);
    }
    free(masses);
}
