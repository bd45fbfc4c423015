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

struct kd_node {
    int32_t begin, end;  /* its points */
    int32_t children[2]; /* negative in a leaf */
    int32_t column;      /* in which the children lie on either side of `split` */
    int32_t component;   /* that of all its points, or MIXED */
    double split;
};

struct walk {
    enum norm norm;
    int64_t d;
    const double *rows;
    const struct kd_node *nodes;
    const double *boxes; /* for each node, d lows and d highs */
    int32_t root;
    double *scratch; /* LEAF_POINTS * d */
};

/* Both return how many distances they evaluated. */
struct walk_kernels {
    /* Lists the `length` nearest other points under the root for each point of a leaf. Key i of the
     * leaf's point p goes to keys[i * LEAF_POINTS + p]. */
    int64_t (*list)(const struct walk *walk, const struct kd_node *leaf, int length, double *keys);
    /* For up to LEAF_POINTS seekers. It relies on the nodes' components. */
    int64_t (*seek)(const struct walk *walk, struct quest *quest);
};

KERNEL_FAMILY(walk)

#endif
