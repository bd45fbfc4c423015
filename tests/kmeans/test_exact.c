/* Lloyd's steps, and new points, against plain float64 on seeded awkward inputs. Set
 * CLUSTR_TEST_CASES to run more of them. */
#include "oracle.h"

#include "kernels/canonical.h"

#include <float.h>

struct problem {
    int64_t n, d, k;
    double *points;
    float *floats; /* the same, if the library is to get those */
    double *weights;
    clustr_matrix matrix;
};

static uint64_t case_count(uint64_t usual)
{
    const char *wanted = getenv("CLUSTR_TEST_CASES");
    return wanted ? strtoull(wanted, NULL, 10) : usual;
}

static struct problem new_problem(uint64_t seed)
{
    static const int64_t widths[] = {1, 2, 3, 4, 5, 8, 13, 27, 28, 33, 70};
    const enum awkwardness kind = (enum awkwardness)(seed % AWKWARDNESSES);
    struct problem problem = {.d = widths[random_below(seed, 0, COUNT_OF(widths))]};
    /* Subnormal arithmetic is slow. */
    const int64_t most = kind == SUBNORMAL || kind == MIXED_ROWS || kind == TINY_SCALE ? 120 : 420;
    problem.n = 1 + random_below(seed, 1, most);
    problem.k =
        1 +
        random_below(seed, 2, seed % 3 ? MIN(problem.n, 20) : MIN(problem.n, 60 + 400 / problem.d));
    problem.points = awkward_points(kind, seed, problem.n, problem.d);
    problem.matrix = matrix_of(problem.points, problem.n, problem.d);
    if (random_below(seed, 3, 3) == 0) {
        problem.matrix.data = problem.floats =
            round_to_float(problem.points, problem.n * problem.d);
        problem.matrix.type = CLUSTR_FLOAT32;
    }
    if (random_below(seed, 4, 4) == 0 && kind != SUBNORMAL) {
        problem.weights = uniform_points(~seed, problem.n, 1);
        for (int64_t i = 1; i < problem.n; i++)
            problem.weights[i] = problem.weights[i] < 0.2 ? 0 : exp(10 * problem.weights[i]);
    }
    return problem;
}

static void free_problem(struct problem problem)
{
    free(problem.points);
    free(problem.floats);
    free(problem.weights);
}

static clustr_context *context_for(uint64_t seed)
{
    int64_t isas[MAX_ISAS + 1];
    const int count = available_isas(isas);
    isas[count] = CLUSTR_ISA_BEST;
    return new_context(1, isas[random_below(seed, 5, count + 1)]);
}

/* The oracle's sums round, so its means are right only relative to the values in them. */
static void assert_same_means(const struct problem *problem, struct fit ours, struct fit plain)
{
    for (int64_t j = 0; j < problem->d; j++) {
        double largest = 0;
        for (int64_t i = 0; i < problem->n; i++)
            largest = fmax(largest, fabs(problem->points[i * problem->d + j]));
        for (int64_t i = j; i < problem->k * problem->d; i += problem->d)
            assert_true(fabs(ours.centers[i] - plain.centers[i]) <= 4e-16 * largest + DBL_TRUE_MIN);
    }
}

/* Each run is one step longer than the last, so that its bounds have been through all of them. */
static void every_step_is_plain_lloyd(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < case_count(390); seed++) {
        const struct problem problem = new_problem(seed);
        clustr_context *context = context_for(seed);
        struct fit plain = new_fit(problem.n, problem.d, problem.k);
        memcpy(plain.centers, problem.points, (size_t)(problem.k * problem.d) * sizeof(double));
        for (int64_t i = 0; i < problem.n; i++)
            plain.labels[i] =
                plain_nearest(problem.points + i * problem.d, plain.centers, problem.k, problem.d);
        for (int64_t steps = 1; steps <= 5; steps++) {
            const struct fit ours =
                fit_points(context, problem.matrix, problem.k,
                           OPTIONS(.initial_centers = problem.points, .weights = problem.weights,
                                   .max_steps = steps, .tolerance = -1));
            assert_consistent(problem.points, problem.weights, ours);
            plain_step(problem.points, problem.weights, &plain);
            assert_same_means(&problem, ours, plain);
            free_fit(plain);
            plain = ours;
        }
        free_fit(plain);
        free_problem(problem);
        clustr_context_destroy(context);
    }
}

