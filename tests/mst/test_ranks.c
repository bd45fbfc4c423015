/* Trees over ranks, and DiSC through its public steps. */
#include "oracle.h"

struct spread {
    struct sample sample;
    clustr_mst_options options;
    int64_t starts[9];
    clustr_edge *trees; /* n for each rank */
    clustr_mst_report reports[8];
};

/* Cuts at random, so that some ranks are empty. */
static struct spread spread_of(struct sample sample, clustr_mst_options options, int64_t ranks,
                               uint64_t seed)
{
    struct spread spread = {sample, options,
                            .trees = new_zeros(ranks * sample.n, sizeof(clustr_edge))};
    for (int64_t rank = 1; rank < ranks; rank++) {
        const int64_t draw = random_below(seed, (uint64_t)rank, sample.n + 1);
        spread.starts[rank] = MAX(spread.starts[rank - 1], draw);
    }
    spread.starts[ranks] = sample.n;
    return spread;
}

static clustr_status find_tree(clustr_context *context, int64_t rank, void *argument)
{
    struct spread *spread = argument;
    const struct sample sample = spread->sample;
    const int64_t count = spread->starts[rank + 1] - spread->starts[rank];
    const clustr_matrix own =
        count ? matrix_of(sample.rows + spread->starts[rank] * sample.d, count, sample.d)
              : matrix_of(NULL, 0, 0);
    spread->reports[rank].size = sizeof *spread->reports;
    return clustr_mst(context, &own, &spread->options, spread->trees + rank * sample.n,
                      &spread->reports[rank]);
}

static void ranks_give_the_serial_bits(void **state)
{
    for (uint64_t seed = 0; seed < 8 * FLAVOURS; seed++) {
        const int64_t ranks = 2 + random_below(seed, 10, 4);
        const int64_t n = 1 + random_below(seed, 11, seed < 8 ? 9000 : seed % 2 ? 400 : 12);
        const struct sample sample =
            make_sample((enum flavour)(seed % FLAVOURS), seed, n, 2 + random_below(seed, 12, 5));
        clustr_mst_options options = CLUSTR_INIT(
            clustr_mst_options, .metric = random_below(seed, 13, CLUSTR_HAMMING + (n < 500)));
        clustr_edge *expected = NEW(clustr_edge, n);
        const clustr_matrix points = matrix_of(sample.rows, n, sample.d);
        assert_ok(*state, clustr_mst(*state, &points, &options, expected, NULL));

        options.method = options.metric == CLUSTR_HAMMING ? 0 : (int64_t)(seed % 4);
        options.splits = seed % 7 == 3 ? 5 : 0;
        options.merge_ways = seed % 3 ? 0 : 2;
        struct spread spread = spread_of(sample, options, ranks, seed);
        assert_ok_on_ranks(ranks, find_tree, &spread);
        for (int64_t rank = 0; rank < ranks; rank++)
            assert_same_edges(spread.trees + rank * n, expected, n - 1);
        free(spread.trees);
        free(expected);
        free(sample.rows);
    }
}

/* The paper's bound is n(n - 1). Ordering the points and later rounds add a little to half that. */
static void disc_measures_each_pair_about_once(void **state)
{
    (void)state;
    const int64_t n = 12000;
    const struct sample sample = make_sample(UNIFORM, 1, n, 10);
    struct spread spread =
        spread_of(sample, CLUSTR_INIT(clustr_mst_options, .method = CLUSTR_MST_TILES), 8, 1);
    assert_ok_on_ranks(8, find_tree, &spread);
    int64_t distances = 0;
    for (int rank = 0; rank < 8; rank++) {
        assert_int_equal(spread.reports[rank].method, CLUSTR_MST_DISC);
        assert_in_range(spread.reports[rank].distances, 1, n * n / 2 / 7);
        distances += spread.reports[rank].distances;
    }
    assert_in_range(distances, n * (n - 1) / 2, n * (n - 1) / 2 * 11 / 10);
    free(spread.trees);
    free(sample.rows);
}

/* All rows start on one rank, which owes each of them to several others. */
static void a_rank_holds_two_splits(void **state)
{
    (void)state;
    const struct sample sample = make_sample(UNIFORM, 1, 800, 300);
    struct spread spread = spread_of(sample, CLUSTR_INIT(clustr_mst_options, .splits = 8), 8, 0);
    for (int rank = 1; rank < 8; rank++)
        spread.starts[rank] = sample.n;
    struct rank_outcome *outcomes = run_on_ranks((struct team){.ranks = 8}, find_tree, &spread);
    const int64_t two_splits = sample.n / 4 * sample.d * (int64_t)sizeof(double);
    for (int rank = 0; rank < 8; rank++) {
        assert_int_equal(outcomes[rank].status, CLUSTR_OK);
        /* Once as fetched, and once more as rounded copies or on their way out. */
        assert_in_range(outcomes[rank].memory.peak_bytes, two_splits, two_splits * 5 / 2);
    }
    free(outcomes);
    free(spread.trees);
    free(sample.rows);
}

