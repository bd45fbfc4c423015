/* Published values, and how good the clusters are. */
#include "oracle.h"

#include <stdio.h>

static void scipy_steps(void **state)
{
    (void)state;
    json_t *reference = load_json("reference/scipy_vq.json");
    int64_t n;
    int64_t d;
    double *points = json_doubles(json_object_get(reference, "X"), &n, &d);
    double *first_labels = json_doubles(json_object_get(reference, "LABEL1"), NULL, NULL);
    const clustr_matrix matrix = matrix_of(points, n, d);
    const clustr_matrix start = matrix_of(points, 3, d);
    int64_t *labels = NEW(int64_t, n);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    assert_ok(context,
              clustr_kmeans_assign(context, &matrix, &start, CLUSTR_EUCLIDEAN, labels, NULL));
    for (int64_t i = 0; i < n; i++)
        assert_int_equal(labels[i], (int64_t)first_labels[i]);
    for (int64_t steps = 1; steps <= 2; steps++) {
        double *expected =
            json_doubles(json_object_get(reference, steps == 1 ? "CODET1" : "CODET2"), NULL, NULL);
        const struct fit fit =
            fit_points(context, matrix, 3, OPTIONS(.initial_centers = points, .max_steps = steps));
        assert_memory_equal(fit.centers, expected, (size_t)(3 * d) * sizeof *expected);
        free_fit(fit);
        free(expected);
    }
    clustr_context_destroy(context);
    free(labels);
    free(first_labels);
    free(points);
    json_decref(reference);
}

/* The means of the classes that came with a data set, which count from 1. */
static double *class_means(const char *name, const double *points, int64_t n, int64_t d, int64_t k)
{
    char text[4096];
    (void)snprintf(text, sizeof text, "%s/points/%s.labels", getenv("CLUSTR_TEST_DATA"), name);
    FILE *file = fopen(text, "r");
    assert_non_null(file);
    struct fit fit = new_fit(n, d, k);
    for (int64_t i = 0; i < n; i++) {
        assert_non_null(fgets(text, sizeof text, file));
        fit.labels[i] = strtol(text, NULL, 10) - 1;
        assert_in_range(fit.labels[i], 0, k - 1);
    }
    (void)fclose(file);
    plain_step(points, NULL, &fit);
    free(fit.labels);
    return fit.centers;
}

static void check_set(const char *name, int64_t k, double inertia)
{
    char path[100];
    int64_t n;
    int64_t d;
    (void)snprintf(path, sizeof path, "points/%s.npy", name);
    double *points = load_npy(path, &n, &d);
    double *start = class_means(name, points, n, d, k);
    const struct fit from_classes = fit_points(NULL, matrix_of(points, n, d), k,
                                               OPTIONS(.initial_centers = start, .tolerance = -1));
    assert_close(from_classes.report.inertia, inertia, 1e-12);
    int good = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        const struct fit fit = fit_points(NULL, matrix_of(points, n, d), k, OPTIONS(.seed = seed));
        good += fit.report.inertia <= 1.005 * inertia;
        free_fit(fit);
    }
    assert_in_range(good, 9, 10);
    free_fit(from_classes);
    free(start);
    free(points);
}

static void defaults_reach_the_reference_inertia(void **state)
{
    (void)state;
    json_t *reference = load_json("reference/kmeans_sse_computed.json");
    const char *name;
    json_t *set;
    json_object_foreach(reference, name, set)
    {
        if (json_is_object(set))
            check_set(name, json_integer_value(json_object_get(set, "k")),
                      json_number_value(json_object_get(set, "sse")));
    }
    json_decref(reference);
}

static clustr_kmeans_report report_of(const double *points, int64_t n, int64_t d, int64_t k,
                                      clustr_kmeans_options options)
{
    const struct fit fit = fit_points(NULL, matrix_of(points, n, d), k, options);
    free_fit(fit);
    return fit.report;
}

/* Random starts nearly always miss some of 20 far clusters of deviation 2. */
static void the_search_finds_every_cluster(void **state)
{
    (void)state;
    enum {
        N = 1000,
        D = 20,
        K = 20
    };
    const double expected = 4.0 * (N - K) * D;
    for (uint64_t seed = 0; seed < 10; seed++) {
        double *points = clustered_points(seed, N, D, K);
        const clustr_kmeans_report with =
            report_of(points, N, D, K, OPTIONS(.seeding = CLUSTR_SEEDING_RANDOM, .seed = seed));
        const clustr_kmeans_report without =
            report_of(points, N, D, K,
                      OPTIONS(.seeding = CLUSTR_SEEDING_RANDOM, .seed = seed, .skip_search = 1));
        const clustr_kmeans_report greedy =
            report_of(points, N, D, K, OPTIONS(.seed = seed, .skip_search = 1));
        assert_close(with.inertia, expected, 0.05);
        assert_close(greedy.inertia, expected, 0.05);
        assert_true(without.inertia > 2 * expected && with.swaps > 0 && without.swaps == 0);
        free(points);
    }
}

