/* What the two families of search kernels, tree walks and tiles, have in common.
 *
 * They work with "filter values": distances that are scaled, not rooted and only nearly right.
 * points/finder.h bounds their error. */
#ifndef KERNELS_SEARCH_SEARCH_H
#define KERNELS_SEARCH_SEARCH_H

#include <stdint.h>
#include <string.h>

/* How the differences of two rows add up to a filter value. */
enum norm {
    SUM_OF_SQUARES,
    SUM_OF_SIZES,
    LARGEST_SIZE,
    COUNT_OF_NONZERO
};

/* A neighbour key is a double: the high half of a filter value, and a point's number as the low
 * half. So minimum and maximum keep a list of them sorted. Infinity marks an empty place. Lists are
 * a multiple of KEY_GROUP long, and a group stays in registers. */
enum {
    KEY_GROUP = 8
};

#define KEY_HIGH_HALF (~INT64_C(0xffffffff))

static inline double key_of(double value, int32_t point)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits & KEY_HIGH_HALF) | point;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static inline int32_t key_point(double key)
{
    int64_t bits;
    memcpy(&bits, &key, sizeof bits);
    return (int32_t)(bits & INT32_MAX);
}

enum {
    MAX_SEEKERS = 32,
    MIXED = -1
};

/* The component of all the points in a range, or MIXED. */
static inline int32_t common_component(const int32_t *components, int64_t begin, int64_t end)
{
    int32_t differences = 0;
    for (int64_t point = begin; point < end; point++)
        differences |= components[point] ^ components[begin];
    return differences ? MIXED : components[begin];
}

/* A few points that look together for points of other components. */
struct quest {
    int count;
    int32_t seekers[MAX_SEEKERS];
    int32_t homes[MAX_SEEKERS];   /* their components */
    int32_t home;                 /* that of them all, or MIXED */
    double ceilings[MAX_SEEKERS]; /* filter values above these are of no interest */
    const int32_t *components;    /* of all points */
    /* Called for each outsider at or below a seeker's ceiling. It may lower any ceilings. */
    void (*visit)(struct quest *quest, int seeker, int32_t outsider);
    /* If set, it is asked which of these seekers, a bit each, still need a node or panel. */
    uint32_t (*screen)(struct quest *quest, uint32_t seekers, int32_t node);
};

/* Removes the lowest set bit, and returns its number. */
static inline int take_bit(uint32_t *bits)
{
    const int lowest = __builtin_ctz(*bits);
    *bits &= *bits - 1;
    return lowest;
}

static inline uint32_t low_bits(int64_t count)
{
    return (uint32_t)((UINT64_C(1) << count) - 1);
}

/* A bit for each seeker that is not of this component. */
static inline uint32_t seekers_outside(const struct quest *quest, int32_t component)
{
    if (component == MIXED || quest->home != MIXED)
        return component == MIXED || component != quest->home ? low_bits(quest->count) : 0;
    uint32_t outside = 0;
    for (int seeker = 0; seeker < quest->count; seeker++)
        outside |= (uint32_t)(quest->homes[seeker] != component) << seeker;
    return outside;
}

#endif
