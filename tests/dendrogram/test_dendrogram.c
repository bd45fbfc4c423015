#include "base/error.h"
#include "support/support.h"

static double *link_rows(clustr_context *context, const double *rows, int64_t n, int64_t d)
{
    double *linkage = new_zeros(4 * n, sizeof *linkage);
    const clustr_matrix points = matrix_of(rows, n, d);
    assert_ok(context, clustr_linkage(context, &points, NULL, linkage, NULL));
    return linkage;
}

#define assert_labels(labels, ...)                                                                 \
    assert_memory_equal(labels, ((int64_t[]){__VA_ARGS__}), sizeof((int64_t[]){__VA_ARGS__}))

static void ties_merge_neighbours_in_any_order(void **state)
{
    const double orders[][3] = {{10, 20, 30}, {10, 30, 20}, {20, 10, 30},
                                {20, 30, 10}, {30, 10, 20}, {30, 20, 10}};
    for (int i = 0; i < COUNT_OF(orders); i++) {
        double *linkage = link_rows(*state, orders[i], 3, 1);
        assert_true(linkage[2] == 10 && linkage[6] == 10);
        assert_true(orders[i][(int)linkage[0]] == 20 || orders[i][(int)linkage[1]] == 20);
        free(linkage);
    }
}

static void two_lattices_part_at_their_gap(void **state)
{
    for (int step = 1; step < 18; step += 6) {
        double rows[18][2];
        for (int i = 0; i < 18; i++) {
            const int place = i * step % 18;
            const int column = place / 3 + (place >= 9 ? 4 : 0);
            rows[i][0] = column;
            rows[i][1] = place % 3;
        }
        double *linkage = link_rows(*state, &rows[0][0], 18, 2);
        int64_t labels[18];
        assert_ok(*state, clustr_cut_height(*state, linkage, 18, 1, labels, NULL));
        for (int i = 0; i < 18; i++) {
            assert_int_equal(labels[i], rows[i][0] > 2);
            assert_true(i == 17 || linkage[4 * i + 2] == (i < 16 ? 1 : 5));
        }
        free(linkage);
    }
}

static void a_cut_gives_exactly_k_clusters(void **state)
{
    double *linkage = link_rows(*state, (double[]){4, 4, 4, 9, 9}, 5, 1);
    const int64_t expected[][5] = {
        {0}, {0, 0, 0, 1, 1}, {0, 0, 0, 1, 2}, {0, 0, 1, 2, 3}, {0, 1, 2, 3, 4}};
    int64_t labels[5];
    for (int64_t k = 1; k <= 5; k++) {
        assert_ok(*state, clustr_cut_count(*state, linkage, 5, k, labels));
        assert_memory_equal(labels, expected[k - 1], sizeof labels);
    }
    assert_fails(*state, clustr_cut_count(*state, linkage, 5, 0, labels), CLUSTR_INVALID, "k is 0");
    assert_fails(*state, clustr_cut_count(*state, linkage, 5, 6, labels), CLUSTR_INVALID, "k is 6");
    free(linkage);
}

static void a_height_joins_what_is_at_it(void **state)
{
    double *linkage = link_rows(*state, (double[]){0, 1, 2, 4}, 4, 1);
    int64_t labels[4];
    int64_t clusters = 0;
    assert_ok(*state, clustr_cut_height(*state, linkage, 4, 1, labels, &clusters));
    assert_labels(labels, 0, 0, 0, 1);
    assert_int_equal(clusters, 2);
    assert_fails(*state, clustr_cut_height(*state, linkage, 4, NAN, labels, NULL), CLUSTR_INVALID,
                 "NaN");
    const double inverted[] = {0, 1, 2, 2, 2, 3, 1, 3};
    assert_ok(*state, clustr_cut_height(*state, inverted, 3, 1.5, labels, NULL));
    assert_labels(labels, 0, 1, 2);
    free(linkage);
}

