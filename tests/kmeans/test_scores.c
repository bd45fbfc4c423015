/* The silhouette and the adjusted Rand index, against their definitions. */
#include "oracle.h"

static long double plain_distance(const double *a, const double *b, int64_t d, int64_t metric)
{
    long double lengths[2] = {metric != CLUSTR_COSINE, metric != CLUSTR_COSINE};
    for (int64_t j = 0; metric == CLUSTR_COSINE && j < d; j++) {
        lengths[0] = hypotl(lengths[0], a[j]);
        lengths[1] = hypotl(lengths[1], b[j]);
    }
    long double square = 0;
    for (int64_t j = 0; j < d; j++) {
        const long double difference = a[j] / lengths[0] - b[j] / lengths[1];
        square += difference * difference;
    }
    return metric == CLUSTR_COSINE ? square / 2 : sqrtl(square);
}

enum {
    CLUSTERS = 5
};

static double plain_silhouette(const double *points, const int64_t *clusters, int64_t n, int64_t d,
                               int64_t metric, int64_t row)
{
    long double sums[CLUSTERS] = {0};
    int64_t sizes[CLUSTERS] = {0};
    for (int64_t i = 0; i < n; i++) {
        sums[clusters[i]] += plain_distance(points + row * d, points + i * d, d, metric);
        sizes[clusters[i]] += i != row;
    }
    if (sizes[clusters[row]] == 0)
        return 0;
    const long double inside = sums[clusters[row]] / sizes[clusters[row]];
    long double outside = INFINITY;
    for (int64_t cluster = 0; cluster < CLUSTERS; cluster++)
        if (cluster != clusters[row] && sizes[cluster] > 0)
            outside = fminl(outside, sums[cluster] / sizes[cluster]);
    return inside == outside ? 0 : (double)((outside - inside) / fmaxl(inside, outside));
}

static void silhouette_by_its_definition(void **state)
{
    (void)state;
    static const int64_t names[CLUSTERS] = {INT64_MAX, -1, 0, 7, INT64_MIN};
    for (uint64_t seed = 0; seed < 4 * AWKWARDNESSES; seed++) {
        const enum awkwardness kind = (enum awkwardness)(seed % AWKWARDNESSES);
        const int64_t metric =
            (kind == PLAIN || kind == CLUSTERED || kind == MIXED_ROWS) && seed >= AWKWARDNESSES
                ? CLUSTR_COSINE
                : CLUSTR_EUCLIDEAN;
        const int64_t n = 3 + random_below(seed, 0, 150);
        const int64_t d =
            (seed < 3 * AWKWARDNESSES ? 2 : 260) + random_below(seed, 1, seed % 3 ? 50 : 6);
        if (kind == SUBNORMAL)
            continue; /* its distances have only a few digits */
        double *points = awkward_points(kind, seed, n, d);
        int64_t *clusters = NEW(int64_t, n);
        int64_t *labels = NEW(int64_t, n);
        double *values = NEW(double, n);
        for (int64_t i = 0; i < n; i++) {
            /* Row 0 is alone. The others follow the clusters of TIGHT_AND_FAR. */
            clusters[i] = i == 0 ? 4 : (int64_t)(random_bits(~seed, (uint64_t)i) % 4);
            labels[i] = names[clusters[i]];
        }
        clustr_context *context = new_context_variant((int)(seed % CONTEXT_VARIANTS));
        const clustr_matrix matrix = matrix_of(points, n, d);
        double mean;
        double sum = 0;
        assert_ok(context, clustr_silhouette(context, &matrix, labels, metric, values, NULL));
        assert_ok(context, clustr_silhouette(context, &matrix, labels, metric, NULL, &mean));
        for (int64_t i = 0; i < n; i++) {
            assert_true(fabs(values[i] - plain_silhouette(points, clusters, n, d, metric, i)) <
                        1e-11);
            sum += values[i];
        }
        assert_true(mean == sum / (double)n);
        clustr_context_destroy(context);
        free(points);
        free(clusters);
        free(labels);
        free(values);
    }
}

