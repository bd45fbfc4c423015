/* Distances as matrices, callbacks and sparse graphs. */
#include "mst/distances.h"
#include "oracle.h"

#include <stdatomic.h>

struct table {
    double *values;
    int64_t n;
    _Atomic int64_t calls;
};

static double look_up(void *user, int64_t u, int64_t v)
{
    struct table *table = user;
    table->calls++;
    return u < v ? table->values[u * table->n + v] : NAN;
}

/* Few distinct values, zeros among them; for some seeds, mostly no edge. */
static double *random_table(uint64_t seed, int64_t n)
{
    double *values = new_zeros(n * n, sizeof *values);
    const int64_t levels = seed % 3 ? 1000000 : 12;
    for (int64_t u = 0; u < n; u++)
        for (int64_t v = 0; v < u; v++) {
            const uint64_t pair = (uint64_t)(u * n + v);
            const bool absent = seed % 2 && random_below(~seed, pair, n) > 1;
            values[u * n + v] = values[v * n + u] =
                absent ? INFINITY : (double)random_below(seed, pair, levels);
        }
    return values;
}

static void assert_forest(clustr_context *context, clustr_distances distances,
                          const clustr_edge *expected, int64_t count)
{
    clustr_edge *tree = NEW(clustr_edge, distances.items);
    clustr_mst_report report = CLUSTR_INIT(clustr_mst_report, .edges = 0);
    assert_ok(context, clustr_mst_of_distances(context, &distances, tree, &report));
    assert_int_equal(report.edges, count);
    assert_same_edges(tree, expected, count);
    free(tree);
}

static void check_dense_forms(clustr_context *context, struct table *table,
                              const clustr_edge *expected, int64_t count)
{
    const int64_t n = table->n;
    const int64_t pairs = n * (n - 1) / 2;
    float *condensed = NEW(float, 3 * pairs + 1);
    float *last = condensed + 3 * pairs;
    for (int64_t u = 0, pair = 0; u < n; u++)
        for (int64_t v = u + 1; v < n; v++, pair++)
            condensed[pair] = last[-2 * pair] = (float)table->values[u * n + v];
    const clustr_distances forms[] = {
        CLUSTR_INIT(clustr_distances, .items = n, .data = condensed, .type = CLUSTR_FLOAT32),
        CLUSTR_INIT(clustr_distances, .items = n, .data = last, .type = CLUSTR_FLOAT32,
                    .column_stride = -2),
        CLUSTR_INIT(clustr_distances, .items = n, .data = table->values, .square = 1),
        CLUSTR_INIT(clustr_distances, .items = n, .data = table->values, .square = 1,
                    .row_stride = 1, .column_stride = n),
        CLUSTR_INIT(clustr_distances, .items = n, .measure = look_up, .user = table),
    };
    for (int i = 0; i < COUNT_OF(forms); i++)
        assert_forest(context, forms[i], expected, count);
    assert_int_equal(table->calls, pairs);
    free(condensed);
}

/* Each pair comes twice, once heavier, under ids that are dense or far apart. */
static void check_edge_list(clustr_context *context, const struct table *table, int64_t id_step,
                            const clustr_edge *expected, int64_t count)
{
    const int64_t n = table->n;
    clustr_edge *edges = new_zeros(n * n, sizeof *edges);
    for (int64_t i = 0; i < n * n; i++)
        edges[i] = (clustr_edge){(i / n - 5) * id_step, (i % n - 5) * id_step,
                                 table->values[i] + (i / n < i % n)};
    clustr_mst_report report = CLUSTR_INIT(clustr_mst_report, .edges = 0);
    assert_ok(context, clustr_mst_of_edges(context, edges, n * n, edges, &report));
    assert_int_equal(report.edges, count);
    for (int64_t i = 0; i < count; i++)
        edges[i] =
            (clustr_edge){edges[i].u / id_step + 5, edges[i].v / id_step + 5, edges[i].weight};
    assert_same_edges(edges, expected, count);
    free(edges);
}

