/* Values that SciPy and ArborX publish with their tests. */
#include "oracle.h"

static void arborx_tree(void **state)
{
    json_t *reference = load_json("reference/arborx_mst.json");
    int64_t n;
    double *rows = json_doubles(json_object_get(reference, "points"), &n, NULL);
    double *expected = json_doubles(json_object_get(reference, "edges"), NULL, NULL);
    const clustr_matrix points = matrix_of(rows, n, 3);
    clustr_edge *tree = NEW(clustr_edge, n);
    for (int64_t method = CLUSTR_MST_TREE; method <= CLUSTR_MST_TILES; method++) {
        assert_ok(*state,
                  clustr_mst(*state, &points, &CLUSTR_INIT(clustr_mst_options, .method = method),
                             tree, NULL));
        for (int64_t i = 0; i < n - 1; i++) {
            assert_int_equal(tree[i].u, fmin(expected[3 * i], expected[3 * i + 1]));
            assert_int_equal(tree[i].v, fmax(expected[3 * i], expected[3 * i + 1]));
            assert_close(tree[i].weight, expected[3 * i + 2], 1e-6);
        }
    }
    free(tree);
    free(expected);
    free(rows);
    json_decref(reference);
}

/* The tree of two rows is their distance. */
static void scipy_distances(void **state)
{
    json_t *reference = load_json("reference/scipy_pdist.json");
    int64_t n;
    int64_t d;
    double *rows = json_doubles(json_object_get(reference, "X"), &n, &d);
    const char *names[] = {"euclidean", "euclidean", "cityblock",
                           "chebyshev", "cosine",    "correlation"};
    for (int64_t metric = 0; metric < COUNT_OF(names); metric++) {
        double *expected = json_doubles(json_object_get(reference, names[metric]), NULL, NULL);
        for (int64_t u = 0, pair = 0; u < n; u++)
            for (int64_t v = u + 1; v < n; v++, pair++) {
                clustr_matrix points = matrix_of(rows + u * d, 2, d);
                points.row_stride = (v - u) * d;
                clustr_edge edge;
                assert_ok(*state, clustr_mst(*state, &points,
                                             &CLUSTR_INIT(clustr_mst_options, .metric = metric),
                                             &edge, NULL));
                assert_close(metric == CLUSTR_SQEUCLIDEAN ? sqrt(edge.weight) : edge.weight,
                             expected[pair], 1e-7);
            }
        free(expected);
    }
    free(rows);
    json_decref(reference);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arborx_tree),
        cmocka_unit_test(scipy_distances),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
