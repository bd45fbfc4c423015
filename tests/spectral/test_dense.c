/* Dense matrices of affinities, which become complete graphs, against the same as edge lists. */
#include "eigen/oracle.h"
#include "graph/handle.h"
#include "support/tables.h"

static clustr_context *context;

enum kind {
    WIDE_KERNEL,
    NO_DIAGONAL,
    NARROW_KERNEL,
    WITH_ZEROS,
    TWO_SIDES, /* nearly bipartite, so its spectrum ends near 2 and not at 1 */
    NOISE,
    KINDS
};

static double affinity(enum kind kind, const double *points, int64_t i, int64_t j)
{
    const double distance =
        hypot(points[2 * i] - points[2 * j], points[2 * i + 1] - points[2 * j + 1]);
    const double wide = exp(-distance * distance / 2000);
    const double noise = random_unit(7, (uint64_t)(i * j * 1009 + i + j));
    const double values[KINDS] = {wide,
                                  i == j ? 0 : wide,
                                  exp(-distance / 4),
                                  i * j > 0 && noise < 0.4 ? 0 : wide,
                                  (i + j) % 2 ? wide : wide / 100,
                                  noise};
    return values[kind];
}

static struct table table_of(enum kind kind, int64_t n, double scale, int64_t type,
                             enum layout layout)
{
    double *points = kind == NARROW_KERNEL ? uniform_points(1, n, 2) : clustered_points(1, n, 2, 5);
    for (int64_t i = 0; kind == NARROW_KERNEL && i < 2 * n; i++)
        points[i] *= 100;
    double *rows = NEW(double, n *n);
    for (int64_t i = 0; i < n * n; i++)
        rows[i] = scale * affinity(kind, points, i / n, i % n);
    free(points);
    return new_table(rows, n, n, type, layout);
}

static struct sample sample_of(struct table table)
{
    struct sample sample = {0};
    for (int64_t i = 0; i < table.n; i++)
        for (int64_t j = i; j < table.n; j++)
            if (table.rows[i * table.n + j] > 0)
                add_edge(&sample, i, j, table.rows[i * table.n + j]);
    return sample;
}

static clustr_graph *dense_graph(clustr_context *own, const struct table *table, bool lasting)
{
    const clustr_graph_options options = CLUSTR_INIT(clustr_graph_options, .lasting = lasting);
    clustr_graph *graph;
    assert_ok(own, clustr_graph_from_dense(own, &table->matrix, &options, &graph));
    return graph;
}

static void assert_edges(const clustr_graph *graph, struct sample sample)
{
    clustr_edge *edges = NEW(clustr_edge, sample.count);
    assert_int_equal(clustr_graph_edges(graph, NULL), sample.count);
    clustr_graph_edges(graph, edges);
    assert_memory_equal(edges, sample.edges, (size_t)sample.count * sizeof *edges);
    free(edges);
}

static void every_form_has_the_same_edges(void **state)
{
    (void)state;
    for (int form = 0; form < 8 * LAYOUTS; form++) {
        const bool lasting = form & 1;
        const bool moderate = form & 2;
        const enum layout layout = form / 8;
        const struct table table = table_of(WITH_ZEROS, 70, moderate ? 3 : 1e9,
                                            form & 4 ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64, layout);
        const struct sample sample = sample_of(table);
        clustr_graph *graph = dense_graph(context, &table, lasting);
        assert_int_equal(graph->graph.complete, layout <= COLUMN_MAJOR);
        assert_int_equal(graph->borrowed != NULL, layout <= COLUMN_MAJOR && lasting && moderate);
        if (!lasting)
            memset(table.storage, 0, table.bytes);
        assert_edges(graph, sample);
        clustr_graph_destroy(graph);
        free(sample.edges);
        free_table(table);
    }
}

