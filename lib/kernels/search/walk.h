/* Walks of a kd-tree by a group of nearby points, one to a lane. They exist in float64 only: a
 * neighbour key needs 64 bits, and unrounded coordinates suit data of any offset. */
#ifndef KERNELS_SEARCH_WALK_H
#define KERNELS_SEARCH_WALK_H

#include "kernels/dispatch.h"
#include "kernels/search/search.h"

enum {
    LEAF_POINTS = 16,
    /* A leaf is read in steps of this many rows, so that many must follow the last one. */
    LEAF_STEP = 4,
    MAX_TREE_DEPTH = 256
};

/* Nodes are numbered from left to right, so leaves have the even numbers. No point outside a node
 * lies strictly inside its box. */
struct kd_node {
    int32_t begin, end;            /* its points */
    int32_t first_leaf, last_leaf; /* under it */
    int32_t parent, children[2];
    int32_t column;    /* that parts the children */
    int32_t first_row; /* the least that its points have in the input */
    int32_t component; /* that of all its points, or MIXED */
};

struct walk {
    enum norm norm;
    int64_t d;
    const double *rows;
    const struct kd_node *nodes;
    const double *boxes; /* for each node, d lows and d highs */
    int32_t root;        /* of the subtree to search */
    int32_t start;       /* a leaf in it near the group, or negative to have one found */
    double *scratch;     /* LEAF_POINTS * d */
};

/* Both return how many distances they evaluated. */
struct walk_kernels {
    /* Lists the `length` nearest other points under the root for each point of a leaf. Key i of the
     * leaf's point p goes to keys[i * LEAF_POINTS + p]. */
    int64_t (*list)(const struct walk *walk, const struct kd_node *leaf, int length, double *keys);
    /* For up to LEAF_POINTS seekers. It relies on the nodes' components. */
    int64_t (*seek)(const struct walk *walk, struct quest *quest);
};

DOUBLE_KERNEL_FAMILY(walk)

#endif
