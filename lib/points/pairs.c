#include "points/pairs.h"

#include "exec/parallel.h"
#include "kernels/search/pairs.h"

enum {
    /* With shorter rows, too much of the time goes to adding up the stripes. */
    MIN_LONG_COLUMNS = 256,
    /* With more rows, tiles of float32 repay their copies. Their margins widen with the columns,
     * so each so many of those allow one more row. */
    FEW_ROWS = 256,
    COLUMNS_PER_ROW = 128
};

bool clu_are_few_and_long(int64_t n, int64_t d)
{
    return d >= MIN_LONG_COLUMNS && n <= FEW_ROWS + d / COLUMNS_PER_ROW;
}

struct weighing {
    const struct cloud *cloud;
    const struct pairs_kernels *kernels;
    double *weights;
};

/* The last row fills the places past the end. */
static struct row_group group_from(const struct cloud *cloud, int64_t first)
{
    struct row_group group;
    for (int64_t i = 0; i < PAIR_GROUP; i++)
        group.rows[i] = cloud_row(cloud, MIN(first + i, cloud->n - 1));
    return group;
}

static double weight_of_total(const struct cloud *cloud, int64_t u, int64_t v, double total)
{
    if (cloud->metric != CLUSTR_EUCLIDEAN)
        return total / divisor_of(cloud->metric, cloud->d);
    return u == v || scale_to_retry(total) == 1
               ? sqrt(total)
               : canonical_distance(cloud_row(cloud, u), cloud_row(cloud, v), cloud->d);
}

static void weigh_groups(const struct weighing *job, int64_t first_u, int64_t first_v)
{
    const struct cloud *cloud = job->cloud;
    const struct row_group a = group_from(cloud, first_u);
    const struct row_group b = group_from(cloud, first_v);
    double totals[PAIR_GROUP][PAIR_GROUP];
    job->kernels->totals(norm_of(cloud->metric), &a, &b, cloud->d, totals);
    for (int64_t u = first_u; u < MIN(first_u + PAIR_GROUP, cloud->n); u++)
        for (int64_t v = first_v; v < MIN(first_v + PAIR_GROUP, u + 1); v++)
            job->weights[u * cloud->n + v] = job->weights[v * cloud->n + u] =
                weight_of_total(cloud, u, v, totals[u - first_u][v - first_v]);
}

/* The pairs of groups are numbered along the rows of a lower triangle. */
static void weigh_span(void *argument, struct span span)
{
    for (int64_t pair = span.begin; pair < span.end; pair++) {
        const int64_t row = (int64_t)(sqrt((double)(8 * pair + 1)) - 1) / 2;
        weigh_groups(argument, row * PAIR_GROUP, (pair - row * (row + 1) / 2) * PAIR_GROUP);
    }
}

clustr_status clu_weigh_pairs(clustr_context *context, const struct cloud *cloud, double **weights)
{
    const int64_t groups = divide_up(cloud->n, PAIR_GROUP);
    ALLOCATE(context, *weights, cloud->n * cloud->n);
    struct weighing job = {cloud, pairs_kernels(context->max_isa), *weights};
    TRY(clu_progress(context, "measuring distances", 0, 1));
    return clu_parallel(context, groups * (groups + 1) / 2, grain_for(500 + 2 * cloud->d),
                        weigh_span, &job);
}
