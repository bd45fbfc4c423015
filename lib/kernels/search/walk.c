#include "kernels/search/walk.h"

#include "kernels/search/norms.h"

#include <math.h>
#include <stdbool.h>

#if KERNEL_BITS == 64

/* The walk, with what the compiler should know as constants, and the nodes still to visit. */
struct walker {
    const struct walk *walk;
    enum norm norm;
    int64_t d;
    int vectors; /* that the group fills */
    int pending;
    int32_t *stack;
};

/* Lays the group out by columns. Spare lanes repeat the last point. */
INLINE void seat(struct walker *walker, const int32_t *points, int count)
{
    const struct walk *walk = walker->walk;
    walker->vectors = (count + LANES - 1) / LANES;
    for (int lane = 0; lane < walker->vectors * LANES; lane++) {
        const double *row = walk->rows + points[lane < count ? lane : count - 1] * walker->d;
        for (int64_t j = 0; j < walker->d; j++)
            walk->scratch[j * LEAF_POINTS + lane] = row[j];
    }
}

/* Stacks the far child, and returns the near one. */
INLINE int32_t descend(struct walker *walker, const struct kd_node *node, const double *guide)
{
    const bool right = guide[node->column] >= node->split;
    walker->stack[walker->pending++] = node->children[!right];
    return node->children[right];
}

/* The way down to the guide's own leaf needs no tests. */
INLINE void start_at(struct walker *walker, const double *guide)
{
    int32_t index = walker->walk->root;
    while (walker->walk->nodes[index].children[0] >= 0)
        index = descend(walker, &walker->walk->nodes[index], guide);
    walker->stack[walker->pending++] = index;
}

/* A bit for each lane that has the node's box within its bound. */
INLINE uint32_t lanes_reaching(const struct walker *walker, int32_t node, const double *bounds)
{
    const double *low = walker->walk->boxes + 2 * walker->d * node;
    const double *high = low + walker->d;
    uint32_t lanes = 0;
    for (int lane = 0; lane < walker->vectors * LANES; lane += LANES) {
        vreal total = splat(0);
        for (int64_t j = 0; j < walker->d; j++) {
            const vreal x = load(walker->walk->scratch + j * LEAF_POINTS + lane);
            const vreal nearest = minimum(maximum(x, splat(low[j])), splat(high[j]));
            total = add_column(walker->norm, total, x, nearest);
        }
        lanes |= lanes_at_most(total, load(bounds + lane)) << lane;
    }
    return lanes;
}

/* The values from one vector of the group to each point of a leaf. Returns a bit for each of those
 * points that is within the bound of some lane. */
INLINE uint32_t measure_leaf(const struct walker *walker, const struct kd_node *leaf, int lane,
                             vreal bounds, vreal values[LEAF_POINTS])
{
    const int count = leaf->end - leaf->begin;
    uint32_t near = 0;
    for (int first = 0; first < count; first += LEAF_STEP) {
        const double *rows = walker->walk->rows + (leaf->begin + first) * walker->d;
        vreal totals[LEAF_STEP] = {0};
        for (int64_t j = 0; j < walker->d; j++) {
            const vreal x = load(walker->walk->scratch + j * LEAF_POINTS + lane);
            UNROLL
            for (int i = 0; i < LEAF_STEP; i++)
                totals[i] = add_column(walker->norm, totals[i], x, splat(rows[i * walker->d + j]));
        }
        UNROLL
        for (int i = 0; i < LEAF_STEP; i++) {
            values[first + i] = totals[i];
            near |= (uint32_t)(lanes_at_most(totals[i], bounds) != 0) << (first + i);
        }
    }
    return near & low_bits(count);
}

/* Merges the chosen points of a leaf into a vector of lists. What falls off the end of one group of
 * keys is left in `values` for the next. */
INLINE void insert_keys(double *keys, int length, vreal *values, uint32_t chosen, int32_t first,
                        vint own)
{
    for (int group = 0; group < length; group += KEY_GROUP, keys += KEY_GROUP * LEAF_POINTS) {
        vreal list[KEY_GROUP];
        UNROLL
        for (int i = 0; i < KEY_GROUP; i++)
            list[i] = load(keys + i * LEAF_POINTS);
        for (uint32_t left = chosen; left;) {
            const int point = take_bit(&left);
            vreal key = values[point];
            if (group == 0) {
                const vint number = splat_int(first + point);
                key = (vreal)(((vint)key & KEY_HIGH_HALF) | number);
                key = maximum(key, (vreal)((number == own) & (vint)splat(INFINITY)));
            }
            if (group + KEY_GROUP < length)
                values[point] = maximum(list[KEY_GROUP - 1], key);
            UNROLL
            for (int i = KEY_GROUP - 1; i > 0; i--)
                list[i] = minimum(list[i], maximum(list[i - 1], key));
            list[0] = minimum(list[0], key);
        }
        UNROLL
        for (int i = 0; i < KEY_GROUP; i++)
            store(keys + i * LEAF_POINTS, list[i]);
    }
}