static void outliers_are_noise(void **state)
{
    double *linkage = link_rows(*state, (double[]){1000, 0, 1, 2, 10, 11, 12, -500, -501}, 9, 1);
    int64_t labels[9];
    assert_ok(*state, clustr_cut_min_size(*state, linkage, 9, 2, 3, labels));
    assert_labels(labels, -1, 0, 0, 0, 1, 1, 1, -1, -1);
    assert_ok(*state, clustr_cut_min_size(*state, linkage, 9, 2, 2, labels));
    assert_labels(labels, -1, 0, 0, 0, 0, 0, 0, 1, 1);
    assert_fails(*state, clustr_cut_min_size(*state, linkage, 9, 3, 3, labels), CLUSTR_INVALID,
                 "more than 2 clusters");
    assert_fails(*state, clustr_cut_min_size(*state, linkage, 9, 1, 10, labels), CLUSTR_INVALID,
                 "min_size is 10");
    free(linkage);
}

/* Minimax path lengths, by Floyd and Warshall, are the cophenetic distances and give every cut. */
static void agrees_with_minimax_paths(void **state)
{
    enum {
        N = 60
    };
    double *rows = uniform_points(4, N, 2);
    double paths[N][N];
    for (int u = 0; u < N; u++)
        for (int v = 0; v < N; v++)
            paths[u][v] = hypot(rows[2 * u] - rows[2 * v], rows[2 * u + 1] - rows[2 * v + 1]);
    for (int via = 0; via < N; via++)
        for (int u = 0; u < N; u++)
            for (int v = 0; v < N; v++)
                paths[u][v] = fmin(paths[u][v], fmax(paths[u][via], paths[via][v]));
    double *linkage = link_rows(*state, rows, N, 2);
    double cophenetic[N * (N - 1) / 2];
    int64_t labels[N];
    assert_ok(*state, clustr_cophenetic(*state, linkage, N, cophenetic));
    assert_ok(*state, clustr_cut_height(*state, linkage, N, 0.1, labels, NULL));
    for (int u = 0, pair = 0; u < N; u++)
        for (int v = u + 1; v < N; v++) {
            assert_close(cophenetic[pair++], paths[u][v], 1e-15);
            assert_int_equal(labels[u] == labels[v], paths[u][v] <= 0.1);
        }
    free(linkage);
    free(rows);
}

static void a_chain_does_not_recurse(void **state)
{
    const int64_t n = 100000;
    double *rows = NEW(double, 2 * n);
    for (int64_t i = 0; i < n; i++)
        rows[i] = (double)(i * i);
    double *linkage = link_rows(*state, rows, n, 1);
    for (int64_t i = 0; i < n - 1; i++)
        assert_true(linkage[4 * i + 2] == (double)(2 * i + 1));
    int64_t *items = NEW(int64_t, n);
    assert_ok(*state, clustr_cut_count(*state, linkage, n, 3, items));
    assert_labels(items + n - 3, 0, 1, 2);
    assert_ok(*state, clustr_leaf_order(*state, linkage, n, items, rows));
    assert_labels(items + n - 4, 3, 2, 0, 1);
    assert_true(rows[n] == (double)n - 1.5 && rows[n - 1] == 0);
    char text[24];
    assert_ok(*state, clustr_newick(*state, linkage, n, NULL, text, sizeof text, NULL));
    assert_string_equal(text, "(99999:199997,(99998:19");
    free(items);
    free(linkage);
    free(rows);
}

