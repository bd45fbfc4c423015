#include "oracle.h"

#include "kernels/canonical.h"

#include <float.h>

struct fit new_fit(int64_t n, int64_t d, int64_t k)
{
    return (struct fit){
        n, d, k, NEW(int64_t, n), NEW(double, k *d), CLUSTR_INIT(clustr_kmeans_report, .steps = 0)};
}

void free_fit(struct fit fit)
{
    free(fit.labels);
    free(fit.centers);
}

struct fit fit_points(clustr_context *context, clustr_matrix points, int64_t k,
                      clustr_kmeans_options options)
{
    clustr_context *own = context ? NULL : new_context(1, CLUSTR_ISA_BEST);
    context = context ? context : own;
    struct fit fit = new_fit(points.rows, points.columns, k);
    assert_ok(context,
              clustr_kmeans(context, &points, k, &options, fit.labels, fit.centers, &fit.report));
    clustr_context_destroy(own);
    return fit;
}

void assert_same_fit(struct fit a, struct fit b)
{
    assert_memory_equal(a.labels, b.labels, (size_t)a.n * sizeof *a.labels);
    assert_memory_equal(a.centers, b.centers, (size_t)(a.k * a.d) * sizeof *a.centers);
    assert_memory_equal(&a.report, &b.report, sizeof a.report);
}

void assert_consistent(const double *points, const double *weights, struct fit fit)
{
    long double inertia = 0;
    for (int64_t i = 0; i < fit.n; i++) {
        const double *point = points + i * fit.d;
        assert_int_equal(fit.labels[i], plain_nearest(point, fit.centers, fit.k, fit.d));
        const long double distance =
            canonical_distance(point, fit.centers + fit.labels[i] * fit.d, fit.d);
        inertia += (weights ? weights[i] : 1) * distance * distance;
    }
    if (inertia > 1e-290L)
        assert_close(fit.report.inertia, inertia > DBL_MAX ? INFINITY : (double)inertia, 1e-13);
    else
        assert_true(fit.report.inertia < 2e-290);
}

static int64_t nearest_at_scale(const double *point, const double *centers, int64_t k, int64_t d,
                                double scale, double *least)
{
    int64_t nearest = 0;
    *least = INFINITY;
    for (int64_t center = 0; center < k; center++) {
        const double square = canonical_scaled_square(point, centers + center * d, d, scale);
        nearest = square < *least ? center : nearest;
        *least = MIN(*least, square);
    }
    return nearest;
}

int64_t plain_nearest(const double *point, const double *centers, int64_t k, int64_t d)
{
    double least;
    const int64_t nearest = nearest_at_scale(point, centers, k, d, 1, &least);
    if (least >= 0x1p-900 && least < INFINITY)
        return nearest;
    return nearest_at_scale(point, centers, k, d, least < 1 ? 0x1p600 : 0x1p-600, &least);
}

static void fill_empty(const double *points, const double *weights, struct fit *fit)
{
    double *distances = NEW(double, fit->n);
    bool *used = NEW(bool, fit->k);
    for (int64_t i = 0; i < fit->n; i++)
        if (!weights || weights[i] > 0) {
            used[fit->labels[i]] = true;
            distances[i] = canonical_distance(points + i * fit->d,
                                              fit->centers + fit->labels[i] * fit->d, fit->d);
        }
    for (int64_t cluster = 0; cluster < fit->k; cluster++) {
        int64_t farthest = 0;
        for (int64_t i = 0; !used[cluster] && i < fit->n; i++)
            farthest = distances[i] > distances[farthest] ? i : farthest;
        if (!used[cluster] && distances[farthest] > 0) {
            fit->labels[farthest] = cluster;
            distances[farthest] = 0;
        }
    }
    free(distances);
    free(used);
}

void plain_step(const double *points, const double *weights, struct fit *fit)
{
    const int64_t d = fit->d;
    fill_empty(points, weights, fit);
    long double *sums = NEW(long double, fit->k *d);
    long double *totals = NEW(long double, fit->k);
    for (int64_t i = 0; i < fit->n; i++) {
        const long double weight = weights ? weights[i] : 1;
        totals[fit->labels[i]] += weight;
        for (int64_t j = 0; j < d; j++)
            sums[fit->labels[i] * d + j] += weight * points[i * d + j];
    }
    for (int64_t i = 0; i < fit->k * d; i++)
        if (totals[i / d] > 0)
            fit->centers[i] = (double)(sums[i] / totals[i / d]);
    for (int64_t i = 0; i < fit->n; i++)
        fit->labels[i] = plain_nearest(points + i * d, fit->centers, fit->k, d);
    free(sums);
    free(totals);
}

static double awkward_value(enum awkwardness kind, uint64_t seed, int64_t row, int64_t column)
{
    static const double scales[] = {1e-200, 1e-30, 1e-3, 1, 1e4, 1e13, 1e200};
    const uint64_t key = random_bits(seed, (uint64_t)column);
    const double value = random_unit(key, (uint64_t)row);
    const uint64_t lot = random_bits(~seed, (uint64_t)row);
    switch (kind) {
    case CLUSTERED:
        return random_unit(~key, lot % 12) + value / 10;
    case LATTICE:
        return floor(value * 5) * 0.1;
    case NEAR_TIES:
        return floor(value * 3) + ldexp(random_unit(~key, (uint64_t)row), -(int)(lot % 36) - 14);
    case HUGE_OFFSET:
        return (seed % 2 ? 1e12 : -1e5) + value;
    case TIGHT_AND_FAR:
        return random_unit(~key, lot % 4) + value * (seed % 2 ? 1e-9 : 1e-3);
    case OUTLIERS:
        return lot % 40 ? value : value * pow(10, (double)(lot / 40 % 31));
    case HUGE_SCALE:
        return (2 * value - 1) * (seed % 2 ? 1e200 : 1e300);
    case TINY_SCALE:
        return value * 1e-200;
    case SUBNORMAL:
        return floor(value * 1000) * DBL_TRUE_MIN;
    case MIXED_COLUMNS:
        return value * scales[key % COUNT_OF(scales)];
    case MIXED_ROWS:
        return (value - 0.5) * scales[lot % COUNT_OF(scales)];
    case MOSTLY_CONSTANT:
        return lot % 30 ? 0 : value * scales[seed % COUNT_OF(scales)];
    default:
        return value - 0.5;
    }
}

double *awkward_points(enum awkwardness kind, uint64_t seed, int64_t n, int64_t d)
{
    double *points = NEW(double, n *d);
    for (int64_t i = 0; i < n * d; i++)
        points[i] = awkward_value(kind, seed, i / d, i % d);
    return points;
}

float *round_to_float(double *values, int64_t count)
{
    float *floats = NEW(float, count);
    for (int64_t i = 0; i < count; i++) {
        floats[i] = (float)(fabs(values[i]) < FLT_MAX ? values[i] : fmod(values[i], FLT_MAX));
        values[i] = floats[i];
    }
    return floats;
}
