/* A kd-tree over a cloud, laid out for the walk kernels. */
#ifndef POINTS_KD_TREE_H
#define POINTS_KD_TREE_H

#include "kernels/search/walk.h"
#include "points/cloud.h"

/* Nodes are numbered from left to right, so leaf i is node 2i. */
struct kd_tree {
    struct walk walk; /* all but the scratch; its rows are `scale` times the cloud's */
    struct kd_node *nodes;
    int64_t leaves;
    int32_t *inner_upward; /* the leaves - 1 inner nodes, each after its children */
    int32_t *order;        /* the cloud's row for each point */
};

/* In scratch. All ranks hold the same cloud, and get the same tree. */
clustr_status clu_kd_tree(clustr_context *context, const struct cloud *cloud, double scale,
                          struct kd_tree *tree);

#endif
