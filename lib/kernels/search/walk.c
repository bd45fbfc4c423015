#include "kernels/search/walk.h"

#include "kernels/search/norms.h"

#include <math.h>
#include <stdbool.h>

enum {
    GROUP_VECTORS = LEAF_POINTS / LANES,
    /* Under a node of up to so many leaves, all of them are tested in one sweep. That is more tests
     * than descending takes, but none waits for another, and no branch depends on them. */
    TWIG_LEAVES = 8
};

/* A walk under way. Its functions are all inlined, and `norm`, `seeking` and often `d` are then
 * known to the compiler. It either serves a quest or fills lists. */
struct walker {
    const struct walk *walk;
    enum norm norm;
    int64_t d;
    const double *guide;  /* the row by which near and far are judged */
    const double *bounds; /* of each lane; negative for a spare one */
    bool seeking;
    struct quest *quest;
    const struct kd_node *own_leaf;
    double *keys;
    int length;
    int64_t evaluated;
};

/* Lays the group out by columns. Spare lanes repeat the last point. */
INLINE void seat(struct walker *walker, const int32_t *points, int count)
{
    const struct walk *walk = walker->walk;
    walker->guide = walk->rows + points[count / 2] * walker->d;
    for (int lane = 0; lane < LEAF_POINTS; lane++) {
        const double *row = walk->rows + points[lane < count ? lane : count - 1] * walker->d;
        for (int64_t j = 0; j < walker->d; j++)
            walk->scratch[j * LEAF_POINTS + lane] = row[j];
    }
}

INLINE vreal coordinates(const struct walker *walker, int64_t column, int lane)
{
    return load(walker->walk->scratch + column * LEAF_POINTS + lane);
}

INLINE const double *box_of(const struct walker *walker, int32_t node)
{
    return walker->walk->boxes + 2 * walker->d * node;
}

/* A bit for each lane to which a node may offer something. */
INLINE uint32_t lanes_reaching(const struct walker *walker, int32_t node)
{
    const double *low = box_of(walker, node);
    const double *high = low + walker->d;
    vreal totals[GROUP_VECTORS] = {0};
    for (int64_t j = 0; j < walker->d; j++) {
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            const vreal x = coordinates(walker, j, v * LANES);
            const vreal nearest = minimum(maximum(x, splat(low[j])), splat(high[j]));
            totals[v] = add_column(walker->norm, totals[v], x, nearest);
        }
    }
    uint32_t lanes = 0;
    UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++)
        lanes |= lanes_at_most(totals[v], load(walker->bounds + v * LANES)) << v * LANES;
    if (walker->seeking)
        lanes &= seekers_outside(walker->quest, walker->walk->nodes[node].component);
    if (walker->seeking && walker->quest->screen && lanes)
        lanes = walker->quest->screen(walker->quest, lanes, node);
    return lanes;
}

