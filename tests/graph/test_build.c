/* Graphs from edge lists and matrices, against a dense table. */
#include "exec/collective.h"
#include "graph/handle.h"
#include "samples.h"

enum {
    N = 40,
    ENTRIES = 700
};

static clustr_context *context;

/* Frees the graph. Vertex i has the id ids[i], or i. */
static void assert_graph(clustr_graph *graph, double table[N][N], const int64_t *ids)
{
    clustr_edge edges[N * N];
    const int64_t count = clustr_graph_edges(graph, edges);
    assert_int_equal(clustr_graph_edges(graph, NULL), count);
    assert_int_equal(clustr_graph_size(graph), N);
    const clustr_edge *edge = edges;
    for (int u = 0; u < N; u++) {
        assert_int_equal(clustr_graph_ids(graph)[u], ids ? ids[u] : u);
        for (int v = u; v < N; v++)
            if (table[u][v] > 0) {
                const clustr_edge expected = {ids ? ids[u] : u, ids ? ids[v] : v, table[u][v]};
                assert_true(edge < edges + count);
                assert_memory_equal(edge++, &expected, sizeof expected);
            }
    }
    assert_int_equal(edge - edges, count);
    clustr_graph_destroy(graph);
}

static void an_edge_list_keeps_the_largest_weight_of_a_pair(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        int64_t ids[N];
        for (int i = 0; i < N; i++)
            ids[i] = (i - N / 2) * (seed % 3 == 0 ? 1 : seed % 3 == 1 ? 3 : INT64_MAX / (N / 2));
        double table[N][N] = {0};
        clustr_edge edges[ENTRIES];
        for (uint64_t i = 0; i < ENTRIES; i++) {
            const int64_t u = (int64_t)i % N;
            const int64_t v = random_below(seed, 2 * i, N);
            const double weight = seed % 2 ? 1 : 0.75 * (double)random_below(seed, 2 * i + 1, 9);
            edges[i] = (clustr_edge){ids[u], ids[v], weight};
            table[u][v] = table[v][u] = fmax(table[u][v], weight);
        }
        clustr_graph *graph;
        assert_ok(context, clustr_graph_from_edges(context, edges, ENTRIES, NULL, &graph));
        assert_graph(graph, table, ids);
    }
}

static void vertices_are_reported_under_their_own_ids(void **state)
{
    (void)state;
    const clustr_edge edges[] = {{900, 5000000000, 1}, {7, 900, 1}};
    clustr_graph *graph;
    assert_ok(context, clustr_graph_from_edges(context, edges, 2, NULL, &graph));
    assert_int_equal(clustr_graph_size(graph), 3);
    assert_memory_equal(clustr_graph_ids(graph), ((int64_t[]){7, 900, 5000000000}), 24);
    clustr_graph_destroy(graph);
}

static void a_very_long_row_is_sorted_and_merged(void **state)
{
    (void)state;
    struct sample sample = shuffled(star(70000), 1);
    add_edge(&sample, sample.edges[9].v, sample.edges[9].u, 2);
    clustr_graph *graph = graph_of(context, sample);
    assert_int_equal(clustr_graph_edges(graph, sample.edges), 69999);
    double total = sample.edges->weight;
    for (const clustr_edge *edge = sample.edges + 1; edge < sample.edges + 69999; edge++) {
        assert_true(edge[-1].u < edge->u || edge[-1].v < edge->v);
        total += edge->weight;
    }
    assert_true(total == 70000);
    clustr_graph_destroy(graph);
    free(sample.edges);
}

enum form {
    TIDY,
    UPPER_TRIANGLE,
    HALVES_IN_FALLING_ORDER,
    WITH_ZEROS,
    FORMS
};

struct matrix {
    int64_t offsets[N + 1], columns[2 * N * N];
    int32_t short_offsets[N + 1], short_columns[2 * N * N];
    double values[2 * N * N];
    float short_values[2 * N * N];
};