/* A pair is stored above the diagonal, below it, or on both sides, and in two parts that add up. */
static void check_csr(clustr_context *context, const struct table *table,
                      const clustr_edge *expected, int64_t count)
{
    const int64_t n = table->n;
    int64_t *offsets = NEW(int64_t, n + 1);
    int64_t *columns = new_zeros(2 * n * n, sizeof *columns);
    double *values = new_zeros(2 * n * n, sizeof *values);
    int64_t stored = 0;
    for (int64_t u = 0; u < n; offsets[++u] = stored)
        for (int64_t part = 0; part < 2 * n; part++) {
            const int64_t v = part % n;
            if (table->values[u * n + v] < INFINITY && (u + v) % 3 != (u < v)) {
                columns[stored] = v;
                values[stored++] = table->values[u * n + v] / 2;
            }
        }
    const clustr_csr matrix = CLUSTR_INIT(clustr_csr, .rows = n, .offsets = offsets,
                                          .columns = columns, .values = values);
    clustr_edge *tree = NEW(clustr_edge, n);
    clustr_mst_report report = CLUSTR_INIT(clustr_mst_report, .edges = 0);
    assert_ok(context, clustr_mst_of_csr(context, &matrix, tree, &report));
    assert_int_equal(report.edges, count);
    assert_same_edges(tree, expected, count);
    free(tree);
    free(values);
    free(columns);
    free(offsets);
}

static void every_form_agrees_with_prim(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        const int64_t n = 1 + random_below(seed, 0, seed < 6 ? 500 : 70);
        struct table table = {random_table(seed, n), n, 0};
        clustr_edge *expected = NEW(clustr_edge, n);
        const int64_t count = plain_prim(table.values, n, expected);
        clustr_context *context = new_context_variant((int)(seed % CONTEXT_VARIANTS));
        check_dense_forms(context, &table, expected, count);
        check_edge_list(context, &table, seed % 5 ? 1 : INT64_C(1) << 50, expected, count);
        check_csr(context, &table, expected, count);
        clustr_context_destroy(context);
        free(expected);
        free(table.values);
    }
}

static void check_against_prim(clustr_context *context, struct table table)
{
    clustr_edge *expected = NEW(clustr_edge, table.n);
    const int64_t count = plain_prim(table.values, table.n, expected);
    assert_forest(
        context, CLUSTR_INIT(clustr_distances, .items = table.n, .data = table.values, .square = 1),
        expected, count);
    free(expected);
    free(table.values);
}

/* These are large enough for light edges, and leave components for the last sweep. */
static void matrices_of_points_agree_with_prim(void **state)
{
    (void)state;
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        const int64_t n = 260 + random_below(flavour, 0, 300);
        const struct sample sample = make_sample(flavour, 1, n, 1 + flavour % 4);
        clustr_context *context = new_context_variant((int)flavour % CONTEXT_VARIANTS);
        check_against_prim(context, (struct table){weight_matrix(sample, CLUSTR_EUCLIDEAN), n, 0});
        clustr_context_destroy(context);
        free(sample.rows);
    }
}

/* Each pair that the sweep samples is heavy, so that nearly all others are below its bar. */
static void a_misleading_sample_changes_nothing(void **state)
{
    const int64_t n = 400;
    double *values = random_table(2, n);
    for (uint64_t sample = 0; sample < 4096; sample++) {
        const int64_t a = random_below(0, sample, n);
        const int64_t b = random_below(1, sample, n);
        values[a * n + b] = values[b * n + a] = a == b ? 0 : 1e9;
    }
    check_against_prim(*state, (struct table){values, n, 0});
}

static void zero_is_an_edge(void **state)
{
    const clustr_edge expected[] = {{0, 1, 0}, {0, 2, 3}};
    const double condensed[] = {-0.0, 3, 3};
    assert_forest(*state, CLUSTR_INIT(clustr_distances, .items = 3, .data = condensed), expected,
                  2);
    clustr_edge tree[] = {{2, 1, 3}, {1, 0, 0}, {0, 2, 3}};
    assert_ok(*state, clustr_mst_of_edges(*state, tree, 3, tree, NULL));
    assert_same_edges(tree, expected, 2);
    const clustr_matrix points = matrix_of((double[]){0, 0, 3}, 3, 1);
    assert_ok(*state, clustr_mst(*state, &points, NULL, tree, NULL));
    assert_same_edges(tree, expected, 2);
}

static void rounding_below_zero_is_zero(void **state)
{
    const clustr_edge expected[] = {{0, 1, 0}, {0, 2, 0}, {2, 3, 1}};
    double condensed[] = {-1e-16, 0, 2, -3e-16, 2, 1};
    const clustr_distances matrix = CLUSTR_INIT(clustr_distances, .items = 4, .data = condensed);
    assert_forest(*state, matrix, expected, 3);
    condensed[3] = -1e-6;
    assert_fails(*state, clustr_mst_of_distances(*state, &matrix, NULL, NULL), CLUSTR_INVALID,
                 "between 1 and 2 is negative");
}

