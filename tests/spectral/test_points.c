/* Points as input. */
#include "eigen/oracle.h"

static clustr_context *context;

static struct result cluster_points(const double *rows, int64_t n, int64_t k)
{
    const clustr_matrix points = matrix_of(rows, n, 2);
    struct result result = new_result(n, k);
    assert_ok(context, clustr_spectral(context, &points, k, NULL, result.labels, result.values,
                                       result.embedding, &result.report));
    assert_int_equal(result.report.unlabelled, 0);
    return result;
}

static double distance(const double *rows, int64_t a, int64_t b)
{
    return hypot(rows[2 * a] - rows[2 * b], rows[2 * a + 1] - rows[2 * b + 1]);
}

/* How many other points are nearer to a than b is. */
static int64_t nearer(const double *rows, int64_t n, int64_t a, int64_t b)
{
    int64_t count = -1;
    for (int64_t i = 0; i < n; i++)
        count += distance(rows, a, i) < distance(rows, a, b);
    return count;
}

static void the_graph_joins_exact_neighbours_with_local_scales(void **state)
{
    (void)state;
    enum {
        N = 90
    };
    double *rows = uniform_points(1, N, 2);
    double scales[N];
    for (int i = 0; i < N * N; i++)
        if (nearer(rows, N, i / N, i % N) == 3)
            scales[i / N] = distance(rows, i / N, i % N);
    const clustr_matrix points = matrix_of(rows, N, 2);
    clustr_graph *graph;
    assert_ok(context, clustr_graph_from_points(context, &points, NULL, &graph));
    clustr_edge edges[N * 10];
    const clustr_edge *edge = edges;
    const int64_t count = clustr_graph_edges(graph, edges);
    for (int u = 0; u < N; u++)
        for (int v = u + 1; v < N; v++)
            if (nearer(rows, N, u, v) < 10 || nearer(rows, N, v, u) < 10) {
                assert_true(edge < edges + count && edge->u == u && edge->v == v);
                const double affinity =
                    exp(-pow(distance(rows, u, v), 2) / (scales[u] * scales[v]));
                assert_close(edge++->weight, fmax(affinity, 1e-4), 1e-12);
            }
    assert_int_equal(edge - edges, count);
    clustr_graph_destroy(graph);
    free(rows);
}

static void concentric_rings_at_any_scale_and_repeated(void **state)
{
    (void)state;
    enum {
        DISTINCT = 400
    };
    const double scales[] = {1, 1e-200, 1e200};
    for (int64_t copies = 1; copies <= 25; copies += 12)
        for (int64_t s = 0; s < COUNT_OF(scales); s++) {
            const int64_t n = DISTINCT * copies;
            double *rows = NEW(double, 2 * n);
            for (int64_t i = 0; i < n; i++) {
                const int64_t point = i % DISTINCT;
                const double radius =
                    (double)(1 + point % 2) + 0.08 * random_normal(1, (uint64_t)point);
                const double angle = 2 * M_PI * (double)point / DISTINCT;
                rows[2 * i] = scales[s] * radius * cos(angle);
                rows[2 * i + 1] = scales[s] * radius * sin(angle);
            }
            const struct result result = cluster_points(rows, n, 2);
            for (int64_t i = 0; i < n; i++) {
                assert_int_equal(result.labels[i], i % 2);
                assert_memory_equal(result.embedding + 2 * i, result.embedding + 2 * (i % DISTINCT),
                                    2 * sizeof(double));
            }
            free_result(result);
            free(rows);
        }
}

/* Unit squares of points along a line. */
struct blob {
    double x;
    int64_t size, label;
};

static void check_blobs(const struct blob *blobs, int64_t count, int64_t k, int64_t crumbs)
{
    int64_t n = 0;
    for (int64_t b = 0; b < count; b++)
        n += blobs[b].size;
    double *rows = uniform_points(2, n, 2);
    for (int64_t b = 0, i = 0; b < count; b++)
        for (const int64_t end = i + blobs[b].size; i < end; i++)
            rows[2 * i] += blobs[b].x;
    const struct result result = cluster_points(rows, n, k);
    assert_int_equal(result.report.crumbs, crumbs);
    for (int64_t b = 0, i = 0; b < count; b++)
        for (const int64_t end = i + blobs[b].size; i < end; i++)
            assert_int_equal(result.labels[i], blobs[b].label);
    free_result(result);
    free(rows);
}

static void pieces_are_grouped_by_distance(void **state)
{
    (void)state;
    const struct blob blobs[] = {{0, 300, 0}, {100, 60, 1}, {5, 60, 0}, {110, 200, 1}, {50, 60, 2}};
    check_blobs(blobs, COUNT_OF(blobs), 3, 0);
}

static void crumbs_join_the_nearest_piece(void **state)
{
    (void)state;
    const struct blob far[] = {{0, 400, 0}, {5, 400, 1}, {-900, 12, 0}, {-910, 12, 0}, {70, 12, 1}};
    check_blobs(far, COUNT_OF(far), 2, 3);
    /* The first two are one piece with a narrow gap, where it has to be split. */
    const struct blob neck[] = {{0, 500, 0}, {1.1, 500, 1}, {-30, 12, 0}, {40, 12, 1}};
    check_blobs(neck, COUNT_OF(neck), 2, 2);
}

static void very_few_or_equal_points(void **state)
{
    (void)state;
    const double rows[] = {1, 1, 1, 1, 1, 1, 5, 5};
    for (int64_t n = 1; n <= 4; n++)
        for (int64_t k = 1; k <= n; k++) {
            const struct result result = cluster_points(rows, n, k);
            int64_t most = 0;
            for (int64_t i = 0; i < n; i++)
                most = MAX(most, result.labels[i]);
            assert_int_equal(most, k - 1);
            if (n == 4 && k == 2)
                assert_true(result.labels[2] == 0 && result.labels[3] == 1);
            free_result(result);
        }
}

static void bad_points_are_named(void **state)
{
    (void)state;
    const double rows[] = {0, 1, 2, 3, NAN, 5};
    clustr_matrix points = matrix_of(rows, 3, 2);
    clustr_graph *graph;
    assert_fails(context, clustr_graph_from_points(context, &points, NULL, &graph), CLUSTR_INVALID,
                 "row 2");
    points.rows = 2;
    const clustr_graph_options options = CLUSTR_INIT(clustr_graph_options, .neighbors = -1);
    assert_fails(context, clustr_graph_from_points(context, &points, &options, &graph),
                 CLUSTR_INVALID, "neighbors is -1");
    assert_fails(context, clustr_spectral(context, &points, 3, NULL, NULL, NULL, NULL, NULL),
                 CLUSTR_INVALID, "k is 3");
    assert_fails(context, clustr_spectral(context, NULL, 1, NULL, NULL, NULL, NULL, NULL),
                 CLUSTR_INVALID, "points is NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_graph_joins_exact_neighbours_with_local_scales),
        cmocka_unit_test(concentric_rings_at_any_scale_and_repeated),
        cmocka_unit_test(pieces_are_grouped_by_distance),
        cmocka_unit_test(crumbs_join_the_nearest_piece),
        cmocka_unit_test(very_few_or_equal_points),
        cmocka_unit_test(bad_points_are_named),
    };
    context = new_context(2, CLUSTR_ISA_BEST);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    clustr_context_destroy(context);
    return failures;
}
