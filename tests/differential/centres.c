/* k-means against plain Lloyd, new points against every distance, and the silhouette. */
#include "cases.h"

#include "kernels/canonical.h"
#include "kmeans/oracle.h"

#include <float.h>

struct problem {
    struct table points, centers;
    double *weights;
};

/* Moves rows to within a few roundings of halfway between a centre and a close one. */
static void bisect(struct dice *dice, double *rows, int64_t n, struct table centers)
{
    const int64_t d = centers.d;
    for (int64_t i = 0; i < n; i += roll(dice, 1, 4)) {
        const int64_t first = roll(dice, 0, centers.n - 2);
        const double *a = centers.rows + first * d;
        const double *b = a + d * (1 + plain_nearest(a, a + d, MIN(centers.n - first - 1, 16), d));
        const double share = 0.5 + ldexp(i % 2 ? 1 : -1, -(int)roll(dice, 6, 60));
        for (int64_t j = 0; j < d; j++)
            rows[i * d + j] = a[j] + share * (b[j] - a[j]);
    }
}

struct sizes {
    int64_t n, d, k;
};

static struct sizes roll_sizes(struct dice *dice, int64_t passes)
{
    /* One filter needs many long rows and many centres. The short run ends before such a seed. */
    if (dice->key % 400 == 399) {
        const int64_t d = roll(dice, 256, 290);
        return (struct sizes){4000, d, roll(dice, 240, 270)};
    }
    const int64_t d = roll_columns(dice);
    const int64_t pairs = 16 + roll_budget(dice) / passes / (d + 4);
    const int64_t k = roll_size(dice, (int64_t)sqrt((double)pairs));
    return (struct sizes){roll(dice, k, MAX(k, pairs / (k + 30))), d, k};
}

/* The centres are rows of the same kind as the points. */
static struct problem roll_problem(struct dice *dice, int64_t passes)
{
    const struct sizes sizes = roll_sizes(dice, passes);
    const int64_t n = sizes.n, d = sizes.d, k = sizes.k;
    const int64_t type = one_in(dice, 3) ? CLUSTR_FLOAT32 : CLUSTR_FLOAT64;
    double *rows = hard_rows(dice, n + k, d, type, LARGEST_EXPONENT);
    double *centers = memcpy(NEW(double, k *d), rows + n * d, (size_t)(k * d) * sizeof *rows);
    struct problem problem = {.centers =
                                  new_table(centers, k, d, one_in(dice, 2) * type, ROW_MAJOR)};
    if (k > 1 && one_in(dice, 2))
        bisect(dice, rows, n, problem.centers);
    const int64_t layout = one_in(dice, 4) ? roll(dice, 0, LAYOUTS - 1) : ROW_MAJOR;
    problem.points = new_table(rows, n, d, type, (enum layout)layout);
    problem.weights = one_in(dice, 5) ? NEW(double, n) : NULL;
    for (int64_t i = 0; problem.weights && i < n; i++) {
        const double weight = (double)roll(dice, i == 0, 9) / 3;
        problem.weights[i] = ldexp(weight, (int)roll(dice, -8, 8));
    }
    return problem;
}

static void free_problem(struct problem problem)
{
    free_table(problem.points);
    free_table(problem.centers);
    free(problem.weights);
}

static struct fit fit_anywhere(struct dice *dice, struct problem problem,
                               clustr_kmeans_options options)
{
    clustr_context *context = roll_context(dice);
    const struct fit fit = fit_points(context, problem.points.matrix, problem.centers.n, options);
    clustr_context_destroy(context);
    return fit;
}

static uint64_t digest_and_free(struct fit fit)
{
    uint64_t digest = digest_of(0, fit.labels, (size_t)fit.n * sizeof *fit.labels);
    digest = digest_of(digest, fit.centers, (size_t)(fit.k * fit.d) * sizeof *fit.centers);
    digest = digest_of(digest, &fit.report, sizeof fit.report);
    free_fit(fit);
    return digest;
}

/* The oracle's sums round, so its means are right only relative to the values in them. And the
 * library rounds a subnormal value times its weight, which may be a millionth of the largest. */
