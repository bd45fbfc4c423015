/* Values that SciPy publishes with its tests. */
#include "support/support.h"

static void assert_values(const double *actual, const json_t *reference, const char *key)
{
    int64_t n;
    int64_t d;
    double *expected = json_doubles(json_object_get(reference, key), &n, &d);
    for (int64_t i = 0; i < n * d; i++)
        assert_close(actual[i], expected[i], 1e-8);
    free(expected);
}

static void link_key(clustr_context *context, const json_t *reference, const char *key,
                     double *linkage)
{
    int64_t n;
    int64_t d;
    double *rows = json_doubles(json_object_get(reference, key), &n, &d);
    const clustr_matrix points = matrix_of(rows, n, d);
    assert_ok(context, clustr_linkage(context, &points, NULL, linkage, NULL));
    free(rows);
}

static void linkage_matrices(void **state)
{
    json_t *reference = load_json("reference/scipy_hierarchy.json");
    double *condensed = json_doubles(json_object_get(reference, "ytdist"), NULL, NULL);
    const clustr_distances distances = CLUSTR_INIT(clustr_distances, .items = 6, .data = condensed);
    clustr_edge tree[5];
    double linkage[20];
    assert_ok(*state, clustr_mst_of_distances(*state, &distances, tree, NULL));
    assert_ok(*state, clustr_linkage_of_mst(*state, tree, 5, 6, linkage));
    assert_values(linkage, reference, "linkage_ytdist_single");
    assert_ok(*state, clustr_cophenetic(*state, linkage, 6, condensed));
    assert_values(condensed, reference, "cophenet_ytdist_single");
    link_key(*state, reference, "ties_X", linkage);
    assert_values(linkage, reference, "ties_linkage_single");
    free(condensed);
    json_decref(reference);
}

/* Each key of `cuts` is a height or a count, and its value the labels under other names. */
static void assert_cuts(clustr_context *context, const double *linkage, json_t *cuts, bool by_count)
{
    const char *key;
    json_t *value;
    json_object_foreach(cuts, key, value)
    {
        if (strcmp(key, "X") == 0)
            continue;
        int64_t n;
        int64_t labels[30];
        double *expected = json_doubles(value, &n, NULL);
        const double level = strtod(key, NULL);
        assert_ok(context, by_count ? clustr_cut_count(context, linkage, n, (int64_t)level, labels)
                                    : clustr_cut_height(context, linkage, n, level, labels, NULL));
        for (int64_t i = 0; i < n * n; i++)
            assert_int_equal(labels[i / n] == labels[i % n], expected[i / n] == expected[i % n]);
        free(expected);
    }
}

static void flat_clusters(void **state)
{
    json_t *reference = load_json("reference/scipy_hierarchy.json");
    double linkage[4 * 29];
    link_key(*state, reference, "Q_X", linkage);
    assert_cuts(*state, linkage, json_object_get(reference, "fcluster_distance"), false);
    assert_cuts(*state, linkage, json_object_get(reference, "fcluster_maxclust"), true);
    json_t *small = json_object_get(reference, "maxclust_gh12651");
    link_key(*state, small, "X", linkage);
    assert_cuts(*state, linkage, small, true);
    json_decref(reference);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linkage_matrices),
        cmocka_unit_test(flat_clusters),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