static void condensed_indices_pass_32_bits(void **state)
{
    (void)state;
    const int64_t n = 65537;
    assert_int_equal(condensed_index(n, 0, 1), 0);
    assert_int_equal(condensed_index(n, 1, 2), n - 1);
    assert_int_equal(condensed_index(n, n - 2, n - 1), n * (n - 1) / 2 - 1);
}

static void assert_refused(clustr_context *context, clustr_distances distances, const char *words)
{
    assert_fails(context, clustr_mst_of_distances(context, &distances, NULL, NULL), CLUSTR_INVALID,
                 words);
}

static void flawed_matrices_are_named(void **state)
{
    double square[] = {0, 1, 4, 1, 0, 2, 4, 2 + 1e-12, 0};
    const clustr_distances matrix =
        CLUSTR_INIT(clustr_distances, .items = 3, .data = square, .square = 1);
    assert_forest(*state, matrix, (clustr_edge[]){{0, 1, 1}, {1, 2, 2}}, 2);
    square[7] = 3;
    assert_refused(*state, matrix, "(1, 2) is 2 but (2, 1) is 3");
    square[2] = square[6] = 1e12; /* which excuses nothing */
    assert_refused(*state, matrix, "(1, 2) is 2 but (2, 1) is 3");
    square[7] = NAN;
    assert_refused(*state, matrix, "between 1 and 2 is NaN");
    square[7] = square[5] = -1;
    assert_refused(*state, matrix, "between 1 and 2 is negative");
    struct table table = {square, 3, 0};
    assert_refused(*state,
                   CLUSTR_INIT(clustr_distances, .items = 3, .measure = look_up, .user = &table),
                   "between 1 and 2 is negative");
    square[4] = 0.01;
    assert_refused(*state, matrix, "from 1 to itself");
    assert_refused(*state, CLUSTR_INIT(clustr_distances, .items = 3, .data = (double[]){1, NAN, 2}),
                   "between 0 and 2 is NaN");
    assert_refused(
        *state,
        CLUSTR_INIT(clustr_distances, .items = 3, .data = square, .square = 1, .column_stride = 3),
        "no row_stride");
    assert_refused(*state, CLUSTR_INIT(clustr_distances, .items = 3), "NULL");
    assert_refused(*state, CLUSTR_INIT(clustr_distances, .data = square), "items is 0");
    assert_refused(*state,
                   CLUSTR_INIT(clustr_distances, .items = 2, .data = square, .measure = look_up),
                   "both");
    assert_fails(*state, clustr_mst_of_edges(*state, &(clustr_edge){7, 9, NAN}, 1, NULL, NULL),
                 CLUSTR_INVALID, "between 7 and 9 is NaN");
    assert_fails(*state, clustr_mst_of_edges(*state, NULL, 1, NULL, NULL), CLUSTR_INVALID, "NULL");
    const clustr_csr lopsided =
        CLUSTR_INIT(clustr_csr, .rows = 2, .offsets = (int64_t[]){0, 1, 2},
                    .columns = (int64_t[]){1, 0}, .values = (double[]){1, 2});
    assert_fails(*state, clustr_mst_of_csr(*state, &lopsided, NULL, NULL), CLUSTR_INVALID,
                 "(0, 1)");
}

static clustr_status use_each_form(clustr_context *context, void *argument)
{
    struct table *table = argument;
    const clustr_distances matrix =
        CLUSTR_INIT(clustr_distances, .items = table->n, .data = table->values, .square = 1);
    const clustr_distances callback =
        CLUSTR_INIT(clustr_distances, .items = table->n, .measure = look_up, .user = table);
    TRY(clustr_mst_of_distances(context, &matrix, NULL, NULL));
    TRY(clustr_mst_of_distances(context, &callback, NULL, NULL));
    return clustr_mst_of_edges(context, (clustr_edge[]){{0, 1, 2}, {1, 900, 2}}, 2, NULL, NULL);
}

static void faults_leave_a_usable_context(void **state)
{
    (void)state;
    struct table table = {random_table(3, 270), 270, 0};
    assert_survives_faults(use_each_form, &table, 2);
    free(table.values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_agrees_with_prim),
        cmocka_unit_test(matrices_of_points_agree_with_prim),
        cmocka_unit_test(a_misleading_sample_changes_nothing),
        cmocka_unit_test(zero_is_an_edge),
        cmocka_unit_test(rounding_below_zero_is_zero),
        cmocka_unit_test(condensed_indices_pass_32_bits),
        cmocka_unit_test(flawed_matrices_are_named),
        cmocka_unit_test(faults_leave_a_usable_context),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