static void write_matrix(double table[N][N], enum form form, struct matrix *matrix)
{
    int32_t count = 0;
    for (int row = 0; row < N; row++) {
        const int parts = form == HALVES_IN_FALLING_ORDER ? 2 : 1;
        for (int i = form == UPPER_TRIANGLE ? row : 0; i < parts * N; i++) {
            const int column = parts == 2 ? N - 1 - i % N : i;
            matrix->columns[count] = matrix->short_columns[count] = column;
            matrix->values[count] = matrix->short_values[count] =
                (float)(table[row][column] / parts);
            count += table[row][column] > 0 || form == WITH_ZEROS;
        }
        matrix->offsets[row + 1] = matrix->short_offsets[row + 1] = count;
    }
}

static void random_table(uint64_t seed, double table[N][N])
{
    for (int u = 0; u < N; u++)
        for (int v = u; v < N; v++)
            table[u][v] = table[v][u] =
                u == 0
                    ? 0
                    : fmax(0, (double)random_below(seed, (uint64_t)u * N + (uint64_t)v, 20) - 14);
}

static void every_form_of_a_matrix_gives_one_graph(void **state)
{
    (void)state;
    struct matrix *matrix = NEW(struct matrix, 1);
    double table[N][N];
    random_table(1, table);
    clustr_graph *graph;
    for (int variant = 0; variant < 8 * FORMS; variant++) {
        write_matrix(table, variant / 8, matrix);
        const bool narrow = variant & 1;
        const bool single = variant & 2;
        const clustr_csr csr =
            CLUSTR_INIT(clustr_csr, .rows = N,
                        .offsets = narrow ? (void *)matrix->short_offsets : matrix->offsets,
                        .columns = narrow ? (void *)matrix->short_columns : matrix->columns,
                        .values = single ? (void *)matrix->short_values : matrix->values,
                        .index_type = narrow ? CLUSTR_INT32 : CLUSTR_INT64,
                        .value_type = single ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64);
        const clustr_graph_options options =
            CLUSTR_INIT(clustr_graph_options, .lasting = variant & 4);
        assert_ok(context, clustr_graph_from_csr(context, &csr, &options, &graph));
        assert_int_equal(graph->borrowed != NULL, narrow && options.lasting && variant / 8 == TIDY);
        if (!options.lasting)
            memset(matrix, 0, sizeof *matrix);
        assert_graph(graph, table, NULL);
    }
    const clustr_matrix dense = matrix_of(*table, N, N);
    assert_ok(context, clustr_graph_from_dense(context, &dense, NULL, &graph));
    assert_graph(graph, table, NULL);
    free(matrix);
}

struct spread_matrix {
    struct matrix matrix;
    clustr_edge edges[3][N * N];
    int64_t counts[3];
};

static clustr_status read_own_rows(clustr_context *own, int64_t rank, void *argument)
{
    struct spread_matrix *job = argument;
    const int64_t starts[] = {0, 7, 7, N};
    const clustr_csr csr =
        CLUSTR_INIT(clustr_csr, .rows = starts[rank + 1] - starts[rank],
                    .offsets = job->matrix.offsets + starts[rank], .columns = job->matrix.columns,
                    .values = job->matrix.values);
    clustr_graph *graph;
    TRY(clustr_graph_from_csr(own, &csr, NULL, &graph));
    job->counts[rank] = clustr_graph_edges(graph, job->edges[rank]);
    clustr_graph_destroy(graph);
    return CLUSTR_OK;
}

static void the_rows_of_a_matrix_may_be_spread(void **state)
{
    (void)state;
    struct spread_matrix *job = NEW(struct spread_matrix, 1);
    for (int form = 0; form < FORMS; form++) {
        double table[N][N];
        random_table(2, table);
        write_matrix(table, form, &job->matrix);
        assert_ok_on_ranks(3, read_own_rows, job);
        for (int rank = 0; rank < 3; rank++)
            for (const clustr_edge *edge = job->edges[rank];
                 edge < job->edges[rank] + job->counts[rank]; edge++)
                table[edge->u][edge->v] -= edge->weight;
        for (int u = 0; u < N; u++)
            for (int v = u; v < N; v++)
                assert_true(table[u][v] == 0);
    }
    free(job);
}

