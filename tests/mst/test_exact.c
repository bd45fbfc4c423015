/* Every method, metric, executor and instruction set gives plain Prim's tree, bit for bit. */
#include "oracle.h"

static const int64_t COLUMNS[] = {1, 2, 3, 5, 9, 20, 67};

static void assert_tree(struct sample sample, clustr_mst_options options, int variant,
                        const clustr_edge *expected)
{
    clustr_context *context = new_context_variant(variant);
    const clustr_matrix points = matrix_of(sample.rows, sample.n, sample.d);
    clustr_edge *tree = NEW(clustr_edge, sample.n);
    assert_ok(context, clustr_mst(context, &points, &options, tree, NULL));
    assert_same_edges(tree, expected, sample.n - 1);
    free(tree);
    clustr_context_destroy(context);
}

static void check_seed(uint64_t seed, int64_t n, int64_t d)
{
    const enum flavour flavour = (enum flavour)(seed % FLAVOURS);
    const int64_t metric = seed % 2 ? CLUSTR_EUCLIDEAN : random_below(seed, 0, CLUSTR_HAMMING + 1);
    const struct sample sample =
        make_sample(flavour, seed, n, metric == CLUSTR_CORRELATION ? d + 1 : d);
    double *weights = weight_matrix(sample, metric);
    clustr_edge *expected = NEW(clustr_edge, n);
    plain_prim(weights, n, expected);
    for (int64_t method = CLUSTR_MST_AUTO; method <= CLUSTR_MST_PRIM; method++)
        for (int64_t splits = 0; splits <= 3; splits += 3)
            if (method != CLUSTR_MST_DISC &&
                (metric != CLUSTR_HAMMING || method != CLUSTR_MST_TREE))
                assert_tree(
                    sample,
                    CLUSTR_INIT(clustr_mst_options, .metric = metric, .method = method,
                                .splits = splits, .merge_ways = 2),
                    (int)random_below(seed, (uint64_t)(3 + method + splits), CONTEXT_VARIANTS),
                    expected);
    free(expected);
    free(weights);
    free(sample.rows);
}

/* CLUSTR_TEST_SEEDS asks for a longer run. */
static void agrees_with_prim(void **state)
{
    (void)state;
    const char *asked = getenv("CLUSTR_TEST_SEEDS");
    const uint64_t seeds = asked ? strtoull(asked, NULL, 10) : 440;
    for (uint64_t seed = 0; seed < seeds; seed++)
        check_seed(seed, 1 + random_below(seed, 2, seed % 5 == 0 ? 900 : 150),
                   COLUMNS[random_below(seed, 1, COUNT_OF(COLUMNS))]);
}

static void few_long_rows_agree_with_prim(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 6 * FLAVOURS; seed++)
        check_seed(seed, 1 + random_below(seed, 2, 40), 250 + random_below(seed, 1, 400));
}

/* Large enough for many tasks, cells and sorting buckets. The two methods share no search code. */
static void large_inputs_give_one_answer(void **state)
{
    (void)state;
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        const struct sample sample = make_sample(flavour, 1, flavour == UNIFORM ? 17000 : 5000, 3);
        const clustr_matrix points = matrix_of(sample.rows, sample.n, sample.d);
        clustr_mst_options options = CLUSTR_INIT(clustr_mst_options, .method = CLUSTR_MST_TILES);
        clustr_context *context = new_context_variant((int)flavour % FIRST_ISA_VARIANT);
        clustr_edge *expected = NEW(clustr_edge, sample.n);
        assert_ok(context, clustr_mst(context, &points, &options, expected, NULL));
        options.method = CLUSTR_MST_TREE;
        for (int variant = 0; variant < CONTEXT_VARIANTS; variant++)
            assert_tree(sample, options, variant, expected);
        clustr_context_destroy(context);
        free(expected);
        free(sample.rows);
    }
}

/* Past this size the first rounds run within blocks, as they do on ranks at any size. */
static void blocks_give_the_same_tree(void **state)
{
    (void)state;
    const struct sample sample = make_sample(CLUSTERED, 1, 270000, 1);
    const clustr_matrix points = matrix_of(sample.rows, sample.n, sample.d);
    clustr_context *context = new_context(2, CLUSTR_ISA_BEST);
    clustr_edge *tree = NEW(clustr_edge, sample.n);
    assert_ok(context, clustr_mst(context, &points, NULL, tree, NULL));
    /* On a line, the tree joins each point to the next. */
    qsort(sample.rows, (size_t)sample.n, sizeof *sample.rows, compare_doubles);
    for (int64_t i = 0; i < sample.n - 1; i++)
        sample.rows[i] = sample.rows[i + 1] - sample.rows[i];
    qsort(sample.rows, (size_t)sample.n - 1, sizeof *sample.rows, compare_doubles);
    for (int64_t i = 0; i < sample.n - 1; i++)
        assert_true(tree[i].weight == sample.rows[i]);
    clustr_context_destroy(context);
    free(tree);
    free(sample.rows);
}

static void tiles_give_one_answer(void **state)
{
    (void)state;
    const struct sample sample = make_sample(SMALL_CLUSTERS, 2, 1500, 40);
    double *weights = weight_matrix(sample, CLUSTR_EUCLIDEAN);
    clustr_edge *expected = NEW(clustr_edge, sample.n);
    plain_prim(weights, sample.n, expected);
    for (int variant = 0; variant < CONTEXT_VARIANTS; variant++)
        assert_tree(sample, CLUSTR_INIT(clustr_mst_options, .method = CLUSTR_MST_TILES), variant,
                    expected);
    free(expected);
    free(weights);
    free(sample.rows);
}

static void weights_are_the_textbook_distances(void **state)
{
    (void)state;
    for (int64_t metric = CLUSTR_EUCLIDEAN; metric <= CLUSTR_HAMMING; metric++)
        for (int64_t d = 5; d < 40; d += 11) {
            const struct sample sample =
                make_sample(metric == CLUSTR_HAMMING ? LATTICE : HEAVY_TAILS, 3, 20, d);
            double *weights = weight_matrix(sample, metric);
            for (int64_t u = 0; u < sample.n; u++)
                for (int64_t v = 0; v < u; v++)
                    assert_close(
                        weights[u * sample.n + v],
                        textbook_distance(metric, sample.rows + u * d, sample.rows + v * d, d),
                        1e-12);
            free(weights);
            free(sample.rows);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_prim),
        cmocka_unit_test(few_long_rows_agree_with_prim),
        cmocka_unit_test(large_inputs_give_one_answer),
        cmocka_unit_test(blocks_give_the_same_tree),
        cmocka_unit_test(tiles_give_one_answer),
        cmocka_unit_test(weights_are_the_textbook_distances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
