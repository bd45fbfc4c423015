/* Bad input gets a status and a message that names the cause, on one rank or several. */
#include "oracle.h"

#include <stdio.h>

static const double POINTS[] = {0, 1, 2, 3, 4, 5, 6, 7};

static void assert_refused(clustr_matrix points, int64_t k, clustr_kmeans_options options,
                           clustr_status status, const char *words)
{
    clustr_context *context = new_context(2, CLUSTR_ISA_BEST);
    assert_fails(context, clustr_kmeans(context, &points, k, &options, NULL, NULL, NULL), status,
                 words);
    const clustr_matrix good = matrix_of(POINTS, 4, 2);
    assert_ok(context, clustr_kmeans(context, &good, 2, NULL, NULL, NULL, NULL));
    clustr_context_destroy(context);
}

static void bad_arguments(void **state)
{
    (void)state;
    const clustr_matrix points = matrix_of(POINTS, 4, 2);
    const double zeros[4] = {0};
    const double negative[] = {1, 1, -2, 1};
    const double not_a_number[] = {1, 1, 1, NAN};
    const struct {
        int64_t k;
        clustr_kmeans_options options;
        const char *words;
    } calls[] = {
        {0, OPTIONS(.seed = 0), "k is 0"},
        {5, OPTIONS(.seed = 0), "k is 5; it must be 1 to the number of points, 4"},
        {2, OPTIONS(.metric = CLUSTR_CITYBLOCK), "metric is 2"},
        {2, OPTIONS(.seeding = 7), "seeding is 7"},
        {2, OPTIONS(.starts = -1), "starts is -1"},
        {2, OPTIONS(.max_steps = -1), "max_steps is -1"},
        {2, OPTIONS(.tolerance = NAN), "tolerance is NaN"},
        {2, OPTIONS(.weights = negative), "weights has -2 for row 2"},
        {2, OPTIONS(.weights = not_a_number), "for row 3"},
        {2, OPTIONS(.weights = zeros), "weights are all zero"},
        {2, OPTIONS(.initial_centers = not_a_number), "initial_centers has NaN in row 1, column 1"},
        {2, OPTIONS(.metric = CLUSTR_COSINE, .initial_centers = zeros),
         "row 0 of initial_centers is zero"},
        {2, {.size = 0}, "options->size is 0"},
    };
    for (int i = 0; i < COUNT_OF(calls); i++)
        assert_refused(points, calls[i].k, calls[i].options, CLUSTR_INVALID, calls[i].words);
    assert_refused(matrix_of(NULL, 0, 2), 1, OPTIONS(.seed = 0), CLUSTR_INVALID, "no rows");
    assert_refused(matrix_of(NULL, 4, 2), 1, OPTIONS(.seed = 0), CLUSTR_INVALID, "data is NULL");
    assert_refused(matrix_of(POINTS, INT64_MAX, 2), 1, OPTIONS(.seed = 0), CLUSTR_TOO_LARGE,
                   "limits");
    assert_refused(matrix_of(POINTS, 1 << 26, 1), 1 << 25, OPTIONS(.seed = 0), CLUSTR_TOO_LARGE,
                   "k is 33554432");
    assert_int_equal(clustr_kmeans(NULL, &points, 2, NULL, NULL, NULL, NULL), CLUSTR_INVALID);
}

/* Some of these rows are in the sample that the frame is fitted to, and some are not. */
static void bad_values_anywhere(void **state)
{
    (void)state;
    enum {
        N = 40,
        D = 9
    };
    const double bad[] = {NAN, -INFINITY, 1.0000001e300};
    for (int row = 0; row < N; row++) {
        double *points = uniform_points(1, N, D);
        char words[40];
        (void)snprintf(words, sizeof words, "in row %d, column %d", row, row % D);
        points[row * D + row % D] = bad[row % 3];
        assert_refused(matrix_of(points, N, D), 3,
                       OPTIONS(.metric = row % 2 ? CLUSTR_COSINE : CLUSTR_EUCLIDEAN),
                       CLUSTR_INVALID, words);
        memset(points + row * D, 0, D * sizeof *points);
        (void)snprintf(words, sizeof words, "row %d of points is zero", row);
        assert_refused(matrix_of(points, N, D), 3, OPTIONS(.metric = CLUSTR_COSINE), CLUSTR_INVALID,
                       words);
        free(points);
    }
}

/* With few centres and with many, which are searched in different ways. */
static void bad_new_points_are_named(void **state)
{
    (void)state;
    enum {
        N = 300,
        D = 3
    };
    const double bad[] = {NAN, -INFINITY, 1.0000001e300};
    double *centers = uniform_points(2, N, D);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    for (int row = 0; row < N; row += 13) {
        double *points = uniform_points(1, N, D);
        char words[40];
        (void)snprintf(words, sizeof words, "in row %d, column %d", row, row % D);
        points[row * D + row % D] = bad[row % 3];
        const clustr_matrix matrix = matrix_of(points, N, D);
        const clustr_matrix some = matrix_of(centers, row % 2 ? N : 2, D);
        assert_fails(context,
                     clustr_kmeans_assign(context, &matrix, &some, CLUSTR_EUCLIDEAN, NULL, NULL),
                     CLUSTR_INVALID, words);
        free(points);
    }
    clustr_context_destroy(context);
    free(centers);
}

