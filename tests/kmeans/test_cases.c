/* Small inputs with known answers, each of a kind that k-means programs often get wrong. */
#include "oracle.h"

/* Fits on every kind of context, and asserts that they agree. */
static struct fit fit_everywhere(clustr_matrix points, int64_t k, clustr_kmeans_options options)
{
    const struct fit first = fit_points(NULL, points, k, options);
    for (int variant = 1; variant < CONTEXT_VARIANTS; variant++) {
        clustr_context *context = new_context_variant(variant);
        const struct fit other = fit_points(context, points, k, options);
        assert_same_fit(first, other);
        free_fit(other);
        clustr_context_destroy(context);
    }
    return first;
}

#define COLUMN(values) matrix_of(values, COUNT_OF(values), 1)

static clustr_matrix float_column(const float *values, int64_t n)
{
    return CLUSTR_INIT(clustr_matrix, .data = values, .rows = n, .columns = 1,
                       .type = CLUSTR_FLOAT32);
}

static double center_of_row(struct fit fit, int64_t row)
{
    return fit.centers[fit.labels[row]];
}

static void fewer_distinct_rows_than_clusters(void **state)
{
    (void)state;
    const double inputs[][5] = {{2, 2, 2, 8, 8}, {0.1, 0.1, 0.1, 0.7, 0.7}};
    for (uint64_t seed = 0; seed < 8; seed++) {
        const struct fit fit = fit_everywhere(
            COLUMN(inputs[seed % 2]), 3, OPTIONS(.seed = seed, .seeding = (int64_t)seed / 2 % 2));
        assert_true(fit.report.inertia == 0);
        assert_int_equal(fit.report.clusters, 2);
        assert_int_equal(fit.report.stop, CLUSTR_STOP_SETTLED);
        assert_in_range(fit.report.steps, 1, 3);
        free_fit(fit);
    }
}

static void an_empty_cluster_takes_the_farthest_row(void **state)
{
    (void)state;
    const double points[] = {0, 1, 10, 11};
    const double start[] = {0, 10, 100};
    const double expected[] = {0, 10.5, 1};
    const struct fit fit = fit_everywhere(COLUMN(points), 3, OPTIONS(.initial_centers = start));
    assert_int_equal(fit.report.clusters, 3);
    assert_true(fit.report.inertia == 0.5);
    assert_memory_equal(fit.centers, expected, sizeof expected);
    free_fit(fit);
}

static void float32_far_from_zero(void **state)
{
    (void)state;
    const float points[] = {100000, 100000.125F, 100000.25F, 100001, 100001.125F, 100001.25F};
    const struct fit fit = fit_everywhere(float_column(points, 6), 2, OPTIONS(.seed = 0));
    assert_true(fit.report.inertia == 0.0625);
    free_fit(fit);
}

static void float32_that_a_float32_sum_would_lose(void **state)
{
    (void)state;
    float points[1001] = {16777216};
    for (int i = 1; i <= 1000; i++)
        points[i] = 1;
    const struct fit fit = fit_everywhere(float_column(points, 1001), 1, OPTIONS(.seed = 0));
    assert_true(fit.centers[0] == 16778216.0 / 1001);
    free_fit(fit);
}

static void one_huge_value(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        const double points[] = {seed % 2 ? 1e30 : -1e300, 0, 1, 10, 11};
        const struct fit fit = fit_everywhere(COLUMN(points), 3, OPTIONS(.seed = seed));
        assert_true(center_of_row(fit, 0) == points[0]);
        assert_true(center_of_row(fit, 1) == 0.5 && center_of_row(fit, 3) == 10.5);
        assert_true(fit.report.inertia == 1);
        free_fit(fit);
    }
}