/* Whether every lane's bound ends inside the node's box, so that nothing outside matters. */
INLINE bool encloses(const struct walker *walker, int32_t node)
{
    const double *low = box_of(walker, node);
    const double *high = low + walker->d;
    uint32_t escaping = 0;
    UNROLL
    for (int lane = 0; lane < LEAF_POINTS; lane += LANES) {
        vreal room = splat(INFINITY);
        for (int64_t j = 0; j < walker->d; j++) {
            const vreal x = coordinates(walker, j, lane);
            room = minimum(room, minimum(x - low[j], high[j] - x));
        }
        room = add_column(walker->norm, splat(0), maximum(room, splat(0)), splat(0));
        escaping |= lanes_at_most(room, load(walker->bounds + lane));
    }
    return !escaping;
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
            const vreal x = coordinates(walker, j, lane);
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

INLINE void visit_outsiders(struct quest *quest, const vreal *values, uint32_t chosen,
                            int32_t first, int lane)
{
    while (chosen) {
        const int i = take_bit(&chosen);
        uint32_t lanes = lanes_at_most(values[i], load(quest->ceilings + lane));
        lanes &= seekers_outside(quest, quest->components[first + i]) >> lane;
        while (lanes)
            quest->visit(quest, lane + take_bit(&lanes), first + i);
    }
}

INLINE void scan_leaf(struct walker *walker, const struct kd_node *leaf, int lane)
{
    vreal values[LEAF_POINTS];
    const uint32_t near = measure_leaf(walker, leaf, lane, load(walker->bounds + lane), values);
    walker->evaluated += LANES * (leaf->end - leaf->begin);
    if (walker->seeking)
        visit_outsiders(walker->quest, values, near, leaf->begin, lane);
    else if (near)
        insert_keys(walker->keys + lane, walker->length, values, near, leaf->begin,
                    lane_numbers() + (walker->own_leaf->begin + lane));
}

INLINE void scan_twig(struct walker *walker, const struct kd_node *twig)
{
    struct {
        int32_t leaf, lane;
    } visits[TWIG_LEAVES * GROUP_VECTORS + 1];
    int count = 0;
    for (int32_t leaf = twig->first_leaf; leaf <= twig->last_leaf; leaf += 2) {
        const uint32_t lanes = lanes_reaching(walker, leaf);
        UNROLL
        for (int lane = 0; lane < LEAF_POINTS; lane += LANES) {
            visits[count].leaf = leaf;
            visits[count].lane = lane;
            count += (lanes >> lane & low_bits(LANES)) != 0;
        }
    }
    for (int i = 0; i < count; i++)
        scan_leaf(walker, &walker->walk->nodes[visits[i].leaf], visits[i].lane);
}

INLINE int near_side(const struct walker *walker, const struct kd_node *node)
{
    return walker->guide[node->column] >= box_of(walker, node->children[1])[node->column];
}

/* Searches a subtree, near side first. */
INLINE void explore(struct walker *walker, int32_t top)
{
    int32_t stack[MAX_TREE_DEPTH + 2];
    stack[0] = top;
    for (int pending = 1; pending > 0;) {
        const int32_t index = stack[--pending];
        const struct kd_node *node = &walker->walk->nodes[index];
        if (!lanes_reaching(walker, index))
            continue;
        if (node->last_leaf - node->first_leaf < 2 * TWIG_LEAVES) {
            scan_twig(walker, node);
            continue;
        }
        const int near = near_side(walker, node);
        stack[pending++] = node->children[!near];
        stack[pending++] = node->children[near];
    }
}

/* Searches the nearest leaf, and then the sibling of each node above it. */
INLINE int64_t climb(struct walker *walker)
{
    const struct walk *walk = walker->walk;
    const struct kd_node *nodes = walk->nodes;
    int32_t searched = walk->start >= 0 ? walk->start : walk->root;
    while (searched % 2 != 0)
        searched = nodes[searched].children[near_side(walker, &nodes[searched])];
    while (walker->seeking && searched != walk->root &&
           !seekers_outside(walker->quest, nodes[nodes[searched].parent].component))
        searched = nodes[searched].parent;
    for (int32_t next = searched;;) {
        explore(walker, next);
        if (searched == walk->root || encloses(walker, searched))
            return walker->evaluated;
        const struct kd_node *parent = &nodes[nodes[searched].parent];
        next = parent->children[0] ^ parent->children[1] ^ searched;
        searched = nodes[searched].parent;
    }
}

INLINE int64_t list_with(const struct walk *walk, enum norm norm, int64_t d,
                         const struct kd_node *leaf, int length, double *keys)
{
    const int count = leaf->end - leaf->begin;
    int32_t points[LEAF_POINTS];
    for (int lane = 0; lane < LEAF_POINTS; lane++)
        points[lane] = leaf->begin + lane;
    for (int i = 0; i < length; i++)
        for (int lane = 0; lane < LEAF_POINTS; lane++)
            keys[i * LEAF_POINTS + lane] = lane < count ? INFINITY : -1;
    struct walker walker = {walk,
                            norm,
                            d,
                            .bounds = keys + (length - 1) * LEAF_POINTS,
                            .own_leaf = leaf,
                            .keys = keys,
                            .length = length};
    seat(&walker, points, count);
    return climb(&walker);
}

INLINE int64_t seek_with(const struct walk *walk, enum norm norm, struct quest *quest)
{
    for (int lane = quest->count; lane < LEAF_POINTS; lane++)
        quest->ceilings[lane] = -1;
    struct walker walker = {
        walk, norm, walk->d, .bounds = quest->ceilings, .seeking = true, .quest = quest};
    seat(&walker, quest->seekers, quest->count);
    return climb(&walker);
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
        return seek_with(walk, SUM_OF_SIZES, quest);
    if (walk->norm == LARGEST_SIZE)
        return seek_with(walk, LARGEST_SIZE, quest);
    return seek_with(walk, SUM_OF_SQUARES, quest);
}

const struct walk_kernels KERNEL_TABLE(walk) = {list, seek};