static void assert_same_means(struct problem problem, struct fit ours, struct fit plain)
{
    const struct table points = problem.points;
    const double noise = (problem.weights ? 0x1p21 : 1) * DBL_TRUE_MIN;
    for (int64_t j = 0; j < points.d; j++) {
        double largest = 0;
        for (int64_t i = 0; i < points.n; i++)
            largest = fmax(largest, fabs(points.rows[i * points.d + j]));
        for (int64_t i = j; i < ours.k * points.d; i += points.d)
            if (!(fabs(ours.centers[i] - plain.centers[i]) <= 1e-15 * largest + noise))
                fail_msg("a mean is %.17g, not %.17g", ours.centers[i], plain.centers[i]);
    }
}

/* Any one step, after the library's bounds have been through all the earlier ones. */
uint64_t check_lloyd(struct dice *dice)
{
    const struct problem problem = roll_problem(dice, 2);
    const struct table points = problem.points;
    clustr_kmeans_options options =
        OPTIONS(.initial_centers = problem.centers.rows, .weights = problem.weights,
                .tolerance = -1, .max_steps = roll_size(dice, 12));
    const struct fit ours = fit_anywhere(dice, problem, options);
    assert_consistent(points.rows, problem.weights, ours);

    const bool first = --options.max_steps == 0;
    struct fit plain =
        first ? new_fit(points.n, points.d, ours.k) : fit_anywhere(dice, problem, options);
    if (first)
        memcpy(plain.centers, problem.centers.rows, (size_t)(ours.k * ours.d) * sizeof(double));
    for (int64_t i = 0; first && i < points.n; i++)
        plain.labels[i] =
            plain_nearest(points.rows + i * points.d, plain.centers, ours.k, points.d);
    plain_step(points.rows, problem.weights, &plain);
    assert_same_means(problem, ours, plain);
    free_fit(plain);
    free_problem(problem);
    return digest_and_free(ours);
}

uint64_t check_kmeans(struct dice *dice)
{
    const struct problem problem = roll_problem(dice, 2);
    clustr_kmeans_options options = OPTIONS(.weights = problem.weights, .seed = dice->key);
    options.metric =
        one_in(dice, 4) ? usable_metric(problem.points, CLUSTR_COSINE) : CLUSTR_EUCLIDEAN;
    options.seeding = one_in(dice, 4) ? CLUSTR_SEEDING_RANDOM : CLUSTR_SEEDING_GREEDY;
    options.tolerance = one_in(dice, 2) ? -1 : 0;
    const struct fit ours = fit_anywhere(dice, problem, options);
    const struct fit again = fit_anywhere(dice, problem, options);
    assert_same_fit(ours, again);
    if (options.metric == CLUSTR_EUCLIDEAN)
        assert_consistent(problem.points.rows, problem.weights, ours);
    free_fit(again);
    free_problem(problem);
    return digest_and_free(ours);
}

/* In long double, whose range needs no rescaling. Under the cosine metric, rows of length 1. */
static long double *widen(struct table table, int64_t metric)
{
    long double *rows = NEW(long double, table.n *table.d);
    for (int64_t i = 0; i < table.n * table.d; i += table.d) {
        long double square = 0;
        for (int64_t j = i; j < i + table.d; j++)
            square += (long double)table.rows[j] * table.rows[j];
        const long double factor = metric == CLUSTR_COSINE ? 1 / sqrtl(square) : 1;
        for (int64_t j = i; j < i + table.d; j++)
            rows[j] = table.rows[j] * factor;
    }
    return rows;
}

static long double wide_distance(const long double *a, const long double *b, int64_t d,
                                 int64_t metric)
{
    long double square = 0;
    for (int64_t j = 0; j < d; j++)
        square += (a[j] - b[j]) * (a[j] - b[j]);
    return metric == CLUSTR_COSINE ? square / 2 : sqrtl(square);
}

static void assert_nearest_directions(struct problem problem, const int64_t *labels,
                                      const double *distances)
{
    const int64_t d = problem.points.d;
    long double *points = widen(problem.points, CLUSTR_COSINE);
    long double *centers = widen(problem.centers, CLUSTR_COSINE);
    for (int64_t i = 0; i < problem.points.n; i++)
        for (int64_t j = 0; j < problem.centers.n; j++) {
            const long double gap =
                sqrtl(wide_distance(points + i * d, centers + j * d, d, CLUSTR_COSINE)) -
                sqrt(distances[i]);
            assert_true(gap > -1e-14 && (j != labels[i] || gap < 1e-14));
        }
    free(points);
    free(centers);
}

