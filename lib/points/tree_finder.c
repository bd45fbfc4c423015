/* The finder for few dimensions: the points of each leaf walk the kd-tree together. */
#include "points/finder.h"

#include "exec/collective.h"
#include "points/kd_tree.h"

#include <float.h>

/* Enough to pay for a task in the plane, and few enough to cancel promptly in ten dimensions. */
enum {
    LEAVES_PER_SPAN = 24
};

struct tree_finder {
    struct finder finder;
    struct kd_tree tree;
    const struct walk_kernels *kernels;
    int64_t first_own_leaf;
    int32_t *leaf_near; /* for every LEAF_POINTS-th point, its leaf */
    const int32_t *components;
};

static int32_t leaf_of(const struct tree_finder *self, int32_t point)
{
    int32_t leaf = self->leaf_near[point / LEAF_POINTS];
    while (self->tree.nodes[leaf].end <= point)
        leaf += 2;
    return leaf;
}

static clustr_status index_leaves(clustr_context *context, struct tree_finder *self)
{
    ALLOCATE(context, self->leaf_near, divide_up(self->finder.cloud.n, LEAF_POINTS) + 1);
    /* A leaf without such a point is overwritten by the next. */
    for (int32_t leaf = 0; leaf < 2 * self->tree.leaves; leaf += 2)
        self->leaf_near[divide_up(self->tree.nodes[leaf].begin, LEAF_POINTS)] = leaf;
    return CLUSTR_OK;
}

/* Across a divide, a point looks only at the root's other child. */
static struct walk walk_for(const struct tree_finder *self, int32_t point, int64_t worker)
{
    struct walk walk = self->tree.walk;
    if (self->finder.cloud.divide)
        walk.root = walk.nodes[walk.root].children[point < self->finder.cloud.divide];
    else
        walk.start = leaf_of(self, point);
    walk.scratch = self->finder.workers[worker].scratch;
    return walk;
}

static void list_leaves(void *argument, struct span span)
{
    const struct tree_finder *self = argument;
    struct finder_worker *worker = &self->finder.workers[span.worker];
    for (int64_t i = span.begin; i < span.end; i++) {
        const struct kd_node *leaf = &self->tree.nodes[2 * (self->first_own_leaf + i)];
        const struct walk walk = walk_for(self, leaf->begin, span.worker);
        worker->evaluated +=
            self->kernels->list(&walk, leaf, self->finder.lists.length, worker->keys);
        for (int32_t point = leaf->begin; point < leaf->end; point++)
            clu_settle_list(&self->finder, point, worker->keys + (point - leaf->begin), LEAF_POINTS,
                            span.worker);
    }
}

static void seek(const struct finder *finder, struct quest *quest, int64_t worker)
{
    const struct tree_finder *self = (const struct tree_finder *)finder;
    const struct walk walk = walk_for(self, quest->seekers[quest->count / 2], worker);
    finder->workers[worker].evaluated += self->kernels->seek(&walk, quest);
}

/* A canonical weight never falls when a difference grows, so the nearest corner of the box bounds
 * it exactly, ties included. The slack is for what scaling the box may have lost to underflow. */
static struct candidate best_in(const struct finder *finder, int32_t point, int32_t node,
                                int64_t worker)
{
    const struct tree_finder *self = (const struct tree_finder *)finder;
    const int64_t d = finder->cloud.d;
    const double scale = finder->margin.scale;
    const double slack = scale < 1 ? DBL_MIN : 0;
    const double *low = self->tree.walk.boxes + 2 * d * node;
    const double *row = finder_row(finder, point);
    double *corner = (double *)finder->workers[worker].scratch + LEAF_POINTS * d;
    for (int64_t j = 0; j < d; j++)
        corner[j] = fmin(fmax(row[j], (low[j] - slack) / scale), (low[d + j] + slack) / scale);
    return (struct candidate){.weight = weight_between(finder->cloud.metric, row, corner, d),
                              .id = cloud_id(&finder->cloud, self->tree.nodes[node].first_row)};
}

static void mark_leaves(void *argument, struct span span)
{
    const struct tree_finder *self = argument;
    for (int64_t i = span.begin; i < span.end; i++) {
        struct kd_node *leaf = &self->tree.nodes[2 * i];
        /* Components only grow, so a leaf that was in one still is. */
        leaf->component = leaf->component != MIXED
                              ? self->components[leaf->begin]
                              : common_component(self->components, leaf->begin, leaf->end);
    }
}

static clustr_status set_components(clustr_context *context, struct finder *finder,
                                    const int32_t *components)
{
    struct tree_finder *self = (struct tree_finder *)finder;
    self->components = components;
    TRY(clu_parallel(context, self->tree.leaves, grain_for(LEAF_POINTS), mark_leaves, self));
    struct kd_node *nodes = self->tree.nodes;
    for (int64_t i = 0; i < self->tree.leaves - 1; i++) {
        struct kd_node *node = &nodes[self->tree.inner_upward[i]];
        const int32_t left = nodes[node->children[0]].component;
        node->component = left == nodes[node->children[1]].component ? left : MIXED;
    }
    return CLUSTR_OK;
}

static int64_t leaf_start(const struct tree_finder *self, int64_t leaf)
{
    return leaf < self->tree.leaves ? self->tree.nodes[2 * leaf].begin : self->finder.cloud.n;
}

clustr_status clu_tree_finder(clustr_context *context, const struct cloud *cloud, int length,
                              struct finder **finder)
{
    struct tree_finder *self;
    ALLOCATE_ZEROS(context, self, 1);
    const double scale = clu_float64_scale(cloud);
    TRY(clu_progress(context, "building the kd-tree", 0, 0));
    TRY(clu_kd_tree(context, cloud, scale, &self->tree));
    self->kernels = walk_kernels(context->max_isa);
    self->finder = (struct finder){.cloud = *cloud,
                                   .margin = clu_margin(cloud, CLUSTR_FLOAT64, scale),
                                   .order = self->tree.order,
                                   .rows = scale == 1 ? self->tree.walk.rows : NULL,
                                   .quest_size = LEAF_POINTS,
                                   .quest_spread = 2 * LEAF_POINTS,
                                   .set_components = set_components,
                                   .seek = seek,
                                   .best_in = best_in};

    const int64_t first = part_start(self->tree.leaves, clu_ranks(context), clu_rank(context));
    const int64_t last = part_start(self->tree.leaves, clu_ranks(context), clu_rank(context) + 1);
    self->first_own_leaf = first;
    self->finder.lists =
        (struct lists){NULL, length, leaf_start(self, first), leaf_start(self, last)};
    TRY(clu_finder_start(context, &self->finder, length * LEAF_POINTS,
                         (size_t)((LEAF_POINTS + 1) * cloud->d) * sizeof(double)));
    TRY(index_leaves(context, self));
    *finder = &self->finder;
    TRY(clu_progress(context, "finding neighbours", 0, 1));
    return clu_parallel(context, last - first, LEAVES_PER_SPAN, list_leaves, self);
}