static void check_square(double upper, double lower, const char *words)
{
    const double values[] = {0, 0, 0, 0, 0, upper, 0, lower, 0};
    const clustr_matrix matrix = matrix_of(values, 3, 3);
    clustr_graph *graph;
    assert_fails(context, clustr_graph_from_dense(context, &matrix, NULL, &graph),
                 *words ? CLUSTR_INVALID : CLUSTR_OK, words);
    assert_true((graph == NULL) == (*words != '\0'));
    clustr_graph_destroy(graph);
}

static void two_sides_may_differ_by_rounding_alone(void **state)
{
    (void)state;
    check_square(1e-50, 1e-50 * (1 + 1e-12), "");
    check_square(1e-50, 1.001e-50, "entry (1, 2) is 1e-50, but entry (2, 1) is 1.001e-50");
    check_square(1, -1, "entry (2, 1) of the matrix is -1");
    check_square(NAN, 1, "entry (1, 2) of the matrix is nan");
    check_square(INFINITY, INFINITY, "is inf");
}

/* Its sides differ in the last bits, and it spans several tiles. */
static void a_rounded_kernel_keeps_the_larger_side_in_either_layout(void **state)
{
    (void)state;
    enum {
        ORDER = 150
    };
    double *values = NEW(double, ORDER *ORDER);
    for (int64_t i = 0; i < ORDER * ORDER; i++)
        values[i] =
            (double)((i / ORDER) * (i % ORDER) % 5) * (1 + 1e-9 * random_unit(1, (uint64_t)i));
    clustr_edge *edges = NEW(clustr_edge, ORDER * ORDER);
    for (int by_columns = 0; by_columns < 2; by_columns++) {
        clustr_matrix matrix = matrix_of(values, ORDER, ORDER);
        matrix.row_stride = by_columns ? 1 : ORDER;
        matrix.column_stride = by_columns ? ORDER : 1;
        clustr_graph *graph;
        assert_ok(context, clustr_graph_from_dense(context, &matrix, NULL, &graph));
        assert_int_equal(clustr_graph_edges(graph, edges), 120 * 121 / 2);
        for (const clustr_edge *edge = edges; edge < edges + 120 * 121 / 2; edge++)
            assert_true(edge->weight ==
                        fmax(values[edge->u * ORDER + edge->v], values[edge->v * ORDER + edge->u]));
        clustr_graph_destroy(graph);
    }
    free(edges);
    free(values);
}

/* Entries are checked in batches and spans, and a flaw may lie across the end of either. */
static void a_flaw_is_found_at_any_entry(void **state)
{
    (void)state;
    enum {
        ORDER = 210,
        COUNT = ORDER * ORDER
    };
    int64_t offsets[ORDER + 1];
    int64_t *columns = NEW(int64_t, COUNT);
    for (int64_t i = 0; i <= ORDER; i++)
        offsets[i] = i * ORDER;
    const clustr_csr csr =
        CLUSTR_INIT(clustr_csr, .rows = ORDER, .offsets = offsets, .columns = columns);
    const int64_t places[] = {1, 511, 512, 513, grain_for(1) - 1, grain_for(1), COUNT - 1};
    for (int64_t test = 0; test < COUNT_OF(places); test++) {
        const int64_t place = places[test];
        clustr_context *own = new_context_variant((int)test % CONTEXT_VARIANTS);
        for (int64_t i = 0; i < COUNT; i++)
            columns[i] = i % ORDER;
        clustr_graph *graph;
        columns[place] += INT64_C(1) << 32;
        assert_fails(own, clustr_graph_from_csr(own, &csr, NULL, &graph), CLUSTR_INVALID,
                     "has column 42949");
        columns[place] = columns[place - 1];
        columns[place - 1] = place % ORDER; /* the same matrix, with two entries out of order */
        assert_ok(own, clustr_graph_from_csr(own, &csr, NULL, &graph));
        const int32_t *kept = graph->graph.columns;
        assert_true(kept[place - 1] < kept[place]);
        clustr_graph_destroy(graph);
        clustr_context_destroy(own);
    }
    free(columns);
}

