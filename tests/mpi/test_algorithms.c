/* Each algorithm over ranks, against the same call in one process. */
#include "world.h"

struct setting {
    MPI_Comm comm;
    enum deal deal;
    clustr_context *shared, *serial;
};

/* Every deal on all ranks; then, with threads, both halves of a split at once, in reverse order. */
static void in_every_setting(void (*test)(const struct setting *))
{
    const clustr_context_options threaded = CLUSTR_INIT(clustr_context_options, .threads = 2);
    const int rank = (int)rank_in(MPI_COMM_WORLD);
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    for (int i = 0; i <= DEALS; i++) {
        struct setting setting = {.comm = i < DEALS ? MPI_COMM_WORLD : half,
                                  .deal = i < DEALS ? (enum deal)i : EVEN,
                                  .serial = new_context(1, 0)};
        setting.shared = new_mpi_context(setting.comm, i < DEALS ? NULL : &threaded);
        test(&setting);
        clustr_context_destroy(setting.shared);
        clustr_context_destroy(setting.serial);
    }
    MPI_Comm_free(&half);
}

/* Rounded, so that there are ties and repeated rows. */
static double *new_points(int64_t n, int64_t d)
{
    double *points = clustered_points((uint64_t)n, n, d, 6);
    for (int64_t i = 0; i < n * d; i++)
        points[i] = round(3 * points[i]) / 10;
    return points;
}

static void compare_linkage(const struct setting *setting, int64_t n, int64_t d,
                            clustr_mst_options options)
{
    double *points = new_points(n, d);
    double *expected = NEW(double, 4 * n);
    double *linkage = NEW(double, 4 * n);
    const clustr_matrix all = matrix_of(points, n, d);
    const clustr_matrix own = rows_of(points, d, share_of(setting->comm, setting->deal, n));
    const clustr_mst_options plain = CLUSTR_INIT(clustr_mst_options, .metric = options.metric);
    options.size = sizeof options;
    assert_ok(setting->serial, clustr_linkage(setting->serial, &all, &plain, expected, NULL));
    assert_ok(setting->shared, clustr_linkage(setting->shared, &own, &options, linkage, NULL));
    assert_memory_equal(linkage, expected, (size_t)(4 * n) * sizeof *linkage);
    free(points);
    free(expected);
    free(linkage);
}

static void linkage_in(const struct setting *setting)
{
    compare_linkage(setting, 10, 2, (clustr_mst_options){0});
    compare_linkage(setting, 5000, 2, (clustr_mst_options){0});
    compare_linkage(setting, 600, 40, (clustr_mst_options){0});
    compare_linkage(setting, 1500, 3, (clustr_mst_options){.method = CLUSTR_MST_TREE});
    compare_linkage(setting, 700, 5, (clustr_mst_options){.method = CLUSTR_MST_DISC});
    compare_linkage(setting, 500, 8,
                    (clustr_mst_options){.metric = CLUSTR_CITYBLOCK, .splits = 7, .merge_ways = 2});
}

static void linkage_has_the_serial_bits(void **state)
{
    (void)state;
    in_every_setting(linkage_in);
}

static void compare_kmeans(const struct setting *setting, int64_t n, int64_t d, int64_t k)
{
    double *points = new_points(n, d);
    const struct share share = share_of(setting->comm, setting->deal, n);
    const clustr_matrix inputs[] = {matrix_of(points, n, d), rows_of(points, d, share)};
    clustr_context *const contexts[] = {setting->serial, setting->shared};
    const clustr_kmeans_options options = CLUSTR_INIT(clustr_kmeans_options, .seed = 5);
    int64_t *labels = NEW(int64_t, 2 * n);
    double *centers = NEW(double, 2 * k * d);
    clustr_kmeans_report reports[2] = {{.size = sizeof *reports}, {.size = sizeof *reports}};
    for (int i = 0; i < 2; i++)
        assert_ok(contexts[i], clustr_kmeans(contexts[i], &inputs[i], k, &options, labels + i * n,
                                             centers + i * k * d, &reports[i]));
    assert_memory_equal(labels + n, labels + share.first, (size_t)share.count * sizeof *labels);
    assert_memory_equal(centers + k * d, centers, (size_t)(k * d) * sizeof *centers);
    assert_memory_equal(&reports[1], &reports[0], sizeof *reports);
    free(points);
    free(labels);
    free(centers);
}

static void kmeans_in(const struct setting *setting)
{
    compare_kmeans(setting, 10, 2, 3);
    compare_kmeans(setting, 4000, 2, 9);
    compare_kmeans(setting, 900, 24, 7);
}

static void kmeans_has_the_serial_bits(void **state)
{
    (void)state;
    in_every_setting(kmeans_in);
}

enum {
    GROUPS = 4
};

struct cut {
    double eigenvalues[GROUPS];
    clustr_spectral_report report;
};

static void assert_as_good(const struct cut *shared, const struct cut *serial)
{
    for (int i = 0; i < GROUPS; i++)
        assert_true(fabs(shared->eigenvalues[i] - serial->eigenvalues[i]) <=
                    2e-4 * serial->eigenvalues[i] + 2e-12);
    assert_true(serial->report.ncut > 0);
    assert_close(shared->report.ncut, serial->report.ncut, 0.05);
}

static struct cut cut_edges(clustr_context *context, const clustr_edge *edges, int64_t count)
{
    struct cut cut = {.report.size = sizeof cut.report};
    clustr_graph *graph = NULL;
    assert_ok(context, clustr_graph_from_edges(context, edges, count, NULL, &graph));
    int64_t *labels = NEW(int64_t, clustr_graph_size(graph) + 1);
    assert_ok(context, clustr_spectral_of_graph(context, graph, GROUPS, NULL, labels,
                                                cut.eigenvalues, NULL, &cut.report));
    double of_labels = 0;
    assert_ok(context, clustr_ncut(context, graph, labels, &of_labels));
    assert_close(of_labels, cut.report.ncut, 1e-9);
    free(labels);
    clustr_graph_destroy(graph);
    return cut;
}

static struct cut cut_points(clustr_context *context, clustr_matrix points)
{
    struct cut cut = {.report.size = sizeof cut.report};
    int64_t *labels = NEW(int64_t, points.rows + 1);
    assert_ok(context, clustr_spectral(context, &points, GROUPS, NULL, labels, cut.eigenvalues,
                                       NULL, &cut.report));
    free(labels);
    return cut;
}

static void spectral_in(const struct setting *setting)
{
    for (int64_t size = 20; size <= 2000; size *= 100) {
        int64_t count = 0;
        clustr_edge *edges = new_ring_of_groups(GROUPS, size, &count);
        const struct share share = share_of(setting->comm, setting->deal, count);
        const struct cut serial = cut_edges(setting->serial, edges, count);
        const struct cut shared = cut_edges(setting->shared, edges + share.first, share.count);
        assert_as_good(&shared, &serial);
        free(edges);
    }
    const int64_t n = 400;
    double *points = uniform_points(1, n, 2);
    const struct cut serial = cut_points(setting->serial, matrix_of(points, n, 2));
    const struct cut shared =
        cut_points(setting->shared, rows_of(points, 2, share_of(setting->comm, setting->deal, n)));
    assert_as_good(&shared, &serial);
    free(points);
}

static void spectral_has_the_serial_eigenvalues_and_as_good_a_cut(void **state)
{
    (void)state;
    in_every_setting(spectral_in);
}

int run_algorithm_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linkage_has_the_serial_bits),
        cmocka_unit_test(kmeans_has_the_serial_bits),
        cmocka_unit_test(spectral_has_the_serial_eigenvalues_and_as_good_a_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
