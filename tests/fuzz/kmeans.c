/* k-means, new points and the scores. */
#include "input.h"
#include "kernels/canonical.h"
#include "kmeans/oracle.h"

static int64_t take_metric(struct input *input)
{
    const int64_t metric = or_wild(input, take(input, 4) ? CLUSTR_EUCLIDEAN : CLUSTR_COSINE);
    input->wild |= metric == CLUSTR_COSINE; /* a row may be zero */
    return metric;
}

static double *take_values(struct input *input, int64_t count, double least)
{
    double *values = ROOM(input, double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = take_value(input) + (i == 0 ? least : 0);
    return values;
}

/* Weights are scaled by the largest, so one that is far enough below it counts as zero. */
static bool all_count(const double *weights, int64_t n)
{
    for (int64_t i = 0; weights && i < n; i++)
        if (weights[i] != 0 && (weights[i] < 1e-50 || weights[i] > 1e50))
            return false;
    return true;
}

static void fuzz_kmeans(struct input *input)
{
    clustr_kmeans_options options = {.size = or_wild_size(input, sizeof options)};
    options.metric = take_metric(input);
    options.seeding = or_wild(input, take(input, 2));
    options.seed = (uint64_t)take(input, 256);
    options.starts = turns_wild(input) ? -1 : take(input, 3);
    options.max_steps = or_wild(input, take(input, 4));
    options.tolerance = take(input, 2) ? take_value(input) - 28 : 0;
    options.skip_search = or_wild(input, take(input, 2));
    const int64_t extras = take(input, 4);
    const int64_t wanted = take(input, 256);
    const struct table points = take_points(input);
    const int64_t k = 1 + wanted % points.n;
    options.weights = extras & 1 ? take_values(input, points.n, 1) : NULL;
    options.initial_centers = extras & 2 ? take_values(input, k * points.d, 0) : NULL;

    struct fit fit = new_fit(points.n, points.d, k);
    if (succeeded(input, clustr_kmeans(input->context, &points.matrix, or_wild(input, k), &options,
                                       fit.labels, fit.centers, &fit.report))) {
        for (int64_t i = 0; i < k * points.d; i++)
            assert_true(isfinite(fit.centers[i]));
        assert_true(fit.report.inertia >= 0);
        assert_in_range(fit.report.clusters, 1, k);
        if (options.metric == CLUSTR_EUCLIDEAN && all_count(options.weights, points.n))
            assert_consistent(points.rows, options.weights, fit);
        const struct fit again = fit_points(NULL, points.matrix, k, options);
        assert_same_fit(fit, again);
        free_fit(again);
    }
    free_fit(fit);
}

static void fuzz_new_points(struct input *input)
{
    const int64_t metric = take_metric(input);
    const int64_t k = 1 + take(input, 70);
    const struct table points = take_points(input);
    const struct table centers = take_table(input, k, points.d + turns_wild(input));
    int64_t *labels = ROOM(input, int64_t, points.n);
    double *nearest = ROOM(input, double, points.n);
    double *table = ROOM(input, double, points.n *k);
    const bool assigned =
        succeeded(input, clustr_kmeans_assign(input->context, &points.matrix, &centers.matrix,
                                              metric, labels, nearest));
    assert_int_equal(assigned,
                     succeeded(input, clustr_kmeans_distances(input->context, &points.matrix,
                                                              &centers.matrix, metric, table)));
    for (int64_t i = 0; assigned && i < points.n; i++) {
        const double *row = points.rows + i * points.d;
        assert_in_range(labels[i], 0, k - 1);
        assert_true(fabs(nearest[i] - table[i * k + labels[i]]) <= 1e-6 * nearest[i] + 1e-12);
        if (metric == CLUSTR_COSINE)
            continue;
        assert_int_equal(labels[i], plain_nearest(row, centers.rows, k, points.d));
        assert_true(nearest[i] ==
                    canonical_distance(row, centers.rows + labels[i] * points.d, points.d));
    }
}

static int64_t *take_labels(struct input *input, int64_t n)
{
    const int64_t clusters = 1 + take(input, 8);
    int64_t *labels = ROOM(input, int64_t, n);
    for (int64_t i = 0; i < n; i++)
        labels[i] = take_id(input, clusters);
    return labels;
}

static void fuzz_silhouette(struct input *input)
{
    const int64_t metric = take_metric(input);
    const struct table points = take_points(input);
    const int64_t *labels = take_labels(input, points.n);
    input->wild |= labels[0] == labels[points.n - 1]; /* there may be just one cluster */
    double *values = ROOM(input, double, points.n);
    double mean;
    if (!succeeded(input, clustr_silhouette(input->context, &points.matrix, labels, metric, values,
                                            &mean)))
        return;
    double sum = 0;
    for (int64_t i = 0; i < points.n; i++) {
        assert_true(fabs(values[i]) <= 1);
        sum += values[i];
    }
    assert_true(fabs(mean - sum / (double)points.n) < 1e-12);
}

/* By counting pairs, as Steinley writes it. */
static void fuzz_adjusted_rand(struct input *input)
{
    const int64_t n = 1 + take(input, 60);
    const int64_t *first = take_labels(input, n);
    const int64_t *second = take_labels(input, n);
    double index;
    if (!succeeded(input,
                   clustr_adjusted_rand(input->context, first, second, or_wild(input, n), &index)))
        return;
    double pairs[2][2] = {0};
    for (int64_t u = 0; u < n; u++)
        for (int64_t v = 0; v < u; v++)
            pairs[first[u] == first[v]][second[u] == second[v]]++;
    const double agreed = 2 * (pairs[0][0] * pairs[1][1] - pairs[0][1] * pairs[1][0]);
    const double most = (pairs[1][1] + pairs[1][0]) * (pairs[1][0] + pairs[0][0]) +
                        (pairs[1][1] + pairs[0][1]) * (pairs[0][1] + pairs[0][0]);
    assert_true(fabs(index - (most > 0 ? agreed / most : 1)) < 1e-12);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const fuzzed_call calls[] = {fuzz_kmeans, fuzz_new_points, fuzz_silhouette,
                                        fuzz_adjusted_rand};
    return fuzz_one_of(calls, COUNT_OF(calls), data, size);
}