static void bad_queries(void **state)
{
    (void)state;
    const double bad[] = {1, INFINITY};
    const double huge[] = {1, 2e300, 3, 2e300};
    const struct {
        clustr_matrix points, centers;
        int64_t metric;
        const char *words;
    } calls[] = {
        {matrix_of(POINTS, 4, 2), matrix_of(POINTS, 0, 2), 0, "centers has no rows"},
        {matrix_of(POINTS, 4, 2), matrix_of(POINTS, 2, 3), 0, "2 columns, but centers has 3"},
        {matrix_of(POINTS, 4, 2), matrix_of(bad, 1, 2), 0, "centers has inf in row 0, column 1"},
        {matrix_of(bad, 1, 2), matrix_of(POINTS, 4, 2), 0, "points has inf in row 0, column 1"},
        {matrix_of(huge, 1, 2), matrix_of(huge + 2, 1, 2), 0, "has 2e+300 in row 0, column 1"},
        {matrix_of(POINTS, 4, 2), matrix_of(POINTS, 4, 2), -1, "metric is -1"},
    };
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    double distances[16];
    for (int i = 0; i < COUNT_OF(calls); i++) {
        assert_fails(context,
                     clustr_kmeans_assign(context, &calls[i].points, &calls[i].centers,
                                          calls[i].metric, NULL, distances),
                     CLUSTR_INVALID, calls[i].words);
        assert_fails(context,
                     clustr_kmeans_distances(context, &calls[i].points, &calls[i].centers,
                                             calls[i].metric, distances),
                     CLUSTR_INVALID, calls[i].words);
    }
    const clustr_matrix none = matrix_of(NULL, 0, 0);
    assert_fails(context, clustr_kmeans_assign(context, &none, NULL, 0, NULL, NULL), CLUSTR_INVALID,
                 "centers is NULL");
    assert_ok(context, clustr_kmeans_assign(context, &none, &calls[0].points, 0, NULL, NULL));
    clustr_context_destroy(context);
}

/* What the second of two ranks passes; the first has k = 2 and no options. */
struct dissent {
    const double *points;
    int64_t k;
    clustr_kmeans_options options;
    const char *words;
};

static clustr_status dissent_on_one_rank(clustr_context *context, int64_t rank, void *argument)
{
    const struct dissent *dissent = argument;
    const clustr_matrix points = matrix_of(rank == 1 ? dissent->points : POINTS, 4, 2);
    return clustr_kmeans(context, &points, rank == 1 ? dissent->k : 2,
                         rank == 1 ? &dissent->options : NULL, NULL, NULL, NULL);
}

static void ranks_fail_together(void **state)
{
    (void)state;
    const double bad[8] = {[5] = NAN};
    struct dissent dissents[] = {
        {bad, 2, OPTIONS(.seed = 0), "NaN in row 6, column 1"},
        {POINTS, 3, OPTIONS(.seed = 0), "k differs between ranks: 2 and 3"},
        {POINTS, 9, OPTIONS(.seed = 0), "k is 9"},
        {POINTS, 2, OPTIONS(.metric = CLUSTR_COSINE), "metric differs"},
        {POINTS, 2, OPTIONS(.weights = POINTS), "weights is NULL on some ranks"},
        {POINTS, 2, OPTIONS(.initial_centers = POINTS), "initial_centers differs"},
        {POINTS, 2, OPTIONS(.seeding = CLUSTR_SEEDING_RANDOM), "seeding differs"},
        {POINTS, 2, OPTIONS(.seed = 1), "seed differs"},
        {POINTS, 2, OPTIONS(.starts = 2), "starts differs"},
        {POINTS, 2, OPTIONS(.max_steps = 2), "max_steps differs"},
        {POINTS, 2, OPTIONS(.tolerance = 1), "tolerance differs"},
        {POINTS, 2, OPTIONS(.skip_search = 1), "skip_search differs"},
    };
    for (int i = 0; i < COUNT_OF(dissents); i++) {
        struct rank_outcome *outcomes = run_on_ranks((struct team){.ranks = 2, .threads = 1},
                                                     dissent_on_one_rank, &dissents[i]);
        assert_int_equal(outcomes[0].status, CLUSTR_INVALID);
        assert_non_null(strstr(outcomes[0].message, dissents[i].words));
        free(outcomes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments),
        cmocka_unit_test(bad_values_anywhere),
        cmocka_unit_test(bad_new_points_are_named),
        cmocka_unit_test(bad_queries),
        cmocka_unit_test(ranks_fail_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
