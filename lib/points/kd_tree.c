#include "points/kd_tree.h"

#include "exec/parallel.h"
#include "points/kd_order.h"

/* How many places ahead a row is fetched, since the order leaps all over the input. */
enum {
    LOOKAHEAD = 24
};

struct planting {
    const struct cloud *cloud;
    double scale;
    const struct kd_place *places;
    struct kd_tree *tree;
    double *rows, *boxes;
};

static clustr_status mark_leaves(clustr_context *context, const struct planting *planting)
{
    struct kd_node *nodes = planting->tree->nodes;
    int32_t *starts = planting->tree->order; /* not yet in use */
    int64_t leaves = 0;
    for (int32_t place = 0; place < planting->cloud->n; place++) {
        TRY(heartbeat_at(context, place));
        starts[leaves] = place;
        leaves += place == 0 || planting->places[place].cut != NO_CUT;
    }
    for (int64_t leaf = 0; leaf < leaves; leaf++) {
        TRY(heartbeat_at(context, leaf));
        const int32_t end = leaf + 1 < leaves ? starts[leaf + 1] : (int32_t)planting->cloud->n;
        const int32_t index = (int32_t)(2 * leaf);
        nodes[index] = (struct kd_node){starts[leaf], end, index, index, .component = MIXED};
    }
    return CLUSTR_OK;
}

static void fill_leaves(void *argument, struct span span)
{
    const struct planting *planting = argument;
    const struct cloud *cloud = planting->cloud;
    const int64_t d = cloud->d;
    for (int64_t leaf = span.begin; leaf < span.end; leaf++) {
        struct kd_node *node = &planting->tree->nodes[2 * leaf];
        node->first_row = INT32_MAX;
        double *low = planting->boxes + 2 * leaf * 2 * d;
        double *high = low + d;
        for (int64_t point = node->begin; point < node->end; point++) {
            const int64_t ahead = MIN(point + LOOKAHEAD, cloud->n - 1);
            __builtin_prefetch(cloud_row(cloud, planting->places[ahead].row));
            planting->tree->order[point] = planting->places[point].row;
            node->first_row = MIN(node->first_row, planting->places[point].row);
        }
        for (int64_t j = 0; j < d; j++) {
            double least = INFINITY;
            double most = -INFINITY;
            for (int64_t point = node->begin; point < node->end; point++) {
                const double value = cloud_row(cloud, planting->places[point].row)[j];
                planting->rows[point * d + j] = value * planting->scale;
                least = MIN(least, value);
                most = MAX(most, value);
            }
            low[j] = least * planting->scale;
            high[j] = most * planting->scale;
        }
    }
}

static uint32_t cut_at(const struct planting *planting, int32_t inner)
{
    return planting->places[planting->tree->nodes[inner + 1].begin].cut;
}

/* Completes an inner node that has both children. */
static void close_node(const struct planting *planting, int32_t index)
{
    const int64_t d = planting->cloud->d;
    struct kd_node *nodes = planting->tree->nodes;
    struct kd_node *node = &nodes[index];
    const double *left = planting->boxes + node->children[0] * 2 * d;
    const double *right = planting->boxes + node->children[1] * 2 * d;
    double *box = planting->boxes + index * 2 * d;
    for (int64_t j = 0; j < d; j++) {
        box[j] = MIN(left[j], right[j]);
        box[d + j] = MAX(left[d + j], right[d + j]);
    }
    struct kd_node *children[2] = {&nodes[node->children[0]], &nodes[node->children[1]]};
    children[0]->parent = children[1]->parent = index;
    node->begin = children[0]->begin;
    node->end = children[1]->end;
    node->first_leaf = children[0]->first_leaf;
    node->last_leaf = children[1]->last_leaf;
    node->first_row = MIN(children[0]->first_row, children[1]->first_row);
    node->column = cut_column(cut_at(planting, index));
    node->component = MIXED;
}

/* The tree is the Cartesian tree of the cuts by depth. The stack holds the nodes that still await
 * their right child. */
static clustr_status join_leaves(clustr_context *context, const struct planting *planting)
{
    struct kd_tree *tree = planting->tree;
    int32_t stack[MAX_TREE_DEPTH];
    int pending = 0;
    int64_t closed = 0;
    for (int32_t next = 1;; next += 2) {
        TRY(heartbeat_at(context, next - 1));
        const bool last = next == 2 * tree->leaves - 1;
        int32_t subtree = next - 1;
        while (pending > 0 &&
               (last || cut_at(planting, stack[pending - 1]) > cut_at(planting, next))) {
            tree->nodes[stack[--pending]].children[1] = subtree;
            subtree = tree->inner_upward[closed++] = stack[pending];
            close_node(planting, subtree);
        }
        if (last) {
            tree->walk.root = subtree;
            return CLUSTR_OK;
        }
        tree->nodes[next].children[0] = subtree;
        stack[pending++] = next;
    }
}

clustr_status clu_kd_tree(clustr_context *context, const struct cloud *cloud, double scale,
                          struct kd_tree *tree)
{
    const int64_t d = cloud->d;
    struct kd_place *places;
    ALLOCATE(context, places, cloud->n);
    TRY(clu_touch(context, places, cloud->n * (int64_t)sizeof *places));
    TRY(clu_kd_order(context, cloud, places));
    tree->leaves = 1;
    for (int64_t place = 1; place < cloud->n; place++)
        tree->leaves += places[place].cut != NO_CUT;
    if (tree->leaves > INT32_MAX / 2)
        return TOO_LARGE(context, "a kd-tree of %" PRId64 " leaves is too large", tree->leaves);

    struct planting planting = {.cloud = cloud, .scale = scale, .places = places, .tree = tree};
    ALLOCATE(context, tree->nodes, 2 * tree->leaves - 1);
    ALLOCATE(context, tree->inner_upward, tree->leaves - 1);
    ALLOCATE(context, tree->order, cloud->n);
    ALLOCATE(context, planting.boxes, (2 * tree->leaves - 1) * 2 * d);
    ALLOCATE(context, planting.rows, (cloud->n + LEAF_STEP) * d);
    memset(planting.rows + cloud->n * d, 0, (size_t)(LEAF_STEP * d) * sizeof *planting.rows);
    tree->walk = (struct walk){.norm = norm_of(cloud->metric),
                               .d = d,
                               .rows = planting.rows,
                               .nodes = tree->nodes,
                               .boxes = planting.boxes,
                               .start = -1};
    TRY(mark_leaves(context, &planting));
    TRY(clu_parallel(context, tree->leaves, grain_for(LEAF_POINTS * d), fill_leaves, &planting));
    TRY(join_leaves(context, &planting));
    clu_free(context, places);
    return CLUSTR_OK;
}
