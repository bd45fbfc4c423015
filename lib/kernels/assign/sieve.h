/* For sift.h: which rows of a block are open, the scan of one group, and the verdict on a row. */
#ifndef KERNELS_ASSIGN_SIEVE_H
#define KERNELS_ASSIGN_SIEVE_H

#include "kernels/assign/margins.h"
#include "kernels/assign/tiles.h"

#include <float.h>
#include <limits.h>

/* What decides between picking rows for a group and scanning it for a whole vector. The unit is the
 * time that one word of one centre takes for one row. */
enum {
    CENTER_OVERHEAD = 3,
    PICKING_WORD = 8,
    PICKING_OVERHEAD = 200,
    /* Scanning all groups also renews their bounds, so it starts at this share of the even point.
     */
    CROWD_EIGHTHS = 7
};

/* A vector of rows of which some may have a nearer centre than their own. */
struct open_rows {
    vreal reach; /* a finite upper bound for those that may, and minus infinity for the others */
    vreal best, runner_up; /* the least key so far, and the next in its group, */
    vint best_group;       /* which is this */
    int32_t first;         /* the number of the row in lane 0 */
};

enum {
    SIEVE_VECTORS = BLOCK_ROWS / LANES + 1
};

struct sieve {
    struct block block;
    const struct panel *panel;
    struct screen screen;
    struct bounds bounds;
    struct margins margins;
    struct verdicts *verdicts;
    /* The first so many are open. Those from `crowded` on have so many open rows and groups that
     * scanning them all is faster than picking. */
    int64_t open_count, crowded;
    struct open_rows open[SIEVE_VECTORS];
};

INLINE float *lower_of(const struct sieve *sieve, int64_t row, int64_t group)
{
    return lower_bound(sieve->bounds, sieve->panel->groups, row, group);
}

/* How many of a vector's pairs of row and group make it crowded. */
INLINE int crowd_for(const struct panel *panel)
{
    const int64_t width = panel->sketches.width;
    const int64_t scanning = panel->group_size * (width + CENTER_OVERHEAD);
    const int64_t picking =
        PICKING_WORD * (is_long(width) ? FIRST_PAIR_WORD : width) + PICKING_OVERHEAD;
    return (int)MAX(1, panel->groups * LANES * scanning * CROWD_EIGHTHS / 8 / (scanning + picking));
}

/* Moves a vector's bounds apart by the drifts, and returns how many lower ones the upper reaches.
 * The factors make up for the rounding of each sum. */
INLINE int loosen(struct bounds bounds, int64_t groups, struct drifts drifts, int64_t row,
                  vreal *reach)
{
    enum {
        AHEAD = 256
    };
    __builtin_prefetch(bounds.slots + row + AHEAD);
    __builtin_prefetch(bounds.upper + row + AHEAD);
    const vreal drift = look_up_among(drifts.of_slots, drifts.count, bounds.slots + row);
    const vreal upper = (load(bounds.upper + row) + drift) * (1 + 0x1p-22F);
    store(bounds.upper + row, upper);
    vreal least = splat(INFINITY);
    int reached = 0;
    float *place = lower_bound(bounds, groups, row, 0);
    for (int64_t group = 0; group < groups; group++, place += STRIP) {
        __builtin_prefetch(place + AHEAD * groups);
        const vreal lower =
            maximum((load(place) - drifts.of_groups[group]) * (1 - 0x1p-22F), splat(0));
        store(place, lower);
        least = minimum(least, lower);
        reached += __builtin_popcount(lanes_at_most(lower, upper));
    }
    *reach = if_less(upper, least, splat(-INFINITY), minimum(upper, splat(FLT_MAX)));
    return reached;
}

static void sort_out(struct sieve *sieve, struct drifts drifts)
{
    const struct block block = sieve->block;
    const struct bounds bounds = sieve->bounds;
    const int64_t groups = sieve->panel->groups;
    const int crowd = sieve->screen.panel ? INT_MAX : crowd_for(sieve->panel);
    int64_t open_count = 0;
    int64_t crowded = SIEVE_VECTORS;
    for (int32_t row = 0; row < block.count; row += LANES) {
        vreal reach;
        const int reached = loosen(bounds, groups, drifts, row, &reach);
        crowded -= reached >= crowd;
        struct open_rows *open = &sieve->open[reached >= crowd ? crowded : open_count];
        open->reach = reach;
        open->first = row;
        open_count += reached > 0 && reached < crowd;
        __builtin_prefetch(block.rows.lengths + row);
        prefetch_run(&block, reached > 0 ? row : 0);
    }
    sieve->open_count = open_count;
    sieve->crowded = crowded;
}