static void whole_runs_end_consistent(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < case_count(390); seed++) {
        const struct problem problem = new_problem(seed + 1000003);
        const clustr_kmeans_options options =
            OPTIONS(.weights = problem.weights, .seed = seed, .seeding = seed % 5 == 0,
                    .tolerance = seed % 2 ? -1 : 0);
        clustr_context *context = context_for(seed);
        const struct fit ours = fit_points(context, problem.matrix, problem.k, options);
        const struct fit best_isa = fit_points(NULL, problem.matrix, problem.k, options);
        assert_consistent(problem.points, problem.weights, ours);
        assert_same_fit(ours, best_isa);
        assert_int_not_equal(ours.report.stop, CLUSTR_STOP_MAX_STEPS);
        free_fit(ours);
        free_fit(best_isa);
        free_problem(problem);
        clustr_context_destroy(context);
    }
}

/* Here the bounds skip most rows, and the centres fall into several groups. */
static void long_runs_match_plain_lloyd(void **state)
{
    (void)state;
    const int64_t shapes[][3] = {{4000, 2, 200}, {2500, 24, 90}, {1200, 100, 70}, {600, 141, 9}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const int64_t n = shapes[i][0];
        const int64_t d = shapes[i][1];
        const int64_t k = shapes[i][2];
        double *points = clustered_points((uint64_t)i, n, d, 9);
        const struct fit ours = fit_points(NULL, matrix_of(points, n, d), k,
                                           OPTIONS(.initial_centers = points, .tolerance = -1));
        struct fit plain = new_fit(n, d, k);
        memcpy(plain.centers, points, (size_t)(k * d) * sizeof *points);
        for (int64_t row = 0; row < n; row++)
            plain.labels[row] = plain_nearest(points + row * d, points, k, d);
        for (int64_t step = 0; step < ours.report.steps; step++)
            plain_step(points, NULL, &plain);
        assert_memory_equal(ours.labels, plain.labels, (size_t)n * sizeof *plain.labels);
        for (int64_t j = 0; j < k * d; j++)
            assert_close(ours.centers[j], plain.centers[j], 1e-15);
        free_fit(ours);
        free_fit(plain);
        free(points);
    }
}

/* The centres are of another kind of data than the points, in every other case. */
static void new_points_get_the_nearest_centre(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < case_count(390); seed++) {
        const struct problem problem = new_problem(seed + 2000003);
        const int64_t d = problem.d;
        const int64_t k = seed % 16 ? problem.k + 3 : 600 / d + 1;
        const uint64_t kind = seed % 2 ? seed + 2000003 : random_bits(seed, 9);
        double *centers = awkward_points((enum awkwardness)(kind % AWKWARDNESSES), seed + 1, k, d);
        const clustr_matrix center_matrix = matrix_of(centers, k, d);
        int64_t *labels = NEW(int64_t, problem.n);
        double *nearest = NEW(double, problem.n);
        double *table = NEW(double, problem.n *k);
        clustr_context *context = context_for(seed);
        assert_ok(context, clustr_kmeans_assign(context, &problem.matrix, &center_matrix,
                                                CLUSTR_EUCLIDEAN, labels, nearest));
        assert_ok(context, clustr_kmeans_distances(context, &problem.matrix, &center_matrix,
                                                   CLUSTR_EUCLIDEAN, table));
        for (int64_t i = 0; i < problem.n; i++) {
            assert_int_equal(labels[i], plain_nearest(problem.points + i * d, centers, k, d));
            assert_true(nearest[i] == table[i * k + labels[i]]);
            for (int64_t j = 0; j < k; j++)
                assert_close(table[i * k + j],
                             canonical_distance(problem.points + i * d, centers + j * d, d), 0);
        }
        free(centers);
        free(labels);
        free(nearest);
        free(table);
        free_problem(problem);
        clustr_context_destroy(context);
    }
}

/* A few points take another way than many. The centres are of length 1 in some cases. */
static void a_few_points_get_what_they_get_among_many(void **state)
{
    (void)state;
    enum {
        N = 400,
        D = 43,
        K = 40
    };
    for (uint64_t seed = 0; seed < 3 * AWKWARDNESSES; seed++) {
        const bool spherical = seed % 3 == 0;
        const int64_t metric = spherical ? CLUSTR_COSINE : CLUSTR_EUCLIDEAN;
        const int64_t k = 4 + random_below(seed, 0, K - 3);
        const int64_t few = 1 + random_below(seed, 1, 12);
        double *points =
            awkward_points(spherical ? MIXED_ROWS : (enum awkwardness)(seed / 3), seed, N + K, D);
        clustr_matrix matrix = matrix_of(points, N, D);
        const struct fit fit =
            fit_points(NULL, matrix, k, OPTIONS(.metric = metric, .max_steps = 1));
        const clustr_matrix centers = matrix_of(seed % 2 ? fit.centers : points + N * D, k, D);
        static int64_t labels[2][N];
        static double nearest[2][N];
        static double table[2][N * K];
        clustr_context *context = context_for(seed);
        for (int i = 0; i < 2; i++, matrix.rows = few) {
            assert_ok(context, clustr_kmeans_assign(context, &matrix, &centers, metric, labels[i],
                                                    nearest[i]));
            assert_ok(context,
                      clustr_kmeans_distances(context, &matrix, &centers, metric, table[i]));
        }
        assert_memory_equal(labels[0], labels[1], (size_t)few * sizeof(int64_t));
        assert_memory_equal(nearest[0], nearest[1], (size_t)few * sizeof(double));
        assert_memory_equal(table[0], table[1], (size_t)(few * k) * sizeof(double));
        clustr_context_destroy(context);
        free_fit(fit);
        free(points);
    }
}