/* Enough rows for several bands, of one tile and of many, with clusters that straddle them. */
static void silhouette_is_the_same_on_any_threads(void **state)
{
    (void)state;
    const int64_t shapes[][2] = {{1100, 2}, {450, 130}, {300, 260}};
    for (int shape = 0; shape < COUNT_OF(shapes); shape++) {
        const int64_t n = shapes[shape][0];
        const int64_t d = shapes[shape][1];
        double *points = uniform_points((uint64_t)shape, n, d);
        int64_t *labels = NEW(int64_t, n);
        double *values = NEW(double, 2 * n);
        for (int64_t i = 0; i < n; i++)
            labels[i] = (int64_t)(points[i * d] * points[i * d] * CLUSTERS);
        const clustr_matrix matrix = matrix_of(points, n, d);
        for (int run = 0; run < 2; run++) {
            clustr_context *context = new_context(1 + 2 * run, CLUSTR_ISA_BEST);
            assert_ok(context, clustr_silhouette(context, &matrix, labels, CLUSTR_EUCLIDEAN,
                                                 values + run * n, NULL));
            clustr_context_destroy(context);
        }
        assert_memory_equal(values, values + n, (size_t)n * sizeof *values);
        for (int64_t i = 0; i < n; i += 7)
            assert_true(fabs(values[i] -
                             plain_silhouette(points, labels, n, d, CLUSTR_EUCLIDEAN, i)) < 1e-11);
        free(points);
        free(labels);
        free(values);
    }
}

static double plain_rand(const int64_t *first, const int64_t *second, int64_t n)
{
    double pairs[2][2] = {{0}};
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            pairs[first[i] == first[j]][second[i] == second[j]]++;
    if (pairs[0][1] == 0 && pairs[1][0] == 0)
        return 1;
    return 2 * (pairs[1][1] * pairs[0][0] - pairs[0][1] * pairs[1][0]) /
           ((pairs[1][1] + pairs[1][0]) * (pairs[1][0] + pairs[0][0]) +
            (pairs[1][1] + pairs[0][1]) * (pairs[0][1] + pairs[0][0]));
}

static void rand_index_by_its_definition(void **state)
{
    (void)state;
    clustr_context *context = new_context(2, CLUSTR_ISA_BEST);
    for (uint64_t seed = 0; seed < 300; seed++) {
        int64_t first[100];
        int64_t second[100];
        const int64_t n = random_below(seed, 0, seed % 4 ? 100 : 4);
        const int64_t classes = 1 + random_below(seed, 1, 12);
        for (int64_t i = 0; i < n; i++) {
            first[i] = random_below(seed, (uint64_t)i + 2, classes) - 3;
            second[i] = i % 3 ? first[i] : random_below(~seed, (uint64_t)i, classes);
            if (seed % 2)
                second[i] = (int64_t)scramble((uint64_t)second[i]);
        }
        double index;
        assert_ok(context, clustr_adjusted_rand(context, first, second, n, &index));
        assert_close(index, plain_rand(first, second, n), 1e-14);
    }
    clustr_context_destroy(context);
}

static clustr_status score_both_ways(clustr_context *context, void *argument)
{
    const int64_t labels[] = {0, 9, 9, 0};
    const clustr_matrix points = matrix_of(argument, 4, 1);
    const clustr_status status =
        clustr_silhouette(context, &points, labels, CLUSTR_EUCLIDEAN, NULL, NULL);
    return status == CLUSTR_OK ? clustr_adjusted_rand(context, labels, labels, 4, NULL) : status;
}

static void bad_input_and_faults(void **state)
{
    (void)state;
    double values[] = {1, 2, 3, 4};
    const int64_t same[4] = {0};
    const clustr_matrix points = matrix_of(values, 4, 1);
    clustr_context *context = new_context(1, CLUSTR_ISA_BEST);
    assert_survives_faults(score_both_ways, values, 2);
    assert_fails(context, clustr_silhouette(context, &points, same, 0, NULL, NULL), CLUSTR_INVALID,
                 "two clusters");
    assert_fails(context, clustr_silhouette(context, &points, NULL, 0, NULL, NULL), CLUSTR_INVALID,
                 "labels is NULL");
    assert_fails(context, clustr_adjusted_rand(context, same, NULL, 4, NULL), CLUSTR_INVALID,
                 "second is NULL");
    assert_fails(context, clustr_adjusted_rand(context, same, same, -1, NULL), CLUSTR_INVALID,
                 "n is -1");
    assert_fails(context, clustr_adjusted_rand(context, same, same, INT64_MAX, NULL),
                 CLUSTR_TOO_LARGE, "limit");
    values[2] = NAN;
    assert_fails(context, score_both_ways(context, values), CLUSTR_INVALID, "NaN in row 2");
    clustr_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silhouette_by_its_definition),
        cmocka_unit_test(silhouette_is_the_same_on_any_threads),
        cmocka_unit_test(rand_index_by_its_definition),
        cmocka_unit_test(bad_input_and_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