/* The order leaves a part of a tile, and a part of a vector. */
static void a_flaw_is_found_in_any_tile(void **state)
{
    (void)state;
    const int64_t n = 2 * MIRROR_TILE + 3;
    const int64_t places[] = {0, 9, MIRROR_TILE - 1, MIRROR_TILE, n - 4, n - 1};
    const struct table table = table_of(WIDE_KERNEL, n, 1, CLUSTR_FLOAT64, ROW_MAJOR);
    for (int variant = FIRST_ISA_VARIANT - 1; variant < CONTEXT_VARIANTS; variant++) {
        clustr_context *own = new_context_variant(variant);
        for (int64_t i = 0; i < COUNT_OF(places) * COUNT_OF(places); i++) {
            const int64_t row = places[i / COUNT_OF(places)];
            const int64_t column = places[i % COUNT_OF(places)];
            double *entry = (double *)table.storage + row * n + column;
            const double sound = *entry;
            const double flaws[] = {NAN, INFINITY, -1e-9, 1.001 * sound};
            clustr_graph *graph;
            for (int64_t flaw = 0; flaw < COUNT_OF(flaws) - (row == column); flaw++) {
                *entry = flaws[flaw];
                assert_fails(own, clustr_graph_from_dense(own, &table.matrix, NULL, &graph),
                             CLUSTR_INVALID, "entry (");
            }
            *entry = sound * (1 + 1e-9);
            graph = dense_graph(own, &table, true);
            assert_int_equal(graph->borrowed != NULL, row == column);
            clustr_graph_destroy(graph);
            *entry = sound;
        }
        clustr_context_destroy(own);
    }
    free_table(table);
}

static void blocks_that_do_not_touch_are_components(void **state)
{
    (void)state;
    const int64_t n = 20;
    double *rows = NEW(double, n *n);
    for (int64_t i = 0; i < n * n; i++)
        rows[i] = (i / n < 5) == (i % n < 5);
    const struct table table = new_table(rows, n, n, CLUSTR_FLOAT64, ROW_MAJOR);
    clustr_graph *graph = dense_graph(context, &table, true);
    struct result result = new_result(n, 2);
    assert_ok(context, cluster_into(context, graph, DEFAULTS, &result));
    assert_int_equal(result.report.components, 2);
    assert_true(result.report.ncut == 0);
    free_result(result);
    clustr_graph_destroy(graph);
    free_table(table);
}

static void check_clusters(clustr_context *own, struct table table, int64_t k,
                           clustr_spectral_options options)
{
    const struct sample sample = sample_of(table);
    double *expected = dense_eigenvalues(sample, options.regularization);
    const struct result sparse = cluster(own, sample, k, options);
    clustr_graph *graph = dense_graph(own, &table, true);
    assert_non_null(graph->borrowed);
    struct result result = new_result(table.n, k);
    assert_ok(own, cluster_into(own, graph, options, &result));
    assert_eigenvalues(result.values, expected, k);
    assert_embedding(sample, options.regularization, result);
    assert_close(result.report.ncut, plain_ncut(sample, result.labels), 1e-9);
    assert_true(options.regularization > 0 || result.report.ncut <= 1.05 * sparse.report.ncut);
    free_result(result);
    free_result(sparse);
    clustr_graph_destroy(graph);
    free(expected);
    free(sample.edges);
    free_table(table);
}

static void eigenvalues_and_cuts_are_right(void **state)
{
    (void)state;
    const int64_t ks[] = {2, 5, 14, 27};
    for (int variant = FIRST_ISA_VARIANT - 1; variant < CONTEXT_VARIANTS; variant++) {
        clustr_context *own = new_context_variant(variant);
        for (int i = 0; i < KINDS * COUNT_OF(ks); i++) {
            const int64_t type = (i / KINDS + i + variant) % 2 ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64;
            check_clusters(own, table_of(i % KINDS, 203, 1, type, ROW_MAJOR), ks[i / KINDS],
                           OPTIONS(.solver = CLUSTR_SOLVER_BLOCK));
        }
        clustr_context_destroy(own);
    }
}