/* The two least keys of a group, for the rows of a tile. */
struct podium {
    vreal first[TILE_VECTORS], second[TILE_VECTORS];
    int32_t begin, index_mask;
};

static inline void compete(void *state, int32_t slot, int v, vreal estimates)
{
    struct podium *podium = state;
    const vreal keys = (vreal)(((vint)estimates & ~podium->index_mask) | (slot - podium->begin));
    podium->second[v] = lesser(podium->second[v], greater(podium->first[v], keys));
    podium->first[v] = lesser(podium->first[v], keys);
}

INLINE void scan_vectors(int vectors, const struct tile *tile, const struct panel *panel,
                         int64_t group, struct podium *result)
{
    struct podium podium = {.begin = (int32_t)(group * panel->group_size),
                            .index_mask = index_mask_of(panel)};
    const int64_t end = group_end(panel, group);
    for (int v = 0; v < vectors; v++)
        podium.first[v] = podium.second[v] = splat(SKETCH_FAR);
    visit_slots(vectors, tile, panel, podium.begin, end, compete, &podium);
    for (int v = 0; v < vectors; v++) {
        result->first[v] = podium.first[v];
        result->second[v] = podium.second[v];
    }
}

static __attribute__((noinline)) void scan(int vectors, const struct tile *tile,
                                           const struct panel *panel, int64_t group,
                                           struct podium *podium)
{
    if (vectors == TILE_VECTORS)
        scan_vectors(TILE_VECTORS, tile, panel, group, podium);
    else
        scan_vectors(1, tile, panel, group, podium);
}

INLINE void start_race(struct open_rows *open)
{
    open->best = open->runner_up = splat(SKETCH_FAR);
    open->best_group = splat_int(-1);
}

/* Returns the lower bound that the keys give. */
INLINE vreal take_keys(const struct sieve *sieve, struct open_rows *open, int64_t group,
                       vreal first, vreal second)
{
    open->runner_up = if_less(first, open->best, second, open->runner_up);
    open->best_group = if_less_int(first, open->best, splat_int((int32_t)group), open->best_group);
    open->best = minimum(first, open->best);
    return at_least(first, load(sieve->block.rows.lengths + open->first), sieve->margins);
}

/* The least key wins if the upper bound on the nearest centre is below all lower bounds. A row that
 * is not open keeps its centre, and tightens its bounds if the keys agree. */
static void conclude(const struct sieve *sieve, const struct open_rows *open)
{
    const int32_t row = open->first;
    const struct bounds bounds = sieve->bounds;
    const vreal lengths = load(sieve->block.rows.lengths + row);
    const vreal upper =
        minimum(load(bounds.upper + row), at_most(open->best, lengths, sieve->margins));
    const vreal runner_up = at_least(open->runner_up, lengths, sieve->margins);
    const vint slots = open->best_group * (int32_t)sieve->panel->group_size +
                       ((vint)open->best & sieve->margins.index_mask);
    const vint moved = slots != load_ints(bounds.slots + row);
    const vint best_group =
        if_less_int(open->reach, splat(0), open->best_group | moved, open->best_group);
    vreal least = splat(INFINITY);
    float *place = lower_of(sieve, row, 0);
    for (int32_t group = 0, groups = (int32_t)sieve->panel->groups; group < groups;
         group++, place += STRIP) {
        const vint won = best_group == group;
        const vreal lower = maximum(load(place), (vreal)(won & (vint)runner_up));
        store(place, lower);
        least = minimum(least, lower);
    }
    const unsigned scanned = lanes_at_most(splat(0), open->reach);
    const unsigned doubtful = scanned & lanes_at_most(least, upper);
    const unsigned changed = scanned & lanes_where(moved);
    store(bounds.upper + row, upper);
    store_ints(sieve->verdicts->slots + row, slots);
    add_rows(&sieve->verdicts->movers, changed & ~doubtful, row);
    if (doubtful)
        add_rows(&sieve->verdicts->doubtful, doubtful, row);
}

#endif
