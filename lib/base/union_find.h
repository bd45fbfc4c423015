/* Disjoint sets in one array: an item holds its parent, and a root holds minus its set's size. */
#ifndef BASE_UNION_FIND_H
#define BASE_UNION_FIND_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline void sets_reset(int32_t *sets, int64_t count)
{
    memset(sets, -1, (size_t)count * sizeof *sets);
}

/* Halves the path as it goes, so it is for one thread at a time. */
static inline int32_t sets_find(int32_t *sets, int32_t item)
{
    while (sets[item] >= 0) {
        const int32_t parent = sets[item];
        if (sets[parent] < 0)
            return parent;
        item = sets[item] = sets[parent];
    }
    return item;
}

static inline int32_t sets_size(const int32_t *sets, int32_t root)
{
    return -sets[root];
}

/* Joins two different roots, and returns the one that remains a root. */
static inline int32_t sets_join(int32_t *sets, int32_t a, int32_t b)
{
    const int32_t larger = sets[a] <= sets[b] ? a : b;
    const int32_t smaller = a ^ b ^ larger;
    sets[larger] += sets[smaller];
    sets[smaller] = larger;
    return larger;
}

/* Joins the sets of two items, and returns whether they were apart. */
static inline bool sets_unite(int32_t *sets, int32_t a, int32_t b)
{
    a = sets_find(sets, a);
    b = sets_find(sets, b);
    if (a != b)
        sets_join(sets, a, b);
    return a != b;
}

#endif