static void every_solver_and_option_reads_a_table(void **state)
{
    (void)state;
    const clustr_spectral_options options[] = {
        OPTIONS(.solver = CLUSTR_SOLVER_LAPACK), OPTIONS(.solver = CLUSTR_SOLVER_ARPACK),
        OPTIONS(.tolerance = 1e-9), OPTIONS(.regularization = 2), OPTIONS(.skip_refinement = 1)};
    for (int64_t i = 0; i < 2 * COUNT_OF(options); i++)
        check_clusters(
            context,
            table_of(WITH_ZEROS, 150, 1, i % 2 ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64, COLUMN_MAJOR), 3,
            options[i / 2]);
}

static void threads_change_no_bit(void **state)
{
    (void)state;
    const struct table table = table_of(NARROW_KERNEL, 500, 1, CLUSTR_FLOAT64, ROW_MAJOR);
    struct result results[FIRST_ISA_VARIANT];
    for (int variant = 0; variant < FIRST_ISA_VARIANT; variant++) {
        clustr_context *own = new_context_variant(variant);
        clustr_graph *graph = dense_graph(own, &table, true);
        results[variant] = new_result(table.n, 4);
        assert_ok(own, cluster_into(own, graph, DEFAULTS, &results[variant]));
        assert_same_result(results[variant], results[0], table.n);
        clustr_graph_destroy(graph);
        clustr_context_destroy(own);
    }
    for (int variant = 0; variant < FIRST_ISA_VARIANT; variant++)
        free_result(results[variant]);
    free_table(table);
}

static void a_lasting_kernel_takes_little_memory(void **state)
{
    (void)state;
    const struct table table = table_of(WIDE_KERNEL, 1000, 1, CLUSTR_FLOAT32, ROW_MAJOR);
    struct ledger ledger = {0};
    const clustr_allocator allocator = ledger_allocator(&ledger);
    clustr_context *own;
    assert_int_equal(
        clustr_context_create(&CLUSTR_INIT(clustr_context_options, .allocator = &allocator), &own),
        CLUSTR_OK);
    clustr_graph *graph = dense_graph(own, &table, true);
    struct result result = new_result(table.n, 3);
    assert_ok(own, cluster_into(own, graph, DEFAULTS, &result));
    assert_in_range(ledger.peak_bytes, 1, table.bytes / 4);
    free_result(result);
    clustr_graph_destroy(graph);
    clustr_context_destroy(own);
    free_table(table);
}

static void bins_match_a_plain_loop(void **state)
{
    (void)state;
    enum {
        COUNT = 45
    };
    float floats[COUNT];
    double doubles[COUNT];
    int32_t keys[COUNT];
    for (int i = 0; i < COUNT; i++) {
        doubles[i] = floats[i] = (float)(1 + i * i);
        keys[i] = (int32_t)random_below(3, (uint64_t)i, 16) - 2;
    }
    int64_t isas[MAX_ISAS];
    const int count = available_isas(isas);
    for (int i = 0; i < count * 2 * MAX_BINS; i++) {
        struct bins bins = {.count = 1 + i / 2 % MAX_BINS, .bounds = {-1, 0, 0, 3, 4, 9, 12}};
        const struct reals values =
            i % 2 ? (struct reals){NULL, floats} : (struct reals){doubles, NULL};
        table_kernels(isas[i / 2 / MAX_BINS])->add_to_bins(values, keys, 2, COUNT - 1, &bins);
        for (int bin = 0; bin < bins.count; bin++) {
            double expected = 0;
            for (int j = 2; j < COUNT - 1; j++)
                expected +=
                    keys[j] >= bins.bounds[bin] && keys[j] < bins.bounds[bin + 1] ? doubles[j] : 0;
            assert_true(bins.sums[bin] == expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_has_the_same_edges),
        cmocka_unit_test(a_flaw_is_found_in_any_tile),
        cmocka_unit_test(blocks_that_do_not_touch_are_components),
        cmocka_unit_test(eigenvalues_and_cuts_are_right),
        cmocka_unit_test(every_solver_and_option_reads_a_table),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(a_lasting_kernel_takes_little_memory),
        cmocka_unit_test(bins_match_a_plain_loop),
    };
    context = new_context(2, 0);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    clustr_context_destroy(context);
    return failed;
}
