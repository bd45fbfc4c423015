/* A step of Prim's algorithm on canonical weights, with one point to a vector lane. */
#ifndef KERNELS_SEARCH_FRONTIER_H
#define KERNELS_SEARCH_FRONTIER_H

#include "kernels/dispatch.h"
#include "kernels/search/search.h"

#include <stdbool.h>

/* Places come in groups of this many, the most lanes of any vector. */
enum {
    FRONTIER_GROUP = 8
};

/* What a place holds before its point's d values. */
enum frontier_field {
    FRONTIER_ROW,     /* negative in an empty place */
    FRONTIER_WEIGHT,  /* of its lightest edge into the tree */
    FRONTIER_INSIDER, /* the id at that edge's other end; of equally near ones, the lowest */
    FRONTIER_FIELDS
};

/* The points outside the tree. */
struct frontier {
    const double *rows;
    int64_t d;
    enum norm norm;
    bool rooted;    /* a weight is the root of the norm's total, */
    double divisor; /* or else that total divided by this */
    double *groups; /* each has its fields and values one after another, for all its places */
    int64_t count;
};

/* A point that has joined the tree, and the rows that it has edges to. */
struct newcomer {
    int64_t row, id;
    int64_t begin, end;
};

struct frontier_kernels {
    /* Offers the newcomer to each point. Lists the places whose weight is then the least, and
     * returns how many they are. */
    int64_t (*relax)(const struct frontier *frontier, const struct newcomer *newcomer,
                     int32_t *places);
};

DOUBLE_KERNEL_FAMILY(frontier)

/* A place's later fields and values follow at steps of FRONTIER_GROUP. */
static inline double *frontier_at(const struct frontier *frontier, int64_t place, int64_t field)
{
    const int64_t lane = place & (FRONTIER_GROUP - 1);
    return frontier->groups + (place - lane) * (FRONTIER_FIELDS + frontier->d) +
           field * FRONTIER_GROUP + lane;
}

#endif