static void stopping_early_and_why(void **state)
{
    (void)state;
    double points[200];
    for (int i = 0; i < 200; i++)
        points[i] = i;
    const struct {
        int64_t max_steps;
        double tolerance;
        int64_t stop;
    } runs[] = {{1, 0, CLUSTR_STOP_MAX_STEPS},
                {2, 0, CLUSTR_STOP_MAX_STEPS},
                {1000, 1e-2, CLUSTR_STOP_TOLERANCE},
                {1000, -1, CLUSTR_STOP_SETTLED}};
    for (int i = 0; i < COUNT_OF(runs); i++) {
        const struct fit fit =
            fit_everywhere(COLUMN(points), 5,
                           OPTIONS(.initial_centers = points, .max_steps = runs[i].max_steps,
                                   .tolerance = runs[i].tolerance));
        assert_consistent(points, NULL, fit);
        assert_int_equal(fit.report.stop, runs[i].stop);
        assert_int_equal(fit.report.steps == runs[i].max_steps,
                         runs[i].stop == CLUSTR_STOP_MAX_STEPS);
        free_fit(fit);
    }
}

static void a_row_without_weight_is_never_a_centre(void **state)
{
    (void)state;
    const double points[] = {0, 4, 1000};
    const double weights[] = {1, 1, 0};
    for (uint64_t seed = 0; seed < 40; seed++) {
        const struct fit fit =
            fit_everywhere(COLUMN(points), 2,
                           OPTIONS(.weights = weights, .seed = seed, .seeding = (int64_t)seed % 2));
        assert_true(center_of_row(fit, 0) == 0 && center_of_row(fit, 1) == 4);
        assert_int_equal(fit.labels[2], fit.labels[1]);
        free_fit(fit);
    }
}

static void five_far_rows_among_many(void **state)
{
    (void)state;
    enum {
        N = 100005
    };
    double *points = uniform_points(1, N, 1);
    for (int64_t i = 0; i < 5; i++)
        points[777 + 20000 * i] += 10000;
    for (uint64_t seed = 0; seed < 2; seed++) {
        const struct fit fit = fit_everywhere(matrix_of(points, N, 1), 2, OPTIONS(.seed = seed));
        for (int64_t i = 0; i < N; i++)
            assert_true((fit.labels[i] == fit.labels[777]) == (points[i] > 1));
        free_fit(fit);
    }
    free(points);
}

/* The same direction again and again leaves clusters that nothing can fill. */
static void repeated_directions(void **state)
{
    (void)state;
    const double points[] = {1, 3, 7, 21, 0.1, 0.3, -5, 2, -5, 2, -50, 20};
    const struct fit fit =
        fit_everywhere(matrix_of(points, 6, 2), 5, OPTIONS(.metric = CLUSTR_COSINE));
    assert_int_equal(fit.report.stop, CLUSTR_STOP_SETTLED);
    assert_true(fit.report.inertia < 1e-30);
    free_fit(fit);
}

static void opposite_directions_keep_their_centre(void **state)
{
    (void)state;
    const double points[] = {2, 0, -3, 0};
    const double start[] = {0, 5};
    const struct fit fit = fit_everywhere(
        matrix_of(points, 2, 2), 1, OPTIONS(.metric = CLUSTR_COSINE, .initial_centers = start));
    assert_true(fit.centers[0] == 0 && fit.centers[1] == 1);
    assert_true(fit.report.inertia == 2);
    free_fit(fit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fewer_distinct_rows_than_clusters),
        cmocka_unit_test(an_empty_cluster_takes_the_farthest_row),
        cmocka_unit_test(float32_far_from_zero),
        cmocka_unit_test(float32_that_a_float32_sum_would_lose),
        cmocka_unit_test(one_huge_value),
        cmocka_unit_test(stopping_early_and_why),
        cmocka_unit_test(a_row_without_weight_is_never_a_centre),
        cmocka_unit_test(five_far_rows_among_many),
        cmocka_unit_test(repeated_directions),
        cmocka_unit_test(opposite_directions_keep_their_centre),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
