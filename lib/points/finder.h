/* Exact searches among the points of a cloud, through a kd-tree or through tiles of all pairs.
 *
 * A finder renumbers the points so that near ones are adjacent, keeping each on its side of a
 * divide. Its kernels discard by filter values, within a margin; all that is left is decided by
 * canonical weights and ids. */
#ifndef POINTS_FINDER_H
#define POINTS_FINDER_H

#include "exec/parallel.h"
#include "points/cloud.h"

/* A weight is factor * length, or factor * length^2 if `squared`; a filter value is a length, or
 * its square under SUM_OF_SQUARES. For any pair with the point p in it, the two lengths differ by
 * at most a share `relative` of either, plus `absolute`, plus `rounding[p]` if that is set. */
struct margin {
    double scale; /* of lengths in the filter, a power of two */
    double factor;
    bool squared;
    double relative, absolute;
    const float *rounding;
};

/* For each point in [begin, end), `length` entries: its nearest neighbours in the exact order of
 * their edges, as many as are certain; the point itself, as padding; and last, its floor. */
struct lists {
    int32_t *entries;
    int length;
    int64_t begin, end;
};

/* A neighbour of some point. Among one point's edges, the order is by weight and then by id. */
struct candidate {
    double weight;
    int32_t id, point;
};

/* What each worker has to itself, on a cache line of its own. */
struct finder_worker {
    _Alignas(CACHE_LINE) int64_t evaluated;
    double *keys;
    struct candidate *candidates;
    void *scratch;
};

struct finder {
    struct cloud cloud;
    struct margin margin;
    const int32_t *order; /* the cloud's row for each point */
    const int32_t *ids;
    const double *rows; /* the rows in that order, if the finder has a copy */
    struct lists lists;
    struct finder_worker *workers;
    /* Seekers in one quest: at most so many, with numbers at most so far apart. */
    int quest_size;
    int64_t quest_spread;
    /* Takes note of each point's component. Quests then use the same array. */
    clustr_status (*set_components)(clustr_context *context, struct finder *finder,
                                    const int32_t *components);
    /* The seekers are all on one side of the divide. */
    void (*seek)(const struct finder *finder, struct quest *quest, int64_t worker);
    /* For a quest's `screen`: no neighbour in this node or panel precedes the result. May be NULL.
     */
    struct candidate (*best_in)(const struct finder *finder, int32_t point, int32_t node,
                                int64_t worker);
};

/* Builds a finder in scratch, by CLUSTR_MST_TREE or _TILES, with lists of `length`, a multiple of
 * KEY_GROUP. Under the tree, ranks hold the same cloud and each lists its share of the points. */
clustr_status clu_finder_create(clustr_context *context, const struct cloud *cloud, int64_t method,
                                int length, struct finder **finder);

/* How many distances its kernels have evaluated. */
int64_t clu_finder_evaluated(const clustr_context *context, const struct finder *finder);

/* No pair with this point and at most this weight has a filter value above the result. */
double clu_filter_ceiling(const struct finder *finder, int32_t point, double weight);

/* The weight of a pair whose filter value is this, and exact. */
double clu_exact_weight(const struct finder *finder, double value);

static inline const double *finder_row(const struct finder *finder, int32_t point)
{
    return finder->rows ? finder->rows + point * finder->cloud.d
                        : cloud_row(&finder->cloud, finder->order[point]);
}

static inline double finder_weight(const struct finder *finder, int32_t a, int32_t b)
{
    return weight_between(finder->cloud.metric, finder_row(finder, a), finder_row(finder, b),
                          finder->cloud.d);
}

static inline int32_t *list_of(const struct lists *lists, int64_t point)
{
    return lists->entries + (point - lists->begin) * lists->length;
}

/* A floor is a weight that no unlisted neighbour is below, rounded down to its high half. */
static inline int32_t floor_entry(double weight)
{
    return ~(int32_t)(double_to_ordered(weight) >> 32);
}

static inline double floor_weight(int32_t entry)
{
    return ordered_to_double((int64_t)~entry << 32);
}

static inline bool candidate_precedes(struct candidate a, struct candidate b)
{
    return (a.weight < b.weight) | ((a.weight == b.weight) & (a.id < b.id));
}

/* Adds to a sorted array of `count`, which has room for one more. */
static inline void insert_candidate(struct candidate *sorted, int64_t count, struct candidate new)
{
    for (; count > 0 && candidate_precedes(new, sorted[count - 1]); count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = new;
}

/* For the two kinds of finder. */

clustr_status clu_tree_finder(clustr_context *context, const struct cloud *cloud, int length,
                              struct finder **finder);
clustr_status clu_tile_finder(clustr_context *context, const struct cloud *cloud, int length,
                              struct finder **finder);

/* Gives a finder its ids, room for its lists, and workers with so many keys and bytes each. */
clustr_status clu_finder_start(clustr_context *context, struct finder *finder, int64_t keys,
                               size_t scratch_bytes);

/* The margin of a filter that computes in `type` on coordinates times `scale`. */
struct margin clu_margin(const struct cloud *cloud, int64_t type, double scale);

/* The scale at which float64 squares neither overflow nor underflow early: 1 for ordinary data. */
double clu_float64_scale(const struct cloud *cloud);

/* Makes a point's list from its keys, which lie `stride` apart. */
void clu_settle_list(const struct finder *finder, int32_t point, const double *keys, int64_t stride,
                     int64_t worker);

#endif
