/* Prim's algorithm, for a few hundred points. */
#include "mst/prim.h"

#include "exec/parallel.h"
#include "kernels/search/frontier.h"
#include "mst/distances.h"
#include "points/pairs.h"

enum {
    /* Up to so many rows, and so many values in all, the frontier stays in a near cache, and a
     * search has too little to prune or to share among threads. */
    MAX_PRIM_ROWS = 512,
    MAX_PRIM_VALUES = 24000,
    VALUES_PER_REPORT = 1 << 22
};

bool clu_prim_wins(const struct cloud *cloud)
{
    return has_few_long_rows(cloud) ||
           (cloud->n <= MAX_PRIM_ROWS && cloud->n * cloud->d <= MAX_PRIM_VALUES);
}

static clustr_status start_frontier(clustr_context *context, const struct cloud *cloud,
                                    struct frontier *frontier)
{
    *frontier = (struct frontier){.rows = cloud->rows,
                                  .d = cloud->d,
                                  .norm = norm_of(cloud->metric),
                                  .rooted = cloud->metric == CLUSTR_EUCLIDEAN,
                                  .divisor = divisor_of(cloud->metric, cloud->d),
                                  .count = cloud->n - 1};
    const int64_t places = round_up(frontier->count, FRONTIER_GROUP);
    ALLOCATE(context, frontier->groups, places * (FRONTIER_FIELDS + cloud->d));
    for (int64_t place = 0; place < places; place++) {
        TRY(heartbeat_at(context, place));
        const int64_t row = MIN(place, frontier->count - 1);
        *frontier_at(frontier, place, FRONTIER_ROW) = row == place ? (double)row : -1;
        *frontier_at(frontier, place, FRONTIER_WEIGHT) = INFINITY;
        *frontier_at(frontier, place, FRONTIER_INSIDER) = 0;
        double *values = frontier_at(frontier, place, FRONTIER_FIELDS);
        for (int64_t j = 0; j < cloud->d; j++)
            values[j * FRONTIER_GROUP] = cloud_row(cloud, row)[j];
    }
    return CLUSTR_OK;
}

static int64_t row_at(const struct frontier *frontier, int64_t place)
{
    return (int64_t)*frontier_at(frontier, place, FRONTIER_ROW);
}

static struct keyed edge_at(const struct cloud *cloud, const struct frontier *frontier,
                            int64_t place)
{
    return edge_of(cloud_id(cloud, row_at(frontier, place)),
                   (int32_t)*frontier_at(frontier, place, FRONTIER_INSIDER),
                   *frontier_at(frontier, place, FRONTIER_WEIGHT));
}

/* The last point takes the place. */
static void remove_place(struct frontier *frontier, int64_t place)
{
    const int64_t last = --frontier->count;
    const double *from = frontier_at(frontier, last, 0);
    double *to = frontier_at(frontier, place, 0);
    for (int64_t field = 0; field < FRONTIER_FIELDS + frontier->d; field++)
        to[field * FRONTIER_GROUP] = from[field * FRONTIER_GROUP];
    *frontier_at(frontier, last, FRONTIER_ROW) = -1;
    *frontier_at(frontier, last, FRONTIER_WEIGHT) = INFINITY;
}

static struct newcomer newcomer_of(const struct cloud *cloud, int64_t row)
{
    const bool beyond = cloud->divide && row >= cloud->divide;
    return (struct newcomer){row, cloud_id(cloud, row), beyond ? 0 : cloud->divide,
                             beyond ? cloud->divide : cloud->n};
}

static clustr_status grow_by_frontier(clustr_context *context, const struct cloud *cloud,
                                      struct forest *forest)
{
    const struct frontier_kernels *kernels = frontier_kernels(context->max_isa);
    struct frontier frontier;
    int32_t *places;
    TRY(start_frontier(context, cloud, &frontier));
    ALLOCATE(context, places, cloud->n);
    struct newcomer newcomer = newcomer_of(cloud, cloud->n - 1);
    for (int64_t work = 0; frontier.count > 0; work += frontier.count * cloud->d) {
        if (work > VALUES_PER_REPORT) {
            const double left = (double)frontier.count / (double)cloud->n;
            TRY(clu_progress(context, "growing the tree", 1 - left * left, 1 - left * left));
            work = 0;
        }
        const int64_t tied = kernels->relax(&frontier, &newcomer, places);
        int32_t best = places[0];
        for (int64_t i = 1; i < tied; i++)
            if (edge_precedes(edge_at(cloud, &frontier, places[i]),
                              edge_at(cloud, &frontier, best)))
                best = places[i];
        forest->edges[forest->count++] = edge_at(cloud, &frontier, best);
        forest->distances += frontier.count;
        newcomer = newcomer_of(cloud, row_at(&frontier, best));
        remove_place(&frontier, best);
    }
    return CLUSTR_OK;
}

struct table {
    int64_t n;
    double *weights;
};

static double look_up_weight(void *user, int64_t u, int64_t v)
{
    const struct table *table = user;
    return table->weights[u * table->n + v];
}

/* Without a divide the ids rise with the rows, so both break ties alike. */
static clustr_status grow_by_table(clustr_context *context, const struct cloud *cloud,
                                   struct forest *forest)
{
    struct table table = {.n = cloud->n};
    const clustr_distances callback =
        CLUSTR_INIT(clustr_distances, .items = cloud->n, .measure = look_up_weight, .user = &table);
    struct keyed *edge = forest->edges + forest->count;
    TRY(clu_weigh_pairs(context, cloud, &table.weights));
    TRY(clu_span_callback(context, &callback, forest));
    for (; edge < forest->edges + forest->count; edge++)
        *edge = edge_of(cloud_id(cloud, edge_u(*edge)), cloud_id(cloud, edge_v(*edge)),
                        edge_weight(*edge));
    return CLUSTR_OK;
}

clustr_status clu_prim(clustr_context *context, const struct cloud *cloud, struct forest *forest)
{
    const uint64_t mark = clu_mark(context);
    TRY((has_few_long_rows(cloud) ? grow_by_table : grow_by_frontier)(context, cloud, forest));
    clu_release(context, mark);
    return CLUSTR_OK;
}
