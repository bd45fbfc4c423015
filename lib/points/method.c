/* How well a tree prunes depends on the data's intrinsic dimension, not on d. So where the answer
 * is not plain, a few leaves search trees of two samples, and their work is extrapolated. */
#include "points/method.h"

#include "exec/collective.h"
#include "points/finder.h"
#include "points/kd_tree.h"

enum {
    /* Up to here a tree wins whatever the data. */
    FEW_COLUMNS = 4,
    /* With fewer rows than this for each column, a sample cannot tell clusters from a thin sheet,
     * and tiles are never far behind. It starts low and grows with the columns. */
    MIN_ROWS_STEP = 5,
    MAX_MIN_ROWS = 400,
    /* The larger sample is this much smaller than the whole, and the smaller one than that. */
    SAMPLE_STEP = 6,
    MAX_SAMPLE = 1 << 15,
    PROBED_LEAVES = 24
};

/* Costs, in distances of the tiles. One of the tree's is in float64 and comes with a walk. Its
 * quests between clusters prune less the more columns there are, which no probe of lists shows.
 * Tiles pay for ordering and for filling lists one entry at a time. */
static const double TREE_DISTANCE_COST = 3;
static const double COLUMNS_THAT_DOUBLE_IT = 24;
static const double MAX_QUEST_FACTOR = 10;
static const double TILE_COLUMNS_PER_POINT = 50000;

/* `work` is the distances that a point takes in the tree. Across a divide, a point has half as many
 * others; tiles measure each pair for both its points. */
static bool tree_wins(const struct cloud *cloud, int64_t total, double work)
{
    const double d = (double)cloud->d;
    const double tiles = (double)total / (cloud->divide ? 4 : 2) + TILE_COLUMNS_PER_POINT / (d + 4);
    const double quests = fmin(1 + pow(d / COLUMNS_THAT_DOUBLE_IT, 2), MAX_QUEST_FACTOR);
    return work * TREE_DISTANCE_COST * quests < tiles;
}

/* The distances that one point's search takes in a tree of the sample. */
static clustr_status probe(clustr_context *context, const struct cloud *sample, double *work)
{
    struct kd_tree tree;
    TRY(clu_kd_tree(context, sample, clu_float64_scale(sample), &tree));
    ALLOCATE(context, tree.walk.scratch, LEAF_POINTS * sample->d);
    const struct walk_kernels *kernels = walk_kernels(context->max_isa);
    int64_t evaluated = 0;
    int64_t points = 0;
    for (int64_t i = 0; i < PROBED_LEAVES; i++) {
        const struct kd_node *leaf = &tree.nodes[2 * (i * tree.leaves / PROBED_LEAVES)];
        double keys[KEY_GROUP * LEAF_POINTS];
        evaluated += kernels->list(&tree.walk, leaf, KEY_GROUP, keys);
        points += leaf->end - leaf->begin;
    }
    *work = (double)evaluated / (double)points;
    return CLUSTR_OK;
}

static clustr_status tree_work(clustr_context *context, const struct cloud *large, int64_t total,
                               double *work)
{
    struct cloud small;
    double small_work;
    TRY(clu_cloud_sample(context, large, divide_up(large->n, SAMPLE_STEP), &small));
    TRY(probe(context, &small, &small_work));
    TRY(probe(context, large, work));
    const double exponent = log(*work / small_work) / log(SAMPLE_STEP);
    *work *= pow((double)total / (double)large->n, fmin(fmax(exponent, 0), 1));
    return CLUSTR_OK;
}

clustr_status clu_choose_method(clustr_context *context, const struct cloud *cloud, int64_t total,
                                int64_t *method)
{
    *method = CLUSTR_MST_TILES;
    if (cloud->metric == CLUSTR_HAMMING)
        return CLUSTR_OK;
    if (cloud->d <= FEW_COLUMNS || tree_wins(cloud, total, (double)total)) {
        *method = CLUSTR_MST_TREE;
        return CLUSTR_OK;
    }
    if (total < MIN(MIN_ROWS_STEP * cloud->d, MAX_MIN_ROWS) * cloud->d)
        return CLUSTR_OK;

    const uint64_t mark = clu_mark(context);
    const int64_t wanted = MIN(total / SAMPLE_STEP, MAX_SAMPLE);
    struct cloud sample;
    struct parcels all;
    TRY(clu_cloud_sample(context, cloud, divide_up(wanted * cloud->n, total), &sample));
    TRY(clu_all_gather(context, sample.rows, sample.n, (size_t)cloud->d * sizeof(double), &all));
    sample.rows = all.items;
    sample.n = all.starts[clu_ranks(context)];

    double work;
    const bool was_alone = clu_set_alone(context, true);
    TRY(tree_work(context, &sample, total, &work));
    clu_set_alone(context, was_alone);
    clu_release(context, mark);
    /* The ranks vote, because their counts depend on their instruction sets. */
    *method = tree_wins(cloud, total, work) ? CLUSTR_MST_TREE : CLUSTR_MST_TILES;
    return clu_all_reduce(context, method, 1, CLUSTR_REDUCE_MAX);
}