static clustr_status use_own_metric(clustr_context *context, int64_t rank, void *argument)
{
    const clustr_matrix own = matrix_of(argument, 2, 1);
    return clustr_mst(context, &own, &CLUSTR_INIT(clustr_mst_options, .metric = rank), NULL, NULL);
}

static void one_rank_fails_all(void **state)
{
    (void)state;
    const struct sample sample = make_sample(UNIFORM, 1, 60, 2);
    struct spread spread = spread_of(sample, CLUSTR_INIT(clustr_mst_options, .method = 0), 3, 4);
    assert_ranks_survive_faults(3, find_tree, &spread);
    spread.options.splits = 2;
    assert_ranks_survive_faults(3, find_tree, &spread);

    struct rank_outcome *outcomes =
        run_on_ranks((struct team){.ranks = 2}, use_own_metric, sample.rows);
    assert_string_equal(outcomes[0].message, "metric differs between ranks: 0 and 1");
    free(outcomes);
    sample.rows[119] = NAN;
    outcomes = run_on_ranks((struct team){.ranks = 3}, find_tree, &spread);
    assert_string_equal(outcomes[0].message, "points has NaN in row 59, column 1");
    free(outcomes);
    free(spread.trees);
    free(sample.rows);
}

/* Rows are dealt to three splits backwards, so that ids neither rise nor keep to one split. */
static void map_and_reduce_give_the_tree(void **state)
{
    for (uint64_t seed = 0; seed < 2 * FLAVOURS; seed++) {
        const int64_t each = 1 + random_below(seed, 0, 120);
        const int64_t n = 3 * each;
        const struct sample sample =
            make_sample((enum flavour)(seed % FLAVOURS), seed, n, seed % 2 ? 2 : 7);
        double *weights = weight_matrix(sample, CLUSTR_EUCLIDEAN);
        clustr_edge *expected = NEW(clustr_edge, n);
        clustr_edge *edges = new_zeros(3 * n, sizeof *edges);
        int64_t *ids = NEW(int64_t, n);
        clustr_matrix splits[3];
        for (int64_t split = 0; split < 3; split++) {
            splits[split] = matrix_of(sample.rows + (n - 1 - split) * sample.d, each, sample.d);
            splits[split].row_stride = -3 * sample.d;
            for (int64_t i = 0; i < each; i++)
                ids[split * each + i] = n - 1 - split - 3 * i;
        }
        clustr_mst_report report = CLUSTR_INIT(clustr_mst_report, .edges = 0);
        int64_t count = 0;
        for (int64_t a = 0; a < 3; a++)
            for (int64_t b = a; b < 3; b++, count += report.edges)
                assert_ok(*state, clustr_mst_of_part(*state, &splits[a], ids + a * each,
                                                     a == b ? NULL : &splits[b], ids + b * each,
                                                     NULL, edges + count, &report));
        assert_int_equal(count, 3 * n - 6);
        clustr_edge *tree = NEW(clustr_edge, n);
        assert_ok(*state, clustr_mst_of_edges(*state, edges, count, tree, NULL));
        assert_same_edges(tree, expected, plain_prim(weights, n, expected));

        /* The tree between the first two splits follows the first one's own. */
        for (int64_t i = 0; i < n * n; i++)
            if ((n - 1 - i / n) % 3 + (n - 1 - i % n) % 3 != 1)
                weights[i] = INFINITY;
        assert_same_edges(edges + each - 1, expected, plain_prim(weights, n, expected));
        free(tree);
        free(ids);
        free(edges);
        free(expected);
        free(weights);
        free(sample.rows);
    }
}

static void parts_are_checked(void **state)
{
    const clustr_matrix two = matrix_of((double[]){1, 2}, 2, 1);
    const clustr_matrix wide = matrix_of(two.data, 1, 2);
    const clustr_matrix none = matrix_of(NULL, 0, 0);
    const int64_t ids[] = {5, 6, 7};
    assert_fails(*state, clustr_mst_of_part(*state, &two, ids, &two, ids + 1, NULL, NULL, NULL),
                 CLUSTR_INVALID, "the id 6");
    assert_fails(*state, clustr_mst_of_part(*state, &two, ids, &wide, ids + 2, NULL, NULL, NULL),
                 CLUSTR_INVALID, "columns");
    assert_fails(*state, clustr_mst_of_part(*state, &two, NULL, NULL, NULL, NULL, NULL, NULL),
                 CLUSTR_INVALID, "ids is NULL");
    clustr_mst_report report = CLUSTR_INIT(clustr_mst_report, .edges = 9);
    assert_ok(*state, clustr_mst_of_part(*state, &two, ids, &none, NULL, NULL, NULL, &report));
    assert_int_equal(report.edges, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_give_the_serial_bits),
        cmocka_unit_test(disc_measures_each_pair_about_once),
        cmocka_unit_test(a_rank_holds_two_splits),
        cmocka_unit_test(one_rank_fails_all),
        cmocka_unit_test(map_and_reduce_give_the_tree),
        cmocka_unit_test(parts_are_checked),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