uint64_t check_assignment(struct dice *dice)
{
    const struct problem problem = roll_problem(dice, 1);
    const struct table points = problem.points;
    const struct table centers = problem.centers;
    const int64_t metric = usable_metric(
        centers, usable_metric(points, one_in(dice, 8) ? CLUSTR_COSINE : CLUSTR_EUCLIDEAN));
    int64_t *labels = NEW(int64_t, points.n);
    double *distances = NEW(double, points.n);
    clustr_context *context = roll_context(dice);
    assert_ok(context, clustr_kmeans_assign(context, &points.matrix, &centers.matrix, metric,
                                            labels, distances));
    if (metric == CLUSTR_COSINE)
        assert_nearest_directions(problem, labels, distances);
    for (int64_t i = 0; metric == CLUSTR_EUCLIDEAN && i < points.n; i++) {
        const double *row = points.rows + i * points.d;
        assert_int_equal(labels[i], plain_nearest(row, centers.rows, centers.n, points.d));
        assert_true(distances[i] ==
                    canonical_distance(row, centers.rows + labels[i] * points.d, points.d));
    }
    const uint64_t digest = digest_of(digest_of(0, labels, (size_t)points.n * sizeof *labels),
                                      distances, (size_t)points.n * sizeof *distances);
    clustr_context_destroy(context);
    free(labels);
    free(distances);
    free_problem(problem);
    return digest;
}

enum {
    MAX_CLUSTERS = 12
};

/* `noise` is the error that float64 leaves in a distance, however small that is. */
static void assert_silhouette(const long double *sums, const int64_t *sizes, int64_t label,
                              double value, long double noise)
{
    const long double inside = sums[label] / MAX(1, sizes[label] - 1);
    long double outside = INFINITY;
    for (int64_t cluster = 0; cluster < MAX_CLUSTERS; cluster++)
        if (cluster != label && sizes[cluster] > 0)
            outside = fminl(outside, sums[cluster] / sizes[cluster]);
    const long double larger = fmaxl(inside, outside);
    if (sizes[label] == 1)
        assert_true(value == 0);
    else if (!(fabsl(value * larger - (outside - inside)) <= 1e-9 * larger + noise))
        fail_msg("a silhouette is %.17g, not %.17Lg", value, (outside - inside) / larger);
}

/* Its last bits depend on the instruction set, so it adds nothing to the digest. */
uint64_t check_silhouette(struct dice *dice)
{
    const int64_t d = roll_columns(dice);
    const int64_t n =
        roll(dice, 3, 3 + (int64_t)sqrt((double)roll_budget(dice) / (double)(3 * d + 30)));
    const struct table points = hard_table(dice, n, d, LARGEST_EXPONENT);
    const int64_t metric =
        one_in(dice, 4) ? usable_metric(points, CLUSTR_COSINE) : CLUSTR_EUCLIDEAN;
    const int64_t k = roll(dice, 2, MIN(n, MAX_CLUSTERS));
    int64_t *labels = NEW(int64_t, n);
    int64_t sizes[MAX_CLUSTERS] = {0};
    for (int64_t i = 0; i < n; sizes[labels[i++]]++)
        labels[i] = i < k ? i : plain_nearest(points.rows + i * d, points.rows, k, d);
    double *values = NEW(double, n);
    clustr_context *context = roll_context(dice);
    assert_ok(context, clustr_silhouette(context, &points.matrix, labels, metric, values, NULL));
    long double *rows = widen(points, metric);
    for (int64_t i = 0; i < n; i++) {
        long double sums[MAX_CLUSTERS] = {0};
        for (int64_t other = 0; other < n; other++)
            sums[labels[other]] += wide_distance(rows + i * d, rows + other * d, d, metric);
        assert_silhouette(sums, sizes, labels[i], values[i],
                          metric == CLUSTR_COSINE ? 1e-20 : (double)n * DBL_TRUE_MIN);
    }
    clustr_context_destroy(context);
    free(rows);
    free(values);
    free(labels);
    free_table(points);
    return 0;
}