static void a_forest_joins_at_infinity(void **state)
{
    double linkage[16];
    assert_ok(*state, clustr_linkage_of_mst(*state, (clustr_edge[]){{3, 2, 2.5}, {0, 1, 0.1}}, 2, 5,
                                            linkage));
    const double expected[] = {0, 1, 0.1, 2, 2, 3, 2.5, 2, 5, 6, INFINITY, 4, 4, 7, INFINITY, 5};
    assert_memory_equal(linkage, expected, sizeof expected);

    const char *names[] = {"a b", "c:d", "e'f", "(g)", "x_y"};
    char text[100];
    int64_t length = 0;
    assert_ok(*state, clustr_newick(*state, linkage, 5, names, NULL, 0, &length));
    assert_ok(*state, clustr_newick(*state, linkage, 5, names, text, sizeof text, NULL));
    assert_string_equal(text, "'x_y';\n('a b':0.1,'c:d':0.1);\n('e''f':2.5,'(g)':2.5);\n");
    assert_int_equal(length, strlen(text));
}

static void newick_lengths_read_back_exactly(void **state)
{
    const double lengths[] = {0.1, 1.0 / 3, 999999.123456789, 1e6 + 0.1, 1e-10, 1e300, 0x1p-1074};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        char text[80];
        const double linkage[] = {0, 1, lengths[i], 2};
        assert_ok(*state, clustr_newick(*state, linkage, 2, NULL, text, sizeof text, NULL));
        assert_true(strtod(text + strlen("(0:"), NULL) == lengths[i]);
    }
}

static void one_item_has_no_merges(void **state)
{
    free(link_rows(*state, (double[]){7}, 1, 1));
    int64_t label = -1;
    char text[8];
    assert_ok(*state, clustr_cut_count(*state, NULL, 1, 1, &label));
    assert_int_equal(label, 0);
    assert_ok(*state, clustr_newick(*state, NULL, 1, NULL, text, sizeof text, NULL));
    assert_string_equal(text, "0;\n");
}

static void flawed_matrices_are_named(void **state)
{
    const struct {
        int place;
        double value;
        const char *words;
    } flaws[] = {{4, 1, "row 1 of linkage uses cluster 1 a second time"},
                 {1, 3, "row 0 of linkage merges 3"},
                 {0, 0.5, "merges 0.5"},
                 {0, NAN, "merges nan"},
                 {6, -1, "height -1"},
                 {7, 4, "size 4"}};
    for (int i = 0; i < COUNT_OF(flaws); i++) {
        double linkage[] = {0, 1, 1, 2, 2, 3, 2, 3};
        assert_ok(*state, clustr_linkage_check(*state, linkage, 3));
        linkage[flaws[i].place] = flaws[i].value;
        assert_fails(*state, clustr_linkage_check(*state, linkage, 3), CLUSTR_INVALID,
                     flaws[i].words);
    }
    double linkage[8];
    assert_fails(*state, clustr_linkage_check(*state, NULL, 2), CLUSTR_INVALID, "linkage is NULL");
    assert_fails(*state, clustr_linkage_of_mst(*state, NULL, 0, INT64_MAX, linkage),
                 CLUSTR_TOO_LARGE, "limit");
    const clustr_edge edges[] = {{0, 1, 1}, {1, 0, 2}, {1, 3, 1}};
    assert_fails(*state, clustr_linkage_of_mst(*state, edges, 2, 3, linkage), CLUSTR_INVALID,
                 "cycle");
    assert_fails(*state, clustr_linkage_of_mst(*state, edges + 1, 2, 3, linkage), CLUSTR_INVALID,
                 "edge 1 is (1, 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_merge_neighbours_in_any_order),
        cmocka_unit_test(two_lattices_part_at_their_gap),
        cmocka_unit_test(a_cut_gives_exactly_k_clusters),
        cmocka_unit_test(a_height_joins_what_is_at_it),
        cmocka_unit_test(outliers_are_noise),
        cmocka_unit_test(agrees_with_minimax_paths),
        cmocka_unit_test(a_chain_does_not_recurse),
        cmocka_unit_test(a_forest_joins_at_infinity),
        cmocka_unit_test(newick_lengths_read_back_exactly),
        cmocka_unit_test(one_item_has_no_merges),
        cmocka_unit_test(flawed_matrices_are_named),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