static void bad_input_is_named(void **state)
{
    (void)state;
    clustr_graph *graph;
    const clustr_edge edges[] = {{0, 1, 1}, {4, 9, -1}};
    assert_fails(context, clustr_graph_from_edges(context, edges, 2, NULL, &graph), CLUSTR_INVALID,
                 "between 4 and 9 has weight -1");
    assert_fails(context, clustr_graph_from_edges(context, NULL, 1, NULL, &graph), CLUSTR_INVALID,
                 "edges is NULL");
    assert_fails(context, clustr_graph_from_edges(context, edges, -1, NULL, &graph), CLUSTR_INVALID,
                 "count is -1");
    assert_fails(context, clustr_graph_from_edges(context, edges, INT64_MAX, NULL, &graph),
                 CLUSTR_TOO_LARGE, "overflows");
    assert_fails(context, clustr_graph_from_edges(context, edges, 1, NULL, NULL), CLUSTR_INVALID,
                 "graph is NULL");
    const clustr_matrix oblong = matrix_of((const double[]){1, 1}, 1, 2);
    assert_fails(context, clustr_graph_from_dense(context, &oblong, NULL, &graph), CLUSTR_INVALID,
                 "square");
    assert_fails(context, clustr_graph_from_csr(context, NULL, NULL, &graph), CLUSTR_INVALID,
                 "matrix is NULL");

    const int64_t rising[] = {0, 1, 2};
    const int64_t falling[] = {0, 2, 1};
    const struct {
        clustr_csr csr;
        const char *words;
    } cases[] = {
        {CLUSTR_INIT(clustr_csr, .rows = -1), "rows is -1"},
        {CLUSTR_INIT(clustr_csr, .rows = 2), "offsets is NULL"},
        {CLUSTR_INIT(clustr_csr, .rows = 2, .offsets = rising), "columns is NULL"},
        {CLUSTR_INIT(clustr_csr, .rows = 2, .offsets = falling), "offsets[2] is 1"},
        {CLUSTR_INIT(clustr_csr, .rows = 2, .offsets = rising, .columns = falling),
         "row 1 of the matrix has column 2"},
        {CLUSTR_INIT(clustr_csr, .index_type = CLUSTR_FLOAT32), "index_type is 1"},
        {CLUSTR_INIT(clustr_csr, .value_type = 2), "value_type is 2"},
    };
    for (int64_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(context, clustr_graph_from_csr(context, &cases[i].csr, NULL, &graph),
                     CLUSTR_INVALID, cases[i].words);
    assert_fails(
        context,
        clustr_graph_from_csr(context, &CLUSTR_INIT(clustr_csr, .rows = INT64_MAX), NULL, &graph),
        CLUSTR_TOO_LARGE, "limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edge_list_keeps_the_largest_weight_of_a_pair),
        cmocka_unit_test(vertices_are_reported_under_their_own_ids),
        cmocka_unit_test(a_very_long_row_is_sorted_and_merged),
        cmocka_unit_test(every_form_of_a_matrix_gives_one_graph),
        cmocka_unit_test(the_rows_of_a_matrix_may_be_spread),
        cmocka_unit_test(two_sides_may_differ_by_rounding_alone),
        cmocka_unit_test(a_rounded_kernel_keeps_the_larger_side_in_either_layout),
        cmocka_unit_test(a_flaw_is_found_at_any_entry),
        cmocka_unit_test(bad_input_is_named),
    };
    context = new_context(2, CLUSTR_ISA_BEST);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    clustr_context_destroy(context);
    return failures;
}