static void more_work_never_does_worse(void **state)
{
    (void)state;
    int improved = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        double *points = uniform_points(seed, 300, 2);
        const double lloyd =
            report_of(points, 300, 2, 25, OPTIONS(.seed = seed, .skip_search = 1)).inertia;
        const double searched = report_of(points, 300, 2, 25, OPTIONS(.seed = seed)).inertia;
        const double restarted =
            report_of(points, 300, 2, 25, OPTIONS(.seed = seed, .starts = 4)).inertia;
        assert_true(restarted <= searched && searched <= lloyd);
        assert_in_range(report_of(points, 300, 2, 25, OPTIONS(.seed = seed, .max_steps = 9)).steps,
                        1, 9);
        improved += restarted < searched && searched < lloyd;
        free(points);
    }
    assert_true(improved >= 5);
}

/* A single step is plain, so both runs go on from the same centres. */
static void momentum_passes_plain_steps(void **state)
{
    (void)state;
    const int64_t shapes[][3] = {{5000, 1, 16}, {3000, 40, 20}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const int64_t n = shapes[i][0];
        const int64_t d = shapes[i][1];
        const int64_t k = shapes[i][2];
        double inertia = 0;
        int64_t steps = 0;
        for (uint64_t seed = 0; seed < 5; seed++) {
            double *points = uniform_points(seed, n, d);
            const struct fit start =
                fit_points(NULL, matrix_of(points, n, d), k, OPTIONS(.seed = seed, .max_steps = 1));
            const clustr_kmeans_report plain = report_of(
                points, n, d, k, OPTIONS(.initial_centers = start.centers, .tolerance = -1));
            const clustr_kmeans_report pushed =
                report_of(points, n, d, k, OPTIONS(.seed = seed, .skip_search = 1));
            inertia += pushed.inertia - plain.inertia;
            steps += pushed.steps - plain.steps;
            free_fit(start);
            free(points);
        }
        assert_true(inertia < 0 && steps < 0);
    }
}

/* One more plain step moves settled centres nowhere, and others by less than the tolerance or so.
 */
static void momentum_ends_on_the_means(void **state)
{
    (void)state;
    enum {
        N = 2000,
        D = 5,
        K = 12
    };
    for (uint64_t seed = 0; seed < 10; seed++) {
        double *points = uniform_points(seed, N, D);
        const double tolerance = seed % 2 ? 1e-2 : -1;
        const clustr_matrix matrix = matrix_of(points, N, D);
        const struct fit fit =
            fit_points(NULL, matrix, K, OPTIONS(.seed = seed, .tolerance = tolerance));
        const struct fit next =
            fit_points(NULL, matrix, K, OPTIONS(.initial_centers = fit.centers, .max_steps = 1));
        double squares = 0;
        for (int j = 0; j < K * D; j++)
            squares += pow(next.centers[j] - fit.centers[j], 2);
        assert_in_range(fit.report.stop, CLUSTR_STOP_SETTLED, seed % 2 ? CLUSTR_STOP_TOLERANCE : 0);
        assert_true(squares <= fmax(2 * tolerance / 12, 0));
        free_fit(fit);
        free_fit(next);
        free(points);
    }
}

/* Most starts cut across the two groups at first, and then gain very little for several steps. */
static void faint_groups_are_found(void **state)
{
    (void)state;
    enum {
        N = 20000,
        D = 100
    };
    double *points = NEW(double, N *D);
    for (int64_t i = 0; i < N * D; i++)
        points[i] = random_unit(1, (uint64_t)i) + random_unit(2, (uint64_t)i) +
                    random_unit(3, (uint64_t)i) + (i % (2 * D) == 0 ? 0.45 : 0);
    for (uint64_t seed = 0; seed < 3; seed++) {
        const struct fit fit = fit_points(NULL, matrix_of(points, N, D), 2, OPTIONS(.seed = seed));
        assert_true(fabs(fit.centers[0] - fit.centers[D]) > 0.7);
        free_fit(fit);
    }
    free(points);
}

static void an_outlier_does_not_end_the_steps_early(void **state)
{
    (void)state;
    enum {
        N = 3000,
        K = 10
    };
    double *points = uniform_points(1, N, 2);
    points[0] = 1e4;
    for (uint64_t seed = 0; seed < 10; seed++) {
        const struct fit fit =
            fit_points(NULL, matrix_of(points, N, 2), K,
                       OPTIONS(.seed = seed, .seeding = CLUSTR_SEEDING_RANDOM, .skip_search = 1));
        const clustr_kmeans_report next =
            report_of(points, N, 2, K, OPTIONS(.initial_centers = fit.centers, .max_steps = 1));
        assert_close(next.inertia, fit.report.inertia, 2e-4);
        free_fit(fit);
    }
    free(points);
}