static void whole_weights_are_repeated_rows(void **state)
{
    (void)state;
    enum {
        N = 300,
        D = 9,
        K = 7
    };
    double *points = awkward_points(MIXED_COLUMNS, 3, N, D);
    double *repeated = NEW(double, 3 * N * D);
    double weights[N];
    int64_t count = 0;
    for (int64_t i = 0; i < N; i++) {
        weights[i] = (double)(1 + i % 3);
        for (int64_t copy = 0; copy <= i % 3; copy++)
            memcpy(repeated + count++ * D, points + i * D, D * sizeof *points);
    }
    const struct fit weighted = fit_points(NULL, matrix_of(points, N, D), K,
                                           OPTIONS(.initial_centers = points, .weights = weights));
    const struct fit plain =
        fit_points(NULL, matrix_of(repeated, count, D), K, OPTIONS(.initial_centers = points));
    assert_memory_equal(weighted.centers, plain.centers, K * D * sizeof(double));
    assert_int_equal(weighted.report.steps, plain.report.steps);
    free_fit(weighted);
    free_fit(plain);
    free(points);
    free(repeated);
}

static double cosine(const double *a, const double *b, int64_t d)
{
    long double products[3] = {0};
    for (int64_t j = 0; j < d; j++) {
        products[0] += (long double)a[j] * b[j];
        products[1] += (long double)a[j] * a[j];
        products[2] += (long double)b[j] * b[j];
    }
    return (double)(products[0] / sqrtl(products[1] * products[2]));
}

static void spherical_goes_by_direction(void **state)
{
    (void)state;
    enum {
        N = 500,
        D = 11,
        K = 6
    };
    const double zeros[D] = {0};
    double *points = awkward_points(MIXED_ROWS, 4, N, D);
    const clustr_matrix matrix = matrix_of(points, N, D);
    const struct fit fit =
        fit_points(NULL, matrix, K, OPTIONS(.metric = CLUSTR_COSINE, .tolerance = -1));
    const clustr_matrix centers = matrix_of(fit.centers, K, D);
    int64_t labels[N];
    double nearest[N];
    double table[N][K];
    clustr_context *context = new_context(2, CLUSTR_ISA_BEST);
    assert_ok(context,
              clustr_kmeans_assign(context, &matrix, &centers, CLUSTR_COSINE, labels, nearest));
    assert_ok(context,
              clustr_kmeans_distances(context, &matrix, &centers, CLUSTR_COSINE, table[0]));
    assert_memory_equal(labels, fit.labels, sizeof labels);
    double sums[K][D] = {0};
    double inertia = 0;
    for (int64_t i = 0; i < N; i++) {
        for (int64_t center = 0; center < K; center++) {
            assert_close(table[i][center], 1 - cosine(points + i * D, fit.centers + center * D, D),
                         1e-13);
            assert_true(nearest[i] <= table[i][center]);
        }
        for (int64_t j = 0; j < D; j++)
            sums[labels[i]][j] += points[i * D + j] / canonical_distance(points + i * D, zeros, D);
        inertia += nearest[i];
    }
    assert_close(fit.report.inertia, inertia, 1e-13);
    for (int64_t center = 0; center < K; center++) {
        assert_close(canonical_distance(fit.centers + center * D, zeros, D), 1, 1e-14);
        assert_close(cosine(fit.centers + center * D, sums[center], D), 1, 1e-14);
    }
    clustr_context_destroy(context);
    free_fit(fit);
    free(points);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_step_is_plain_lloyd),
        cmocka_unit_test(whole_runs_end_consistent),
        cmocka_unit_test(long_runs_match_plain_lloyd),
        cmocka_unit_test(new_points_get_the_nearest_centre),
        cmocka_unit_test(a_few_points_get_what_they_get_among_many),
        cmocka_unit_test(whole_weights_are_repeated_rows),
        cmocka_unit_test(spherical_goes_by_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
