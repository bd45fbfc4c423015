#include "oracle.h"

#include "points/cloud.h"

static double draw(enum flavour flavour, uint64_t seed, int64_t n, uint64_t row, uint64_t column)
{
    const uint64_t key = random_bits(seed, column + 1);
    const double unit = random_unit(key, row);
    const uint64_t pick = random_bits(random_bits(seed, 0), row);
    switch (flavour) {
    case CLUSTERED:
        return 100 * random_unit(~key, pick % 7) + unit;
    case SMALL_CLUSTERS:
        return 100 * random_unit(~key, pick % (uint64_t)(n / 12 + 1)) + unit;
    case LATTICE:
        return floor(unit * (column < 2 ? 30 : 3));
    case FLAGS:
        return column == 0 ? 2 : floor(2 * unit);
    case REPEATS:
        return floor(9 * random_unit(key, pick % (uint64_t)(n / 9 + 1)));
    case FAR_OFFSETS:
        return 1e11 * random_unit(~key, pick % 3) + unit;
    case MIXED_SCALES:
        return unit * pow(10, 25 * (double)(pick % 5) - 50);
    case HEAVY_TAILS:
        return tan(M_PI * (unit - 0.5));
    case NEAR_TIES:
        return 0.1 * floor(unit * 12) + 1e-9 * floor(2 * random_unit(~key, row));
    case SENTINELS:
        return column == pick % 2 && pick % 3 == 0 ? 1e30 : unit;
    default:
        return unit;
    }
}

struct sample make_sample(enum flavour flavour, uint64_t seed, int64_t n, int64_t d)
{
    const struct sample sample = {new_zeros(n * d, sizeof(double)), n, d};
    const double scale = flavour == TINY ? 1e-161 : flavour == HUGE_VALUES ? 1e149 : 1;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < d; j++)
            sample.rows[i * d + j] = draw(flavour, seed, n, (uint64_t)i, (uint64_t)j) * scale;
    if (flavour == LATTICE || flavour == REPEATS || flavour == NEAR_TIES)
        for (int64_t i = 0; i < n; i++)
            sample.rows[i * d] += 0.25;
    return sample;
}

static long double mean_of(const double *row, int64_t d)
{
    long double sum = 0;
    for (int64_t j = 0; j < d; j++)
        sum += row[j];
    return sum / (long double)d;
}

double textbook_distance(int64_t metric, const double *a, const double *b, int64_t d)
{
    const long double mean_a = metric == CLUSTR_CORRELATION ? mean_of(a, d) : 0;
    const long double mean_b = metric == CLUSTR_CORRELATION ? mean_of(b, d) : 0;
    long double squares = 0, sizes = 0, largest = 0, differing = 0, ab = 0, aa = 0, bb = 0;
    for (int64_t j = 0; j < d; j++) {
        const long double size = fabsl((long double)a[j] - b[j]);
        squares += size * size;
        sizes += size;
        largest = MAX(largest, size);
        differing += size != 0;
        ab += (a[j] - mean_a) * (b[j] - mean_b);
        aa += (a[j] - mean_a) * (a[j] - mean_a);
        bb += (b[j] - mean_b) * (b[j] - mean_b);
    }
    const long double angle = 1 - ab / sqrtl(aa * bb);
    const long double by_metric[] = {
        sqrtl(squares), squares, sizes, largest, angle, angle, differing / (long double)d};
    return (double)by_metric[metric];
}

double *weight_matrix(struct sample sample, int64_t metric)
{
    const int64_t n = sample.n;
    double *weights = new_zeros(n * n, sizeof *weights);
    clustr_context *context = new_context(1, 0);
    const struct view view = view_of_doubles(sample.rows, n, sample.d);
    struct cloud cloud;
    clu_begin(context, IN_THIS_PROCESS);
    assert_ok(context, clu_cloud_prepare(context, "sample", &view, metric, &cloud));
    for (int64_t u = 0; u < n; u++)
        for (int64_t v = 0; v < u; v++)
            weights[u * n + v] = weights[v * n + u] =
                weight_between(metric, cloud_row(&cloud, u), cloud_row(&cloud, v), cloud.d);
    clu_end(context, CLUSTR_OK);
    clustr_context_destroy(context);
    return weights;
}

int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int compare_edges(const void *first, const void *second)
{
    const clustr_edge *a = first;
    const clustr_edge *b = second;
    if (a->weight != b->weight)
        return a->weight < b->weight ? -1 : 1;
    if (a->u != b->u)
        return a->u < b->u ? -1 : 1;
    return (a->v > b->v) - (a->v < b->v);
}

int64_t plain_prim(const double *weights, int64_t n, clustr_edge *tree)
{
    clustr_edge *best = NEW(clustr_edge, n);
    bool *inside = NEW(bool, n);
    int64_t count = 0;
    for (int64_t step = 0, newest = 0; step < n - 1; step++) {
        inside[newest] = true;
        int64_t next = -1;
        for (int64_t v = 0; v < n; v++) {
            if (inside[v])
                continue;
            const clustr_edge edge = {MIN(newest, v), MAX(newest, v), weights[newest * n + v]};
            if (step == 0 || compare_edges(&edge, &best[v]) < 0)
                best[v] = edge;
            if (next < 0 || compare_edges(&best[v], &best[next]) < 0)
                next = v;
        }
        if (best[next].weight < INFINITY)
            tree[count++] = best[next];
        newest = next;
    }
    qsort(tree, (size_t)count, sizeof *tree, compare_edges);
    free(best);
    free(inside);
    return count;
}

void assert_same_edges(const clustr_edge *actual, const clustr_edge *expected, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (compare_edges(&actual[i], &expected[i]) != 0)
            fail_msg("edge %d is (%d, %d, %.17g), not (%d, %d, %.17g)", (int)i, (int)actual[i].u,
                     (int)actual[i].v, actual[i].weight, (int)expected[i].u, (int)expected[i].v,
                     expected[i].weight);
}