/* Missing rows hold one huge value, in all their columns or in the first alone. */
static void fill_values_hide_no_clusters(void **state)
{
    (void)state;
    enum {
        N = 2000,
        D = 4,
        K = 10
    };
    for (uint64_t seed = 0; seed < 24; seed++) {
        double *points = clustered_points(seed, N, D, K);
        const int64_t columns = seed % 2 ? D : 1;
        const double share = 0.1 + (columns == D ? 0.29 : 0.2) * (double)(seed / 2 % 4);
        for (int64_t i = 0; i < N; i++)
            for (int64_t j = 0; j < columns && random_unit(~seed, (uint64_t)i) < share; j++)
                points[i * D + j] = 9.97e36;
        const int64_t k = columns == D ? K + 1 : 2 * K;
        assert_true(report_of(points, N, D, k, OPTIONS(.seed = seed)).inertia < 1.1 * 4 * N * D);
        free(points);
    }
}

static void weightless_rows_leave_the_tolerance_alone(void **state)
{
    (void)state;
    enum {
        N = 5000,
        REAL = 2000
    };
    double *points = uniform_points(1, N, 2);
    double *weights = NEW(double, N);
    for (int64_t i = 0; i < 2 * REAL; i++) {
        points[i] += 1e5;
        weights[i / 2] = 1;
    }
    const clustr_kmeans_report alone =
        report_of(points, REAL, 2, 4, OPTIONS(.initial_centers = points, .tolerance = 1e-2));
    const clustr_kmeans_report among = report_of(
        points, N, 2, 4, OPTIONS(.initial_centers = points, .tolerance = 1e-2, .weights = weights));
    assert_int_equal(alone.stop, CLUSTR_STOP_TOLERANCE);
    assert_memory_equal(&alone, &among, sizeof alone);
    free(points);
    free(weights);
}

static void scale_changes_nothing_else(void **state)
{
    (void)state;
    enum {
        N = 600,
        D = 3,
        K = 14
    };
    double *points = clustered_points(7, N, D, 20);
    const struct fit expected = fit_points(NULL, matrix_of(points, N, D), K,
                                           OPTIONS(.seeding = CLUSTR_SEEDING_RANDOM, .starts = 2));
    for (int exponent = -700; exponent <= 700; exponent += 350) {
        double scaled[N * D];
        for (int i = 0; i < N * D; i++)
            scaled[i] = ldexp(points[i], exponent);
        const struct fit fit = fit_points(NULL, matrix_of(scaled, N, D), K,
                                          OPTIONS(.seeding = CLUSTR_SEEDING_RANDOM, .starts = 2));
        assert_memory_equal(fit.labels, expected.labels, N * sizeof *fit.labels);
        assert_int_equal(fit.report.steps, expected.report.steps);
        assert_true(fit.report.inertia == ldexp(expected.report.inertia, 2 * exponent));
        free_fit(fit);
    }
    free_fit(expected);
    free(points);
}

/* With as many centres as rows, centre 0 stays on the row that was drawn first. */
static void rows_are_drawn_by_weight(void **state)
{
    (void)state;
    enum {
        DRAWS = 2000
    };
    const double points[] = {0, 1, 2, 3};
    const double weights[] = {1, 2, 3, 4};
    int counts[4] = {0};
    for (uint64_t seed = 0; seed < DRAWS; seed++) {
        const struct fit fit =
            fit_points(NULL, matrix_of(points, 4, 1), 4,
                       OPTIONS(.weights = weights, .seed = seed, .seeding = (int64_t)seed % 2));
        assert_true(fit.report.inertia == 0 && fit.report.steps == 1);
        counts[(int)fit.centers[0]]++;
        free_fit(fit);
    }
    for (int row = 0; row < 4; row++)
        assert_close(counts[row], DRAWS * weights[row] / 10, 0.2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scipy_steps),
        cmocka_unit_test(defaults_reach_the_reference_inertia),
        cmocka_unit_test(the_search_finds_every_cluster),
        cmocka_unit_test(more_work_never_does_worse),
        cmocka_unit_test(momentum_passes_plain_steps),
        cmocka_unit_test(momentum_ends_on_the_means),
        cmocka_unit_test(faint_groups_are_found),
        cmocka_unit_test(an_outlier_does_not_end_the_steps_early),
        cmocka_unit_test(fill_values_hide_no_clusters),
        cmocka_unit_test(weightless_rows_leave_the_tolerance_alone),
        cmocka_unit_test(scale_changes_nothing_else),
        cmocka_unit_test(rows_are_drawn_by_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