INLINE int64_t list_with(const struct walk *walk, enum norm norm, int64_t d,
                         const struct kd_node *leaf, int length, double *keys)
{
    int32_t stack[MAX_TREE_DEPTH + 1];
    struct walker walker = {.walk = walk, .norm = norm, .d = d, .stack = stack};
    const int count = leaf->end - leaf->begin;
    int32_t points[LEAF_POINTS];
    for (int lane = 0; lane < LEAF_POINTS; lane++)
        points[lane] = leaf->begin + lane;
    for (int i = 0; i < length; i++)
        for (int lane = 0; lane < LEAF_POINTS; lane++)
            keys[i * LEAF_POINTS + lane] = lane < count ? INFINITY : -1;
    const double *bounds = keys + (length - 1) * LEAF_POINTS;
    const double *guide = walk->rows + (leaf->begin + count / 2) * d;
    seat(&walker, points, count);
    start_at(&walker, guide);

    int64_t evaluated = 0;
    while (walker.pending > 0) {
        int32_t index = stack[--walker.pending];
        uint32_t lanes;
        while ((lanes = lanes_reaching(&walker, index, bounds)) &&
               walk->nodes[index].children[0] >= 0)
            index = descend(&walker, &walk->nodes[index], guide);
        const struct kd_node *node = &walk->nodes[index];
        while (lanes) {
            const int lane = __builtin_ctz(lanes) / LANES * LANES;
            lanes &= ~(low_bits(LANES) << lane);
            vreal values[LEAF_POINTS];
            const uint32_t near = measure_leaf(&walker, node, lane, load(bounds + lane), values);
            if (near)
                insert_keys(keys + lane, length, values, near, node->begin,
                            lane_numbers() + (leaf->begin + lane));
            evaluated += LANES * (node->end - node->begin);
        }
    }
    return evaluated;
}

INLINE void visit_leaf(const struct walker *walker, const struct kd_node *leaf, int lane,
                       struct quest *quest)
{
    vreal values[LEAF_POINTS];
    const double *ceilings = quest->ceilings + lane;
    for (uint32_t near = measure_leaf(walker, leaf, lane, load(ceilings), values); near;) {
        const int i = take_bit(&near);
        uint32_t lanes = lanes_at_most(values[i], load(ceilings));
        lanes &= seekers_outside(quest, quest->components[leaf->begin + i]) >> lane;
        while (lanes)
            quest->visit(quest, lane + take_bit(&lanes), leaf->begin + i);
    }
}

INLINE uint32_t seekers_reaching(const struct walker *walker, int32_t index,
                                 const struct quest *quest)
{
    const int32_t component = walker->walk->nodes[index].component;
    const uint32_t outside =
        component == MIXED ? low_bits(quest->count) : seekers_outside(quest, component);
    return outside ? outside & lanes_reaching(walker, index, quest->ceilings) : 0;
}

INLINE int64_t seek_with(const struct walk *walk, enum norm norm, int64_t d, struct quest *quest)
{
    int32_t stack[MAX_TREE_DEPTH + 1];
    struct walker walker = {.walk = walk, .norm = norm, .d = d, .stack = stack};
    for (int lane = quest->count; lane < LEAF_POINTS; lane++)
        quest->ceilings[lane] = -1;
    const double *guide = walk->rows + quest->seekers[quest->count / 2] * d;
    seat(&walker, quest->seekers, quest->count);
    start_at(&walker, guide);

    int64_t evaluated = 0;
    while (walker.pending > 0) {
        int32_t index = stack[--walker.pending];
        uint32_t lanes;
        while ((lanes = seekers_reaching(&walker, index, quest)) &&
               walk->nodes[index].children[0] >= 0)
            index = descend(&walker, &walk->nodes[index], guide);
        const struct kd_node *node = &walk->nodes[index];
        while (lanes) {
            const int lane = __builtin_ctz(lanes) / LANES * LANES;
            lanes &= ~(low_bits(LANES) << lane);
            visit_leaf(&walker, node, lane, quest);
            evaluated += LANES * (node->end - node->begin);
        }
    }
    return evaluated;
}

static int64_t list(const struct walk *walk, const struct kd_node *leaf, int length, double *keys)
{
    if (walk->norm == SUM_OF_SIZES)
        return list_with(walk, SUM_OF_SIZES, walk->d, leaf, length, keys);
    if (walk->norm == LARGEST_SIZE)
        return list_with(walk, LARGEST_SIZE, walk->d, leaf, length, keys);
    /* In the plane and in space, loops over columns would cost as much as their bodies. */
    if (walk->d == 2)
        return list_with(walk, SUM_OF_SQUARES, 2, leaf, length, keys);
    if (walk->d == 3)
        return list_with(walk, SUM_OF_SQUARES, 3, leaf, length, keys);
    return list_with(walk, SUM_OF_SQUARES, walk->d, leaf, length, keys);
}

static int64_t seek(const struct walk *walk, struct quest *quest)
{
    if (walk->norm == SUM_OF_SIZES)
        return seek_with(walk, SUM_OF_SIZES, walk->d, quest);
    if (walk->norm == LARGEST_SIZE)
        return seek_with(walk, LARGEST_SIZE, walk->d, quest);
    return seek_with(walk, SUM_OF_SQUARES, walk->d, quest);
}

const struct walk_kernels KERNEL_TABLE(walk) = {list, seek};

#else

const struct walk_kernels KERNEL_TABLE(walk) = {NULL, NULL};

#endif
